//! The state of a classifier, and what can be read from it.

use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::diagonal::Diagonal;
use super::full::Full;
use super::quad::{Quad, flat, flat_mut};
use super::rows::Rows;
use crate::control::Control;
use crate::error::{Error, Result, ensure};
use crate::memory::filled;
use crate::state::Stored;

/// Covariance entries, over all classes.
pub const MAX_STATE_CELLS: usize = 100_000_000;
/// The scale of a feature that has only ever been zero.
const UNSEEN: f64 = 1e-150;
pub(super) const CELLS_PER_CHECK: usize = 1 << 22;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Layout {
    pub n_features: usize,
    pub n_classes: usize,
    pub full: bool,
    pub intercept: bool,
    pub scale: bool,
}

impl Layout {
    /// Two classes need one learner. More go one against the rest.
    pub(super) fn n_learners(&self) -> usize {
        if self.n_classes == 2 { 1 } else { self.n_classes }
    }

    /// The intercept is the weight of a last feature that is always 1.
    pub(super) fn n_weights(&self) -> usize {
        self.n_features.saturating_add(self.intercept.into())
    }

    pub(super) fn n_quads(&self) -> usize {
        self.n_weights().div_ceil(4)
    }

    pub(super) fn cells(&self) -> usize {
        let columns = if self.full { self.n_weights() } else { 1 };
        self.n_weights().saturating_mul(columns).saturating_mul(self.n_learners())
    }

    fn check(&self) -> Result<()> {
        ensure!(self.n_features > 0 && self.n_classes > 1, "A feature and two classes are needed.");
        ensure!(
            self.cells() <= MAX_STATE_CELLS,
            "The covariance of {} features and {} classes has {} entries, over the limit of \
             {MAX_STATE_CELLS}. Use {}.",
            self.n_features,
            self.n_classes,
            self.cells(),
            if self.full { "covariance=\"diagonal\"" } else { "fewer features" }
        );
        Ok(())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Learner {
    Full(Full),
    Diagonal(Diagonal),
}

impl Learner {
    #[inline(always)]
    fn mean(&self) -> &[Quad] {
        match self {
            Self::Full(full) => &full.mean,
            Self::Diagonal(diagonal) => &diagonal.mean,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub(super) layout: Layout,
    /// Learners see each feature divided by this: its largest magnitude so far, or 1.
    pub(super) scales: Vec<Quad>,
    pub(super) learners: Vec<Learner>,
    pub(super) calibration: Calibration,
    pub n_updates: u64,
    pub n_mistakes: u64,
}

impl Model {
    pub fn new(layout: Layout) -> Result<Self> {
        layout.check()?;
        let n_quads = layout.n_quads();
        let learners = (0..layout.n_learners()).map(|_| {
            Ok(if layout.full {
                Learner::Full(Full::new(n_quads)?)
            } else {
                Learner::Diagonal(Diagonal::new(n_quads)?)
            })
        });
        let mut scales = filled(Quad([1.0; 4]), n_quads)?;
        if layout.scale {
            flat_mut(&mut scales)[..layout.n_features].fill(UNSEEN);
        }
        Ok(Self {
            layout,
            scales,
            learners: learners.collect::<Result<_>>()?,
            calibration: Calibration::default(),
            n_updates: 0,
            n_mistakes: 0,
        })
    }

    /// The factor that turns scores into logits.
    pub fn sharpness(&self) -> f64 {
        self.calibration.sharpness()
    }

    /// What each learned weight is divided by to be in the user's units.
    pub fn units(&self) -> Vec<f64> {
        let scales = &flat(&self.scales)[..self.layout.n_weights()];
        scales.iter().map(|&scale| if scale == UNSEEN { 1.0 } else { scale }).collect()
    }

    /// Learners by weights, in the learners' own units.
    pub fn means(&self) -> Array2<f64> {
        let shape = (self.learners.len(), self.layout.n_weights());
        Array2::from_shape_fn(shape, |(learner, weight)| {
            flat(self.learners[learner].mean())[weight]
        })
    }

    /// A square root of a learner's full covariance, or one row of its variances.
    pub fn spread(&self, learner: usize) -> Result<Array2<f64>> {
        let size = self.layout.n_weights();
        match self.learners.get(learner) {
            Some(Learner::Full(full)) => full.root(size),
            Some(Learner::Diagonal(diagonal)) => {
                Ok(Array2::from_shape_vec((1, size), diagonal.variances().take(size).collect())?)
            }
            None => Err(Error::Invalid(format!("There is no learner {learner}."))),
        }
    }

    /// Rows by learners.
    pub fn scores(&self, rows: Rows, control: &Control) -> Result<Array2<f64>> {
        rows.check(self.layout.n_features)?;
        let (n_rows, width) = (rows.n_rows(), self.learners.len());
        let mut scores = filled(0.0, n_rows * width)?;
        let block = CELLS_PER_CHECK.div_ceil(width * self.layout.n_weights()).max(256);
        let mut buffer = self.dense_buffer(rows);
        for (index, scores) in scores.chunks_mut(block * width).enumerate() {
            control.check()?;
            dispatch!(Level::new(), simd => self.score(simd, rows, index * block.., &mut buffer, scores));
        }
        Ok(Array2::from_shape_vec((n_rows, width), scores)?)
    }

    /// Room for one dense row. Sparse rows must not pay for it.
    pub(super) fn dense_buffer(&self, rows: Rows) -> Vec<Quad> {
        let n_quads = if matches!(rows, Rows::Dense(_)) { self.layout.n_quads() } else { 0 };
        vec![Quad::default(); n_quads]
    }

    /// Reads a row and the intercept's constant.
    #[inline(always)]
    pub(super) fn read_row(&self, rows: Rows, row: usize, buffer: &mut [Quad]) {
        let (values, rest) = flat_mut(buffer).split_at_mut(self.layout.n_features);
        rows.read(row, values);
        if self.layout.intercept {
            rest[0] = 1.0;
        }
    }

    /// Scores as many of the `chosen` rows as `scores` has room for.
    #[inline(always)]
    pub(super) fn score<S: Simd>(
        &self,
        simd: S,
        rows: Rows,
        chosen: impl Iterator<Item = usize>,
        buffer: &mut [Quad],
        scores: &mut [f64],
    ) {
        for (scores, row) in scores.chunks_mut(self.learners.len()).zip(chosen) {
            if let Rows::Sparse(sparse) = rows {
                let scales = flat(&self.scales);
                for (score, learner) in scores.iter_mut().zip(&self.learners) {
                    let mean = flat(learner.mean());
                    let intercept =
                        if self.layout.intercept { mean[sparse.n_features] } else { 0.0 };
                    let terms = sparse.row(row).map(|(j, x)| mean[j] * (x / scales[j]));
                    *score = intercept + terms.sum::<f64>();
                }
                continue;
            }
            self.read_row(rows, row, buffer);
            for (score, learner) in scores.iter_mut().zip(&self.learners) {
                let mut sum = f64x4::splat(simd, 0.0);
                for ((x, scale), mean) in buffer.iter().zip(&self.scales).zip(learner.mean()) {
                    sum += mean.load(simd) * (x.load(simd) / scale.load(simd));
                }
                *score = sum.reduce_sum();
            }
        }
    }
}

impl Stored for Model {
    fn is_sound(&self) -> bool {
        let n_quads = self.layout.n_quads();
        let learner_is_sound = |learner: &Learner| {
            flat(learner.mean()).iter().all(|mean| mean.is_finite())
                && match learner {
                    Learner::Full(full) => self.layout.full && full.is_sound(n_quads),
                    Learner::Diagonal(diagonal) => !self.layout.full && diagonal.is_sound(n_quads),
                }
        };
        self.layout.check().is_ok()
            && self.scales.len() == n_quads
            && flat(&self.scales).iter().all(|&scale| scale >= UNSEEN && scale.is_finite())
            && self.learners.len() == self.layout.n_learners()
            && self.learners.iter().all(learner_is_sound)
            && self.calibration.is_sound()
    }
}
