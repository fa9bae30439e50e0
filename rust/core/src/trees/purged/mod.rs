//! Forests whose trees each leave out a purged stretch of time.
//!
//! The trees grow once. Their splits do not depend on the shrinkage, so the caller can try a grid
//! of scales out of bag, and then ask for the forest that mixes those which held up.

mod blocks;
mod evidence;
mod lone;
mod plan;
mod raw_forest;
mod shrinkage;

pub use plan::Plan;
pub use raw_forest::RawForest;
