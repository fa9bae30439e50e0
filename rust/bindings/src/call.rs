//! What every call shares: array types, the released GIL, Ctrl-C and errors.

use std::sync::OnceLock;

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use spanlearn_core::control::Control;
use spanlearn_core::error::{Error, Result};
use spanlearn_core::features::Features;

use crate::cancellation::check_cancelled;

pub type Vector<'py, T> = PyReadonlyArray1<'py, T>;
pub type Table<'py> = PyReadonlyArray2<'py, f64>;
pub type NewVector<'py, T> = Bound<'py, PyArray1<T>>;
pub type NewTable<'py, T = f64> = Bound<'py, PyArray2<T>>;

pub enum Matrix<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(Table<'py>),
}

impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.extract() {
            Ok(double) => Self::Double(double),
            Err(_) => Self::Single(object.extract()?),
        })
    }
}

impl Matrix<'_> {
    pub fn features(&self) -> Features<'_> {
        match self {
            Self::Single(matrix) => Features::Single(matrix.as_array()),
            Self::Double(matrix) => Features::Double(matrix.as_array()),
        }
    }
}

/// Runs core work on this thread, without the GIL.
pub fn run<T: Send>(py: Python, work: impl FnOnce(&Control) -> Result<T> + Send) -> PyResult<T> {
    run_on(py, 1, None, work)
}

/// Runs core work on up to `threads` threads, telling `progress` how many units are done.
pub fn run_on<T: Send>(
    py: Python,
    threads: usize,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    check_cancelled()?;
    let raised = OnceLock::new();
    let watcher = |done: usize| {
        let polled = Python::try_attach(|py| {
            py.check_signals()?;
            check_cancelled()?;
            progress.as_ref().map(|report| report.call1(py, (done,))).transpose().map(drop)
        });
        // An interpreter that is shutting down gives no answer, and the work goes on unheard.
        polled.unwrap_or(Ok(())).map_err(|error| raised.set(error)).is_ok()
    };
    let outcome = py.detach(|| work(&Control::new(threads, &watcher)));
    if let Some(error) = raised.into_inner() {
        return Err(error);
    }
    outcome.map_err(|error| match error {
        Error::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Threads(_) | Error::Interrupted => PyRuntimeError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    })
}
