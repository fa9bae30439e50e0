//! Where a label ends if it touches no barrier.

use super::Outcome;
use super::grid::{Event, Grid};
use crate::error::{Result, ensure};
use crate::memory;

/// In the last two, a bar that the table does not have stands for a time after its end.
#[derive(Clone, Copy)]
pub enum Horizon<'a> {
    /// This many of the asset's own bars.
    Bars(usize),
    /// For each bar, the bar from which its events end at the asset's next price.
    FirstFrom(&'a [i64]),
    /// For each cell, the bar by which its event ends, at the asset's latest price.
    LastBy(&'a [i64]),
}

pub(super) struct Deadline {
    /// The last cell that the label may read.
    pub cell: usize,
    /// `None` if the table ends before the label does.
    pub outcome: Option<Outcome>,
}

pub(super) struct Deadlines<'a> {
    grid: Grid<'a>,
    horizon: Horizon<'a>,
    /// Whether each asset is missing at the table's end for longer than it ever was before.
    has_left: Vec<bool>,
}

impl<'a> Deadlines<'a> {
    pub fn new(grid: Grid<'a>, horizon: Horizon<'a>) -> Result<Self> {
        let is_whole = match horizon {
            Horizon::Bars(_) => true,
            Horizon::FirstFrom(bars) => bars.len() == grid.n_bars(),
            Horizon::LastBy(bars) => bars.len() == grid.n_cells(),
        };
        ensure!(is_whole, "Every event needs a horizon.");
        let has_left = memory::collected((0..grid.n_assets()).map(|asset| {
            let mut bars = grid.cells(asset).map(|cell| grid.bar(asset, cell));
            let silence = bars.clone().next_back().map_or(0, |last| grid.n_bars() - last);
            let mut previous = bars.next().unwrap_or(0);
            silence > 1 && bars.all(|bar| bar - std::mem::replace(&mut previous, bar) < silence)
        }))?;
        Ok(Self { grid, horizon, has_left })
    }

    #[inline(always)]
    pub fn of(&self, event: Event) -> Deadline {
        let (grid, asset, start) = (&self.grid, event.asset(), event.cell());
        let end = grid.cells(asset).end;
        let timeout = |cell| Deadline { cell, outcome: Some(Outcome::Timeout) };
        let last_bar = || grid.bar(asset, end - 1);
        // The bar on which a label that outlasts its asset's prices would have ended.
        let due = match self.horizon {
            Horizon::Bars(n) if n < end - start => return timeout(start + n),
            Horizon::Bars(n) => last_bar().saturating_add(n - (end - 1 - start)),
            Horizon::FirstFrom(bars) => {
                let due = bars[grid.bar(asset, start)] as usize;
                let cell = grid.first_from(asset, start + 1..end, due);
                if cell < end {
                    return timeout(cell);
                }
                due
            }
            Horizon::LastBy(bars) => {
                let due = bars[start] as usize;
                if due <= last_bar() || (due < grid.n_bars() && !self.has_left[asset]) {
                    return timeout(grid.first_from(asset, start + 1..end, due + 1) - 1);
                }
                due
            }
        };
        let is_delisted = due < grid.n_bars() || self.has_left[asset];
        Deadline { cell: end - 1, outcome: is_delisted.then_some(Outcome::Delisted) }
    }
}
