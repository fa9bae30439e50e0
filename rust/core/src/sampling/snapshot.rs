//! The distribution from which the sequential bootstrap proposes.

use std::hint::select_unpredictable;

use super::chances::{BATCH, Chances};
use super::counter::Counter;
use crate::control::Control;
use crate::error::Result;
use crate::random::Random;
use crate::shares::Shares;
use crate::timeline::{Run, Timeline};

/// The counts at one moment, and tables that draw from the uniqueness that they give.
#[derive(Default)]
pub(super) struct Snapshot {
    pub counts: Vec<u32>,
    pub shares: Shares,
    pub chances: Chances,
}

impl Snapshot {
    #[inline(always)]
    pub fn retake(
        &mut self,
        counter: &Counter,
        timeline: &Timeline,
        weights_per_bar: &[f64],
        control: &Control,
    ) -> Result<()> {
        let Self { counts, shares, chances } = self;
        counter.read_all(counts, control)?;
        shares.refill(&timeline.widths, |segment| counts[segment] + 1, control)?;
        let chance = |label| shares.magnitude(timeline.runs[label]) * weights_per_bar[label];
        chances.refill(timeline.runs.len(), chance, control)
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
