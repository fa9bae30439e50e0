//! From bets to positions and returns.

mod backtest;
mod coverage;
mod sizing;

pub use backtest::{Backtest, backtest};
pub use sizing::bet_sizes;
