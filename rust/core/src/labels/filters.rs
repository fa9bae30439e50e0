//! Running statistics of returns. Each value depends on its own bar and earlier ones only.

use ndarray::{Array2, ArrayView1, ArrayView2, ShapeBuilder};

use super::traded;
use crate::error::{Result, ensure};

/// Each traded bar after the first, with its price over the one before.
fn growth(close: ArrayView1<'_, f64>) -> impl Iterator<Item = (usize, f64)> {
    let mut bars = traded(close);
    let first = bars.next().map_or(f64::NAN, |(_, price)| price);
    bars.scan(first, |previous, (bar, price)| {
        Some((bar, price / std::mem::replace(previous, price)))
    })
}

/// The exponentially weighted, bias-corrected deviation of one-bar simple returns.
pub fn volatility(close: ArrayView2<f64>, span: f64, min_periods: usize) -> Array2<f64> {
    let decay = 1.0 - 2.0 / (span + 1.0);
    let mut deviations = Array2::from_elem(close.raw_dim().f(), f64::NAN);
    for (prices, mut column) in close.columns().into_iter().zip(deviations.columns_mut()) {
        let (mut weight, mut pairs, mut mean, mut scatter) = (0.0, 0.0, 0.0, 0.0);
        let (mut share, mut correction) = (0.0, 0.0);
        for (n_earlier, (bar, ratio)) in growth(prices).enumerate() {
            // The total weight, and that of distinct pairs, soon settle. Dividing can then stop.
            let next = (decay * weight + 1.0, decay * (decay * pairs + 2.0 * weight));
            if next != (weight, pairs) {
                (weight, pairs) = next;
                (share, correction) = (1.0 / weight, weight / pairs);
            }
            let surprise = ratio - 1.0 - mean;
            mean += surprise * share;
            scatter = decay * scatter + surprise * surprise * (1.0 - share);
            if n_earlier + 1 >= min_periods {
                column[bar] = (scatter * correction).sqrt();
            }
        }
    }
    deviations
}

/// Marks the bars on which the symmetric CUSUM of log returns passes the threshold.
pub fn cusum_events(close: ArrayView2<f64>, threshold: ArrayView2<f64>) -> Result<Array2<bool>> {
    ensure!(close.dim() == threshold.dim(), "Every price needs a threshold.");
    let mut events = Array2::from_elem(close.raw_dim(), false);
    for asset in 0..close.ncols() {
        // The sums are the log moves from the lowest and highest price since they last restarted.
        let (mut lowest, mut highest) = (f64::INFINITY, 0.0);
        let (mut limit, mut factor) = (0.0, 1.0);
        let limits = threshold.column(asset);
        for (bar, price) in traded(close.column(asset)) {
            if limits[bar] != limit {
                (limit, factor) = (limits[bar], limits[bar].exp());
            }
            let (fell, rose) = (price * factor < highest, price > lowest * factor);
            if fell || rose {
                events[(bar, asset)] = true;
                *(if fell { &mut highest } else { &mut lowest }) = price;
            } else if limit.is_nan() {
                (lowest, highest) = (price, price);
            }
            lowest = if price < lowest { price } else { lowest };
            highest = if price > highest { price } else { highest };
        }
    }
    Ok(events)
}
