//! Trees and forests.

mod forest;
mod purged;
mod training;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    forest::register(module)?;
    purged::register(module)?;
    training::register(module)
}
