//! The exact sequential bootstrap, by rejection.
//!
//! A snapshot c° of the counts proposes a label and one of its bars t with weight 1/(1 + c°).
//! Counts only grow, so (1 + c°)/(1 + c) is a probability, and accepting with it leaves exactly
//! the weight 1/(1 + c). A stale snapshot costs rejections and never biases a draw.
//! A label's own weight multiplies its chance of being proposed, and changes nothing else.

use fearless_simd::{Level, dispatch, prelude::*};

use super::chances::{BATCH, Chances};
use super::counter::Counter;
use super::segments::SegmentPicker;
use super::snapshot::Snapshot;
use crate::control::Control;
use crate::error::Result;
use crate::memory::prefetch;
use crate::random::Random;
use crate::timeline::{Run, Spans, Timeline};

/// A snapshot handles about this many labels or segments in the time that one rejection takes.
/// Fixes the stream of draws: see `sampling`.
const ITEMS_PER_REJECTION: usize = 12;
const BATCHES_PER_CHECK: usize = 1024;

pub(super) struct Sequential {
    timeline: Timeline,
    /// Each label's weight over its number of bars.
    weights_per_bar: Vec<f64>,
    /// The shares before any draw. Every bag starts from them, so a small bag needs no set-up.
    untouched: SegmentPicker,
}

impl Sequential {
    pub fn new(spans: Spans, weights: Option<&[f64]>, control: &Control) -> Result<Self> {
        let timeline = Timeline::of_bars(spans, control)?;
        let per_bar = |label| weights.map_or(1.0, |w| w[label]) / spans.length(label);
        let mut untouched = SegmentPicker::default();
        untouched.refill(&timeline.widths, |_| 1, control)?;
        Ok(Self { weights_per_bar: control.tabulate(spans.len(), per_bar)?, untouched, timeline })
    }

    /// Fills `draws`, and returns the number of snapshots that it took. Before any draw every
    /// label is unique, so the chances at the `outset` are the weights alone.
    pub fn draw(
        &self,
        outset: &Chances,
        random: &mut Random,
        draws: &mut [u32],
        control: &Control,
    ) -> Result<usize> {
        dispatch!(Level::new(), simd => self.draw_with(simd, outset, random, draws, control))
    }

    #[inline(always)]
    fn draw_with<S: Simd>(
        &self,
        simd: S,
        outset: &Chances,
        random: &mut Random,
        draws: &mut [u32],
        control: &Control,
    ) -> Result<usize> {
        let Timeline { runs: all_runs, widths } = &self.timeline;
        let snapshot_cost = (all_runs.len() + widths.len()) / ITEMS_PER_REJECTION;
        let mut counter = Counter::new(widths.len(), control)?;
        let mut snapshot = Snapshot::default();
        let (mut n_drawn, mut n_rejected, mut n_snapshots, mut n_batches) = (0, 0, 0, 0);
        let (mut labels, mut runs) = ([0; BATCH], [Run::default(); BATCH]);

        while n_drawn < draws.len() {
            n_batches += 1;
            if n_batches % BATCHES_PER_CHECK == 0 {
                control.check()?;
            }
            if n_rejected > snapshot_cost {
                snapshot.retake(&counter, &self.timeline, &self.weights_per_bar, control)?;
                (n_rejected, n_snapshots) = (0, n_snapshots + 1);
            }
            let size = BATCH.min(draws.len() - n_drawn);
            let (chances, picker) = match n_snapshots {
                0 => (outset, &self.untouched),
                _ => (&snapshot.chances, &snapshot.segments),
            };
            // Each stage asks early for the memory that a later one reads.
            chances.pick(random, &mut labels[..size], |label| prefetch(all_runs, label));
            for (run, &label) in runs.iter_mut().zip(&labels[..size]) {
                *run = all_runs[label as usize];
                picker.prefetch(*run);
            }
            for run in &runs[..size] {
                counter.prefetch(run.from);
                counter.prefetch(run.to);
            }
            let segments = picker.pick(random, &runs[..size]);
            for &segment in &segments[..size] {
                counter.prefetch(segment);
                prefetch(&snapshot.counts, segment as usize);
            }
            for i in 0..size {
                let count_then = snapshot.counts.get(segments[i] as usize).copied().unwrap_or(0);
                let count_now = counter.get(segments[i]);
                if random.below(count_now as usize + 1) <= count_then as usize {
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
        let control = &unwatched();
        for (first, last) in [([0, 2, 4], [2, 3, 5]), ([0, 0, 1], [5, 1, 1])] {
            let sampler =
                Sequential::new(Spans::new(&first, &last, None).unwrap(), None, control).unwrap();
            let snapshots = (0..1000).map(|seed| {
                sampler.draw(&Chances::equal(3), &mut Random::new(seed), &mut [0; 5], control)
            });
            assert!(snapshots.filter(|n| matches!(n, Ok(1..))).count() > 700);
        }
    }
}
