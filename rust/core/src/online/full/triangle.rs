//! A unit upper triangular matrix U, laid out for sweeps by column.

use fearless_simd::{f64x4, f64x8, prelude::*};

use crate::error::Result;
use crate::memory::{copied, filled};
use crate::online::lanes::Octet;

/// Eight rows of each of four columns.
type Tile = [Octet; 4];

/// Strips of four columns, each in tiles from the top down to the diagonal.
pub(super) struct Triangle {
    tiles: Vec<Tile>,
    n_strips: usize,
}

/// Scratch values for eight columns.
#[derive(Clone, Copy, Default)]
pub(in crate::online) struct Panel {
    /// Uᵀx.
    pub projected: Octet,
    /// D Uᵀx.
    pub weighted: Octet,
    /// The multiple of the Σx gathered so far that each column of U gains.
    pub pull: Octet,
    /// Σx, gathered column by column.
    pub direction: Octet,
}

/// The strips have 1, 1, 2, 2, 3, 3, ... tiles.
#[inline(always)]
fn tiles_before(strip: usize) -> usize {
    (strip + 1) * (strip + 1) / 4
}

impl Triangle {
    pub fn identity(size: usize) -> Result<Self> {
        let n_strips = size.div_ceil(4);
        let tiles = filled(Tile::default(), tiles_before(n_strips))?;
        let mut triangle = Self { tiles, n_strips };
        for column in 0..4 * n_strips {
            triangle.set(column, column, 1.0);
        }
        Ok(triangle)
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { tiles: copied(&self.tiles)?, ..*self })
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.tiles[tiles_before(column / 4) + row / 8][column % 4].0[row % 8]
    }

    pub fn set(&mut self, row: usize, column: usize, value: f64) {
        self.tiles[tiles_before(column / 4) + row / 8][column % 4].0[row % 8] = value;
    }

    /// Each strip's tiles, from the left.
    #[inline(always)]
    pub fn strips(&mut self) -> impl Iterator<Item = &mut [Tile]> {
        let mut rest = self.tiles.as_mut_slice();
        (0..self.n_strips).map_while(move |strip| rest.split_off_mut(..=strip / 2))
    }

    /// Projects `row` on U, after updating U if asked. Both ways give the same bits.
    #[inline(always)]
    pub fn sweep<const UPDATE: bool, S: Simd>(
        &mut self,
        simd: S,
        row: &[Octet],
        panels: &mut [Panel],
    ) {
        let mut rest = self.tiles.as_mut_slice();
        for index in 0..panels.len() {
            let (above, tiles);
            (above, (tiles, rest)) = (&mut panels[..=index], rest.split_at_mut(index + 1));
            let left = sweep_strip::<UPDATE, S>(simd, tiles, 0, row, above);
            let mut right = f64x8::splat(simd, 0.0);
            if let Some(tiles) = rest.split_off_mut(..=index) {
                right = sweep_strip::<UPDATE, S>(simd, tiles, 4, row, above);
            }
            panels[index].projected.set(add_neighbours(left, right));
        }
    }
}

/// The strip's columns start at `lane` of the last panel. Each of their projections is returned as
/// the sum of two neighbouring lanes.
#[inline(always)]
fn sweep_strip<const UPDATE: bool, S: Simd>(
    simd: S,
    tiles: &mut [Tile],
    lane: usize,
    row: &[Octet],
    panels: &mut [Panel],
) -> f64x8<S> {
    // Without registers of eight lanes, there are too few registers to act as if there were.
    if S::f64s::LEN >= 8 {
        let [a, b, c, d] = sweep_lanes::<UPDATE, S, f64x8<S>>(simd, tiles, lane, row, panels);
        add_neighbours(add_neighbours(a, b), add_neighbours(c, d))
    } else {
        let [a, b, c, d] = sweep_lanes::<UPDATE, S, f64x4<S>>(simd, tiles, lane, row, panels);
        add_neighbours(a.combine(b), c.combine(d))
    }
}

#[inline(always)]
fn sweep_lanes<const UPDATE: bool, S: Simd, V: SimdFloat<S, Element = f64>>(
    simd: S,
    tiles: &mut [Tile],
    lane: usize,
    row: &[Octet],
    panels: &mut [Panel],
) -> [V; 4] {
    let own = &panels[panels.len() - 1];
    let weighted: [f64; 4] = std::array::from_fn(|column| own.weighted.0[lane + column]);
    let pull: [f64; 4] = std::array::from_fn(|column| own.pull.0[lane + column]);
    let mut sums = [V::splat(simd, 0.0); 4];
    for ((tile, panel), x) in tiles.iter_mut().zip(panels).zip(row) {
        for part in 0..8 / V::LEN {
            let lanes = || part * V::LEN..(part + 1) * V::LEN;
            let x = V::from_slice(simd, &x.0[lanes()]);
            let mut direction = V::from_slice(simd, &panel.direction.0[lanes()]);
            for column in 0..4 {
                let mut u = V::from_slice(simd, &tile[column].0[lanes()]);
                if UPDATE {
                    // On and below the diagonal `direction` is still zero, so U keeps its shape.
                    let gathered = u.mul_add(weighted[column], direction);
                    u = direction.mul_add(pull[column], u);
                    u.store_slice(&mut tile[column].0[lanes()]);
                    direction = gathered;
                }
                sums[column] = u.mul_add(x, sums[column]);
            }
            if UPDATE {
                direction.store_slice(&mut panel.direction.0[lanes()]);
            }
        }
    }
    sums
}

/// The sums of neighbouring lanes: first those of `a`, then those of `b`.
#[inline(always)]
fn add_neighbours<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    /// Python's tests reach only the widest instructions of their machine.
    #[test]
    fn a_sweep_follows_the_formula_at_any_width() {
        const SIZE: usize = 20;
        let small = |seed: usize| (seed * 7 % 5) as f64 - 2.0;
        let octet = |first: usize| Octet(std::array::from_fn(|lane| small(first + lane)));
        for level in [Level::baseline(), Level::new()] {
            let mut triangle = Triangle::identity(SIZE).unwrap();
            let mut panels = [0, 8, 16].map(|first| Panel {
                weighted: octet(first + 1),
                pull: octet(first + 2),
                ..Panel::default()
            });
            let row = [0, 8, 16].map(octet);
            dispatch!(level, simd => triangle.sweep::<true, _>(simd, &row, &mut panels));
            for j in 0..SIZE {
                let above = (0..j).map(|i| small(i + 1) * small(j + 2) * small(i));
                assert_eq!(panels[j / 8].projected.0[j % 8], small(j) + above.sum::<f64>());
                assert_eq!(panels[j / 8].direction.0[j % 8], small(j + 1));
                assert!((0..j).all(|i| triangle.get(i, j) == small(i + 1) * small(j + 2)));
            }
        }
    }
}
