//! Trend-scanning labels: the largest t-value of a line through the prices that follow an event.
//!
//! The line is refitted as each price arrives, by recursive least squares. With n prices, let e be
//! how far the newest lies from the line through the others. Then
//!
//! ```text
//! residual = e (n - 1)(n - 2) / (n (n + 1))      the newest price's, from the new line
//! slope   += e 6 / (n (n + 1))
//! squares += e residual                          the sum of all squared residuals
//! t²       = slope² (n - 2) (n³ - n) / 12 / squares
//! ```
//!
//! The next e is this residual plus the next step, less the slope. Only steps between prices enter,
//! and no large sums are subtracted, so neither the level nor a steep trend costs accuracy.

use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use ndarray::ArrayView1;

use super::grid::Event;
use super::horizon::{Deadlines, Horizon};
use super::{Labels, Prices, Returns};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory;

/// Events on neighbouring cells are fitted side by side, in this many vectors of eight.
const VECTORS: usize = 2;
const LANES: usize = 8 * VECTORS;
const STEPS_PER_CHECK: usize = 1 << 20;
/// Up to this log return, six terms of its series are exact.
const LARGEST_SMALL_STEP: f64 = 0.09;

/// The factors of the formulas above, for one n.
struct Factors {
    residual: f64,
    slope: f64,
    t_squared: f64,
}

impl Factors {
    fn at(horizon: usize) -> Self {
        let n = horizon as f64 + 1.0;
        Self {
            residual: (n - 1.0) * (n - 2.0) / (n * (n + 1.0)),
            slope: 6.0 / (n * (n + 1.0)),
            t_squared: (n - 2.0) * (n * n * n - n) / 12.0,
        }
    }
}

/// The labels of the chosen cells, and their t-values.
pub fn trend_scanning(
    prices: &Prices,
    is_event: ArrayView1<bool>,
    horizons: RangeInclusive<usize>,
    control: &Control,
) -> Result<(Labels, Vec<f64>)> {
    let Prices { grid, close, returns } = *prices;
    ensure!(is_event.len() == close.len(), "Every price must be an event or not.");
    ensure!(*horizons.start() >= 2 && !horizons.is_empty(), "A line needs three prices or more.");
    let deadlines = Deadlines::new(grid, Horizon::Bars(*horizons.end()))?;
    let by_cell = dispatch!(Level::new(), simd => {
        t_values(simd, prices, is_event, &horizons, &deadlines, control)
    })?;
    let events = grid.choose(|cell| is_event[cell], control)?;
    let mut labels = Labels::with_capacity(events.len())?;
    let mut chosen = memory::with_capacity(events.len())?;
    for block in control.blocks(events.len()) {
        for &event in &events[block?] {
            let (start, deadline) = (event.cell(), deadlines.of(event));
            if let Some(outcome) = deadline.outcome.filter(|_| deadline.cell > start) {
                let change = returns.between(close[start], close[deadline.cell]);
                labels.push(&grid, event, deadline.cell, change, outcome);
                chosen.push(by_cell[start]);
            }
        }
    }
    Ok((labels, chosen))
}

/// The step from each cell to the next, in log price or in price, and then a block of zeros.
#[inline(always)]
fn steps(prices: &Prices) -> Result<Vec<f64>> {
    let pairs = prices.close.iter().zip(prices.close.get(1..).unwrap_or_default());
    let mut steps = memory::with_capacity(prices.close.len() + LANES)?;
    if prices.returns == Returns::Difference {
        steps.extend(pairs.map(|(from, to)| to - from));
    } else {
        // ln(b / a) = 2 atanh((b - a) / (b + a)), whose series keeps every digit of a small step.
        steps.extend(pairs.clone().map(|(from, to)| {
            let ratio = (to - from) / (to + from);
            let square = ratio * ratio;
            let terms = [1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0];
            2.0 * ratio * terms.iter().fold(0.0, |sum, term| sum * square + term)
        }));
        for (step, (from, to)) in steps.iter_mut().zip(pairs) {
            if step.abs() > LARGEST_SMALL_STEP {
                *step = (to / from).ln();
            }
        }
    }
    steps.extend([0.0; LANES]);
    Ok(steps)
}

/// A t-value for each cell. Those of cells that get no label mean nothing.
#[inline(always)]
fn t_values<S: Simd>(
    simd: S,
    prices: &Prices,
    is_event: ArrayView1<bool>,
    horizons: &RangeInclusive<usize>,
    deadlines: &Deadlines,
    control: &Control,
) -> Result<Vec<f64>> {
    let (grid, steps) = (prices.grid, steps(prices)?);
    let factors = memory::collected((1..=grid.n_bars().min(*horizons.end())).map(Factors::at))?;
    let mut found = memory::filled(0.0, prices.close.len() + LANES)?;
    let mut work = 0;
    for asset in 0..grid.n_assets() {
        let (mut cell, end) = (grid.cells(asset).start, grid.cells(asset).end);
        while cell < end {
            let deadline = deadlines.of(Event::new(asset, cell));
            if !is_event[cell] || deadline.outcome.is_none() {
                cell += 1;
                continue;
            }
            // A delisted asset may have fewer prices left than the horizons ask for.
            let longest = deadline.cell - cell;
            let shortest = longest.min(*horizons.start());
            let best = best_fits(simd, &steps[cell..], &factors[..longest], shortest);
            found[cell..][..LANES].copy_from_slice(&best);
            // The lanes whose longest horizon lies within this asset are done.
            cell += LANES.min(end - deadline.cell);
            work += longest;
            if work >= STEPS_PER_CHECK {
                control.check()?;
                work = 0;
            }
        }
    }
    Ok(found)
}

/// The t-value of the largest size, for each of the events whose steps begin at `steps[..LANES]`.
#[inline(always)]
// An inclusive range makes a slower loop.
#[allow(clippy::range_plus_one)]
fn best_fits<S: Simd>(
    simd: S,
    steps: &[f64],
    factors: &[Factors],
    shortest: usize,
) -> [f64; LANES] {
    let zeros = [f64x8::splat(simd, 0.0); VECTORS];
    let (mut residual, mut slope, mut best, mut best_slope) = (zeros, zeros, zeros, zeros);
    // Flat prices then give 0 / tiny, not 0 / 0.
    let mut squares = [f64x8::splat(simd, f64::MIN_POSITIVE); VECTORS];
    for horizon in 1..factors.len() + 1 {
        let (factors, steps) = (&factors[horizon - 1], &steps[horizon - 1..][..LANES]);
        for v in 0..VECTORS {
            let error = f64x8::from_slice(simd, &steps[8 * v..][..8]) - slope[v] + residual[v];
            residual[v] = error * factors.residual;
            slope[v] += error * factors.slope;
            squares[v] += error * residual[v];
            if horizon >= shortest {
                // A perfect line is known only to the rounding of its slope, so t stays finite.
                let signal = slope[v] * slope[v];
                let noise = squares[v] + signal * (f64::EPSILON * f64::EPSILON);
                let t_squared = signal / noise * factors.t_squared;
                let is_better = t_squared.simd_gt(best[v]);
                best[v] = is_better.select(t_squared, best[v]);
                best_slope[v] = is_better.select(slope[v], best_slope[v]);
            }
        }
    }
    let mut t_values = [0.0; LANES];
    for (v, lanes) in t_values.chunks_exact_mut(8).enumerate() {
        best[v].sqrt().copysign(best_slope[v]).store_slice(lanes);
    }
    t_values
}
