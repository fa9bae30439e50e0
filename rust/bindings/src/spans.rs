//! Overlap, weights and bags.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::error::Result;
use spanlearn_core::timeline::Spans;
use spanlearn_core::{lookup, overlap, sampling, weights};

use crate::call::{NewTable, NewVector, Vector, run};

#[derive(FromPyObject)]
pub struct SpanArrays<'py>(Vector<'py, i64>, Vector<'py, i64>, Option<Vector<'py, u32>>);

impl SpanArrays<'_> {
    pub fn run<T: Send>(&self, work: impl FnOnce(Spans) -> Result<T> + Send) -> PyResult<T> {
        let (first, last) = (self.0.as_slice()?, self.1.as_slice()?);
        let asset = self.2.as_ref().map(Vector::as_slice).transpose()?;
        run(self.0.py(), |_| work(Spans::new(first, last, asset)?))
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
    let (first, last) = run(py, |_| lookup::locate(start, end, bars))?;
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
    Ok(run(py, |_| Ok(lookup::select_rows(start, end, &windows, meets)))?.into_pyarray(py))
}

#[pyfunction]
pub fn concurrency<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    n_bars: usize,
    n_assets: usize,
) -> PyResult<NewTable<'py, i64>> {
    Ok(spans.run(|spans| overlap::concurrency(spans, n_bars, n_assets))?.into_pyarray(py))
}

#[pyfunction]
pub fn covered_bars<'py>(py: Python<'py>, spans: SpanArrays) -> PyResult<NewVector<'py, i64>> {
    Ok(spans.run(overlap::covered_bars)?.into_pyarray(py))
}

#[pyfunction]
pub fn average_uniqueness<'py>(
    py: Python<'py>,
    spans: SpanArrays,
) -> PyResult<NewVector<'py, f64>> {
    Ok(spans.run(|spans| Ok(overlap::average_uniqueness(spans)))?.into_pyarray(py))
}

#[pyfunction]
pub fn draw_probabilities<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    drawn: Vector<u32>,
) -> PyResult<NewVector<'py, f64>> {
    let drawn = drawn.as_slice()?;
    Ok(spans.run(|spans| overlap::draw_probabilities(spans, drawn))?.into_pyarray(py))
}

#[pyfunction]
pub fn return_attribution<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    entry: Vector<f64>,
    exit: Vector<f64>,
) -> PyResult<NewVector<'py, f64>> {
    let (entry, exit) = (entry.as_slice()?, exit.as_slice()?);
    Ok(spans.run(|spans| weights::return_attribution(spans, entry, exit))?.into_pyarray(py))
}

#[pyfunction]
pub fn time_decay<'py>(
    py: Python<'py>,
    spans: SpanArrays,
    oldest: f64,
) -> PyResult<NewVector<'py, f64>> {
    Ok(spans.run(|spans| weights::time_decay(spans, oldest))?.into_pyarray(py))
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Bags(pub sampling::Bags);

#[pymethods]
impl Bags {
    #[staticmethod]
    fn uniform(py: Python, n_rows: usize, n_draws: usize) -> PyResult<Self> {
        run(py, |_| sampling::Bags::uniform(n_rows, n_draws)).map(Self)
    }

    #[staticmethod]
    fn sequential(spans: SpanArrays, n_draws: usize) -> PyResult<Self> {
        spans.run(|spans| sampling::Bags::sequential(spans, n_draws)).map(Self)
    }

    fn draw<'py>(&self, py: Python<'py>, seed: u64) -> PyResult<NewVector<'py, u32>> {
        Ok(run(py, |control| self.0.draw(seed, control))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct OutOfBag(pub sampling::OutOfBag);

#[pymethods]
impl OutOfBag {
    #[new]
    fn new(spans: SpanArrays) -> PyResult<Self> {
        spans.run(|spans| Ok(sampling::OutOfBag::new(spans))).map(Self)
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
    module.add_function(wrap_pyfunction!(draw_probabilities, module)?)?;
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
