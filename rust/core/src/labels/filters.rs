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
        let (mut weight, mut squared_weight, mut mean, mut scatter) = (0.0, 0.0, 0.0, 0.0);
        for (n_earlier, (bar, ratio)) in growth(prices).enumerate() {
            let surprise = ratio - 1.0 - mean;
            weight = decay * weight + 1.0;
            squared_weight = decay * decay * squared_weight + 1.0;
            let share = 1.0 / weight;
            mean += surprise * share;
            scatter = decay * scatter + surprise * surprise * (1.0 - share);
            if n_earlier + 1 >= min_periods {
                column[bar] = (scatter / (weight - squared_weight * share)).sqrt();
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
        let (mut rise, mut fall) = (0.0f64, 0.0f64);
        for (bar, ratio) in growth(close.column(asset)) {
            let limit = threshold[(bar, asset)];
            if limit.is_nan() {
                continue;
            }
            let change = ratio.ln();
            (rise, fall) = ((rise + change).max(0.0), (fall - change).max(0.0));
            events[(bar, asset)] = fall > limit || rise > limit;
            if fall > limit {
                fall = 0.0;
            } else if rise > limit {
                rise = 0.0;
            }
        }
    }
    Ok(events)
}
