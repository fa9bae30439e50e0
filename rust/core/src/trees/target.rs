//! What the trees learn to predict.

use crate::error::{Result, ensure};
use crate::memory::copied;

pub const MAX_CLASSES: usize = 4096;

pub enum Target {
    Classes { codes: Vec<u32>, n_classes: usize },
    Values(Vec<f64>),
}

impl Target {
    pub fn classes(codes: &[u32], n_classes: usize) -> Result<Self> {
        ensure!(
            n_classes <= MAX_CLASSES,
            "y has {n_classes} classes, over the limit of {MAX_CLASSES}. \
             For a continuous target, use a regressor."
        );
        ensure!(codes.iter().all(|&code| (code as usize) < n_classes), "Unknown class.");
        Ok(Self::Classes { codes: copied(codes)?, n_classes })
    }

    pub fn values(values: &[f64]) -> Result<Self> {
        ensure!(values.iter().all(|y| y.abs() <= 1e300), "y has values beyond 1e300. Rescale it.");
        Ok(Self::Values(copied(values)?))
    }

    pub fn n_rows(&self) -> usize {
        match self {
            Self::Classes { codes, .. } => codes.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// The values in a leaf: one for each class, or the one mean.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes { n_classes, .. } => *n_classes,
            Self::Values(_) => 1,
        }
    }
}

/// A power of two near the largest magnitude. Dividing by it rounds nothing, and keeps the squares
/// of the values from overflowing or vanishing.
pub(super) fn unit_of(values: impl Iterator<Item = f64>) -> f64 {
    let larger = |most: f64, y: f64| if y.abs() > most { y.abs() } else { most };
    values.fold(f64::MIN_POSITIVE, larger).log2().floor().exp2()
}
