//! Diagonal covariance: the diagonal of the full update, at a cost proportional to the non-zeros.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f64x4, prelude::*};
use serde::{Deserialize, Serialize};

use super::quad::{Quad, flat, flat_mut};
use super::rule::{LEAST_VARIANCE, Lesson, Rule};
use crate::error::Result;
use crate::memory::filled;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Diagonal {
    pub mean: Vec<Quad>,
    variance: Vec<Quad>,
    /// Forgetting is owed until a feature is next used. This is the log of all inflation so far,
    forgotten: f64,
    /// and this what it was when each feature last caught up. Empty without forgetting.
    caught_up: Vec<f64>,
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
    pub fn new(n_quads: usize) -> Result<Self> {
        Ok(Self {
            mean: filled(Quad::default(), n_quads)?,
            variance: filled(Quad([1.0; 4]), n_quads)?,
            forgotten: 0.0,
            caught_up: Vec::new(),
        })
    }

    #[inline(always)]
    pub fn learn_dense<S: Simd>(
        &mut self,
        simd: S,
        rule: &Rule,
        row: &[Quad],
        lesson: &mut Lesson,
    ) {
        self.forget(rule, 0..4 * row.len());
        let zero = f64x4::splat(simd, 0.0);
        let (mut score, mut total) = (zero, zero);
        for ((mean, variance), x) in self.mean.iter().zip(&self.variance).zip(row) {
            let x = x.load(simd);
            score += mean.load(simd) * x;
            total += variance.load(simd) * x * x;
        }
        let total = total.reduce_sum();
        let Some(step) = rule.step(lesson, score.reduce_sum(), total) else { return };
        let (line, total) = (line(step.shrink, total), f64x4::splat(simd, total));
        for ((mean, variance), x) in self.mean.iter_mut().zip(&mut self.variance).zip(row) {
            let (x, old) = (x.load(simd), variance.load(simd));
            mean.set(mean.load(simd) + old * x * step.gain);
            variance.set((old * kept(total, old * x * x, line)).max(LEAST_VARIANCE));
        }
    }

    /// No feature may come twice in `row`.
    #[inline(always)]
    pub fn learn_sparse(&mut self, rule: &Rule, row: &[(usize, f64)], lesson: &mut Lesson) {
        self.forget(rule, row.iter().map(|&(feature, _)| feature));
        let (mean, variance) = (flat_mut(&mut self.mean), flat_mut(&mut self.variance));
        let (mut score, mut total) = (0.0, 0.0);
        for &(feature, x) in row {
            score += mean[feature] * x;
            total += variance[feature] * x * x;
        }
        let Some(step) = rule.step(lesson, score, total) else { return };
        let line = line(step.shrink, total);
        for &(feature, x) in row {
            let old = variance[feature];
            mean[feature] += old * x * step.gain;
            variance[feature] = (old * kept(total, old * x * x, line)).max(LEAST_VARIANCE);
        }
    }

    #[inline(always)]
    fn forget(&mut self, rule: &Rule, features: impl Iterator<Item = usize>) {
        if rule.forgetting == 0.0 && self.caught_up.is_empty() {
            return;
        }
        self.caught_up.resize(4 * self.variance.len(), 0.0);
        self.forgotten -= (-rule.forgetting).ln_1p();
        // Features that caught up together owe the same, which spares dense rows the exponentials.
        let mut owed = (self.forgotten, 1.0);
        for feature in features {
            let since = std::mem::replace(&mut self.caught_up[feature], self.forgotten);
            if since != owed.0 {
                owed = (since, (self.forgotten - since).exp());
            }
            let variance = &mut flat_mut(&mut self.variance)[feature];
            *variance = (*variance * owed.1).min(1.0);
        }
    }

    pub fn variances(&self) -> impl Iterator<Item = f64> {
        flat(&self.variance).iter().enumerate().map(|(feature, variance)| {
            let owed = self.caught_up.get(feature).map_or(0.0, |since| self.forgotten - since);
            (variance * owed.exp()).min(1.0)
        })
    }

    pub fn is_sound(&self, n_quads: usize) -> bool {
        [self.mean.len(), self.variance.len()] == [n_quads; 2]
            && [0, 4 * n_quads].contains(&self.caught_up.len())
            && self.caught_up.iter().all(|since| (0.0..=self.forgotten).contains(since))
            && self.forgotten.is_finite()
            && flat(&self.variance).iter().all(|&variance| variance > 0.0 && variance.is_finite())
    }
}
