//! Labels from prices.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spanlearn_core::labels::{self, Barriers, Horizon, Prices};

use crate::call::{NewTable, Table, Vector, run};

/// `horizon` counts bars, or the units of `times` if those are given.
#[pyfunction]
pub fn triple_barrier<'py>(
    py: Python<'py>,
    close: Table,
    low: Table,
    high: Table,
    width: Table,
    side: Table,
    take_profit: f64,
    stop_loss: f64,
    horizon: u64,
    times: Option<Vector<i64>>,
) -> PyResult<Bound<'py, PyTuple>> {
    let horizon = match &times {
        Some(times) => Horizon::Duration { times: times.as_slice()?, duration: horizon },
        None => Horizon::Bars(horizon as usize),
    };
    let prices = Prices { close: close.as_array(), low: low.as_array(), high: high.as_array() };
    let (width, side) = (width.as_array(), side.as_array());
    let barriers = Barriers { horizon, width, take_profit, stop_loss, side };
    let found = run(py, |control| labels::triple_barrier(&prices, &barriers, control))?;
    let columns = (
        found.start.into_pyarray(py),
        found.end.into_pyarray(py),
        found.asset.into_pyarray(py),
        found.returns.into_pyarray(py),
        found.outcome.into_pyarray(py),
    );
    columns.into_pyobject(py)
}

#[pyfunction]
pub fn volatility<'py>(
    py: Python<'py>,
    close: Table,
    span: f64,
    min_periods: usize,
) -> PyResult<NewTable<'py>> {
    let close = close.as_array();
    Ok(run(py, |_| Ok(labels::volatility(close, span, min_periods)))?.into_pyarray(py))
}

#[pyfunction]
pub fn cusum_events<'py>(
    py: Python<'py>,
    close: Table,
    threshold: Table,
) -> PyResult<NewTable<'py, bool>> {
    let (close, threshold) = (close.as_array(), threshold.as_array());
    Ok(run(py, |_| labels::cusum_events(close, threshold))?.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cusum_events, module)?)?;
    module.add_function(wrap_pyfunction!(triple_barrier, module)?)?;
    module.add_function(wrap_pyfunction!(volatility, module)?)?;
    Ok(())
}
