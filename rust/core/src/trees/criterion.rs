//! What sets classification apart from regression while a tree grows.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::splitting::{Split, Splitter};
use super::statistics::{BINS, ClassWeights, Entry, LANES, Pair, PairCells, Variance};

pub(super) struct Summary {
    pub weight: f64,
    pub is_pure: bool,
}

/// `split` and `leaf` act on the node that was summarised last.
pub(super) trait Criterion {
    type Target: Copy + Default;

    fn summarise(&mut self, entries: &[Entry<Self::Target>]) -> Summary;
    fn split<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        entries: &[Entry<Self::Target>],
    ) -> Option<Split>;
    /// Returns the node's row of `values`, adding it if need be.
    fn leaf(&mut self, values: &mut Vec<f64>) -> u32;
}

pub(super) struct Regression {
    cells: PairCells,
    /// Targets come divided by this, so that their squares neither overflow nor vanish.
    unit: f64,
    weight: f64,
    /// The mean is `pivot + offset`, kept apart so that residuals stay exact.
    pivot: f64,
    offset: f64,
}

impl Regression {
    pub fn new(unit: f64) -> Self {
        Self { cells: [[Pair([0.0; 2]); BINS]; LANES], unit, weight: 0.0, pivot: 0.0, offset: 0.0 }
    }
}

impl Criterion for Regression {
    type Target = f64;

    #[inline(always)]
    fn summarise(&mut self, entries: &[Entry<f64>]) -> Summary {
        let pivot = entries[0].target;
        let (mut weight, mut sum, mut is_pure) = (0.0, 0.0, true);
        for entry in entries {
            weight += entry.weight;
            sum += entry.weight * (entry.target - pivot);
            is_pure &= entry.target == pivot;
        }
        (self.weight, self.pivot, self.offset) = (weight, pivot, sum / weight);
        Summary { weight, is_pure }
    }

    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        entries: &[Entry<f64>],
    ) -> Option<Split> {
        let Self { weight, pivot, offset, .. } = *self;
        let residual = move |target: f64| target - pivot - offset;
        splitter.best(simd, entries, weight, Variance::new(simd, &mut self.cells, weight, residual))
    }

    #[inline(always)]
    fn leaf(&mut self, values: &mut Vec<f64>) -> u32 {
        values.push((self.pivot + self.offset) * self.unit);
        values.len() as u32 - 1
    }
}

pub(super) struct Classification {
    entropy: bool,
    weight: f64,
    class_weights: Vec<f64>,
    /// Its first `n_present` entries are the classes in the node.
    present: Vec<u32>,
    n_present: usize,
    pure_slots: Vec<Option<u32>>,
    pair_cells: PairCells,
    places: Vec<u32>,
    shares: Vec<[f64; 4]>,
    cells: Vec<[f64; 4]>,
    left: Vec<[f64; 4]>,
}

impl Classification {
    pub fn new(n_classes: usize, entropy: bool) -> Self {
        let vectors = if n_classes > 2 || entropy { n_classes.div_ceil(4) } else { 0 };
        Self {
            entropy,
            weight: 0.0,
            class_weights: vec![0.0; n_classes],
            present: vec![0; n_classes],
            n_present: 0,
            pure_slots: vec![None; n_classes],
            pair_cells: [[Pair([0.0; 2]); BINS]; LANES],
            places: vec![0; n_classes],
            shares: vec![[0.0; 4]; vectors],
            cells: vec![[0.0; 4]; LANES * BINS * vectors],
            left: vec![[0.0; 4]; vectors],
        }
    }
}

impl Criterion for Classification {
    type Target = u32;

    #[inline(always)]
    fn summarise(&mut self, entries: &[Entry<u32>]) -> Summary {
        if let [first, second] = self.class_weights.as_mut_slice() {
            // Sums in registers do not wait for each other's stores.
            let mut sums = [0.0; 2];
            for entry in entries {
                let to_second = entry.weight * f64::from(entry.target);
                sums = [sums[0] + (entry.weight - to_second), sums[1] + to_second];
            }
            [*first, *second] = sums;
        } else {
            self.class_weights.fill(0.0);
            for entry in entries {
                self.class_weights[entry.target as usize] += entry.weight;
            }
        }
        let (mut weight, mut n_present) = (0.0, 0);
        for (class, &class_weight) in self.class_weights.iter().enumerate() {
            weight += class_weight;
            self.present[n_present] = class as u32;
            n_present += usize::from(class_weight > 0.0);
        }
        (self.weight, self.n_present) = (weight, n_present);
        Summary { weight, is_pure: n_present == 1 }
    }

    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        entries: &[Entry<u32>],
    ) -> Option<Split> {
        let (weight, present) = (self.weight, &self.present[..self.n_present]);
        let share = |class: u32| self.class_weights[class as usize] / weight;
        if let (&[first, second], false) = (present, self.entropy) {
            let residuals = [-share(second), share(first)];
            let residual = move |class: u32| residuals[select_unpredictable(class == first, 0, 1)];
            let statistic = Variance::new(simd, &mut self.pair_cells, 2.0 * weight, residual);
            return splitter.best(simd, entries, weight, statistic);
        }
        let vectors = present.len().div_ceil(4);
        self.shares[vectors - 1] = [0.0; 4];
        for (place, &class) in present.iter().enumerate() {
            self.places[class as usize] = place as u32;
            self.shares.as_flattened_mut()[place] = share(class);
        }
        let statistic = ClassWeights {
            simd,
            entropy: self.entropy,
            weight,
            places: &self.places,
            shares: &self.shares[..vectors],
            cells: &mut self.cells,
            left: &mut self.left[..vectors],
        };
        splitter.best(simd, entries, weight, statistic)
    }

    #[inline(always)]
    fn leaf(&mut self, values: &mut Vec<f64>) -> u32 {
        let mut add_row = || {
            values.extend(self.class_weights.iter().map(|weight| weight / self.weight));
            (values.len() / self.class_weights.len() - 1) as u32
        };
        if self.n_present > 1 {
            return add_row();
        }
        *self.pure_slots[self.present[0] as usize].get_or_insert_with(add_row)
    }
}
