//! Forests whose trees each leave out a purged stretch of time.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use spanlearn_core::control::Control;
use spanlearn_core::error::Result;
use spanlearn_core::memory::copied;
use spanlearn_core::trees::purged::{self, Plan};

use super::forest::Forest;
use super::training::Trainer;
use crate::call::{Matrix, NewTable, NewVector, Vector, run, run_on};
use crate::spans::Bags;

#[pyclass(frozen, module = "spanlearn._core")]
pub struct PurgedPlan {
    trainer: Py<Trainer>,
    bags: Vec<Py<Bags>>,
    seeds: Vec<u64>,
    blocks: Vec<u32>,
    threads: usize,
}

impl PurgedPlan {
    fn run<T: Send>(
        &self,
        py: Python,
        progress: Option<Py<PyAny>>,
        work: impl FnOnce(Plan, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        run_on(py, self.threads, progress, |control| {
            let bags: Vec<_> = self.bags.iter().map(|bags| &bags.get().0).collect();
            let trainer = self.trainer.get().borrowed()?;
            work(Plan { trainer, bags: &bags, seeds: &self.seeds, blocks: &self.blocks }, control)
        })
    }
}

#[pymethods]
impl PurgedPlan {
    #[new]
    #[pyo3(signature = (trainer, *, bags, seeds, blocks, threads=1))]
    fn new(
        py: Python,
        trainer: Py<Trainer>,
        bags: Vec<Py<Bags>>,
        seeds: Vector<u64>,
        blocks: Vector<u32>,
        threads: usize,
    ) -> PyResult<Self> {
        let (seeds, blocks) = (seeds.as_slice()?, blocks.as_slice()?);
        run(py, |_| {
            Ok(Self { trainer, bags, seeds: copied(seeds)?, blocks: copied(blocks)?, threads })
        })
    }

    #[pyo3(signature = (*, columns=None, progress=None))]
    fn grow(
        slf: Py<Self>,
        py: Python,
        columns: Option<Vec<i64>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<RawForest> {
        let forest =
            slf.get().run(py, progress, |plan, control| plan.grow(columns.as_deref(), control))?;
        Ok(RawForest { forest, plan: slf })
    }

    fn grow_alone(slf: Py<Self>, py: Python, columns: Vec<i64>) -> PyResult<Vec<RawForest>> {
        let forests =
            slf.get().run(py, None, |plan, control| plan.grow_alone(&columns, control))?;
        Ok(forests
            .into_iter()
            .map(|forest| RawForest { forest, plan: slf.clone_ref(py) })
            .collect())
    }

    #[pyo3(signature = (x=None))]
    fn bins<'py>(&self, py: Python<'py>, x: Option<Matrix>) -> PyResult<NewVector<'py, u8>> {
        let x = x.as_ref().map(Matrix::features);
        Ok(self.run(py, None, |plan, control| plan.trainer.bins(x, control))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct RawForest {
    forest: purged::RawForest,
    plan: Py<PurgedPlan>,
}

#[pymethods]
impl RawForest {
    #[pyo3(signature = (group, *, scales, start=None, stop=None))]
    fn predict_group<'py>(
        &self,
        py: Python<'py>,
        group: usize,
        scales: Vec<f64>,
        start: Option<usize>,
        stop: Option<usize>,
    ) -> PyResult<NewTable<'py>> {
        let rows = start.zip(stop).map(|(start, stop)| start..stop);
        let means = self.plan.get().run(py, None, |plan, control| {
            self.forest.predict_group(plan.trainer, group, rows, &scales, control)
        })?;
        Ok(means.into_pyarray(py))
    }

    fn shrink(&self, py: Python, scales: Vec<f64>, weights: Vec<f64>) -> PyResult<Forest> {
        self.plan.get().run(py, None, |plan, control| {
            self.forest.shrink(plan.trainer, &scales, &weights, control).map(Forest)
        })
    }

    fn predict_bins<'py>(
        &self,
        py: Python<'py>,
        scales: Vec<f64>,
        weights: Vec<f64>,
    ) -> PyResult<NewTable<'py>> {
        let values = run(py, |control| self.forest.predict_bins(&scales, &weights, control))?;
        Ok(values.into_pyarray(py))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PurgedPlan>()?;
    module.add_class::<RawForest>()
}
