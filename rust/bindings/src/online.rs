//! The online classifier, which Python threads may share.

use numpy::IntoPyArray;
use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use spanlearn_core::control::Control;
use spanlearn_core::error::Result;
use spanlearn_core::online::{
    Batch, Layout, Model, Rows, Rule, Scaling, Schedule, SparseRows, Variant, Weights,
};
use spanlearn_core::state::Versioned;

use crate::call::{Matrix, NewTable, NewVector, Vector, run};

#[derive(FromPyObject)]
enum RowArrays<'py> {
    Dense(Matrix<'py>),
    Sparse {
        starts: Vector<'py, i64>,
        columns: Vector<'py, i32>,
        values: Vector<'py, f64>,
        n_features: usize,
    },
}

impl RowArrays<'_> {
    fn rows(&self) -> PyResult<Rows<'_>> {
        Ok(match self {
            Self::Dense(matrix) => Rows::Dense(matrix.features()),
            Self::Sparse { starts, columns, values, n_features } => Rows::Sparse(SparseRows {
                starts: starts.as_slice()?,
                columns: columns.as_slice()?,
                values: values.as_slice()?,
                n_features: *n_features,
            }),
        })
    }

    fn batch<'a>(
        &'a self,
        classes: &'a Vector<u32>,
        weights: Option<&'a Vector<f64>>,
    ) -> PyResult<Batch<'a>> {
        let weights = weights.map(Vector::as_slice).transpose()?;
        Ok(Batch { rows: self.rows()?, classes: classes.as_slice()?, weights })
    }
}

/// A class, so that a stream of single rows converts its settings once.
#[pyclass(frozen, module = "spanlearn._core")]
pub struct OnlineRule(Rule);

#[pymethods]
impl OnlineRule {
    #[new]
    #[pyo3(signature = (*, squared_loss, aggressiveness, phi, forgetting))]
    fn new(squared_loss: bool, aggressiveness: f64, phi: f64, forgetting: f64) -> Self {
        let variant = if squared_loss { Variant::Two } else { Variant::One };
        Self(Rule { variant, aggressiveness, phi, forgetting })
    }
}

#[pyclass(frozen, module = "spanlearn._core")]
pub struct OnlineModel(RwLock<Model>);

impl OnlineModel {
    /// The lock is only ever awaited without the GIL, which its holder may need for signals.
    fn read<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Model, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        run(py, |control| work(&self.0.read(), control))
    }
}

#[pymethods]
impl OnlineModel {
    /// Pickles of format 1 call this.
    #[new]
    fn new(py: Python, record: &[u8]) -> PyResult<Self> {
        Self::from_record(py, record)
    }

    #[staticmethod]
    fn from_record(py: Python, record: &[u8]) -> PyResult<Self> {
        run(py, |_| Model::from_bytes(record)).map(RwLock::new).map(Self)
    }

    fn to_record<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let record = self.read(py, |model, _| model.to_bytes())?;
        PyBytes::new_with(py, record.len(), |bytes| {
            bytes.copy_from_slice(&record);
            Ok(())
        })
    }

    /// A model that has learned nothing.
    #[staticmethod]
    #[pyo3(signature = (*, n_features, n_classes, full, intercept, scale, centre))]
    #[allow(clippy::fn_params_excessive_bools)]
    fn blank(
        py: Python,
        n_features: usize,
        n_classes: usize,
        full: bool,
        intercept: bool,
        scale: bool,
        centre: bool,
    ) -> PyResult<Self> {
        let layout = Layout { n_features, n_classes, full, intercept };
        let scaling = match (scale, centre) {
            (false, _) => Scaling::None,
            (true, false) => Scaling::Uncentred,
            (true, true) => Scaling::Centred,
        };
        run(py, |_| Model::new(layout, scaling)).map(RwLock::new).map(Self)
    }

    /// An interruption leaves the model as it was, unless it is a `draft` that is then dropped.
    #[pyo3(signature = (rule, rows, classes, weights, *, draft = false))]
    fn learn(
        &self,
        py: Python,
        rule: &OnlineRule,
        rows: RowArrays,
        classes: Vector<u32>,
        weights: Option<Vector<f64>>,
        draft: bool,
    ) -> PyResult<()> {
        let batch = rows.batch(&classes, weights.as_ref())?;
        run(py, |control| {
            let model = self.0.upgradable_read();
            if draft || !model.may_interrupt(batch.rows) {
                return RwLockUpgradableReadGuard::upgrade(model).learn(&rule.0, batch, control);
            }
            let mut copy = model.try_clone()?;
            copy.learn(&rule.0, batch, control)?;
            *RwLockUpgradableReadGuard::upgrade(model) = copy;
            Ok(())
        })
    }

    /// Learns the rows, and scores row `queries[i]` once the first `known[i]` are learned.
    #[pyo3(signature = (rule, rows, classes, weights, *, queries, known))]
    fn prequential<'py>(
        &self,
        rule: &OnlineRule,
        rows: RowArrays,
        classes: Vector<'py, u32>,
        weights: Option<Vector<f64>>,
        queries: Vector<u32>,
        known: Vector<u32>,
    ) -> PyResult<(NewTable<'py>, NewVector<'py, f64>)> {
        let (py, batch) = (classes.py(), rows.batch(&classes, weights.as_ref())?);
        let schedule = Schedule { queries: queries.as_slice()?, known: known.as_slice()? };
        let (scores, sharpness) =
            run(py, |control| self.0.write().prequential(&rule.0, batch, schedule, control))?;
        Ok((scores.into_pyarray(py), sharpness.into_pyarray(py)))
    }

    /// The scores, and the factor that turns them into logits.
    fn scores<'py>(&self, py: Python<'py>, rows: RowArrays) -> PyResult<(NewTable<'py>, f64)> {
        let rows = rows.rows()?;
        let (scores, sharpness) =
            self.read(py, |model, control| Ok((model.scores(rows, control)?, model.sharpness())))?;
        Ok((scores.into_pyarray(py), sharpness))
    }

    /// The means on the learners' scale, and the centres and units that define that scale.
    fn weights<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(NewTable<'py>, NewVector<'py, f64>, NewVector<'py, f64>)> {
        let Weights { means, centres, units } = self.read(py, |model, _| model.weights())?;
        Ok((means.into_pyarray(py), centres.into_pyarray(py), units.into_pyarray(py)))
    }

    fn spread<'py>(&self, py: Python<'py>, learner: usize) -> PyResult<NewTable<'py>> {
        Ok(self.read(py, |model, _| model.spread(learner))?.into_pyarray(py))
    }

    /// The rows that caused an update, and those that were misclassified.
    fn counts(&self, py: Python) -> PyResult<(u64, u64)> {
        self.read(py, |model, _| Ok((model.n_updates, model.n_mistakes)))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<OnlineModel>()?;
    module.add_class::<OnlineRule>()?;
    Ok(())
}
