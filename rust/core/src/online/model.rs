//! The state of a classifier, and what can be read from it.

use fearless_simd::{f64x4, prelude::*};
use ndarray::Array2;

use super::calibration::Calibration;
use super::diagonal::Diagonal;
use super::full::Full;
use super::lanes::{Octet, Quad, flat, quads};
use super::layout::Layout;
use super::rows::{Rows, SparseRows};
use super::scaling::{Scaler, Scaling};
use crate::error::{Error, Result};
use crate::memory::{collected, try_collected};

pub(super) const CELLS_PER_CHECK: usize = 1 << 22;
/// A block of scaled rows stays within the fastest cache.
pub(super) const OCTETS_PER_BLOCK: usize = 256;

pub(super) enum Learner {
    Full(Full),
    Diagonal(Diagonal),
}

impl Learner {
    fn new(layout: Layout) -> Result<Self> {
        if layout.full {
            Full::new(layout.n_weights()).map(Self::Full)
        } else {
            Diagonal::new(layout.n_weights()).map(Self::Diagonal)
        }
    }

    fn try_clone(&self) -> Result<Self> {
        match self {
            Self::Full(full) => full.try_clone().map(Self::Full),
            Self::Diagonal(diagonal) => diagonal.try_clone().map(Self::Diagonal),
        }
    }

    #[inline(always)]
    pub fn mean(&self, weight: usize) -> f64 {
        match self {
            Self::Full(full) => flat(&full.mean)[weight],
            Self::Diagonal(diagonal) => diagonal.weights[weight / 4].mean.0[weight % 4],
        }
    }

    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, row: &[Octet]) -> f64 {
        let row = quads(row);
        match self {
            Self::Full(full) => dot(simd, quads(&full.mean).iter(), row),
            Self::Diagonal(diagonal) => dot(simd, diagonal.weights.iter().map(|w| &w.mean), row),
        }
    }
}

#[inline(always)]
fn dot<'a, S: Simd>(simd: S, mean: impl Iterator<Item = &'a Quad>, row: &[Quad]) -> f64 {
    let mut sum = f64x4::splat(simd, 0.0);
    for (mean, x) in mean.zip(row) {
        sum += mean.load(simd) * x.load(simd);
    }
    sum.reduce_sum()
}

/// A score is `means · (x - centres) / units`. If there is an intercept, x ends with a 1.
pub struct Weights {
    /// Learners by weights.
    pub means: Array2<f64>,
    /// The intercept has none.
    pub centres: Vec<f64>,
    pub units: Vec<f64>,
}

pub struct Model {
    pub(super) layout: Layout,
    pub(super) scaler: Scaler,
    pub(super) learners: Vec<Learner>,
    pub(super) calibration: Calibration,
    pub n_updates: u64,
    pub n_mistakes: u64,
}

impl Model {
    pub fn new(layout: Layout, scaling: Scaling) -> Result<Self> {
        layout.check()?;
        Ok(Self {
            layout,
            scaler: Scaler::new(scaling, layout.n_features)?,
            learners: try_collected((0..layout.n_learners()).map(|_| Learner::new(layout)))?,
            calibration: Calibration::default(),
            n_updates: 0,
            n_mistakes: 0,
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let learners = try_collected(self.learners.iter().map(Learner::try_clone))?;
        Ok(Self { scaler: self.scaler.try_clone()?, learners, ..*self })
    }

    #[inline(always)]
    pub(super) fn count(&mut self, updated: bool, mistaken: bool) {
        self.n_updates = self.n_updates.wrapping_add(updated.into());
        self.n_mistakes = self.n_mistakes.wrapping_add(mistaken.into());
    }

    /// The factor that turns scores into logits.
    pub fn sharpness(&self) -> f64 {
        self.calibration.sharpness()
    }

    pub fn weights(&self) -> Result<Weights> {
        let (n_learners, size) = (self.learners.len(), self.layout.n_weights());
        let means = (0..n_learners * size).map(|cell| self.learners[cell / size].mean(cell % size));
        let features = 0..self.layout.n_features;
        let units = features.clone().map(|feature| self.scaler.unit(feature));
        Ok(Weights {
            means: Array2::from_shape_vec((n_learners, size), collected(means)?)?,
            centres: collected(features.map(|feature| self.scaler.centre(feature)))?,
            units: collected(units.chain([1.0 / self.scaler.constant()]).take(size))?,
        })
    }

    /// A square root of a learner's full covariance, or one row of its variances.
    pub fn spread(&self, learner: usize) -> Result<Array2<f64>> {
        let size = self.layout.n_weights();
        match self.learners.get(learner) {
            Some(Learner::Full(full)) => full.root(size),
            Some(Learner::Diagonal(diagonal)) => {
                let variances = collected((0..size).map(|weight| diagonal.variance(weight)))?;
                Ok(Array2::from_shape_vec((1, size), variances)?)
            }
            None => Err(Error::Invalid(format!("There is no learner {learner}."))),
        }
    }

    /// The rows, if they are sparse and stay so once they are scaled.
    pub(super) fn still_sparse<'a>(&self, rows: Rows<'a>) -> Option<SparseRows<'a>> {
        match rows {
            Rows::Sparse(sparse) if self.scaler.keeps_zeros() => Some(sparse),
            _ => None,
        }
    }
}
