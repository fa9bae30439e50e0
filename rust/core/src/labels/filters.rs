//! Running statistics of returns. Each value depends on its own bar and earlier ones only.

use ndarray::ArrayView1;

use super::grid::{Event, Events};
use super::{Prices, Returns};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory;

/// For each cell, the exponentially weighted, bias-corrected deviation of one-bar returns.
pub fn volatility(
    prices: &Prices,
    span: f64,
    min_periods: usize,
    control: &Control,
) -> Result<Vec<f64>> {
    let decay = 1.0 - 2.0 / (span + 1.0);
    let mut deviations = memory::with_capacity(prices.close.len())?;
    for asset in 0..prices.grid.n_assets() {
        control.check()?;
        let close = &prices.close[prices.grid.cells(asset)];
        let first = deviations.len();
        let (mut weight, mut pairs, mut mean, mut scatter) = (0.0, 0.0, 0.0, 0.0);
        let (mut share, mut correction) = (0.0, 0.0);
        deviations.extend(close.first().map(|_| f64::NAN));
        let mut update = |pair: &[f64]| {
            // The total weight, and that of distinct pairs, soon settle. Dividing can then stop.
            let next = (decay * weight + 1.0, decay * (decay * pairs + 2.0 * weight));
            if next != (weight, pairs) {
                (weight, pairs) = next;
                (share, correction) = (1.0 / weight, weight / pairs);
            }
            let surprise = prices.returns.between(pair[0], pair[1]) - mean;
            mean += surprise * share;
            scatter = decay * scatter + surprise * surprise * (1.0 - share);
            (scatter * correction).sqrt()
        };
        for block in control.blocks(close.len().saturating_sub(1)) {
            let block = block?;
            deviations.extend(close[block.start..=block.end].windows(2).map(&mut update));
        }
        deviations[first..][..min_periods.min(close.len())].fill(f64::NAN);
    }
    Ok(deviations)
}

/// The bars on which the symmetric CUSUM of log returns, or of differences, passes the threshold.
pub fn cusum_events(
    prices: &Prices,
    threshold: ArrayView1<f64>,
    control: &Control,
) -> Result<Events> {
    ensure!(threshold.len() == prices.close.len(), "Every price needs a threshold.");
    let events = match prices.returns {
        // As exp(x) is at least 1 + x, most bars need no exponential.
        Returns::Simple => cusum(
            prices,
            threshold,
            |low, high, limit| high < low * (1.0 + limit),
            |low, high, limit| high > low * limit.exp(),
            control,
        ),
        Returns::Difference => cusum(
            prices,
            threshold,
            |low, high, limit| high - low <= limit,
            |low, high, limit| high - low > limit,
            control,
        ),
    }?;
    let events = prices.grid.by_bar(events, control)?;
    let bar_of = |event: &Event| prices.grid.bar(event.asset(), event.cell()) as i64;
    Ok(Events {
        bar: memory::collected(events.iter().map(bar_of))?,
        asset: memory::collected(events.iter().map(|event| event.asset() as u32))?,
    })
}

/// Both tests set a move from a low to a high price against a limit. The first is quick, and fails
/// whenever the second holds or the limit is NaN.
fn cusum(
    prices: &Prices,
    threshold: ArrayView1<f64>,
    is_within: impl Fn(f64, f64, f64) -> bool,
    exceeds: impl Fn(f64, f64, f64) -> bool,
    control: &Control,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for asset in 0..prices.grid.n_assets() {
        let cells = prices.grid.cells(asset);
        // The sums are the moves from the lowest and highest price since they last restarted.
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        control.check()?;
        for block in control.blocks(cells.len()) {
            let block = block?;
            let (mut cell, end) = (cells.start + block.start, cells.start + block.end);
            while cell < end {
                // The block's last bar is left for the full tests, so that there always is one.
                let close = &prices.close[..end - 1];
                (cell, lowest, highest) =
                    skip_quiet_bars(close, threshold, cell, (lowest, highest), &is_within);
                let (price, limit) = (prices.close[cell], threshold[cell]);
                if !is_within(price, highest, limit) && exceeds(price, highest, limit) {
                    memory::push(&mut events, Event::new(asset, cell))?;
                    highest = price;
                } else if !is_within(lowest, price, limit) && exceeds(lowest, price, limit) {
                    memory::push(&mut events, Event::new(asset, cell))?;
                    lowest = price;
                } else if limit.is_nan() {
                    (lowest, highest) = (price, price);
                }
                (lowest, highest) = widened(lowest, highest, price);
                cell += 1;
            }
        }
    }
    Ok(events)
}

/// The first cell from this one on that may be an event, and the extremes before it.
/// Out of line, the loop keeps them in registers.
#[inline(never)]
fn skip_quiet_bars(
    close: &[f64],
    threshold: ArrayView1<f64>,
    mut cell: usize,
    (mut lowest, mut highest): (f64, f64),
    is_within: impl Fn(f64, f64, f64) -> bool,
) -> (usize, f64, f64) {
    while let Some(&price) = close.get(cell)
        && is_within(price, highest, threshold[cell])
        && is_within(lowest, price, threshold[cell])
    {
        (lowest, highest) = widened(lowest, highest, price);
        cell += 1;
    }
    (cell, lowest, highest)
}

/// Unlike `min` and `max`, these comparisons are one instruction each.
#[inline(always)]
fn widened(lowest: f64, highest: f64, price: f64) -> (f64, f64) {
    (if lowest < price { lowest } else { price }, if highest > price { highest } else { price })
}
