//! Stops the work of threads whose run has been abandoned.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::PyType;

pyo3::import_exception!(concurrent.futures, CancelledError);

thread_local! {
    static WATCHED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// One run's token, which its tasks share.
#[derive(Default)]
#[pyclass(frozen, module = "spanlearn._core")]
struct Cancellation(Arc<AtomicBool>);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Another process gets a token of its own, since joblib ends processes itself.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, ()) {
        (this.get_type(), ())
    }

    fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Calls `task`. Once the token is cancelled, all core work within it raises.
    fn watch<'py>(&self, task: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let outer = WATCHED.replace(Some(self.0.clone()));
        let result = task.call0();
        WATCHED.set(outer);
        result
    }
}

/// Raises if this thread works for a run that has been cancelled.
#[pyfunction]
pub fn check_cancelled() -> PyResult<()> {
    if WATCHED.with_borrow(|token| token.as_ref().is_some_and(|token| token.load(Relaxed))) {
        return Err(CancelledError::new_err(()));
    }
    Ok(())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Cancellation>()?;
    module.add_function(wrap_pyfunction!(check_cancelled, module)?)
}
