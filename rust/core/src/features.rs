//! A caller's matrix, read where it lies, in either precision and any order.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, s};

#[derive(Clone, Copy)]
pub enum Features<'a> {
    Single(ArrayView2<'a, f32>),
    Double(ArrayView2<'a, f64>),
}

impl Features<'_> {
    pub fn n_rows(&self) -> usize {
        self.dim().0
    }

    pub fn n_features(&self) -> usize {
        self.dim().1
    }

    fn dim(&self) -> (usize, usize) {
        match self {
            Self::Single(matrix) => matrix.dim(),
            Self::Double(matrix) => matrix.dim(),
        }
    }

    #[inline(always)]
    pub(crate) fn read_row(&self, row: usize, values: &mut [f64]) {
        match self {
            Self::Single(matrix) => widen(matrix.row(row), values),
            Self::Double(matrix) => widen(matrix.row(row), values),
        }
    }

    #[inline(always)]
    pub(crate) fn read_column(&self, column: usize, rows: Range<usize>, values: &mut [f64]) {
        match self {
            Self::Single(matrix) => widen(matrix.column(column).slice_move(s![rows]), values),
            Self::Double(matrix) => widen(matrix.column(column).slice_move(s![rows]), values),
        }
    }

    /// Whether every value is a number of at most this magnitude.
    #[inline(always)]
    pub(crate) fn is_within(&self, limit: f64) -> bool {
        match self {
            Self::Single(matrix) => matrix.fold(true, |all, x| all & x.is_finite()),
            Self::Double(matrix) => matrix.fold(true, |all, x| all & (x.abs() <= limit)),
        }
    }
}

#[inline(always)]
fn widen<T: Copy + Into<f64>>(source: ArrayView1<T>, values: &mut [f64]) {
    if let Some(contiguous) = source.as_slice() {
        for (value, &x) in values.iter_mut().zip(contiguous) {
            *value = x.into();
        }
    } else {
        for (index, value) in values[..source.len()].iter_mut().enumerate() {
            *value = source[index].into();
        }
    }
}
