//! Turns features into bytes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cuts::edges;
use crate::control::Control;
use crate::error::{Result, ensure, filled};
use crate::features::Features;

pub const MAX_FEATURES: usize = u16::MAX as usize;
/// The bin of NaN. Values use the bins below it.
pub(super) const MISSING: u8 = u8::MAX;
const ROWS_PER_TILE: usize = 128;
const CELLS_PER_TASK: usize = 1 << 17;

/// Binned rows, one after another.
#[derive(Clone, Copy)]
pub(super) struct Binned<'a> {
    pub bins: &'a [u8],
    pub n_features: usize,
}

impl Binned<'_> {
    pub fn n_rows(&self) -> usize {
        self.bins.len() / self.n_features
    }

    #[inline(always)]
    pub fn get(&self, row: u32, feature: usize) -> u8 {
        self.bins[row as usize * self.n_features + feature]
    }
}

/// A value's bin is the number of its feature's edges that lie below it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Binner {
    pub edges: Vec<Vec<f64>>,
}

impl Binner {
    pub fn fit(features: Features, max_bins: usize, control: &Control) -> Result<Self> {
        let (n_rows, n_features) = (features.n_rows(), features.n_features());
        ensure!(
            (1..=MAX_FEATURES).contains(&n_features),
            "Trees take from 1 to {MAX_FEATURES} features, and X has {n_features}."
        );
        let edges = control.map(0..n_features, 10 * n_rows * n_features, |feature| {
            let mut values = filled(0.0, n_rows)?;
            features.read_column(feature, 0..n_rows, &mut values);
            values.retain(|value| value.is_finite());
            sort(&mut values);
            Ok(edges(&values, max_bins))
        })?;
        Ok(Self { edges })
    }

    pub fn n_features(&self) -> usize {
        self.edges.len()
    }

    pub fn view<'a>(&self, bins: &'a [u8]) -> Binned<'a> {
        Binned { bins, n_features: self.n_features() }
    }

    pub fn transform(&self, features: Features, control: &Control) -> Result<Vec<u8>> {
        let n_features = self.n_features();
        ensure!(
            features.n_features() == n_features,
            "X has {} features, and the model was fitted on {n_features}.",
            features.n_features()
        );
        let mut bins = filled(0, features.n_rows() * n_features)?;
        let rows_per_task = (CELLS_PER_TASK / n_features).max(ROWS_PER_TILE);
        let work = 4 * bins.len();
        let tasks = bins.chunks_mut(rows_per_task * n_features).enumerate();
        control.map(tasks, work, |(task, bins)| {
            for (tile, bins) in bins.chunks_mut(ROWS_PER_TILE * n_features).enumerate() {
                let first = task * rows_per_task + tile * ROWS_PER_TILE;
                self.bin_tile(features, first..first + bins.len() / n_features, bins)?;
            }
            Ok(())
        })?;
        Ok(bins)
    }

    fn bin_tile(&self, features: Features, rows: Range<usize>, bins: &mut [u8]) -> Result<()> {
        let mut values = [0.0; ROWS_PER_TILE];
        for (feature, edges) in self.edges.iter().enumerate() {
            features.read_column(feature, rows.clone(), &mut values);
            let values = &values[..rows.len()];
            ensure!(
                !values.iter().fold(false, |any, value| any | value.is_infinite()),
                "Column {feature} of X contains infinity. Replace it with NaN, which trees \
                 treat as missing, or clip it."
            );
            let column = bins[feature..].iter_mut().step_by(self.n_features());
            for (bin, &value) in column.zip(values) {
                let below = edges.partition_point(|&edge| edge < value) as u8;
                *bin = if value.is_nan() { MISSING } else { below };
            }
        }
        Ok(())
    }
}

/// Sorts as integers, which compare faster than floats.
fn sort(values: &mut [f64]) {
    let flip_negatives = |keys: &mut [i64]| {
        for key in keys {
            *key ^= (*key >> 63) & i64::MAX;
        }
    };
    let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
    flip_negatives(keys);
    keys.sort_unstable();
    flip_negatives(keys);
}
