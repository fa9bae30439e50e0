//! Labels and their inputs, from a table of prices with a column for each asset.
//!
//! A missing price is a bar on which the asset did not trade: each asset is read on its own bars.

mod barrier;
mod filters;
mod touch;

pub use barrier::{Barriers, Horizon, Labels, Prices, triple_barrier};
pub use filters::{cusum_events, volatility};

use ndarray::ArrayView1;

/// The bars that have a price, each with that price.
fn traded(close: ArrayView1<'_, f64>) -> impl Iterator<Item = (usize, f64)> {
    close.into_iter().copied().enumerate().filter(|(_, price)| !price.is_nan())
}
