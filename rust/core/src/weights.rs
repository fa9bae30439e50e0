//! Sample weights that follow from the spans.

use crate::error::{Result, ensure};
use crate::overlap::average_uniqueness;
use crate::shares::Shares;
use crate::timeline::{Spans, Timeline};

/// No log return between two floats reaches 2^11, so this unit keeps them all within an `i64`.
const RETURN_UNIT: f64 = (1u64 << 52) as f64;

/// The size of each label's share of the log returns, given the prices at its two ends.
pub fn return_attribution(spans: Spans, entry: &[f64], exit: &[f64]) -> Result<Vec<f64>> {
    ensure!(
        entry.len() == spans.len() && exit.len() == spans.len(),
        "Every span needs a price at each end."
    );
    let timeline = Timeline::of_steps(spans);
    let mut prices = vec![1.0; timeline.widths.len() + 1];
    for ((run, &entry), &exit) in timeline.runs.iter().zip(entry).zip(exit) {
        prices[run.from as usize] = entry;
        prices[run.to as usize] = exit;
    }
    let returns = prices.windows(2).map(|pair| ((pair[1] / pair[0]).ln() * RETURN_UNIT) as i64);
    let returns: Vec<i64> = returns.collect();
    let shares = Shares::new(&returns, timeline.cover(0..spans.len()).into_iter());
    Ok(timeline.runs.iter().map(|&run| shares.magnitude(run) / RETURN_UNIT).collect())
}

/// Weights that fall linearly in cumulative uniqueness, from 1 towards `oldest`.
pub fn time_decay(spans: Spans, oldest: f64) -> Result<Vec<f64>> {
    let mut weights = average_uniqueness(spans);
    let starts = Timeline::of_steps(Spans::new(spans.first, spans.first, None)?);
    let mut cumulative = vec![0.0; starts.widths.len() + 1];
    for (run, uniqueness) in starts.runs.iter().zip(&weights) {
        cumulative[run.from as usize] += uniqueness;
    }
    let mut total = 0.0;
    for sum in &mut cumulative {
        total += *sum;
        *sum = total;
    }
    let fall = if oldest >= 0.0 { 1.0 - oldest } else { 1.0 / (1.0 + oldest) };
    for (run, weight) in starts.runs.iter().zip(&mut weights) {
        let age = 1.0 - cumulative[run.from as usize] / total;
        *weight = (1.0 - fall * age).max(0.0);
    }
    Ok(weights)
}
