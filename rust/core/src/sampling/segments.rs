//! Picks a segment of each proposed label, in proportion to the segments' shares.

use std::hint::select_unpredictable;

use super::chances::BATCH;
use crate::control::Control;
use crate::error::Result;
use crate::memory::{prefetch, reserve};
use crate::random::Random;
use crate::shares::Shares;
use crate::timeline::Run;

const GROUP: u32 = 16;
/// Runs up to this long lie in so few cache lines that a search among groups saves nothing.
const SHORT_RUN: u32 = 48;

#[derive(Default)]
pub(super) struct SegmentPicker {
    pub shares: Shares,
    /// The total before each group of segments. It is small enough to stay in the cache.
    coarse: Vec<i128>,
}

impl SegmentPicker {
    #[inline(always)]
    pub fn refill(
        &mut self,
        widths: &[i64],
        count: impl Fn(usize) -> u32,
        control: &Control,
    ) -> Result<()> {
        self.shares.refill(widths, count, control)?;
        let totals = self.shares.totals().iter().step_by(GROUP as usize);
        self.coarse.clear();
        reserve(&mut self.coarse, totals.len())?;
        self.coarse.extend(totals);
        Ok(())
    }

    /// Starts to fetch what `pick` will first read of a run.
    #[inline(always)]
    pub fn prefetch(&self, run: Run) {
        for segment in [run.from, run.from.midpoint(run.to), run.to] {
            prefetch(self.shares.totals(), segment as usize);
        }
    }

    /// Uses one random number for each of at most a batch of runs.
    #[inline(always)]
    pub fn pick(&self, random: &mut Random, runs: &[Run]) -> [u32; BATCH] {
        let totals = self.shares.totals();
        let (mut segments, mut widths, mut points) = ([0; BATCH], [0; BATCH], [0i128; BATCH]);
        let runs = &runs[..runs.len().min(BATCH)];
        for (i, run) in runs.iter().enumerate() {
            let before = totals[run.from as usize];
            let sum = totals[run.to as usize].wrapping_sub(before);
            points[i] = before.wrapping_add(random.below_wide(sum as u128) as i128);
            (segments[i], widths[i]) = (run.from, run.to - run.from);
        }
        let points = &points[..runs.len()];
        if widest(&widths) > SHORT_RUN {
            for (i, run) in runs.iter().enumerate() {
                segments[i] = run.from / GROUP;
                widths[i] = run.to.div_ceil(GROUP) - segments[i];
            }
            search(&self.coarse, points, &mut segments, &mut widths);
            for (i, run) in runs.iter().enumerate() {
                let first = segments[i] * GROUP;
                segments[i] = run.from.max(first);
                widths[i] = run.to.min(first + GROUP) - segments[i];
                prefetch(totals, (segments[i] + widths[i] / 2) as usize);
            }
        }
        search(totals, points, &mut segments, &mut widths);
        segments
    }
}

#[inline(always)]
fn widest(widths: &[u32; BATCH]) -> u32 {
    widths.iter().copied().fold(0, u32::max)
}

/// Binary searches in step. Each moves its place to the last of `width` totals from there that
/// its point reaches.
#[inline(always)]
fn search(totals: &[i128], points: &[i128], places: &mut [u32; BATCH], widths: &mut [u32; BATCH]) {
    let mut widest = widest(widths);
    while widest > 1 {
        for (i, point) in points.iter().enumerate() {
            let half = widths[i] / 2;
            let reached = point.wrapping_sub(totals[(places[i] + half) as usize]) >= 0;
            places[i] += select_unpredictable(reached, half, 0);
            widths[i] -= half;
            prefetch(totals, (places[i] + widths[i] / 2) as usize);
        }
        widest -= widest / 2;
    }
}
