//! The statistics behind the tests of skill.

mod mean;
mod ranks;

pub use mean::{Means, overlapping_means};
pub use ranks::{Dates, rank_correlations};
