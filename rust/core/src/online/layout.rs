//! The sizes of a classifier's state.

use crate::error::{Result, ensure};

/// Covariance entries, over all classes.
const MAX_STATE_CELLS: usize = 100_000_000;

#[derive(Clone, Copy)]
pub struct Layout {
    pub n_features: usize,
    pub n_classes: usize,
    pub full: bool,
    pub intercept: bool,
}

impl Layout {
    /// Two classes need one learner. More go one against the rest.
    pub(super) fn n_learners(&self) -> usize {
        if self.n_classes == 2 { 1 } else { self.n_classes }
    }

    /// The intercept is the weight of a last feature that is constant.
    pub(super) fn n_weights(&self) -> usize {
        self.n_features.saturating_add(self.intercept.into())
    }

    pub(super) fn n_octets(&self) -> usize {
        self.n_weights().div_ceil(8)
    }

    pub(super) fn cells(&self) -> usize {
        let columns = if self.full { self.n_weights() } else { 1 };
        self.n_weights().saturating_mul(columns).saturating_mul(self.n_learners())
    }

    pub(super) fn check(&self) -> Result<()> {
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
