//! Triple-barrier labels.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;

use super::touch::Ladder;
use super::traded;
use crate::control::Control;
use crate::error::{Result, ensure};

/// A price that meets a barrier in decimals may miss it by this much in binary.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
const EVENTS_PER_CHECK: usize = 1 << 16;

pub struct Prices<'a> {
    pub close: ArrayView2<'a, f64>,
    pub low: ArrayView2<'a, f64>,
    pub high: ArrayView2<'a, f64>,
}

pub enum Horizon<'a> {
    Bars(usize),
    /// The label times out on the first bar at least `duration` after its event.
    Duration {
        times: &'a [i64],
        duration: u64,
    },
}

pub struct Barriers<'a> {
    pub horizon: Horizon<'a>,
    /// Infinite where there are no barriers.
    pub width: ArrayView2<'a, f64>,
    pub take_profit: f64,
    pub stop_loss: f64,
    /// Positive for long, negative for short, and zero or NaN where there is no event.
    pub side: ArrayView2<'a, f64>,
}

#[derive(Clone, Copy)]
enum Outcome {
    Timeout,
    TakeProfit,
    StopLoss,
    Both,
}

/// The resolved events, by bar and then by asset.
pub struct Labels {
    pub start: Vec<i64>,
    pub end: Vec<i64>,
    pub asset: Vec<u32>,
    pub returns: Vec<f64>,
    /// 0 for the timeout, 1 for the profit barrier, 2 for the stop and 3 for both on one bar.
    pub outcome: Vec<i8>,
}

impl Labels {
    fn with_capacity(n: usize) -> Self {
        Self {
            start: Vec::with_capacity(n),
            end: Vec::with_capacity(n),
            asset: Vec::with_capacity(n),
            returns: Vec::with_capacity(n),
            outcome: Vec::with_capacity(n),
        }
    }

    /// Merges the assets' labels, by a counting sort on the start.
    fn by_start(self, n_bars: usize) -> Self {
        let mut slots = vec![0; n_bars + 1];
        for &start in &self.start {
            slots[start as usize + 1] += 1;
        }
        for bar in 0..n_bars {
            slots[bar + 1] += slots[bar];
        }
        let mut order = vec![0; self.start.len()];
        for (label, &start) in self.start.iter().enumerate() {
            order[slots[start as usize]] = label;
            slots[start as usize] += 1;
        }
        Self {
            start: order.iter().map(|&label| self.start[label]).collect(),
            end: order.iter().map(|&label| self.end[label]).collect(),
            asset: order.iter().map(|&label| self.asset[label]).collect(),
            returns: order.iter().map(|&label| self.returns[label]).collect(),
            outcome: order.iter().map(|&label| self.outcome[label]).collect(),
        }
    }
}

pub fn triple_barrier(prices: &Prices, barriers: &Barriers, control: &Control) -> Result<Labels> {
    let (n_bars, n_assets) = prices.close.dim();
    let tables = [prices.low.dim(), prices.high.dim(), barriers.width.dim(), barriers.side.dim()];
    ensure!(tables == [(n_bars, n_assets); 4], "All tables must have the shape of the prices.");
    if let Horizon::Duration { times, .. } = barriers.horizon {
        ensure!(times.len() == n_bars, "Every bar needs a time.");
    }
    let is_event = |side: &&f64| side.abs() > 0.0;
    let mut labels = Labels::with_capacity(barriers.side.iter().filter(is_event).count());
    for asset in 0..n_assets {
        dispatch!(Level::new(), simd => {
            label_asset(simd, prices, barriers, asset, &mut labels, control)
        })?;
    }
    Ok(if n_assets == 1 { labels } else { labels.by_start(n_bars) })
}

#[inline(always)]
fn label_asset<S: Simd>(
    simd: S,
    prices: &Prices,
    barriers: &Barriers,
    asset: usize,
    labels: &mut Labels,
    control: &Control,
) -> Result<()> {
    let mut bars = Vec::with_capacity(prices.close.nrows());
    bars.extend(traded(prices.close.column(asset)));
    let [low, high, widths, sides] = [
        prices.low.column(asset),
        prices.high.column(asset),
        barriers.width.column(asset),
        barriers.side.column(asset),
    ];
    // The close counts too, and stands in for a missing high or low.
    let ladder = Ladder::new(
        bars.iter().map(|&(bar, close)| close.min(low[bar])),
        bars.iter().map(|&(bar, close)| close.max(high[bar])),
    );
    let mut deadline = 0;
    for (event, &(start, entry)) in bars.iter().enumerate() {
        if event % EVENTS_PER_CHECK == 0 {
            control.check()?;
        }
        let (width, side) = (widths[start], sides[start]);
        if !(width > 0.0 && side.abs() > 0.0) {
            continue;
        }
        match barriers.horizon {
            Horizon::Bars(n) => deadline = event.saturating_add(n),
            Horizon::Duration { times, duration } => {
                deadline = deadline.max(event + 1);
                let is_early =
                    |&(bar, _): &(usize, f64)| times[bar].abs_diff(times[start]) < duration;
                while bars.get(deadline).is_some_and(is_early) {
                    deadline += 1;
                }
            }
        }
        let is_long = side > 0.0;
        let (profit, stop) = (barriers.take_profit * width, barriers.stop_loss * width);
        let (down, up) = if is_long { (stop, profit) } else { (profit, stop) };
        let lower = (entry * (1.0 - down + ROUNDING)).min(entry.next_down());
        let upper = (entry * (1.0 + up - ROUNDING)).max(entry.next_up());

        let last = deadline.min(bars.len() - 1);
        let touch = ladder.first_touch(simd, event + 1, last, (lower, upper));
        let (end, change, outcome) = if let Some(end) = touch {
            let (low, high) = ladder.range(end);
            let (fell, rose) = (low <= lower, high >= upper);
            let stopped = if is_long { fell } else { rose };
            let outcome = match (stopped, fell && rose) {
                (_, true) => Outcome::Both,
                (true, _) => Outcome::StopLoss,
                _ => Outcome::TakeProfit,
            };
            // The exit is at the barrier, or at the bar's nearest price if it jumped clear past.
            let barrier = if stopped == is_long { -down } else { up };
            (end, barrier.max(low / entry - 1.0).min(high / entry - 1.0), outcome)
        } else if deadline == last {
            (last, bars[last].1 / entry - 1.0, Outcome::Timeout)
        } else {
            continue;
        };
        labels.start.push(start as i64);
        labels.end.push(bars[end].0 as i64);
        labels.asset.push(asset as u32);
        labels.returns.push(change * side.signum());
        labels.outcome.push(outcome as i8);
    }
    Ok(())
}
