//! Triple-barrier labels.

use std::hint::select_unpredictable as select;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView1;

use super::horizon::{Deadlines, Horizon};
use super::touch::{Band, Extremes, RangeTree};
use super::{Labels, Outcome, Prices, Returns};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory;

/// A price that meets a barrier in decimals may miss it by this much in binary.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// What is known of each cell's bar beside its close. Any of these prices may be NaN.
#[derive(Clone, Copy)]
pub struct Candles<'a> {
    pub open: Option<&'a [f64]>,
    pub low: Option<&'a [f64]>,
    pub high: Option<&'a [f64]>,
}

pub struct Barriers<'a> {
    pub horizon: Horizon<'a>,
    /// For each cell. Infinite where there are no barriers.
    pub width: ArrayView1<'a, f64>,
    pub take_profit: f64,
    pub stop_loss: f64,
    /// For each cell: positive for long, negative for short, and zero or NaN for no event.
    pub side: ArrayView1<'a, f64>,
    pub enters_at_next_open: bool,
}

/// A position that has been entered, with the distances down and up to its barriers.
struct Trade {
    entry: f64,
    is_long: bool,
    down: f64,
    up: f64,
}

impl Trade {
    #[inline(always)]
    fn band(&self, returns: Returns) -> Band {
        let Self { entry, down, up, .. } = *self;
        let (lower, upper) = match returns {
            Returns::Simple => (entry * (1.0 - down + ROUNDING), entry * (1.0 + up - ROUNDING)),
            Returns::Difference => {
                let slack = ROUNDING * entry.abs();
                (entry - down * (1.0 - ROUNDING) + slack, entry + up * (1.0 - ROUNDING) - slack)
            }
        };
        // However narrow the band, an unchanged price touches nothing.
        Band {
            lower: if lower < entry { lower } else { entry.next_down() },
            upper: if upper > entry { upper } else { entry.next_up() },
        }
    }

    /// The price's move to the exit on a cell that touches the band, and which barrier that is.
    #[inline(always)]
    fn exit(&self, prices: &Prices, candles: Candles, cell: usize, band: Band) -> (f64, Outcome) {
        let (mut low, mut high) = (prices.close[cell], prices.close[cell]);
        if let (Some(lows), Some(highs)) = (candles.low, candles.high) {
            let (one, other) = (lows[cell], highs[cell]);
            (low, high) = (low.min(one).min(other), high.max(one).max(other));
        }
        // The open comes first, so if it is past a barrier the rest of the bar is never seen.
        if let Some(open) = candles.open {
            let is_past = (open[cell] <= band.lower) | (open[cell] >= band.upper);
            (low, high) = select(is_past, (open[cell], open[cell]), (low, high));
        }
        let (fell, rose) = (low <= band.lower, high >= band.upper);
        let stopped = select(self.is_long, fell, rose);
        let one_barrier = select(stopped, Outcome::StopLoss, Outcome::TakeProfit);
        // The exit is at the barrier, or at the bar's nearest price if it jumped clear past.
        let barrier = select(stopped == self.is_long, -self.down, self.up);
        let least = prices.returns.between(self.entry, low);
        let most = prices.returns.between(self.entry, high);
        (barrier.max(least).min(most), select(fell & rose, Outcome::Both, one_barrier))
    }
}

pub fn triple_barrier(
    prices: &Prices,
    candles: Candles,
    barriers: &Barriers,
    control: &Control,
) -> Result<Labels> {
    let n_cells = prices.close.len();
    let given = [candles.open, candles.low, candles.high].into_iter().flatten().map(<[f64]>::len);
    ensure!(
        given.chain([barriers.width.len(), barriers.side.len()]).all(|len| len == n_cells),
        "Every table needs a value for each price."
    );
    dispatch!(Level::new(), simd => label_events(simd, prices, candles, barriers, control))
}

/// Each cell's lowest and highest price. The close counts, and stands in for what is missing.
#[inline(always)]
fn extremes<'a>(close: &'a [f64], candles: Candles) -> Result<Extremes<'a>> {
    let others = [candles.open, candles.low, candles.high];
    if others.iter().all(Option::is_none) {
        return Ok(Extremes { low: close.into(), high: close.into() });
    }
    let [open, low, high] = others.map(|prices| prices.unwrap_or(close));
    let bars = close.iter().zip(open).zip(low).zip(high);
    let lows = bars.clone().map(|(((c, o), l), h)| c.min(*o).min(*l).min(*h));
    let highs = bars.map(|(((c, o), l), h)| c.max(*o).max(*l).max(*h));
    Ok(Extremes { low: memory::collected(lows)?.into(), high: memory::collected(highs)?.into() })
}

#[inline(always)]
fn label_events<S: Simd>(
    simd: S,
    prices: &Prices,
    candles: Candles,
    barriers: &Barriers,
    control: &Control,
) -> Result<Labels> {
    let Prices { grid, close, returns } = *prices;
    let next_open = candles.open.filter(|_| barriers.enters_at_next_open);
    let events =
        grid.choose(|cell| barriers.side[cell].abs() > 0.0 && barriers.width[cell] > 0.0, control)?;
    let deadlines = Deadlines::new(grid, barriers.horizon)?;
    let ranges = RangeTree::new(extremes(close, candles)?)?;
    let mut labels = Labels::with_capacity(events.len())?;
    for block in control.blocks(events.len()) {
        for &event in &events[block?] {
            let (start, deadline) = (event.cell(), deadlines.of(event));
            if deadline.cell == start {
                continue;
            }
            let entry = next_open.map_or(close[start], |open| open[start + 1]);
            if entry.is_nan() {
                continue;
            }
            let (width, side) = (barriers.width[start], barriers.side[start]);
            let (profit, stop) = (barriers.take_profit * width, barriers.stop_loss * width);
            let is_long = side > 0.0;
            let (down, up) = select(is_long, (stop, profit), (profit, stop));
            let trade = Trade { entry, is_long, down, up };
            let band = trade.band(returns);
            let touch = ranges.first_touch(simd, start + 1, deadline.cell, band);
            let (end, (change, outcome)) = match (touch, deadline.outcome) {
                (Some(end), _) => (end, trade.exit(prices, candles, end, band)),
                (None, Some(outcome)) => {
                    (deadline.cell, (returns.between(entry, close[deadline.cell]), outcome))
                }
                (None, None) => continue,
            };
            labels.push(&grid, event, end, change * 1f64.copysign(side), outcome);
        }
    }
    Ok(labels)
}
