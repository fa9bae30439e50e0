//! Soft confidence-weighted learning (Wang, Zhao and Hoi, 2012).

mod calibration;
mod diagonal;
mod feeder;
mod full;
mod lanes;
mod layout;
mod model;

mod record;
mod rows;
mod rule;
mod scaling;
mod scorer;
mod storage;
mod stream;

pub use layout::Layout;
pub use model::{Model, Weights};
pub use rows::{Batch, Rows, SparseRows};
pub use rule::{Rule, Variant};
pub use scaling::Scaling;
pub use stream::Schedule;
