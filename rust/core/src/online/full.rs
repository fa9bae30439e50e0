//! Full covariance, kept as Σ = U D Uᵀ with U unit upper triangular (Bierman's factor).
//!
//! D stays positive by construction, and the triangle halves the work. One sweep over U applies
//! a row's update and projects the next row, so U is read once a row.

use fearless_simd::{f64x2, f64x4, prelude::*};
use ndarray::Array2;

use super::quad::{Quad, flat, padded};
use super::record::FullRecord;
use super::rule::{Example, LEAST_VARIANCE, Rule};
use crate::error::Result;
use crate::memory::{copied, filled, with_capacity};
use crate::state::check_fit;

/// A margin's variance is not narrowed below this share of its squared terms. Past that point the
/// margin is rounding error, which plain CW on noise would feed back until it overflowed.
const RESOLUTION: f64 = 1e-26;

/// Four rows of each of four columns.
type Tile = [Quad; 4];

pub(super) struct Full {
    pub mean: Vec<Quad>,
    diagonal: Vec<Quad>,
    /// Panels of four columns, each from the top down to the diagonal.
    tiles: Vec<Tile>,
}

/// Scratch values for four columns.
#[derive(Clone, Copy, Default)]
pub(super) struct Panel {
    /// Uᵀx.
    projected: Quad,
    /// D Uᵀx.
    weighted: Quad,
    /// The multiple of the Σx gathered so far that each column of U gains.
    pull: Quad,
    /// Σx, gathered column by column.
    direction: Quad,
}

fn n_tiles(n_panels: usize) -> usize {
    n_panels * (n_panels + 1) / 2
}

impl Full {
    pub fn new(n_quads: usize) -> Result<Self> {
        let mut tiles = filled(Tile::default(), n_tiles(n_quads))?;
        for panel in 0..n_quads {
            for (column, quad) in tiles[n_tiles(panel + 1) - 1].iter_mut().enumerate() {
                quad.0[column] = 1.0;
            }
        }
        let mean = filled(Quad::default(), n_quads)?;
        Ok(Self { mean, diagonal: filled(Quad([1.0; 4]), n_quads)?, tiles })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let (mean, diagonal) = (copied(&self.mean)?, copied(&self.diagonal)?);
        Ok(Self { mean, diagonal, tiles: copied(&self.tiles)? })
    }

    #[inline(always)]
    pub fn learn<S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        rows: &[Quad],
        examples: &mut [Example],
        panels: &mut [Panel],
    ) {
        let n = self.mean.len();
        let inflation = rule.inflation();
        let mut is_projected = false;
        for (index, example) in examples.iter_mut().enumerate() {
            let row = &rows[index * n..][..n];
            if let Some(factor) = inflation {
                self.inflate(simd, factor, panels);
            }
            if !is_projected || inflation.is_some() {
                self.sweep::<false, S>(simd, row, panels);
            }
            let [mut score, mut squares, mut variance] = [f64x4::splat(simd, 0.0); 3];
            for (((panel, d), mean), x) in
                panels.iter_mut().zip(&self.diagonal).zip(&self.mean).zip(row)
            {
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
                shrink = (variance / least - 1.0).max(0.0);
            }
            self.narrow(simd, shrink, variance, panels);
            let next = rows.get((index + 1) * n..(index + 2) * n).unwrap_or(row);
            self.sweep::<true, S>(simd, next, panels);
            for (mean, panel) in self.mean.iter_mut().zip(panels.iter()) {
                mean.set(panel.direction.load(simd).mul_add(step.gain, mean.load(simd)));
            }
        }
    }

    /// Updates D, and prepares the update of U.
    #[inline(always)]
    fn narrow<S: Simd>(&mut self, simd: S, shrink: f64, variance: f64, panels: &mut [Panel]) {
        let (zero, inverse) = (f64x4::splat(simd, 0.0), 1.0 / variance);
        let mut earlier = zero;
        for (panel, d) in panels.iter_mut().zip(&mut self.diagonal) {
            let relative = panel.projected.load(simd) * inverse;
            // Running sums of the columns' shares of the variance.
            let mut shares = relative * panel.weighted.load(simd);
            shares += zero.slide::<3>(shares);
            shares += zero.slide::<2>(shares);
            let through = earlier + shares;
            let before = earlier.slide::<3>(through).mul_add(shrink, 1.0);
            earlier += shares[3];
            panel.pull.set(relative * -shrink / before);
            d.set(d.load(simd) * (before / through.mul_add(shrink, 1.0)));
            panel.direction.set(zero);
        }
    }

    /// Projects `row` on U, after updating U if asked. Both ways give the same bits.
    #[inline(always)]
    fn sweep<const UPDATE: bool, S: Simd>(&mut self, simd: S, row: &[Quad], panels: &mut [Panel]) {
        let mut rest = self.tiles.as_mut_slice();
        for index in 0..panels.len() {
            let tiles;
            (tiles, rest) = rest.split_at_mut(index + 1);
            let Panel { weighted, pull, .. } = panels[index];
            let mut sums = [f64x4::splat(simd, 0.0); 4];
            for ((tile, above), x) in tiles.iter_mut().zip(panels.iter_mut()).zip(row) {
                let (x, mut direction) = (x.load(simd), above.direction.load(simd));
                for column in 0..4 {
                    let mut u = tile[column].load(simd);
                    if UPDATE {
                        // On and below the diagonal `direction` is still zero, so U keeps its shape.
                        let gathered = u.mul_add(weighted.0[column], direction);
                        u = direction.mul_add(pull.0[column], u);
                        tile[column].set(u);
                        direction = gathered;
                    }
                    sums[column] = u.mul_add(x, sums[column]);
                }
                if UPDATE {
                    above.direction.set(direction);
                }
            }
            panels[index].projected.set(sum_each(sums));
        }
    }

    /// Inflates D up to its starting value, then scales back each weight whose variance is over.
    #[inline(always)]
    fn inflate<S: Simd>(&mut self, simd: S, factor: f64, panels: &mut [Panel]) {
        let mut tiles = self.tiles.iter();
        for (index, d) in self.diagonal.iter_mut().enumerate() {
            d.set((d.load(simd) * factor).min(1.0));
            panels[index].direction = Quad::default();
            for (above, tile) in panels[..=index].iter_mut().zip(&mut tiles) {
                let mut variances = above.direction.load(simd);
                for (u, d) in tile.iter().zip(d.0) {
                    variances = (u.load(simd) * d).mul_add(u.load(simd), variances);
                }
                above.direction.set(variances);
            }
        }
        if !panels.iter().any(|panel| panel.direction.load(simd).simd_gt(1.0).any_true()) {
            return;
        }
        let mut tiles = self.tiles.iter_mut();
        for (index, d) in self.diagonal.iter_mut().enumerate() {
            let excess = panels[index].direction.load(simd).max(1.0);
            d.set(d.load(simd) / excess);
            let deviations = excess.sqrt();
            panels[index].direction.set(deviations);
            for (above, tile) in panels[..=index].iter().zip(&mut tiles) {
                for (u, deviation) in tile.iter_mut().zip(deviations.to_array()) {
                    u.set(u.load(simd) * deviation / above.direction.load(simd));
                }
            }
        }
    }

    /// U √D, whose product with its transpose is Σ.
    pub fn root(&self, size: usize) -> Result<Array2<f64>> {
        let mut root = Array2::from_shape_vec((size, size), filled(0.0, size * size)?)?;
        for (column, d) in flat(&self.diagonal)[..size].iter().enumerate() {
            let tiles = &self.tiles[n_tiles(column / 4)..];
            for row in 0..=column {
                root[(row, column)] = tiles[row / 4][column % 4].0[row % 4] * d.sqrt();
            }
        }
        Ok(root)
    }

    pub fn to_record(&self, size: usize) -> Result<FullRecord> {
        let mut upper = with_capacity(size * (size - 1) / 2)?;
        for column in 0..size {
            let tiles = &self.tiles[n_tiles(column / 4)..];
            upper.extend((0..column).map(|row| tiles[row / 4][column % 4].0[row % 4]));
        }
        let mean = copied(&flat(&self.mean)[..size])?;
        Ok(FullRecord { mean, diagonal: copied(&flat(&self.diagonal)[..size])?, upper })
    }

    pub fn from_record(record: &FullRecord, size: usize) -> Result<Self> {
        let FullRecord { mean, diagonal, upper } = record;
        check_fit(
            [mean.len(), diagonal.len(), upper.len()] == [size, size, size * (size - 1) / 2],
        )?;
        check_fit([mean, diagonal, upper].into_iter().flatten().all(|value| value.is_finite()))?;
        check_fit(diagonal.iter().all(|&d| d > 0.0))?;
        let mut tiles = Self::new(size.div_ceil(4))?.tiles;
        let places = (0..size).flat_map(|column| (0..column).map(move |row| (row, column)));
        for ((row, column), &u) in places.zip(upper) {
            tiles[n_tiles(column / 4) + row / 4][column % 4].0[row % 4] = u;
        }
        Ok(Self { mean: padded(mean, 0.0)?, diagonal: padded(diagonal, 1.0)?, tiles })
    }
}

/// The sum of each vector's lanes.
#[inline(always)]
fn sum_each<S: Simd>(vectors: [f64x4<S>; 4]) -> f64x4<S> {
    let [a, b, c, d] = vectors;
    let [a, b, c, d] = [fold(a), fold(b), fold(c), fold(d)];
    (a.zip_low(b) + a.zip_high(b)).combine(c.zip_low(d) + c.zip_high(d))
}

#[inline(always)]
fn fold<S: Simd>(vector: f64x4<S>) -> f64x2<S> {
    let (low, high) = vector.split();
    low + high
}
