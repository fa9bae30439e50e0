//! The private extension `spanlearn._core`: arrays in, arrays out.

// Python's signatures set the number of arguments.
#![allow(clippy::too_many_arguments)]

mod call;
mod cancellation;
mod decision;
mod evidence;
mod labels;
mod online;
mod spans;
mod trees;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    cancellation::register(module)?;
    decision::register(module)?;
    evidence::register(module)?;
    labels::register(module)?;
    online::register(module)?;
    spans::register(module)?;
    trees::register(module)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))
}
