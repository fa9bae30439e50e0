//! One tree learner, for forests, importance and boosting.

mod binning;
mod criterion;
mod cuts;
mod forest;
mod grower;
mod learner;
mod permutation;
mod predictor;
mod splitting;
mod statistics;
mod tree;

pub use forest::Forest;
pub use learner::{Learner, Settings, Target};
pub use permutation::MAX_GROUPS;
pub use tree::{Description, Tree};
