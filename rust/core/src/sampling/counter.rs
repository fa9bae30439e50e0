//! Counts per segment, with range add and point read.
//!
//! This is a Fenwick tree sixteen wide: a node is one cache line, updated by vector adds.

use fearless_simd::{prelude::*, u32x16};

use crate::control::Control;
use crate::error::Result;
use crate::memory::{prefetch, reserve};
use crate::timeline::Run;

const FAN: usize = 16;
const FAN_BITS: usize = 4;
/// The window `STEP[FAN - lane..]` holds ones from `lane` on.
const STEP: [[u32; FAN]; 2] = [[0; FAN], [1; FAN]];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node([u32; FAN]);

pub(super) struct Counter {
    /// A segment's count is the sum of its lanes, one on each level.
    levels: Vec<Vec<Node>>,
}

impl Counter {
    pub fn new(n_segments: usize, control: &Control) -> Result<Self> {
        let mut levels = Vec::new();
        let mut last = n_segments;
        while levels.is_empty() || last > 0 {
            last /= FAN;
            levels.push(control.tabulate(last + 1, |_| Node([0; FAN]))?);
        }
        Ok(Self { levels })
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, run: Run) {
        let (mut from, mut to) = (run.from as usize, run.to as usize);
        // Above the lowest level, a position's own lane is served by the levels below.
        let mut skip = 0;
        for level in &mut self.levels {
            let node = &mut level[from / FAN].0;
            let raised = u32x16::load_array_ref(simd, node) + ones_from(simd, from % FAN + skip);
            raised.store_array(node);
            let node = &mut level[to / FAN].0;
            let lowered = u32x16::load_array_ref(simd, node) - ones_from(simd, to % FAN + skip);
            lowered.store_array(node);
            (from, to, skip) = (from / FAN, to / FAN, 1);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, segment: u32) {
        prefetch(&self.levels[0], segment as usize / FAN);
    }

    #[inline(always)]
    pub fn get(&self, segment: u32) -> u32 {
        let mut count = 0u32;
        for (height, level) in self.levels.iter().enumerate() {
            let position = segment as usize >> (FAN_BITS * height);
            count = count.wrapping_add(level[position / FAN].0[position % FAN]);
        }
        count
    }

    /// Writes every count, in order. The last node's unused lanes come too.
    #[inline(always)]
    pub fn read_all(&self, counts: &mut Vec<u32>, control: &Control) -> Result<()> {
        counts.clear();
        reserve(counts, self.levels[0].len() * FAN)?;
        for block in control.blocks(self.levels[0].len()) {
            for index in block? {
                let node = &self.levels[0][index];
                let above = self.get((index * FAN) as u32).wrapping_sub(node.0[0]);
                counts.extend_from_slice(&node.0.map(|lane| lane.wrapping_add(above)));
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn ones_from<S: Simd>(simd: S, lane: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &STEP.as_flattened()[FAN - lane..][..FAN])
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::control::unwatched;
    use crate::random::Random;

    #[test]
    fn counts_equal_a_plain_array() {
        let mut random = Random::new(0);
        for n in [1, 15, 16, 17, 255, 256, 257, 5000] {
            let (mut counter, mut plain) = (Counter::new(n, &unwatched()).unwrap(), vec![0; n]);
            for _ in 0..300 {
                let from = random.below(n);
                let to = from + 1 + random.below(n - from);
                let run = Run { from: from as u32, to: to as u32 };
                dispatch!(Level::new(), simd => counter.add(simd, run));
                for count in &mut plain[from..to] {
                    *count += 1;
                }
            }
            let mut all = Vec::new();
            counter.read_all(&mut all, &unwatched()).unwrap();
            assert_eq!(all[..n], plain);
            assert!((0..n).all(|segment| counter.get(segment as u32) == plain[segment]));
        }
    }
}
