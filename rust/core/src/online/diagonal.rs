//! Diagonal covariance: the diagonal of the full update, at a cost proportional to the non-zeros.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f64x4, prelude::*};

use super::lanes::Quad;
use super::record::DiagonalRecord;
use super::rule::{Example, LEAST_VARIANCE, Rule};
use crate::error::Result;
use crate::memory::{collected, copied, filled, prefetch, resize};
use crate::state::check_fit;

/// Four weights in one cache line, so that a non-zero costs one miss.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Weights {
    pub mean: Quad,
    variance: Quad,
}

pub(super) struct Diagonal {
    pub weights: Vec<Weights>,
    /// Forgetting is owed until a feature is next used. This is the log of all inflation so far,
    forgotten: f64,
    /// and this what it was when each feature last caught up. Empty without forgetting.
    caught_up: Vec<f64>,
}

/// The non-zeros of a row, none of them twice.
#[derive(Clone, Copy)]
pub(super) struct SparseRow<'a> {
    pub columns: &'a [i32],
    pub values: &'a [f64],
    /// The column and the value of the constant feature.
    pub intercept: Option<(usize, f64)>,
}

impl SparseRow<'_> {
    #[inline(always)]
    fn cells(self) -> impl Iterator<Item = (usize, f64)> {
        let given = self.columns.iter().zip(self.values).map(|(&column, &x)| (column as usize, x));
        given.chain(self.intercept)
    }
}

/// The share of its variance that a weight keeps, given its `part` of the margin's `total`.
#[inline(always)]
fn kept<T>(total: T, part: T, (least, slope): (f64, f64)) -> T
where
    T: Sub<Output = T> + Mul<f64, Output = T> + Add<f64, Output = T>,
{
    (total - part) * slope + least
}

#[inline(always)]
fn line(shrink: f64, total: f64) -> (f64, f64) {
    let least = 1.0 / (1.0 + shrink);
    (least, shrink * least * (1.0 / total))
}

impl Diagonal {
    pub fn new(size: usize) -> Result<Self> {
        let prior = Weights { mean: Quad::default(), variance: Quad([1.0; 4]) };
        Ok(Self {
            weights: filled(prior, size.div_ceil(4))?,
            forgotten: 0.0,
            caught_up: Vec::new(),
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { weights: copied(&self.weights)?, caught_up: copied(&self.caught_up)?, ..*self })
    }

    /// Must come before any row is learned with forgetting.
    pub fn allow_forgetting(&mut self) -> Result<()> {
        resize(&mut self.caught_up, 4 * self.weights.len(), 0.0)
    }

    #[inline(always)]
    pub fn learn_dense<S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        row: &[Quad],
        example: &mut Example,
    ) {
        self.forget(rule, 0..4 * self.weights.len());
        let zero = f64x4::splat(simd, 0.0);
        let (mut score, mut total) = (zero, zero);
        for (Weights { mean, variance }, x) in self.weights.iter().zip(row) {
            let x = x.load(simd);
            score += mean.load(simd) * x;
            total += variance.load(simd) * x * x;
        }
        let total = total.reduce_sum();
        let Some(step) = rule.step(example, score.reduce_sum(), total) else { return };
        let (line, total) = (line(step.shrink, total), f64x4::splat(simd, total));
        for (Weights { mean, variance }, x) in self.weights.iter_mut().zip(row) {
            let (x, old) = (x.load(simd), variance.load(simd));
            mean.set(mean.load(simd) + old * x * step.gain);
            variance.set((old * kept(total, old * x * x, line)).max(LEAST_VARIANCE));
        }
    }

    /// While it learns `row`, the weights of the `coming` columns are fetched from memory.
    #[inline(always)]
    pub fn learn_sparse(
        &mut self,
        rule: &Rule,
        row: SparseRow,
        coming: &[i32],
        example: &mut Example,
    ) {
        self.forget(rule, row.cells().map(|(feature, _)| feature));
        let weights = self.weights.as_mut_slice();
        for &column in coming {
            prefetch(weights, column as usize / 4);
        }
        let (score, total) = row.cells().fold((0.0, 0.0), |(score, total), (feature, x)| {
            let Weights { mean, variance } = &weights[feature / 4];
            (score + mean.0[feature % 4] * x, total + variance.0[feature % 4] * x * x)
        });
        let Some(step) = rule.step(example, score, total) else { return };
        let line = line(step.shrink, total);
        row.cells().for_each(|(feature, x)| {
            let Weights { mean, variance } = &mut weights[feature / 4];
            let old = variance.0[feature % 4];
            mean.0[feature % 4] += old * x * step.gain;
            let new = old * kept(total, old * x * x, line);
            variance.0[feature % 4] = if new > LEAST_VARIANCE { new } else { LEAST_VARIANCE };
        });
    }

    #[inline(always)]
    fn forget(&mut self, rule: &Rule, features: impl Iterator<Item = usize>) {
        if self.caught_up.is_empty() {
            return;
        }
        self.forgotten -= (-rule.forgetting).ln_1p();
        // Features that caught up together owe the same, which spares dense rows the exponentials.
        let mut owed = (self.forgotten, 1.0);
        for feature in features {
            let since = std::mem::replace(&mut self.caught_up[feature], self.forgotten);
            if since != owed.0 {
                owed = (since, (self.forgotten - since).exp());
            }
            let variance = &mut self.weights[feature / 4].variance.0[feature % 4];
            *variance = (*variance * owed.1).min(1.0);
        }
    }

    /// With any forgetting that is owed.
    pub fn variance(&self, feature: usize) -> f64 {
        let owed = self.caught_up.get(feature).map_or(0.0, |since| self.forgotten - since);
        (self.weights[feature / 4].variance.0[feature % 4] * owed.exp()).min(1.0)
    }

    pub fn to_record(&self, size: usize) -> Result<DiagonalRecord> {
        Ok(DiagonalRecord {
            mean: collected((0..size).map(|j| self.weights[j / 4].mean.0[j % 4]))?,
            variance: collected((0..size).map(|j| self.weights[j / 4].variance.0[j % 4]))?,
            forgotten: self.forgotten,
            caught_up: collected(self.caught_up.iter().copied().take(size))?,
        })
    }

    pub fn from_record(record: DiagonalRecord, size: usize) -> Result<Self> {
        let DiagonalRecord { mean, variance, forgotten, mut caught_up } = record;
        check_fit(
            [mean.len(), variance.len()] == [size; 2] && [0, size].contains(&caught_up.len()),
        )?;
        check_fit(mean.iter().chain(&variance).chain([&forgotten]).all(|x| x.is_finite()))?;
        check_fit(variance.iter().all(|&variance| variance > 0.0))?;
        check_fit(caught_up.iter().all(|since| (0.0..=forgotten).contains(since)))?;
        let mut weights = Self::new(size)?.weights;
        for j in 0..size {
            weights[j / 4].mean.0[j % 4] = mean[j];
            weights[j / 4].variance.0[j % 4] = variance[j];
        }
        let padded_length = caught_up.len().next_multiple_of(4);
        resize(&mut caught_up, padded_length, 0.0)?;
        Ok(Self { weights, forgotten, caught_up })
    }
}
