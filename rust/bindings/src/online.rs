//! The online classifier, which Python threads may share.

use numpy::IntoPyArray;
use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use spanlearn_core::control::Control;
use spanlearn_core::error::Result;
use spanlearn_core::online::{Batch, Layout, Model, Rows, Rule, SparseRows, Variant};
use spanlearn_core::state::Stored;

use crate::call::{Matrix, NewTable, NewVector, Vector, run};

#[derive(FromPyObject)]
enum RowArrays<'py> {
    Dense(Matrix<'py>),
    Sparse(Vector<'py, i64>, Vector<'py, i32>, Vector<'py, f64>, usize),
}

impl RowArrays<'_> {
    fn rows(&self) -> PyResult<Rows<'_>> {
        Ok(match self {
            Self::Dense(matrix) => Rows::Dense(matrix.features()),
            Self::Sparse(starts, columns, values, n_features) => Rows::Sparse(SparseRows {
                starts: starts.as_slice()?,
                columns: columns.as_slice()?,
                values: values.as_slice()?,
                n_features: *n_features,
            }),
        })
    }
}

#[derive(FromPyObject)]
struct BatchArrays<'py>(RowArrays<'py>, Vector<'py, u32>, Option<Vector<'py, f64>>);

impl BatchArrays<'_> {
    fn batch(&self) -> PyResult<Batch<'_>> {
        let weights = self.2.as_ref().map(Vector::as_slice).transpose()?;
        Ok(Batch { rows: self.0.rows()?, classes: self.1.as_slice()?, weights })
    }
}

#[derive(FromPyObject)]
enum Source<'py> {
    Layout(usize, usize, bool, bool, bool),
    State(Bound<'py, pyo3::types::PyBytes>),
}

/// Whether the variant is II, then C, the confidence's normal quantile, and the forgetting rate.
#[derive(FromPyObject)]
struct RuleFields(bool, f64, f64, f64);

impl From<RuleFields> for Rule {
    fn from(RuleFields(is_two, aggressiveness, phi, forgetting): RuleFields) -> Self {
        let variant = if is_two { Variant::Two } else { Variant::One };
        Self { variant, aggressiveness, phi, forgetting }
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
    #[new]
    fn new(py: Python, source: Source) -> PyResult<Self> {
        let model = match source {
            Source::Layout(n_features, n_classes, full, intercept, scale) => {
                run(py, |_| Model::new(Layout { n_features, n_classes, full, intercept, scale }))
            }
            Source::State(state) => {
                let state = state.as_bytes();
                run(py, |_| Model::from_bytes(state))
            }
        };
        Ok(Self(RwLock::new(model?)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.read(py, |model, _| model.to_bytes())?,)))
    }

    fn learn(&self, py: Python, rule: RuleFields, batch: BatchArrays) -> PyResult<()> {
        let (rule, batch) = (rule.into(), batch.batch()?);
        run(py, |control| {
            let model = self.0.upgradable_read();
            if !model.may_interrupt(batch.rows) {
                return RwLockUpgradableReadGuard::upgrade(model).learn(&rule, batch, control);
            }
            let mut copy = model.clone();
            copy.learn(&rule, batch, control)?;
            *RwLockUpgradableReadGuard::upgrade(model) = copy;
            Ok(())
        })
    }

    /// Works on a copy, and leaves this model as it is.
    fn prequential<'py>(
        &self,
        py: Python<'py>,
        rule: RuleFields,
        batch: BatchArrays,
        queries: Vector<u32>,
        known: Vector<u32>,
    ) -> PyResult<(NewTable<'py>, NewVector<'py, f64>)> {
        let (rule, batch) = (rule.into(), batch.batch()?);
        let schedule = (queries.as_slice()?, known.as_slice()?);
        let (scores, sharpness) = self.read(py, |model, control| {
            model.clone().prequential(&rule, batch, schedule, control)
        })?;
        Ok((scores.into_pyarray(py), sharpness.into_pyarray(py)))
    }

    /// The scores, and the factor that turns them into logits.
    fn scores<'py>(&self, py: Python<'py>, rows: RowArrays) -> PyResult<(NewTable<'py>, f64)> {
        let rows = rows.rows()?;
        let (scores, sharpness) =
            self.read(py, |model, control| Ok((model.scores(rows, control)?, model.sharpness())))?;
        Ok((scores.into_pyarray(py), sharpness))
    }

    /// The means in the learners' units, and those units.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (means, units) = self.read(py, |model, _| Ok((model.means(), model.units())))?;
        (means.into_pyarray(py), units.into_pyarray(py)).into_pyobject(py)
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
    Ok(())
}
