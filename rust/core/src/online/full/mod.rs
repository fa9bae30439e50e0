//! Full covariance, kept as Σ = U D Uᵀ with U unit upper triangular (Bierman's factor).
//!
//! D stays positive by construction, and the triangle halves the work. One sweep over U applies
//! a row's update and projects the next row, so U is read once a row.

mod triangle;

use fearless_simd::{f64x8, prelude::*};
use ndarray::Array2;

use super::lanes::{Octet, flat, padded};
use super::record::FullRecord;
use super::rule::{Example, LEAST_VARIANCE, Rule};
use crate::error::Result;
use crate::memory::{copied, filled, with_capacity};
use crate::state::check_fit;
pub(super) use triangle::Panel;
use triangle::Triangle;

/// A margin's variance is not narrowed below this share of its squared terms. Past that point the
/// margin is rounding error, which plain CW on noise would feed back until it overflowed.
const RESOLUTION: f64 = 1e-26;

pub(super) struct Full {
    pub mean: Vec<Octet>,
    diagonal: Vec<Octet>,
    upper: Triangle,
}

impl Full {
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self {
            mean: filled(Octet::default(), size.div_ceil(8))?,
            diagonal: filled(Octet([1.0; 8]), size.div_ceil(8))?,
            upper: Triangle::identity(size)?,
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let (mean, diagonal) = (copied(&self.mean)?, copied(&self.diagonal)?);
        Ok(Self { mean, diagonal, upper: self.upper.try_clone()? })
    }

    #[inline(always)]
    pub fn learn<S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        rows: &[Octet],
        examples: &mut [Example],
        panels: &mut [Panel],
    ) {
        match panels.len() {
            1 => self.learn_few::<1, S>(simd, rule, rows, examples),
            2 => self.learn_few::<2, S>(simd, rule, rows, examples),
            3 => self.learn_few::<3, S>(simd, rule, rows, examples),
            4 => self.learn_few::<4, S>(simd, rule, rows, examples),
            5 => self.learn_few::<5, S>(simd, rule, rows, examples),
            _ => self.learn_rows(simd, rule, rows, examples, panels),
        }
    }

    /// With a constant number of panels the loops unroll, and the panels stay in registers.
    #[inline(never)]
    fn learn_few<const N: usize, S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        rows: &[Octet],
        examples: &mut [Example],
    ) {
        simd.vectorize(
            #[inline(always)]
            || self.learn_rows(simd, rule, rows, examples, &mut [Panel::default(); N]),
        );
    }

    #[inline(always)]
    fn learn_rows<S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        rows: &[Octet],
        examples: &mut [Example],
        panels: &mut [Panel],
    ) {
        let n = panels.len();
        let (means, diagonal) = (&mut self.mean[..n], &mut self.diagonal[..n]);
        let mut is_projected = false;
        for (index, example) in examples.iter_mut().enumerate() {
            let row = &rows[index * n..][..n];
            if !is_projected {
                self.upper.sweep::<false, S>(simd, row, panels);
            }
            let [mut score, mut squares, mut variance] = [f64x8::splat(simd, 0.0); 3];
            for (((panel, d), mean), x) in panels.iter_mut().zip(&*diagonal).zip(&*means).zip(row) {
                let weighted = panel.projected.load(simd) * d.load(simd);
                panel.weighted.set(weighted);
                variance = weighted.mul_add(panel.projected.load(simd), variance);
                let terms = mean.load(simd) * x.load(simd);
                score += terms;
                squares = terms.mul_add(terms, squares);
            }
            let variance = variance.reduce_sum();
            let step = rule.step(example, score.reduce_sum(), variance);
            is_projected = step.is_some();
            let Some(step) = step else { continue };

            let least = RESOLUTION * squares.reduce_sum() + LEAST_VARIANCE;
            let mut shrink = step.shrink;
            if variance < least * (1.0 + shrink) {
                shrink = most_shrink(variance, least);
            }
            narrow(simd, shrink, variance, diagonal, panels);
            let next = rows.get((index + 1) * n..(index + 2) * n).unwrap_or(row);
            self.upper.sweep::<true, S>(simd, next, panels);
            for (mean, panel) in means.iter_mut().zip(panels.iter()) {
                mean.set(panel.direction.load(simd).mul_add(step.gain, mean.load(simd)));
            }
        }
    }

    /// Inflates D up to its starting value, then scales back each weight whose variance is over.
    #[inline(always)]
    pub fn inflate<S: Simd>(&mut self, simd: S, factor: f64, panels: &mut [Panel]) {
        for (d, panel) in self.diagonal.iter_mut().zip(panels.iter_mut()) {
            d.set((d.load(simd) * factor).min(1.0));
            panel.direction = Octet::default();
        }
        for (tiles, d) in self.upper.strips().zip(flat(&self.diagonal).chunks_exact(4)) {
            for (tile, panel) in tiles.iter().zip(panels.iter_mut()) {
                let mut variances = panel.direction.load(simd);
                for (u, &d) in tile.iter().zip(d) {
                    variances = (u.load(simd) * d).mul_add(u.load(simd), variances);
                }
                panel.direction.set(variances);
            }
        }
        if !panels.iter().any(|panel| panel.direction.load(simd).simd_gt(1.0).any_true()) {
            return;
        }
        for (d, panel) in self.diagonal.iter_mut().zip(panels.iter_mut()) {
            let excess = panel.direction.load(simd).max(1.0);
            d.set(d.load(simd) / excess);
            panel.direction.set(excess.sqrt());
        }
        for (strip, tiles) in self.upper.strips().enumerate() {
            let deviations = &panels[strip / 2].direction.0[strip % 2 * 4..];
            for (tile, panel) in tiles.iter_mut().zip(panels.iter()) {
                for (u, &deviation) in tile.iter_mut().zip(deviations) {
                    u.set(u.load(simd) * deviation / panel.direction.load(simd));
                }
            }
        }
    }

    /// U √D, whose product with its transpose is Σ.
    pub fn root(&self, size: usize) -> Result<Array2<f64>> {
        let mut transposed = Array2::from_shape_vec((size, size), filled(0.0, size * size)?)?;
        for (column, d) in flat(&self.diagonal)[..size].iter().enumerate() {
            for row in 0..=column {
                transposed[(column, row)] = self.upper.get(row, column) * d.sqrt();
            }
        }
        Ok(transposed.reversed_axes())
    }

    pub fn to_record(&self, size: usize) -> Result<FullRecord> {
        let mut upper = with_capacity(size * (size - 1) / 2)?;
        upper.extend(above_diagonal(size).map(|(row, column)| self.upper.get(row, column)));
        let mean = copied(&flat(&self.mean)[..size])?;
        Ok(FullRecord { mean, diagonal: copied(&flat(&self.diagonal)[..size])?, upper })
    }

    pub fn from_record(record: &FullRecord, size: usize) -> Result<Self> {
        let FullRecord { mean, diagonal, upper } = record;
        check_fit(mean.len() == size && diagonal.len() == size)?;
        check_fit(upper.len() == size * (size - 1) / 2)?;
        check_fit([mean, diagonal, upper].into_iter().flatten().all(|value| value.is_finite()))?;
        check_fit(diagonal.iter().all(|&d| d > 0.0))?;
        let mut triangle = Triangle::identity(size)?;
        for ((row, column), &u) in above_diagonal(size).zip(upper) {
            triangle.set(row, column, u);
        }
        Ok(Self { mean: padded(mean, 0.0)?, diagonal: padded(diagonal, 1.0)?, upper: triangle })
    }
}

fn above_diagonal(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|column| (0..column).map(move |row| (row, column)))
}

/// Out of line, so that other rows do not wait for its division.
#[cold]
#[inline(never)]
fn most_shrink(variance: f64, least: f64) -> f64 {
    (variance / least - 1.0).max(0.0)
}

/// Updates D, and prepares the update of U.
#[inline(always)]
fn narrow<S: Simd>(
    simd: S,
    shrink: f64,
    variance: f64,
    diagonal: &mut [Octet],
    panels: &mut [Panel],
) {
    let (zero, inverse) = (f64x8::splat(simd, 0.0), 1.0 / variance);
    let mut earlier = zero;
    for (panel, d) in panels.iter_mut().zip(diagonal) {
        let relative = panel.projected.load(simd) * inverse;
        // Running sums of the columns' shares of the variance.
        let mut shares = panel.projected.load(simd) * panel.weighted.load(simd);
        shares += zero.slide::<7>(shares);
        shares += zero.slide::<6>(shares);
        shares += zero.slide::<4>(shares);
        let through = (earlier + shares) * inverse;
        let before = (earlier * inverse).slide::<7>(through).mul_add(shrink, 1.0);
        earlier += shares[7];
        panel.pull.set(relative * -shrink / before);
        d.set(d.load(simd) * (before / through.mul_add(shrink, 1.0)));
        panel.direction.set(zero);
    }
}
