//! Binned data, targets and settings, and the trees that grow from them.

use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use spanlearn_core::error::Result;
use spanlearn_core::memory::{copied, with_capacity};
use spanlearn_core::trees::{self, Bagging, Group, Settings};

use super::forest::Forest;
use crate::call::{Matrix, NewTable, Vector, run, run_on};
use crate::spans::Bags;

#[pyclass(frozen, module = "spanlearn._core")]
pub struct BinnedData(pub trees::BinnedData);

#[pymethods]
impl BinnedData {
    #[new]
    #[pyo3(signature = (x, *, weights=None, max_bins=255, threads=1))]
    fn new(
        py: Python,
        x: Matrix,
        weights: Option<Vector<f64>>,
        max_bins: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let (x, weights) = (x.features(), weights.as_ref().map(Vector::as_slice).transpose()?);
        run_on(py, threads, None, |control| trees::BinnedData::new(x, weights, max_bins, control))
            .map(Self)
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Target(pub trees::Target);

#[pymethods]
impl Target {
    #[staticmethod]
    fn classes(py: Python, codes: Vector<u32>, n_classes: usize) -> PyResult<Self> {
        let codes = codes.as_slice()?;
        run(py, |_| trees::Target::classes(codes, n_classes)).map(Self)
    }

    #[staticmethod]
    fn values(py: Python, values: Vector<f64>) -> PyResult<Self> {
        let values = values.as_slice()?;
        run(py, |_| trees::Target::values(values)).map(Self)
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct TreeSettings(pub Settings);

#[pymethods]
impl TreeSettings {
    #[new]
    #[pyo3(signature = (
        *, entropy=false, max_features=None, max_depth=None, min_samples_split=2,
        min_samples_leaf=1, min_weight_fraction_leaf=0.0
    ))]
    fn new(
        entropy: bool,
        max_features: Option<usize>,
        max_depth: Option<usize>,
        min_samples_split: usize,
        min_samples_leaf: usize,
        min_weight_fraction_leaf: f64,
    ) -> Self {
        Self(Settings {
            entropy,
            max_features: max_features.unwrap_or(usize::MAX),
            max_depth: max_depth.unwrap_or(usize::MAX),
            min_samples_split,
            min_samples_leaf,
            min_weight_fraction_leaf,
        })
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Tree(trees::Tree);

#[pyclass(frozen, module = "spanlearn._core")]
pub struct Trainer {
    data: Py<BinnedData>,
    target: Py<Target>,
    settings: Settings,
}

impl Trainer {
    pub fn borrowed(&self) -> Result<trees::Trainer<'_>> {
        trees::Trainer::new(&self.data.get().0, &self.target.get().0, self.settings)
    }
}

#[pymethods]
impl Trainer {
    #[new]
    fn new(data: Py<BinnedData>, target: Py<Target>, settings: &TreeSettings) -> Self {
        Self { data, target, settings: settings.0 }
    }

    #[pyo3(signature = (bags, seeds, *, balance=false, columns=None, threads=1, progress=None))]
    fn grow_forest(
        &self,
        py: Python,
        bags: &Bags,
        seeds: Vector<u64>,
        balance: bool,
        columns: Option<PyReadonlyArray2<i64>>,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Forest> {
        let bagging = Bagging { bags: &bags.0, seeds: seeds.as_slice()?, balance };
        let columns = columns.as_ref().map(PyReadonlyArray2::as_array);
        run_on(py, threads, progress, |control| {
            let trainer = self.borrowed()?;
            if self.data.get().0.n_features() == 1 {
                return trainer.grow_single_feature_forest(bagging, control);
            }
            trainer.grow_forest(bagging, columns, control)
        })
        .map(Forest)
    }

    #[pyo3(signature = (bags, seeds, x, *, groups, max_features, balance=false, threads=1))]
    fn predict_alone<'py>(
        &self,
        py: Python<'py>,
        bags: &Bags,
        seeds: Vector<u64>,
        x: Matrix,
        groups: Vec<Vector<i64>>,
        max_features: Vec<usize>,
        balance: bool,
        threads: usize,
    ) -> PyResult<Vec<NewTable<'py>>> {
        let (bagging, x) =
            (Bagging { bags: &bags.0, seeds: seeds.as_slice()?, balance }, x.features());
        let groups = (groups.iter().zip(max_features))
            .map(|(columns, max_features)| Ok(Group { columns: columns.as_slice()?, max_features }))
            .collect::<PyResult<Vec<_>>>()?;
        let outputs = run_on(py, threads, None, |control| {
            self.borrowed()?.predict_alone(bagging, &groups, x, control)
        })?;
        Ok(outputs.into_iter().map(|output| output.into_pyarray(py)).collect())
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
            let trainer = self.borrowed()?;
            let tree = trainer.grow_tree(rows, weights, hard, seed, control)?;
            Ok((trainer.fitted_values(&tree)?, tree))
        })?;
        Ok((Tree(tree), values.into_pyarray(py)))
    }

    fn assemble(&self, py: Python, trees: Vec<Py<Tree>>, votes: Vec<f64>) -> PyResult<Forest> {
        run(py, |_| {
            let mut copies = with_capacity(trees.len())?;
            for tree in &trees {
                copies.push(tree.get().0.try_clone()?);
            }
            self.borrowed()?.assemble(copies, copied(&votes)?).map(Forest)
        })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<BinnedData>()?;
    module.add_class::<Target>()?;
    module.add_class::<Trainer>()?;
    module.add_class::<Tree>()?;
    module.add_class::<TreeSettings>()
}
