//! What a histogram holds, and the gain of a split that follows from it.
//!
//! Gains are sums of squared deviations from the node's own mean, never differences of
//! impurities, so neither a large offset nor very unequal weights cancel them away.

use fearless_simd::{f64x2, f64x4, prelude::*};

use super::binning::BINS;

/// The features whose histograms one pass over a node's rows fills.
pub(super) const LANES: usize = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Entry<T> {
    pub weight: f64,
    pub target: T,
    pub row: u32,
}

/// Histograms of one node, and the left side of a split that sweeps across one of them.
pub(super) trait Statistic<T> {
    type Item: Copy;

    fn item(&self, entry: &Entry<T>) -> Self::Item;
    fn add(&mut self, lane: usize, bin: u8, item: Self::Item);
    fn clear(&mut self, lane: usize, bin: u8);
    fn restart(&mut self);
    /// Moves a bin to the left side, and returns that side's weight.
    fn move_left(&mut self, lane: usize, bin: u8) -> f64;
    /// The weighted impurity that the split removes. It is never negative.
    fn gain(&self, left_weight: f64, right_weight: f64) -> f64;
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Pair(pub [f64; 2]);
pub(super) type PairCells = [[Pair; BINS]; LANES];

/// Squared error. On a 0/1 target that is half the Gini impurity, so it serves two classes too.
pub(super) struct Variance<'a, S: Simd, R> {
    simd: S,
    /// Weight and weighted residual.
    cells: &'a mut PairCells,
    residual: R,
    scale: f64,
    left: f64x2<S>,
}

impl<'a, S: Simd, R> Variance<'a, S, R> {
    /// `scale` is the node's weight, times any factor that the impurity carries.
    #[inline(always)]
    pub fn new(simd: S, cells: &'a mut PairCells, scale: f64, residual: R) -> Self {
        Self { simd, cells, residual, scale, left: f64x2::splat(simd, 0.0) }
    }
}

impl<S: Simd, T: Copy, R: Fn(T) -> f64> Statistic<T> for Variance<'_, S, R> {
    type Item = f64x2<S>;

    #[inline(always)]
    fn item(&self, entry: &Entry<T>) -> Self::Item {
        f64x2::load_array(self.simd, [entry.weight, entry.weight * (self.residual)(entry.target)])
    }

    #[inline(always)]
    fn add(&mut self, lane: usize, bin: u8, item: Self::Item) {
        let cell = &mut self.cells[lane][usize::from(bin)].0;
        (f64x2::load_array_ref(self.simd, cell) + item).store_array(cell);
    }

    #[inline(always)]
    fn clear(&mut self, lane: usize, bin: u8) {
        self.cells[lane][usize::from(bin)] = Pair([0.0; 2]);
    }

    #[inline(always)]
    fn restart(&mut self) {
        self.left = f64x2::splat(self.simd, 0.0);
    }

    #[inline(always)]
    fn move_left(&mut self, lane: usize, bin: u8) -> f64 {
        self.left += f64x2::load_array_ref(self.simd, &self.cells[lane][usize::from(bin)].0);
        self.left[0]
    }

    #[inline(always)]
    fn gain(&self, left_weight: f64, right_weight: f64) -> f64 {
        self.left[1] * self.left[1] / (left_weight * right_weight) * self.scale
    }
}

/// Weight per class, for the classes present in the node only, four to a vector.
pub(super) struct ClassWeights<'a, S: Simd> {
    pub simd: S,
    pub entropy: bool,
    pub weight: f64,
    /// Each class's place among those present.
    pub places: &'a [u32],
    pub shares: &'a [[f64; 4]],
    pub cells: &'a mut [[f64; 4]],
    pub left: &'a mut [[f64; 4]],
}

impl<S: Simd> ClassWeights<'_, S> {
    #[inline(always)]
    fn cell(&self, lane: usize, bin: u8) -> usize {
        (lane * BINS + usize::from(bin)) * self.shares.len()
    }
}

impl<S: Simd> Statistic<u32> for ClassWeights<'_, S> {
    type Item = (usize, f64);

    #[inline(always)]
    fn item(&self, entry: &Entry<u32>) -> Self::Item {
        (self.places[entry.target as usize] as usize, entry.weight)
    }

    #[inline(always)]
    fn add(&mut self, lane: usize, bin: u8, (place, weight): Self::Item) {
        let cell = self.cell(lane, bin);
        self.cells.as_flattened_mut()[4 * cell + place] += weight;
    }

    #[inline(always)]
    fn clear(&mut self, lane: usize, bin: u8) {
        let cell = self.cell(lane, bin);
        zero(&mut self.cells[cell..][..self.shares.len()]);
    }

    #[inline(always)]
    fn restart(&mut self) {
        zero(self.left);
    }

    #[inline(always)]
    fn move_left(&mut self, lane: usize, bin: u8) -> f64 {
        let cells = &self.cells[self.cell(lane, bin)..][..self.left.len()];
        let mut total = f64x4::splat(self.simd, 0.0);
        for (left, cell) in self.left.iter_mut().zip(cells) {
            let sum =
                f64x4::load_array_ref(self.simd, left) + f64x4::load_array_ref(self.simd, cell);
            sum.store_array(left);
            total += sum;
        }
        total.reduce_sum()
    }

    #[inline(always)]
    fn gain(&self, left_weight: f64, right_weight: f64) -> f64 {
        if self.entropy {
            let term = |found: f64, expected: f64| {
                if found > 0.0 { found * (found / expected).ln() } else { 0.0 }
            };
            let classes = self.left.as_flattened().iter().zip(self.shares.as_flattened());
            let terms = classes.map(|(&left, &share)| {
                term(left, share * left_weight)
                    + term(share * self.weight - left, share * right_weight)
            });
            return terms.sum::<f64>().max(0.0).abs();
        }
        let mut squares = f64x4::splat(self.simd, 0.0);
        for (left, shares) in self.left.iter().zip(self.shares) {
            let expected = f64x4::load_array_ref(self.simd, shares) * left_weight;
            let excess = f64x4::load_array_ref(self.simd, left) - expected;
            squares += excess * excess;
        }
        squares.reduce_sum() / (left_weight * right_weight) * self.weight
    }
}

/// Spells out the usual lengths, for which a call to `memset` would cost more than the stores.
#[inline(always)]
fn zero(vectors: &mut [[f64; 4]]) {
    match vectors {
        [a] => *a = [0.0; 4],
        [a, b] => [*a, *b] = [[0.0; 4]; 2],
        [a, b, c] => [*a, *b, *c] = [[0.0; 4]; 3],
        many => many.fill([0.0; 4]),
    }
}
