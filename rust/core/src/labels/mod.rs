//! Labels and their inputs, from the prices of one asset or many.

mod arrange;
mod barrier;
mod filters;
mod grid;
mod horizon;
mod touch;
mod trend;

pub use arrange::{Arrangement, arrange};
pub use barrier::{Barriers, Candles, triple_barrier};
pub use filters::{cusum_events, volatility};
pub use grid::{Events, Grid};
pub use horizon::Horizon;
pub use trend::trend_scanning;

use crate::error::{Result, ensure};
use crate::memory;

/// How a move from one price to another is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    Simple,
    Difference,
}

impl Returns {
    #[inline(always)]
    fn between(self, from: f64, to: f64) -> f64 {
        match self {
            Self::Simple => to / from - 1.0,
            Self::Difference => to - from,
        }
    }
}

/// A closing price for each cell of a grid. None is missing.
#[derive(Clone, Copy)]
pub struct Prices<'a> {
    pub(crate) grid: Grid<'a>,
    pub(crate) close: &'a [f64],
    returns: Returns,
}

impl<'a> Prices<'a> {
    pub fn new(grid: Grid<'a>, close: &'a [f64], returns: Returns) -> Result<Self> {
        ensure!(close.len() == grid.n_cells(), "Every cell needs a price.");
        Ok(Self { grid, close, returns })
    }
}

/// Why a label ended. Python names these codes in the same order.
#[derive(Clone, Copy)]
enum Outcome {
    Timeout,
    TakeProfit,
    StopLoss,
    Both,
    Delisted,
}

/// The resolved events, by bar and then by asset.
pub struct Labels {
    pub first: Vec<i64>,
    pub last: Vec<i64>,
    pub asset: Vec<u32>,
    pub returns: Vec<f64>,
    pub outcome: Vec<i8>,
}

impl Labels {
    fn with_capacity(n: usize) -> Result<Self> {
        Ok(Self {
            first: memory::with_capacity(n)?,
            last: memory::with_capacity(n)?,
            asset: memory::with_capacity(n)?,
            returns: memory::with_capacity(n)?,
            outcome: memory::with_capacity(n)?,
        })
    }

    /// Adds the label of `event`, which ends on the cell `end`, within the capacity.
    #[inline(always)]
    fn push(&mut self, grid: &Grid, event: grid::Event, end: usize, returns: f64, why: Outcome) {
        self.first.push(grid.bar(event.asset(), event.cell()) as i64);
        self.last.push(grid.bar(event.asset(), end) as i64);
        self.asset.push(event.asset() as u32);
        self.returns.push(returns);
        self.outcome.push(why as i8);
    }
}
