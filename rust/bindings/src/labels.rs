//! Labels from prices.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::error::Result;
use spanlearn_core::labels::{self, Barriers, Candles, Grid, Horizon, Labels, Prices, Returns};

use crate::call::{NewVector, Vector, run};

/// Read from the attributes of Python's `Grid`.
#[derive(FromPyObject)]
pub struct GridArrays<'py> {
    offsets: Vector<'py, i64>,
    bars: Option<Vector<'py, i64>>,
    n_bars: usize,
}

impl GridArrays<'_> {
    fn view(&self) -> PyResult<Grid<'_>> {
        let (offsets, bars) = (self.offsets.as_slice()?, slice(self.bars.as_ref())?);
        checked(Grid::new(offsets, bars, self.n_bars))
    }
}

/// Read from the attributes of Python's `Prices`.
#[derive(FromPyObject)]
pub struct PriceArrays<'py> {
    grid: GridArrays<'py>,
    values: Vector<'py, f64>,
    is_difference: bool,
}

impl PriceArrays<'_> {
    pub fn view(&self) -> PyResult<Prices<'_>> {
        let returns = if self.is_difference { Returns::Difference } else { Returns::Simple };
        checked(Prices::new(self.grid.view()?, self.values.as_slice()?, returns))
    }
}

fn checked<T>(built: Result<T>) -> PyResult<T> {
    built.map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))
}

fn slice<'a, T: numpy::Element>(vector: Option<&'a Vector<T>>) -> PyResult<Option<&'a [T]>> {
    Ok(vector.map(Vector::as_slice).transpose()?)
}

#[derive(IntoPyObject)]
pub struct Arrangement<'py> {
    offsets: NewVector<'py, i64>,
    rows: Option<NewVector<'py, i64>>,
    bars: Option<NewVector<'py, i64>>,
    repeats: NewVector<'py, i64>,
    unordered_repeat: Option<usize>,
}

#[pyfunction]
#[pyo3(signature = (*, times, assets, n_times, n_assets))]
pub fn arrange_rows<'py>(
    py: Python<'py>,
    times: Vector<i32>,
    assets: Vector<i32>,
    n_times: usize,
    n_assets: usize,
) -> PyResult<Arrangement<'py>> {
    let (times, assets) = (times.as_slice()?, assets.as_slice()?);
    let found = run(py, |control| labels::arrange(times, assets, n_times, n_assets, control))?;
    Ok(Arrangement {
        offsets: found.offsets.into_pyarray(py),
        rows: found.rows.map(|rows| rows.into_pyarray(py)),
        bars: found.bars.map(|bars| bars.into_pyarray(py)),
        repeats: found.repeats.into_pyarray(py),
        unordered_repeat: found.unordered_repeat,
    })
}

#[pyfunction]
#[pyo3(signature = (grid, *, bars, assets))]
pub fn find_cells<'py>(
    py: Python<'py>,
    grid: GridArrays,
    bars: Vector<i64>,
    assets: Vector<u32>,
) -> PyResult<NewVector<'py, i64>> {
    let (grid, bars, assets) = (grid.view()?, bars.as_slice()?, assets.as_slice()?);
    Ok(run(py, |control| grid.find(bars, assets, control))?.into_pyarray(py))
}

#[derive(IntoPyObject)]
pub struct LabelArrays<'py> {
    first: NewVector<'py, i64>,
    last: NewVector<'py, i64>,
    asset: NewVector<'py, u32>,
    returns: NewVector<'py, f64>,
    outcome: NewVector<'py, i8>,
    t_values: Option<NewVector<'py, f64>>,
}

impl<'py> LabelArrays<'py> {
    fn new(py: Python<'py>, labels: Labels, t_values: Option<Vec<f64>>) -> Self {
        Self {
            first: labels.first.into_pyarray(py),
            last: labels.last.into_pyarray(py),
            asset: labels.asset.into_pyarray(py),
            returns: labels.returns.into_pyarray(py),
            outcome: labels.outcome.into_pyarray(py),
            t_values: t_values.map(|values| values.into_pyarray(py)),
        }
    }
}

/// Read from the attributes of Python's `Horizon`, of which one applies.
#[derive(FromPyObject)]
pub struct HorizonArrays<'py> {
    n_bars: usize,
    first_from: Option<Vector<'py, i64>>,
    last_by: Option<Vector<'py, i64>>,
}

#[pyfunction]
#[pyo3(signature = (
    prices, *, open, low, high, width, side, take_profit, stop_loss, horizon, enters_at_next_open
))]
pub fn triple_barrier<'py>(
    py: Python<'py>,
    prices: PriceArrays,
    open: Option<Vector<f64>>,
    low: Option<Vector<f64>>,
    high: Option<Vector<f64>>,
    width: Vector<f64>,
    side: Vector<f64>,
    take_profit: f64,
    stop_loss: f64,
    horizon: HorizonArrays,
    enters_at_next_open: bool,
) -> PyResult<LabelArrays<'py>> {
    let horizon = match (slice(horizon.first_from.as_ref())?, slice(horizon.last_by.as_ref())?) {
        (Some(bars), _) => Horizon::FirstFrom(bars),
        (None, Some(bars)) => Horizon::LastBy(bars),
        (None, None) => Horizon::Bars(horizon.n_bars),
    };
    let candles = Candles {
        open: slice(open.as_ref())?,
        low: slice(low.as_ref())?,
        high: slice(high.as_ref())?,
    };
    let (prices, width, side) = (prices.view()?, width.as_array(), side.as_array());
    let barriers = Barriers { horizon, width, take_profit, stop_loss, side, enters_at_next_open };
    let found = run(py, |control| labels::triple_barrier(&prices, candles, &barriers, control))?;
    Ok(LabelArrays::new(py, found, None))
}

#[pyfunction]
#[pyo3(signature = (prices, *, is_event, min_horizon, max_horizon))]
pub fn trend_scanning<'py>(
    py: Python<'py>,
    prices: PriceArrays,
    is_event: Vector<bool>,
    min_horizon: usize,
    max_horizon: usize,
) -> PyResult<LabelArrays<'py>> {
    let (prices, is_event) = (prices.view()?, is_event.as_array());
    let (found, t_values) = run(py, |control| {
        labels::trend_scanning(&prices, is_event, min_horizon..=max_horizon, control)
    })?;
    Ok(LabelArrays::new(py, found, Some(t_values)))
}

#[pyfunction]
#[pyo3(signature = (prices, *, span, min_periods))]
pub fn volatility<'py>(
    py: Python<'py>,
    prices: PriceArrays,
    span: f64,
    min_periods: usize,
) -> PyResult<NewVector<'py, f64>> {
    let prices = prices.view()?;
    let found = run(py, |control| labels::volatility(&prices, span, min_periods, control))?;
    Ok(found.into_pyarray(py))
}

#[derive(IntoPyObject)]
pub struct EventArrays<'py> {
    bar: NewVector<'py, i64>,
    asset: NewVector<'py, u32>,
}

#[pyfunction]
#[pyo3(signature = (prices, *, threshold))]
pub fn cusum_events<'py>(
    py: Python<'py>,
    prices: PriceArrays,
    threshold: Vector<f64>,
) -> PyResult<EventArrays<'py>> {
    let (prices, threshold) = (prices.view()?, threshold.as_array());
    let found = run(py, |control| labels::cusum_events(&prices, threshold, control))?;
    Ok(EventArrays { bar: found.bar.into_pyarray(py), asset: found.asset.into_pyarray(py) })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(arrange_rows, module)?)?;
    module.add_function(wrap_pyfunction!(cusum_events, module)?)?;
    module.add_function(wrap_pyfunction!(find_cells, module)?)?;
    module.add_function(wrap_pyfunction!(trend_scanning, module)?)?;
    module.add_function(wrap_pyfunction!(triple_barrier, module)?)?;
    module.add_function(wrap_pyfunction!(volatility, module)?)?;
    Ok(())
}
