//! Picks rows with given chances, in constant time on average however uneven they are.

use crate::control::Control;
use crate::error::Result;
use crate::lookup::guide;
use crate::memory::{prefetch, reserve};
use crate::random::Random;

/// Picks are made this many at a time, stage by stage, so that their cache misses overlap.
/// Fixes the stream of draws: see `sampling`.
pub(super) const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Chances {
    n_rows: usize,
    /// Running total of the chances. Empty if they are equal.
    cumulative: Vec<f64>,
    /// For each of equal slices of the total, the first row that can reach into it.
    guide: Vec<u32>,
    total: f64,
    slices_per_unit: f64,
}

impl Chances {
    pub fn equal(n_rows: usize) -> Self {
        Self { n_rows, ..Self::default() }
    }

    /// The chances need not sum to one.
    #[inline(always)]
    pub fn refill(
        &mut self,
        n_rows: usize,
        chance: impl Fn(usize) -> f64,
        control: &Control,
    ) -> Result<()> {
        self.cumulative.clear();
        reserve(&mut self.cumulative, n_rows)?;
        for block in control.blocks(n_rows) {
            let mut total = self.cumulative.last().copied().unwrap_or(0.0);
            self.cumulative.extend(block?.map(|row| {
                total += chance(row);
                total
            }));
        }
        self.n_rows = n_rows;
        // Rounding can then never carry a search past the last row.
        self.total = std::mem::replace(&mut self.cumulative[n_rows - 1], f64::INFINITY);
        self.slices_per_unit = n_rows as f64 / self.total;
        let slices_per_unit = self.slices_per_unit;
        let slice_of = |sum: f64| (sum * slices_per_unit) as u32 as usize;
        let sums = &self.cumulative[..n_rows - 1];
        guide::refill(&mut self.guide, n_rows + 1, sums, slice_of, control)
    }

    /// Picks at most a batch of rows, with one random number each. `foresee` hears early of a row
    /// at or near each pick.
    #[inline(always)]
    pub fn pick(&self, random: &mut Random, rows: &mut [u32], foresee: impl Fn(usize)) {
        if self.cumulative.is_empty() {
            for row in rows {
                *row = random.below(self.n_rows) as u32;
                foresee(*row as usize);
            }
            return;
        }
        let mut points = [0.0; BATCH];
        for (slice, point) in rows.iter_mut().zip(&mut points) {
            *point = random.unit() * self.total;
            *slice = (*point * self.slices_per_unit) as u32;
            prefetch(&self.guide, *slice as usize);
        }
        for row in rows.iter_mut() {
            *row = self.guide[*row as usize];
            prefetch(&self.cumulative, *row as usize);
            foresee(*row as usize);
        }
        for (row, &point) in rows.iter_mut().zip(&points) {
            *row += u32::from(self.cumulative[*row as usize] <= point);
        }
        for (row, &point) in rows.iter_mut().zip(&points) {
            *row += u32::from(self.cumulative[*row as usize] <= point);
            while self.cumulative[*row as usize] <= point {
                *row += 1;
            }
        }
    }
}
