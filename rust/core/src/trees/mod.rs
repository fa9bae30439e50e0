//! Decision trees on binned features, for forests, importance and boosting.
//!
//! Imports run one way. The data (`binning`, `target`, `settings`) and the fitted model (`tree`,
//! `forest`) come first. `statistics`, `splitting`, `criterion`, `grower` and `trainer` each build
//! on those before them to grow a model, and the other modules read a fitted one.

mod alone;
mod binning;
mod criterion;
mod cuts;
mod description;
mod forest;
mod forks;
mod grower;
mod leaves;
mod predictor;
pub mod purged;
mod record;
mod settings;
mod shap;
mod shuffle;
mod sliced;
mod splitting;
mod statistics;
mod target;
mod trainer;
mod tree;

pub use alone::Group;
pub use binning::BinnedData;
pub use description::Description;
pub use forest::Forest;
pub use settings::Settings;
pub use shuffle::{MAX_GROUPS, Shuffle};
pub use target::Target;
pub use trainer::{Bagging, Trainer};
pub use tree::Tree;
