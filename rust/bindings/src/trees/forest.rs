//! A fitted forest.

use numpy::{IntoPyArray, PyArray3};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use spanlearn_core::memory::copied;
use spanlearn_core::state::Versioned;
use spanlearn_core::trees;

use crate::call::{Matrix, NewTable, NewVector, Vector, run, run_on};
use crate::spans::{Bags, OutOfBag};

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Forest(pub trees::Forest);

#[pymethods]
impl Forest {
    /// Pickles call this, so it stays.
    #[new]
    fn new(py: Python, record: &[u8]) -> PyResult<Self> {
        Self::from_record(py, record)
    }

    #[staticmethod]
    fn from_record(py: Python, record: &[u8]) -> PyResult<Self> {
        run(py, |_| trees::Forest::from_bytes(record)).map(Self)
    }

    fn to_record<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let record = run(py, |_| self.0.to_bytes())?;
        // Unlike `PyBytes::new`, this raises if memory runs out.
        PyBytes::new_with(py, record.len(), |bytes| {
            bytes.copy_from_slice(&record);
            Ok(())
        })
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (self.to_record(py)?,)))
    }

    #[getter]
    fn votes<'py>(&self, py: Python<'py>) -> PyResult<NewVector<'py, f64>> {
        Ok(run(py, |_| copied(self.0.votes()))?.into_pyarray(py))
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    fn __len__(&self) -> usize {
        self.0.n_trees()
    }

    fn predict<'py>(&self, py: Python<'py>, x: Matrix, threads: usize) -> PyResult<NewTable<'py>> {
        let x = x.features();
        Ok(run_on(py, threads, None, |control| self.0.predict(x, control))?.into_pyarray(py))
    }

    fn bin<'py>(&self, py: Python<'py>, x: Matrix) -> PyResult<NewVector<'py, u8>> {
        let x = x.features();
        Ok(run(py, |control| self.0.bin(x, control))?.into_pyarray(py))
    }

    fn tree_values<'py>(
        &self,
        py: Python<'py>,
        tree: usize,
        bins: Vector<u8>,
    ) -> PyResult<NewTable<'py>> {
        let bins = bins.as_slice()?;
        Ok(run(py, |_| self.0.tree_values(tree, bins))?.into_pyarray(py))
    }

    fn predict_shuffled<'py>(
        &self,
        py: Python<'py>,
        bins: Vector<u8>,
        donors: Vector<u32>,
        groups: Vector<i64>,
        n_groups: usize,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let (bins, donors, groups) = (bins.as_slice()?, donors.as_slice()?, groups.as_slice()?);
        let values = run_on(py, threads, None, |control| {
            self.0.predict_shuffled(bins, &trees::Shuffle::new(donors, groups, n_groups)?, control)
        })?;
        Ok(values.into_pyarray(py))
    }

    fn out_of_bag<'py>(
        &self,
        py: Python<'py>,
        x: Matrix,
        bags: &Bags,
        seeds: Vector<u64>,
        out_of_bag: &OutOfBag,
        threads: usize,
    ) -> PyResult<(NewTable<'py>, NewVector<'py, u32>)> {
        let (x, seeds) = (x.features(), seeds.as_slice()?);
        let (sums, n_votes) = run_on(py, threads, None, |control| {
            self.0.out_of_bag(x, &bags.0, seeds, &out_of_bag.0, control)
        })?;
        Ok((sums.into_pyarray(py), n_votes.into_pyarray(py)))
    }

    fn expected_values<'py>(&self, py: Python<'py>) -> PyResult<NewVector<'py, f64>> {
        Ok(run(py, |_| self.0.expected_values())?.into_pyarray(py))
    }

    fn shap_values<'py>(
        &self,
        py: Python<'py>,
        x: Matrix,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let x = x.features();
        let values = run_on(py, threads, progress, |control| self.0.shap_values(x, control))?;
        Ok(values.into_pyarray(py))
    }

    fn decreases<'py>(&self, py: Python<'py>) -> PyResult<NewTable<'py>> {
        Ok(run(py, |_| self.0.decreases())?.into_pyarray(py))
    }

    /// One tree's arrays, under the names that `shap` gives them.
    fn describe<'py>(&self, py: Python<'py>, tree: usize) -> PyResult<Bound<'py, PyDict>> {
        let (tree, arrays) = (run(py, |_| self.0.describe(tree))?, PyDict::new(py));
        arrays.set_item("children_left", tree.left.into_pyarray(py))?;
        arrays.set_item("children_right", tree.right.into_pyarray(py))?;
        arrays.set_item("children_default", tree.missing.into_pyarray(py))?;
        arrays.set_item("features", tree.feature.into_pyarray(py))?;
        arrays.set_item("thresholds", tree.threshold.into_pyarray(py))?;
        arrays.set_item("values", tree.values.into_pyarray(py))?;
        arrays.set_item("node_sample_weight", tree.cover.into_pyarray(py))?;
        Ok(arrays)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Forest>()?;
    module.add("MAX_GROUPS", trees::MAX_GROUPS)?;
    Ok(())
}
