//! What sets classification apart from regression while a tree grows.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::binning::BINS;
use super::leaves::LeafValues;
use super::splitting::{Split, Splitter};
use super::statistics::{ClassWeights, Entry, LANES, Pair, PairCells, Variance};
use crate::error::Result;
use crate::memory::filled;

pub(super) struct Summary {
    pub weight: f64,
    pub is_pure: bool,
}

/// `split` and `leaf` act on the node that was summarised last.
pub(super) trait Criterion {
    type Target: Copy + Default;

    /// The number of values in a leaf.
    fn width(&self) -> usize;
    fn summarise(&mut self, entries: &[Entry<Self::Target>]) -> Summary;
    fn split<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        entries: &[Entry<Self::Target>],
    ) -> Option<Split>;
    /// Returns the node's slot in `leaves`, adding it if need be.
    fn leaf(&mut self, leaves: &mut LeafValues) -> Result<u32>;
}

/// The node that was summarised last, as one or more regressions: one for a value or for two
/// classes, and otherwise one for each class that is present.
pub(super) trait Residuals: Criterion {
    fn n_outputs(&self) -> usize;
    /// A target's distance from the node's mean.
    fn residual(&self, output: usize) -> impl Fn(Self::Target) -> f64 + use<Self>;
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

    fn width(&self) -> usize {
        1
    }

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
        let (weight, residual) = (self.weight, self.residual(0));
        splitter.best(simd, entries, weight, Variance::new(simd, &mut self.cells, weight, residual))
    }

    #[inline(always)]
    fn leaf(&mut self, leaves: &mut LeafValues) -> Result<u32> {
        leaves.push([(0, (self.pivot + self.offset) * self.unit)].into_iter())
    }
}

impl Residuals for Regression {
    fn n_outputs(&self) -> usize {
        1
    }

    #[inline(always)]
    fn residual(&self, _: usize) -> impl Fn(f64) -> f64 + use<> {
        let Self { pivot, offset, .. } = *self;
        move |target| target - pivot - offset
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
    pub fn new(n_classes: usize, entropy: bool) -> Result<Self> {
        let vectors = if n_classes > 2 || entropy { n_classes.div_ceil(4) } else { 0 };
        Ok(Self {
            entropy,
            weight: 0.0,
            class_weights: filled(0.0, n_classes)?,
            present: filled(0, n_classes)?,
            n_present: 0,
            pure_slots: filled(None, n_classes)?,
            pair_cells: [[Pair([0.0; 2]); BINS]; LANES],
            places: filled(0, n_classes)?,
            shares: filled([0.0; 4], vectors)?,
            cells: filled([0.0; 4], LANES * BINS * vectors)?,
            left: filled([0.0; 4], vectors)?,
        })
    }

    /// Sums the weight of each class, and lists the classes that have any.
    #[inline(always)]
    fn count_classes(&mut self, entries: &[Entry<u32>]) {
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
        let mut n_present = 0;
        for (class, &class_weight) in self.class_weights.iter().enumerate() {
            self.present[n_present] = class as u32;
            n_present += usize::from(class_weight > 0.0);
        }
        self.n_present = n_present;
    }

    /// The same for a node with far fewer rows than there are classes, without visiting them all.
    fn count_few_classes(&mut self, entries: &[Entry<u32>]) {
        for &class in &self.present[..self.n_present] {
            self.class_weights[class as usize] = 0.0;
        }
        self.n_present = 0;
        for entry in entries {
            let class_weight = &mut self.class_weights[entry.target as usize];
            self.present[self.n_present] = entry.target;
            self.n_present += usize::from(*class_weight == 0.0);
            *class_weight += entry.weight;
        }
        self.present[..self.n_present].sort_unstable();
    }
}

impl Criterion for Classification {
    type Target = u32;

    fn width(&self) -> usize {
        self.class_weights.len()
    }

    #[inline(always)]
    fn summarise(&mut self, entries: &[Entry<u32>]) -> Summary {
        if 16 * entries.len() < self.class_weights.len() {
            self.count_few_classes(entries);
        } else {
            self.count_classes(entries);
        }
        let present = self.present[..self.n_present].iter();
        self.weight = present.map(|&class| self.class_weights[class as usize]).sum();
        Summary { weight: self.weight, is_pure: self.n_present == 1 }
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
    fn leaf(&mut self, leaves: &mut LeafValues) -> Result<u32> {
        let present = &self.present[..self.n_present];
        let classes = present.iter().map(|&class| class as usize);
        let shares = classes.map(|class| (class, self.class_weights[class] / self.weight));
        let &[class] = present else { return leaves.push(shares) };
        Ok(match &mut self.pure_slots[class as usize] {
            Some(slot) => *slot,
            unused => *unused.insert(leaves.push(shares)?),
        })
    }
}

impl Residuals for Classification {
    fn n_outputs(&self) -> usize {
        if self.n_present == 2 { 1 } else { self.n_present }
    }

    #[inline(always)]
    fn residual(&self, output: usize) -> impl Fn(u32) -> f64 + use<> {
        let class = self.present[output];
        let share = self.class_weights[class as usize] / self.weight;
        move |target| f64::from(u8::from(target == class)) - share
    }
}
