//! Positions and returns, in one pass over the bets and one over the prices.
//!
//! Each bet is added on the cell where it opens and taken off on the cell where it closes, so a
//! running total gives the open bets. For bets of 1, 0.5 and -1 on (0, 3), (1, 4) and (2, 5):
//!
//! ```text
//! cell             0     1     2     3     4    5
//! change in size  +1  +0.5    -1    -1  -0.5   +1
//! total size       1   1.5   0.5  -0.5    -1    0
//! open bets        1     2     3     2     1    0
//! position         1  0.75   1/6 -0.25    -1    0
//! ```

use std::ops::Range;

use super::coverage::{Tested, count_listed};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::labels::{Grid, Prices};
use crate::memory::{filled, with_capacity};
use crate::timeline::Spans;

const LARGEST_SIZE: f64 = 1e6;

/// One position for each cell, and the rest for each bar, with NaN on those that are not tested.
pub struct Backtest {
    pub positions: Vec<f64>,
    pub returns: Vec<f64>,
    pub turnover: Vec<f64>,
    /// From the first tested bar to the last.
    pub bars: Range<usize>,
    /// What one more bar of lag would give.
    pub later_returns: Vec<f64>,
    pub later_bars: Range<usize>,
}

/// A set of bets, or a change to one.
#[derive(Clone, Copy, Default)]
struct Bets {
    size: f64,
    count: i32,
    /// When the last bet of any size closes, the rounding that it left in `size` is dropped.
    nonzero: i32,
}

impl Bets {
    #[inline(always)]
    fn add(&mut self, other: Self, sign: i32) {
        self.size += f64::from(sign) * other.size;
        self.count += sign * other.count;
        self.nonzero += sign * other.nonzero;
    }
}

/// A size of NaN marks a label that was not tested. `lag` counts each asset's own prices.
pub fn backtest(
    sizes: &[f64],
    spans: Spans,
    prices: &Prices,
    cost: f64,
    lag: usize,
    control: &Control,
) -> Result<Backtest> {
    ensure!(sizes.len() == spans.len(), "Every span needs a size.");
    let (grid, close) = (&prices.grid, prices.close);
    let (changes, tested) = place_bets(sizes, spans, grid, lag.min(grid.n_cells()), control)?;
    let mut positions = with_capacity(grid.n_cells())?;
    let mut returns = filled(0.0, grid.n_bars())?;
    let mut turnover = filled(0.0, grid.n_bars())?;
    let mut later_returns = filled(0.0, grid.n_bars())?;
    for asset in 0..grid.n_assets() {
        control.check()?;
        let cells = grid.cells(asset);
        let (mut open, mut held, mut held_before) = (Bets::default(), 0.0_f64, 0.0);
        for block in control.blocks(cells.len()) {
            positions.extend(block?.map(|step| {
                let cell = cells.start + step;
                open.add(changes[cell], 1);
                if open.nonzero == 0 {
                    open.size = 0.0;
                }
                let position = open.size / f64::from(open.count.max(1));
                let gain = if step == 0 { 0.0 } else { close[cell] / close[cell - 1] - 1.0 };
                let (bar, traded) = (grid.bar(asset, cell), (position - held).abs());
                returns[bar] += held * gain - cost * traded;
                turnover[bar] += traded;
                later_returns[bar] += held_before * gain - cost * (held - held_before).abs();
                (held_before, held) = (held, position);
                position
            }));
        }
    }
    if grid.n_assets() > 1 {
        for (bar, listed) in count_listed(spans, grid, control)?.into_iter().enumerate() {
            for totals in [&mut returns, &mut turnover, &mut later_returns] {
                totals[bar] /= f64::from(listed.max(1));
            }
        }
    }
    let bars = tested.on_time.blank_the_rest([&mut returns, &mut turnover]);
    let later_bars = tested.later.blank_the_rest([&mut later_returns]);
    Ok(Backtest { positions, returns, turnover, bars, later_returns, later_bars })
}

struct TestedBars {
    on_time: Tested,
    later: Tested,
}

/// The change in the open bets on each cell. A trade waits for the asset's next price.
fn place_bets(
    sizes: &[f64],
    spans: Spans,
    grid: &Grid,
    lag: usize,
    control: &Control,
) -> Result<(Vec<Bets>, TestedBars)> {
    let mut changes = filled(Bets::default(), grid.n_cells())?;
    let (mut on_time, mut later) = (Tested::new(grid.n_bars())?, Tested::new(grid.n_bars())?);
    for block in control.blocks(spans.len()) {
        for label in block? {
            let (asset, size) = (spans.asset_of(label), sizes[label]);
            let (first, last) = (spans.first[label] as usize, spans.last[label] as usize);
            ensure!(
                asset < grid.n_assets() && first <= last && last < grid.n_bars(),
                "A span lies off the prices."
            );
            let cells = grid.cells(asset);
            let entry = grid.first_from(asset, cells.clone(), first);
            ensure!(
                entry < cells.end && grid.bar(asset, cells.start) <= first,
                "The span in row {label} starts before its asset's first price, or after its \
                 last. Pass the prices that the labels were made from, or drop such rows."
            );
            if size.is_nan() {
                on_time.skip(first);
                later.skip(first);
                continue;
            }
            ensure!(
                size.abs() <= LARGEST_SIZE,
                "size is {size:e} in row {label}. Give each bet as a share of the capital, where \
                 1 is fully long and -1 is fully short."
            );
            let exit = grid.first_from(asset, entry..cells.end, last) + lag;
            let bet = Bets { size, count: 1, nonzero: i32::from(size != 0.0) };
            for (cell, sign) in [(entry + lag, 1), (exit, -1)] {
                if entry + lag < exit && cell < cells.end {
                    changes[cell].add(bet, sign);
                }
            }
            let bar_of = |cell: usize| grid.bar(asset, cell.min(cells.end - 1));
            on_time.cover(first, bar_of(exit));
            later.cover(first, bar_of(exit + 1));
        }
    }
    Ok((changes, TestedBars { on_time, later }))
}
