//! The distribution from which the sequential bootstrap proposes.

use std::hint::select_unpredictable;

use super::counter::Counter;
use crate::random::Random;
use crate::shares::Shares;
use crate::timeline::{Run, Timeline};

/// Proposals are made this many at a time, stage by stage, so that their cache misses overlap.
pub(super) const BATCH: usize = 64;

/// The counts at one moment, and tables that draw from the uniqueness that they give.
#[derive(Default)]
pub(super) struct Snapshot {
    pub counts: Vec<u32>,
    pub shares: Shares,
    /// Running total of the labels' uniqueness.
    cumulative: Vec<f64>,
    /// For each of equal slices of the total, the first label that can reach into it.
    guide: Vec<u32>,
    total: f64,
    slices_per_unit: f64,
}

impl Snapshot {
    #[inline(always)]
    pub fn retake(&mut self, counter: &Counter, timeline: &Timeline, inverse_lengths: &[f64]) {
        counter.read_all(&mut self.counts);
        self.shares.refill(&timeline.widths, self.counts.iter().map(|count| count + 1));

        let n = timeline.runs.len();
        self.cumulative.resize(n, 0.0);
        let mut total = 0.0;
        let labels = timeline.runs.iter().zip(inverse_lengths);
        for (sum, (&run, inverse_length)) in self.cumulative.iter_mut().zip(labels) {
            total += self.shares.magnitude(run) * inverse_length;
            *sum = total;
        }
        self.total = total;
        self.slices_per_unit = n as f64 / total;
        // Rounding can then never carry a search past the last label.
        self.cumulative[n - 1] = f64::INFINITY;

        self.guide.clear();
        self.guide.resize(n + 2, 0);
        for (label, sum) in self.cumulative[..n - 1].iter().enumerate() {
            self.guide[(sum * self.slices_per_unit) as u32 as usize + 1] = label as u32 + 1;
        }
        let mut reached = 0;
        for label in &mut self.guide {
            reached = reached.max(*label);
            *label = reached;
        }
    }

    /// Picks labels in proportion to their uniqueness.
    #[inline(always)]
    pub fn pick_labels(&self, random: &mut Random, labels: &mut [u32]) {
        let mut points = [0.0; BATCH];
        for (label, point) in labels.iter_mut().zip(&mut points) {
            *point = random.unit() * self.total;
            *label = self.guide[(*point * self.slices_per_unit) as u32 as usize];
        }
        for (label, &point) in labels.iter_mut().zip(&points) {
            *label += u32::from(self.cumulative[*label as usize] <= point);
        }
        for (label, &point) in labels.iter_mut().zip(&points) {
            *label += u32::from(self.cumulative[*label as usize] <= point);
            while self.cumulative[*label as usize] <= point {
                *label += 1;
            }
        }
    }
}

/// Picks a segment of each run in proportion to its share, by binary searches in step.
#[inline(always)]
pub(super) fn pick_segments(shares: &Shares, random: &mut Random, runs: &[Run]) -> [u32; BATCH] {
    let (mut segments, mut widths, mut points) = ([0; BATCH], [0; BATCH], [0i128; BATCH]);
    let n = runs.len().min(BATCH);
    let mut widest = 0;
    for (i, run) in runs[..n].iter().enumerate() {
        let before = shares.before(run.from);
        let sum = shares.before(run.to).wrapping_sub(before);
        points[i] = before.wrapping_add(random.below_wide(sum as u128) as i128);
        (segments[i], widths[i]) = (run.from, run.to - run.from);
        widest = widest.max(widths[i]);
    }
    while widest > 1 {
        for i in 0..n {
            let half = widths[i] / 2;
            let reached = points[i].wrapping_sub(shares.before(segments[i] + half)) >= 0;
            segments[i] += select_unpredictable(reached, half, 0);
            widths[i] -= half;
        }
        widest -= widest / 2;
    }
    segments
}
