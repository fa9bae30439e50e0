//! Positions and returns.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::decision;

use crate::call::{NewVector, Vector, run};
use crate::labels::PriceArrays;
use crate::spans::SpanArrays;

#[pyfunction]
#[pyo3(signature = (chances, *, width, outcomes))]
pub fn bet_sizes<'py>(
    py: Python<'py>,
    chances: Vector<f64>,
    width: usize,
    outcomes: Vector<f64>,
) -> PyResult<NewVector<'py, f64>> {
    let (chances, outcomes) = (chances.as_slice()?, outcomes.as_slice()?);
    Ok(run(py, |control| decision::bet_sizes(chances, width, outcomes, control))?.into_pyarray(py))
}

#[derive(IntoPyObject)]
pub struct BacktestArrays<'py> {
    positions: NewVector<'py, f64>,
    returns: NewVector<'py, f64>,
    turnover: NewVector<'py, f64>,
    later_returns: NewVector<'py, f64>,
    start: usize,
    stop: usize,
    later_stop: usize,
}

#[pyfunction]
#[pyo3(signature = (sizes, prices, *, spans, cost, lag))]
pub fn backtest<'py>(
    py: Python<'py>,
    sizes: Vector<f64>,
    prices: PriceArrays,
    spans: SpanArrays,
    cost: f64,
    lag: usize,
) -> PyResult<BacktestArrays<'py>> {
    let (sizes, prices) = (sizes.as_slice()?, prices.view()?);
    let found = spans
        .run_with(|spans, control| decision::backtest(sizes, spans, &prices, cost, lag, control))?;
    Ok(BacktestArrays {
        positions: found.positions.into_pyarray(py),
        returns: found.returns.into_pyarray(py),
        turnover: found.turnover.into_pyarray(py),
        later_returns: found.later_returns.into_pyarray(py),
        start: found.bars.start,
        stop: found.bars.end,
        later_stop: found.later_bars.end,
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(backtest, module)?)?;
    module.add_function(wrap_pyfunction!(bet_sizes, module)?)
}
