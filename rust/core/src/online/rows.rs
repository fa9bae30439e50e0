//! Dense or sparse rows, checked before any of them is learned.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::error::{Result, ensure};
use crate::features::Features;

/// Squares and their sums must stay finite.
const LARGEST_VALUE: f64 = 1e100;

/// Compressed sparse rows, without repeated columns.
#[derive(Clone, Copy)]
pub struct SparseRows<'a> {
    pub starts: &'a [i64],
    pub columns: &'a [i32],
    pub values: &'a [f64],
    pub n_features: usize,
}

impl SparseRows<'_> {
    /// Where these rows lie among the columns and the values.
    #[inline(always)]
    pub(super) fn cells(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start] as usize..self.starts[rows.end] as usize
    }

    /// The columns of the next row, if there is one.
    #[inline(always)]
    pub(super) fn columns_after(&self, row: usize) -> &[i32] {
        &self.columns[self.cells(row + 1..(row + 2).min(self.starts.len() - 1))]
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.cells(row..row + 1);
        let columns = self.columns[cells.clone()].iter().map(|&column| column as usize);
        columns.zip(self.values[cells].iter().copied())
    }

    #[inline(always)]
    fn is_well_formed(&self) -> bool {
        let n_cells = self.values.len().min(self.columns.len());
        self.starts.first() == Some(&0)
            && self.starts.is_sorted()
            && self.starts.last().is_some_and(|&end| end as usize <= n_cells)
            && self.columns.iter().fold(true, |all, &c| all & ((c as usize) < self.n_features))
    }
}

#[derive(Clone, Copy)]
pub enum Rows<'a> {
    Dense(Features<'a>),
    Sparse(SparseRows<'a>),
}

impl Rows<'_> {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Dense(features) => features.n_rows(),
            Self::Sparse(sparse) => sparse.starts.len().saturating_sub(1),
        }
    }

    pub(super) fn check(&self, n_features: usize) -> Result<()> {
        dispatch!(Level::new(), _ => self.check_inline(n_features))
    }

    #[inline(always)]
    fn check_inline(&self, n_features: usize) -> Result<()> {
        let (found, is_within) = match self {
            Self::Dense(features) => (features.n_features(), features.is_within(LARGEST_VALUE)),
            Self::Sparse(sparse) => {
                ensure!(sparse.is_well_formed(), "The sparse matrix has indices out of range.");
                let values = sparse.values.iter();
                (sparse.n_features, values.fold(true, |all, x| all & (x.abs() <= LARGEST_VALUE)))
            }
        };
        ensure!(found == n_features, "X has {found} features, and the model has {n_features}.");
        ensure!(
            is_within,
            "X contains NaN, infinity or a value beyond {LARGEST_VALUE:e}. Fill, drop or rescale \
             those rows. The model is unchanged."
        );
        Ok(())
    }

    #[inline(always)]
    pub(super) fn read(&self, row: usize, values: &mut [f64]) {
        match self {
            Self::Dense(features) => features.read_row(row, values),
            Self::Sparse(sparse) => {
                values.fill(0.0);
                sparse.row(row).for_each(|(column, x)| values[column] = x);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub rows: Rows<'a>,
    pub classes: &'a [u32],
    pub weights: Option<&'a [f64]>,
}

impl Batch<'_> {
    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}
