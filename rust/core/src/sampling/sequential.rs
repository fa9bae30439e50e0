//! The exact sequential bootstrap, by rejection.
//!
//! A snapshot c° of the counts proposes a label and one of its bars t with weight 1/(1 + c°).
//! Counts only grow, so (1 + c°)/(1 + c) is a probability, and accepting with it leaves exactly
//! the weight 1/(1 + c). A stale snapshot costs rejections and never biases a draw.

use std::iter::repeat;

use fearless_simd::{Level, dispatch, prelude::*};

use super::counter::Counter;
use super::snapshot::{BATCH, Snapshot, pick_segments};
use crate::control::Control;
use crate::error::Result;
use crate::random::Random;
use crate::shares::Shares;
use crate::timeline::{Run, Spans, Timeline};

/// A snapshot handles about this many labels or segments in the time that one rejection takes.
const ITEMS_PER_REJECTION: usize = 12;
const BATCHES_PER_CHECK: usize = 1024;

pub(super) struct Sequential {
    timeline: Timeline,
    inverse_lengths: Vec<f64>,
    /// The shares before any draw. Every bag starts from them, so a small bag needs no set-up.
    untouched: Shares,
}

impl Sequential {
    pub fn new(spans: Spans) -> Self {
        let timeline = Timeline::of_bars(spans);
        Self {
            inverse_lengths: spans.lengths().map(f64::recip).collect(),
            untouched: Shares::new(&timeline.widths, repeat(1)),
            timeline,
        }
    }

    /// Fills `draws`, and returns the number of snapshots that it took.
    pub fn draw(&self, random: &mut Random, draws: &mut [u32], control: &Control) -> Result<usize> {
        dispatch!(Level::new(), simd => self.draw_with(simd, random, draws, control))
    }

    #[inline(always)]
    fn draw_with<S: Simd>(
        &self,
        simd: S,
        random: &mut Random,
        draws: &mut [u32],
        control: &Control,
    ) -> Result<usize> {
        let Timeline { runs: all_runs, widths } = &self.timeline;
        let snapshot_cost = (all_runs.len() + widths.len()) / ITEMS_PER_REJECTION;
        let mut counter = Counter::new(widths.len());
        let mut snapshot = Snapshot::default();
        let (mut n_drawn, mut n_rejected, mut n_snapshots, mut n_batches) = (0, 0, 0, 0);
        let (mut labels, mut runs) = ([0; BATCH], [Run::default(); BATCH]);

        while n_drawn < draws.len() {
            n_batches += 1;
            if n_batches % BATCHES_PER_CHECK == 0 {
                control.check()?;
            }
            if n_rejected > snapshot_cost {
                snapshot.retake(&counter, &self.timeline, &self.inverse_lengths);
                (n_rejected, n_snapshots) = (0, n_snapshots + 1);
            }
            let size = BATCH.min(draws.len() - n_drawn);
            let shares = if n_snapshots == 0 {
                labels[..size].fill_with(|| random.below(all_runs.len()) as u32);
                &self.untouched
            } else {
                snapshot.pick_labels(random, &mut labels[..size]);
                &snapshot.shares
            };
            for (run, &label) in runs.iter_mut().zip(&labels[..size]) {
                *run = all_runs[label as usize];
            }
            let segments = pick_segments(shares, random, &runs[..size]);
            let mut counts_then = [0; BATCH];
            for (count, &segment) in counts_then.iter_mut().zip(&segments[..size]) {
                *count = snapshot.counts.get(segment as usize).copied().unwrap_or(0);
            }
            for i in 0..size {
                let count_now = counter.get(segments[i]);
                if random.below(count_now as usize + 1) <= counts_then[i] as usize {
                    counter.add(simd, runs[i]);
                    draws[n_drawn] = labels[i];
                    n_drawn += 1;
                } else {
                    n_rejected += 1;
                }
            }
        }
        Ok(n_snapshots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::unwatched;

    /// The Python chi-square test relies on these inputs reaching the snapshot tables.
    #[test]
    fn five_draws_from_few_overlapping_labels_mostly_take_a_snapshot() {
        for (first, last) in [([0, 2, 4], [2, 3, 5]), ([0, 0, 1], [5, 1, 1])] {
            let sampler = Sequential::new(Spans::new(&first, &last, None).unwrap());
            let snapshots = (0..1000)
                .map(|seed| sampler.draw(&mut Random::new(seed), &mut [0; 5], &unwatched()));
            assert!(snapshots.filter(|n| matches!(n, Ok(1..))).count() > 700);
        }
    }
}
