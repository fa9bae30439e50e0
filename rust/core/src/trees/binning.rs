//! Turns features into bytes.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::cuts::edges;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::features::Features;
use crate::memory::{collected, copied, filled};
use crate::timeline::MAX_LABELS;

pub const MAX_FEATURES: usize = u16::MAX as usize;
pub(super) const BINS: usize = 256;
/// The bin of NaN. Values use the bins below it.
pub(super) const MISSING: u8 = u8::MAX;
const ABREAST: usize = 8;
const ROWS_PER_TILE: usize = 128;
const CELLS_PER_TASK: usize = 1 << 17;

/// Training features, binned once. It knows nothing of a target, or of the columns a tree uses.
pub struct BinnedData {
    pub(super) binner: Binner,
    bins: Vec<u8>,
}

impl BinnedData {
    /// Rows of zero weight get their bins, and have no say in where the edges lie.
    pub fn new(
        features: Features,
        weights: Option<&[f64]>,
        max_bins: usize,
        control: &Control,
    ) -> Result<Self> {
        let binner = Binner::fit(features, weights, max_bins, control)?;
        Ok(Self { bins: binner.transform(features, control)?, binner })
    }

    pub fn n_rows(&self) -> usize {
        self.rows().n_rows()
    }

    pub fn n_features(&self) -> usize {
        self.binner.n_features()
    }

    pub(super) fn rows(&self) -> BinnedRows<'_> {
        self.binner.view(&self.bins)
    }

    /// A caller's choice of columns, checked.
    pub(super) fn columns(&self, chosen: impl Iterator<Item = i64> + Clone) -> Result<Vec<u16>> {
        let exists = |column| (0..self.n_features() as i64).contains(&column);
        ensure!(
            chosen.clone().next().is_some() && chosen.clone().all(exists),
            "A tree needs one or more of the columns of X."
        );
        collected(chosen.map(|column| column as u16))
    }

    pub(super) fn all_columns(&self) -> Result<Vec<u16>> {
        collected(0..self.n_features() as u16)
    }
}

/// Binned rows, one after another.
#[derive(Clone, Copy)]
pub(super) struct BinnedRows<'a> {
    pub bins: &'a [u8],
    pub n_features: usize,
}

impl BinnedRows<'_> {
    pub fn n_rows(&self) -> usize {
        self.bins.len() / self.n_features
    }

    pub fn column(&self, feature: u16) -> Result<Vec<u8>> {
        collected(self.bins.chunks_exact(self.n_features).map(|row| row[usize::from(feature)]))
    }

    #[inline(always)]
    pub fn get(&self, row: u32, feature: usize) -> u8 {
        self.bins[row as usize * self.n_features + feature]
    }
}

/// One feature's edges, padded with infinity. A value's bin is the number of edges below it.
#[derive(Clone, Copy)]
pub(super) struct Edges(pub [f64; BINS]);

impl Edges {
    pub fn new(edges: &[f64]) -> Self {
        let edges = &edges[..edges.len().min(usize::from(MISSING) - 1)];
        Self(std::array::from_fn(|bin| edges.get(bin).copied().unwrap_or(f64::INFINITY)))
    }

    pub fn finite(&self) -> &[f64] {
        &self.0[..self.0.partition_point(|&edge| edge < f64::INFINITY)]
    }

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

pub(super) struct Binner {
    pub edges: Vec<Edges>,
}

impl Binner {
    fn fit(
        features: Features,
        weights: Option<&[f64]>,
        max_bins: usize,
        control: &Control,
    ) -> Result<Self> {
        let (n_rows, n_features) = (features.n_rows(), features.n_features());
        ensure!(
            (1..=MAX_FEATURES).contains(&n_features),
            "Trees take from 1 to {MAX_FEATURES} features, and X has {n_features}."
        );
        ensure!((1..=MAX_LABELS).contains(&n_rows), "X must have from 1 to {MAX_LABELS} rows.");
        ensure!(weights.is_none_or(|weights| weights.len() == n_rows), "Every row needs a weight.");
        ensure!((2..=MISSING.into()).contains(&max_bins), "max_bins must be 2 to 255.");
        let mut all_edges = filled(Edges::new(&[]), n_features)?;
        let tasks = all_edges.iter_mut().enumerate();
        control.map(tasks, 10 * n_rows * n_features, |(feature, found)| {
            let mut values = filled(0.0, n_rows)?;
            features.read_column(feature, 0..n_rows, &mut values);
            for (value, &weight) in values.iter_mut().zip(weights.unwrap_or_default()) {
                *value = if weight > 0.0 { *value } else { f64::NAN };
            }
            values.retain(|value| value.is_finite());
            sort(&mut values, control)?;
            *found = Edges::new(&edges(&values, max_bins));
            Ok(())
        })?;
        Ok(Self { edges: all_edges })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { edges: copied(&self.edges)? })
    }

    pub fn n_features(&self) -> usize {
        self.edges.len()
    }

    pub fn view<'a>(&self, bins: &'a [u8]) -> BinnedRows<'a> {
        BinnedRows { bins, n_features: self.n_features() }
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
fn sort(values: &mut [f64], control: &Control) -> Result<()> {
    let flip_negatives = |keys: &mut [i64]| {
        for key in keys {
            *key ^= (*key >> 63) & i64::MAX;
        }
    };
    let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
    flip_negatives(keys);
    control.sort(keys)?;
    flip_negatives(keys);
    Ok(())
}
