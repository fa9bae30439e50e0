//! Trees and forests.

use numpy::{IntoPyArray, PyArray3, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use spanlearn_core::state::Stored;
use spanlearn_core::trees::{self, Settings, Target};

use crate::call::{Matrix, NewTable, NewVector, Vector, run, run_on};
use crate::spans::{Bags, OutOfBag};

#[derive(FromPyObject)]
enum TargetArray<'py> {
    Classes(Vector<'py, u32>, usize),
    Values(Vector<'py, f64>),
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Tree(trees::Tree);

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Learner(trees::Learner);

#[pymethods]
impl Learner {
    #[new]
    #[pyo3(signature = (
        x, target, *, max_features, max_depth, entropy=false, max_bins=255, min_samples_split=2,
        min_samples_leaf=1, min_weight_fraction_leaf=0.0, threads=1
    ))]
    fn new(
        py: Python,
        x: Matrix,
        target: TargetArray,
        max_features: usize,
        max_depth: Option<usize>,
        entropy: bool,
        max_bins: usize,
        min_samples_split: usize,
        min_samples_leaf: usize,
        min_weight_fraction_leaf: f64,
        threads: usize,
    ) -> PyResult<Self> {
        let settings = Settings {
            entropy,
            max_bins,
            max_features,
            max_depth: max_depth.unwrap_or(usize::MAX),
            min_samples_split,
            min_samples_leaf,
            min_weight_fraction_leaf,
        };
        let target = match target {
            TargetArray::Classes(codes, n_classes) => {
                Target::Classes { codes: codes.to_vec()?, n_classes }
            }
            TargetArray::Values(values) => Target::Values(values.to_vec()?),
        };
        let x = x.features();
        run_on(py, threads, None, |control| trees::Learner::new(x, target, settings, control))
            .map(Self)
    }

    fn grow_forest(
        &self,
        py: Python,
        bags: &Bags,
        seeds: Vector<u64>,
        weights: Vector<f64>,
        balance: bool,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Forest> {
        let (seeds, weights) = (seeds.as_slice()?, weights.as_slice()?);
        run_on(py, threads, progress, |control| {
            self.0.grow_forest(&bags.0, seeds, weights, balance, control).map(Forest)
        })
    }

    /// The tree, and its values for all the training rows.
    fn grow_tree<'py>(
        &self,
        py: Python<'py>,
        rows: Vector<u32>,
        weights: Vector<f64>,
        hard: bool,
        seed: u64,
    ) -> PyResult<(Tree, NewTable<'py>)> {
        let (rows, weights) = (rows.as_slice()?, weights.as_slice()?);
        let (values, tree) = run(py, |control| {
            let tree = self.0.grow_tree(rows, weights, hard, seed, control)?;
            Ok((self.0.fitted_values(&tree)?, tree))
        })?;
        Ok((Tree(tree), values.into_pyarray(py)))
    }

    fn assemble(&self, py: Python, trees: Vec<Py<Tree>>, votes: Vec<f64>) -> PyResult<Forest> {
        let trees = trees.iter().map(|tree| tree.get().0.clone()).collect();
        run(py, |_| self.0.assemble(trees, votes)).map(Forest)
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Forest(trees::Forest);

#[pymethods]
impl Forest {
    #[new]
    fn new(py: Python, state: &[u8]) -> PyResult<Self> {
        run(py, |_| trees::Forest::from_bytes(state)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (run(py, |_| self.0.to_bytes())?,)))
    }

    #[staticmethod]
    fn from_record(py: Python, record: &[u8]) -> PyResult<Self> {
        Self::new(py, record)
    }

    fn to_record(&self, py: Python) -> PyResult<Vec<u8>> {
        run(py, |_| self.0.to_bytes())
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
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        let (bins, donors, groups) = (bins.as_slice()?, donors.as_slice()?, groups.as_slice()?);
        let values = run_on(py, threads, None, |control| {
            self.0.predict_shuffled(bins, donors, groups, control)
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
            self.0.out_of_bag(x, (&bags.0, seeds), &out_of_bag.0, control)
        })?;
        Ok((sums.into_pyarray(py), n_votes.into_pyarray(py)))
    }

    fn decreases<'py>(&self, py: Python<'py>) -> NewTable<'py> {
        self.0.decreases().into_pyarray(py)
    }

    fn describe<'py>(&self, py: Python<'py>, tree: usize) -> PyResult<Bound<'py, PyTuple>> {
        let tree = run(py, |_| self.0.describe(tree))?;
        let columns = (
            tree.left.into_pyarray(py),
            tree.missing.into_pyarray(py),
            tree.feature.into_pyarray(py),
            tree.threshold.into_pyarray(py),
            tree.values.into_pyarray(py),
            tree.cover.into_pyarray(py),
        );
        columns.into_pyobject(py)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Forest>()?;
    module.add_class::<Learner>()?;
    module.add_class::<Tree>()?;
    module.add("MAX_GROUPS", trees::MAX_GROUPS)?;
    Ok(())
}
