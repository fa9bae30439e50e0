//! Soft confidence-weighted learning (Wang, Zhao and Hoi, 2012).

mod calibration;
mod diagonal;
mod full;
mod model;
mod quad;
mod rows;
mod rule;
mod stream;

pub use model::{Layout, Model};
pub use rows::{Rows, SparseRows};
pub use rule::{Rule, Variant};
pub use stream::Batch;
