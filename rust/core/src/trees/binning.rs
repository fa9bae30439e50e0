//! Turns features into bytes.

use std::hint::select_unpredictable;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cuts::edges;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::features::Features;
use crate::memory::filled;

pub const MAX_FEATURES: usize = u16::MAX as usize;
/// The bin of NaN. Values use the bins below it.
pub(super) const MISSING: u8 = u8::MAX;
const ABREAST: usize = 8;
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

/// One feature's edges, padded with infinity. A value's bin is the number of edges below it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<f64>", into = "Vec<f64>")]
pub(super) struct Edges(pub [f64; 256]);

impl From<Vec<f64>> for Edges {
    fn from(edges: Vec<f64>) -> Self {
        let edges = &edges[..edges.len().min(usize::from(MISSING) - 1)];
        Self(std::array::from_fn(|bin| edges.get(bin).copied().unwrap_or(f64::INFINITY)))
    }
}

impl From<Edges> for Vec<f64> {
    fn from(edges: Edges) -> Self {
        edges.0.into_iter().take_while(|&edge| edge < f64::INFINITY).collect()
    }
}

impl Edges {
    /// Binary searches in step, each of fixed length and without a branch.
    #[inline(always)]
    fn bins(&self, values: &[f64; ABREAST]) -> [u8; ABREAST] {
        let mut bins = [0; ABREAST];
        self.halve::<128>(values, &mut bins);
        self.halve::<64>(values, &mut bins);
        self.halve::<32>(values, &mut bins);
        self.halve::<16>(values, &mut bins);
        self.halve::<8>(values, &mut bins);
        self.halve::<4>(values, &mut bins);
        self.halve::<2>(values, &mut bins);
        self.halve::<1>(values, &mut bins);
        bins.map(|bin| bin as u8)
    }

    /// With a constant step the compiler drops the bounds checks, and keeps the bins in registers.
    #[inline(always)]
    fn halve<const HALF: usize>(&self, values: &[f64; ABREAST], bins: &mut [usize; ABREAST]) {
        for (bin, &value) in bins.iter_mut().zip(values) {
            // NaN fails every comparison, which carries it up to the missing bin.
            *bin = select_unpredictable(value <= self.0[*bin + HALF - 1], *bin, *bin + HALF);
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Binner {
    pub edges: Vec<Edges>,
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
            Ok(edges(&values, max_bins).into())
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
        let (mut values, mut column) = ([0.0; ROWS_PER_TILE], [0; ROWS_PER_TILE]);
        for (feature, edges) in self.edges.iter().enumerate() {
            features.read_column(feature, rows.clone(), &mut values);
            ensure!(
                !values[..rows.len()].iter().fold(false, |any, value| any | value.is_infinite()),
                "Column {feature} of X contains infinity. Replace it with NaN, which trees \
                 treat as missing, or clip it."
            );
            let groups = column.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0);
            for (bins, values) in groups.take(rows.len().div_ceil(ABREAST)) {
                *bins = edges.bins(values);
            }
            for (row, &bin) in column[..rows.len()].iter().enumerate() {
                bins[row * self.edges.len() + feature] = bin;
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
