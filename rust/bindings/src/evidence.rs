//! Means of overlapping labels, and rank correlations by date.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::evidence::{self, Dates};

use crate::call::{NewVector, Table, Vector, run};
use crate::spans::SpanArrays;

/// The means, their standard errors, and the share of the pairs of labels that overlap.
#[pyfunction]
fn overlapping_means<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    values: Table,
    weights: Vector<f64>,
) -> PyResult<(NewVector<'py, f64>, NewVector<'py, f64>, f64)> {
    let (values, weights) = (values.as_array(), weights.as_array());
    let means = spans
        .run_with(|spans, control| evidence::overlapping_means(spans, values, weights, control))?;
    Ok((means.estimates.into_pyarray(py), means.stderrs.into_pyarray(py), means.overlap))
}

#[pyfunction]
#[pyo3(signature = (signal, outcome, *, weights, rows, bounds))]
fn rank_correlations<'py>(
    py: Python<'py>,
    signal: Vector<f64>,
    outcome: Vector<f64>,
    weights: Vector<f64>,
    rows: Vector<i64>,
    bounds: Vector<i64>,
) -> PyResult<NewVector<'py, f64>> {
    let dates = Dates { rows: rows.as_slice()?, bounds: bounds.as_slice()? };
    let (signal, outcome, weights) = (signal.as_array(), outcome.as_array(), weights.as_array());
    let found =
        run(py, |control| evidence::rank_correlations(dates, signal, outcome, weights, control))?;
    Ok(found.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(overlapping_means, module)?)?;
    module.add_function(wrap_pyfunction!(rank_correlations, module)?)
}
