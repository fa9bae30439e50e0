//! Forests whose trees each leave out a purged stretch of time.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::trees::purged::{self, Plan};

use super::forest::Forest;
use super::training::Trainer;
use crate::call::{NewTable, Vector, run_on};
use crate::spans::Bags;

#[pyclass(frozen, module = "spanlearn._core")]
pub struct RawForest {
    forest: purged::RawForest,
    trainer: Py<Trainer>,
    threads: usize,
}

#[pymethods]
impl RawForest {
    #[new]
    #[pyo3(signature = (
        trainer, *, bags, seeds, blocks, columns=None, threads=1, progress=None
    ))]
    fn new(
        py: Python,
        trainer: Py<Trainer>,
        bags: Vec<Py<Bags>>,
        seeds: Vector<u64>,
        blocks: Vector<u32>,
        columns: Option<Vec<i64>>,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let bags: Vec<_> = bags.iter().map(|bags| &bags.get().0).collect();
        let plan = Plan {
            bags: &bags,
            seeds: seeds.as_slice()?,
            blocks: blocks.as_slice()?,
            columns: columns.as_deref(),
        };
        let forest = run_on(py, threads, progress, |control| {
            purged::RawForest::grow(trainer.get().borrowed()?, plan, control)
        })?;
        Ok(Self { forest, trainer, threads })
    }

    #[pyo3(signature = (group, *, start, stop, scales))]
    fn predict_group<'py>(
        &self,
        py: Python<'py>,
        group: usize,
        start: usize,
        stop: usize,
        scales: Vec<f64>,
    ) -> PyResult<NewTable<'py>> {
        let means = run_on(py, self.threads, None, |control| {
            let trainer = self.trainer.get().borrowed()?;
            self.forest.predict_group(trainer, group, start..stop, &scales, control)
        })?;
        Ok(means.into_pyarray(py))
    }

    fn shrink(&self, py: Python, scales: Vec<f64>, weights: Vec<f64>) -> PyResult<Forest> {
        run_on(py, self.threads, None, |control| {
            self.forest.shrink(self.trainer.get().borrowed()?, &scales, &weights, control)
        })
        .map(Forest)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<RawForest>()
}
