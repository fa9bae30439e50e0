//! Scores rows with a model's mean weights. A row's score never depends on the rest of its batch.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::Array2;

use super::lanes::{Octet, flat_mut};
use super::layout::Layout;
use super::model::{CELLS_PER_CHECK, Learner, Model, OCTETS_PER_BLOCK};
use super::rows::{Rows, SparseRows};
use crate::control::Control;
use crate::error::Result;
use crate::memory::filled;

impl Model {
    /// Rows by learners.
    pub fn scores(&self, rows: Rows, control: &Control) -> Result<Array2<f64>> {
        rows.check(self.layout.n_features)?;
        let (n_rows, width) = (rows.n_rows(), self.learners.len());
        let mut scores = control.tabulate(n_rows * width, |_| 0.0)?;
        let block = CELLS_PER_CHECK.div_ceil(width * self.layout.n_weights()).max(16);
        let mut scoring = Scorer::new(self, rows, n_rows, control)?;
        for (index, scores) in scores.chunks_mut(block * width).enumerate() {
            control.check()?;
            dispatch!(Level::new(), simd => scoring.score(simd, self, index * block, scores));
        }
        Ok(Array2::from_shape_vec((n_rows, width), scores)?)
    }

    /// A weight in the feature's own units.
    #[inline(always)]
    fn coefficient(&self, learner: &Learner, feature: usize) -> f64 {
        learner.mean(feature) / self.scaler.unit(feature)
    }

    #[inline(always)]
    fn intercept(&self, learner: &Learner) -> f64 {
        let Layout { intercept, n_features, .. } = self.layout;
        if intercept { learner.mean(n_features) * self.scaler.constant() } else { 0.0 }
    }
}

pub(super) struct Scorer<'a> {
    rows: Rows<'a>,
    /// Room for a block of dense rows.
    block: Vec<Octet>,
    /// Learners by features, if sparse rows will read each of them often.
    coefficients: Vec<f64>,
}

impl<'a> Scorer<'a> {
    /// The model may change after every `n_rows` rows.
    pub fn new(model: &Model, rows: Rows<'a>, n_rows: usize, control: &Control) -> Result<Self> {
        let (n_features, width) = (model.layout.n_features, model.layout.n_octets());
        let (mut n_octets, mut n_coefficients) = (0, 0);
        match model.still_sparse(rows) {
            None => n_octets = width * n_rows.min(OCTETS_PER_BLOCK / width).max(1),
            Some(sparse) if n_rows > 1 && sparse.values.len() > n_features => {
                n_coefficients = model.learners.len() * n_features;
            }
            Some(_) => {}
        }
        let coefficients = control.tabulate(n_coefficients, |cell| {
            model.coefficient(&model.learners[cell / n_features], cell % n_features)
        })?;
        Ok(Self { rows, block: filled(Octet::default(), n_octets)?, coefficients })
    }

    /// Scores as many rows from `first` on as `scores` has room for.
    #[inline(always)]
    pub fn score<S: Simd>(&mut self, simd: S, model: &Model, first: usize, scores: &mut [f64]) {
        if let Some(sparse) = model.still_sparse(self.rows) {
            return self.score_sparse(model, sparse, first, scores);
        }
        let (n_features, width) = (model.layout.n_features, model.layout.n_octets());
        let (n_learners, block_size) = (model.learners.len(), self.block.len() / width);
        for (index, scores) in scores.chunks_mut(block_size * n_learners).enumerate() {
            let block = &mut self.block[..scores.len() / n_learners * width];
            for (octets, row) in block.chunks_exact_mut(width).zip(first + index * block_size..) {
                self.rows.read(row, &mut flat_mut(octets)[..n_features]);
            }
            model.scaler.apply(simd, n_features, block, width);
            for (scores, row) in scores.chunks_mut(n_learners).zip(block.chunks_exact(width)) {
                for (score, learner) in scores.iter_mut().zip(&model.learners) {
                    *score = model.intercept(learner) + learner.score(simd, row);
                }
            }
        }
    }

    fn score_sparse(&self, model: &Model, sparse: SparseRows, first: usize, scores: &mut [f64]) {
        for (scores, row) in scores.chunks_mut(model.learners.len()).zip(first..) {
            for (index, (score, learner)) in scores.iter_mut().zip(&model.learners).enumerate() {
                let terms = sparse.row(row).map(|(feature, x)| {
                    let known = self.coefficients.get(index * sparse.n_features + feature);
                    x * known.copied().unwrap_or_else(|| model.coefficient(learner, feature))
                });
                *score = model.intercept(learner) + terms.sum::<f64>();
            }
        }
    }
}
