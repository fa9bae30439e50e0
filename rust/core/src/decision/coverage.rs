//! Which bars a backtest counts, and how many assets share the capital on each.

use std::ops::Range;

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::labels::Grid;
use crate::memory::filled;
use crate::timeline::Spans;

/// A bar is tested if a bet is under way, or if the strategy chose to be flat: that is, if the
/// latest labels to start were tested, and another tested one is to come.
pub(super) struct Tested {
    /// What starts on each bar: no label, only untested ones, or bets that are over by `FIRST_BAR`
    /// plus a bar.
    starts: Vec<u32>,
}

const NO_LABEL: u32 = 0;
const UNTESTED: u32 = 1;
const FIRST_BAR: u32 = 2;

impl Tested {
    pub fn new(n_bars: usize) -> Result<Self> {
        ensure!(n_bars < (u32::MAX - FIRST_BAR) as usize, "There are too many bars.");
        Ok(Self { starts: filled(NO_LABEL, n_bars)? })
    }

    #[inline(always)]
    pub fn skip(&mut self, first: usize) {
        self.starts[first] = self.starts[first].max(UNTESTED);
    }

    #[inline(always)]
    pub fn cover(&mut self, first: usize, last: usize) {
        self.starts[first] = self.starts[first].max(FIRST_BAR + last as u32);
    }

    /// Writes NaN on the untested bars, and gives the range of the tested ones.
    pub fn blank_the_rest<const N: usize>(&self, mut series: [&mut [f64]; N]) -> Range<usize> {
        let (mut latest, mut reach) = (NO_LABEL, NO_LABEL);
        for (bar, &start) in self.starts.iter().enumerate() {
            latest = if start == NO_LABEL { latest } else { start };
            reach = reach.max(start);
            if latest < FIRST_BAR && reach < FIRST_BAR + bar as u32 {
                for values in &mut series {
                    values[bar] = f64::NAN;
                }
            }
        }
        let end = (reach + 1).saturating_sub(FIRST_BAR) as usize;
        for values in series {
            values[end..].fill(f64::NAN);
        }
        self.starts.iter().position(|&start| start >= FIRST_BAR).unwrap_or(end)..end
    }
}

/// On each bar, the assets that have a price, or a span that reaches there from an earlier price.
/// Asking instead whether an asset ever trades again would look ahead. The spans lie on the grid.
pub(super) fn count_listed(spans: Spans, grid: &Grid, control: &Control) -> Result<Vec<i32>> {
    if grid.n_cells() == grid.n_assets() * grid.n_bars() {
        return filled(grid.n_assets() as i32, grid.n_bars());
    }
    let mut reaches = filled(0u32, grid.n_cells())?;
    for block in control.blocks(spans.len()) {
        for label in block? {
            let asset = spans.asset_of(label);
            let entry = grid.first_from(asset, grid.cells(asset), spans.first[label] as usize);
            reaches[entry] = reaches[entry].max(spans.last[label] as u32);
        }
    }
    let mut counts = filled(0, grid.n_bars() + 1)?;
    for asset in 0..grid.n_assets() {
        control.check()?;
        let (cells, mut reach) = (grid.cells(asset), 0);
        for cell in cells.clone() {
            let bar = grid.bar(asset, cell);
            let next = if cell + 1 < cells.end { grid.bar(asset, cell + 1) } else { grid.n_bars() };
            reach = reach.max(bar).max(reaches[cell] as usize);
            counts[bar] += 1;
            counts[next.min(reach + 1)] -= 1;
        }
    }
    counts.pop();
    for bar in 1..counts.len() {
        counts[bar] += counts[bar - 1];
    }
    Ok(counts)
}
