//! Overlap, weights and bags.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::control::Control;
use spanlearn_core::error::Result;
use spanlearn_core::timeline::Spans;
use spanlearn_core::{lookup, overlap, sampling, weights};

use crate::call::{NewTable, NewVector, Vector, run};

#[derive(FromPyObject)]
pub struct SpanArrays<'py> {
    first: Vector<'py, i64>,
    last: Vector<'py, i64>,
    asset: Option<Vector<'py, u32>>,
}

impl SpanArrays<'_> {
    pub fn run_with<T: Send>(
        &self,
        work: impl FnOnce(Spans, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (first, last) = (self.first.as_slice()?, self.last.as_slice()?);
        let asset = self.asset.as_ref().map(Vector::as_slice).transpose()?;
        run(self.first.py(), |control| work(Spans::new(first, last, asset)?, control))
    }
}

#[pyfunction]
pub fn locate<'py>(
    py: Python<'py>,
    start: Vector<i64>,
    end: Vector<i64>,
    bars: Vector<i64>,
) -> PyResult<(NewVector<'py, i64>, NewVector<'py, i64>)> {
    let (start, end, bars) = (start.as_slice()?, end.as_slice()?, bars.as_slice()?);
    let (first, last) = run(py, |control| lookup::locate(start, end, bars, control))?;
    Ok((first.into_pyarray(py), last.into_pyarray(py)))
}

#[pyfunction]
pub fn select_rows<'py>(
    py: Python<'py>,
    start: Vector<i64>,
    end: Vector<i64>,
    windows: Vec<(i64, i64)>,
    meets: bool,
) -> PyResult<NewVector<'py, i64>> {
    let (start, end) = (start.as_slice()?, end.as_slice()?);
    let rows = run(py, |control| lookup::select_rows(start, end, &windows, meets, control))?;
    Ok(rows.into_pyarray(py))
}

#[pyfunction]
pub fn concurrency<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    n_bars: usize,
    n_assets: usize,
) -> PyResult<NewTable<'py, i64>> {
    let counts =
        spans.run_with(|spans, control| overlap::concurrency(spans, n_bars, n_assets, control))?;
    Ok(counts.into_pyarray(py))
}

#[pyfunction]
pub fn covered_bars<'py>(py: Python<'py>, spans: SpanArrays) -> PyResult<NewVector<'py, i64>> {
    Ok(spans.run_with(overlap::covered_bars)?.into_pyarray(py))
}

#[pyfunction]
pub fn average_uniqueness<'py>(
    py: Python<'py>,
    spans: SpanArrays,
) -> PyResult<NewVector<'py, f64>> {
    Ok(spans.run_with(overlap::average_uniqueness)?.into_pyarray(py))
}

#[pyfunction]
pub fn uniqueness_if_drawn<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    drawn: Vector<u32>,
) -> PyResult<NewVector<'py, f64>> {
    let drawn = drawn.as_slice()?;
    let shares =
        spans.run_with(|spans, control| overlap::uniqueness_if_drawn(spans, drawn, control))?;
    Ok(shares.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (spans, entry, exit, *, difference = false))]
pub fn return_attribution<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    entry: Vector<f64>,
    exit: Vector<f64>,
    difference: bool,
) -> PyResult<NewVector<'py, f64>> {
    let (entry, exit) = (entry.as_slice()?, exit.as_slice()?);
    let sizes = spans.run_with(|spans, control| {
        weights::return_attribution(spans, entry, exit, difference, control)
    })?;
    Ok(sizes.into_pyarray(py))
}

#[pyfunction]
pub fn time_decay<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    oldest: f64,
) -> PyResult<NewVector<'py, f64>> {
    Ok(spans
        .run_with(|spans, control| weights::time_decay(spans, oldest, control))?
        .into_pyarray(py))
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Bags(pub sampling::Bags);

#[pymethods]
impl Bags {
    #[staticmethod]
    #[pyo3(signature = (n_rows, n_draws, weights = None))]
    fn uniform(
        py: Python,
        n_rows: usize,
        n_draws: usize,
        weights: Option<Vector<f64>>,
    ) -> PyResult<Self> {
        let weights = weights.as_ref().map(Vector::as_slice).transpose()?;
        run(py, |control| sampling::Bags::uniform(n_rows, n_draws, weights, control)).map(Self)
    }

    #[staticmethod]
    #[pyo3(signature = (spans, n_draws, weights = None))]
    fn sequential(
        spans: SpanArrays,
        n_draws: usize,
        weights: Option<Vector<f64>>,
    ) -> PyResult<Self> {
        let weights = weights.as_ref().map(Vector::as_slice).transpose()?;
        spans
            .run_with(|spans, control| sampling::Bags::sequential(spans, n_draws, weights, control))
            .map(Self)
    }

    fn draw<'py>(&self, py: Python<'py>, seed: u64) -> PyResult<NewVector<'py, u32>> {
        Ok(run(py, |control| self.0.draw(seed, control))?.into_pyarray(py))
    }

    fn positions<'py>(&self, py: Python<'py>, seed: u64) -> PyResult<NewVector<'py, i64>> {
        Ok(run(py, |control| self.0.positions(seed, control))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct OutOfBag(pub sampling::OutOfBag);

#[pymethods]
impl OutOfBag {
    #[new]
    fn new(spans: SpanArrays) -> PyResult<Self> {
        spans.run_with(sampling::OutOfBag::new).map(Self)
    }

    fn rows<'py>(&self, py: Python<'py>, bags: &Bags, seed: u64) -> PyResult<NewVector<'py, u32>> {
        let rows = run(py, |control| self.0.rows(&bags.0, seed, control))?;
        Ok(rows.into_pyarray(py))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(average_uniqueness, module)?)?;
    module.add_function(wrap_pyfunction!(concurrency, module)?)?;
    module.add_function(wrap_pyfunction!(covered_bars, module)?)?;
    module.add_function(wrap_pyfunction!(uniqueness_if_drawn, module)?)?;
    module.add_function(wrap_pyfunction!(locate, module)?)?;
    module.add_function(wrap_pyfunction!(return_attribution, module)?)?;
    module.add_function(wrap_pyfunction!(select_rows, module)?)?;
    module.add_function(wrap_pyfunction!(time_decay, module)?)?;
    module.add_class::<Bags>()?;
    module.add_class::<OutOfBag>()?;
    module.add("MAX_DRAWS", sampling::MAX_DRAWS)?;
    module.add("MAX_LABELS", spanlearn_core::timeline::MAX_LABELS)?;
    Ok(())
}
