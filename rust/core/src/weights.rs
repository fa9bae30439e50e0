//! Sample weights that follow from the spans.

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::filled;
use crate::overlap::average_uniqueness;
use crate::shares::Shares;
use crate::timeline::{Run, Spans, Timeline};

/// No log return between two floats reaches 2^11, so this unit keeps them all within an `i64`.
const RETURN_UNIT: f64 = (1u64 << 52) as f64;
/// The sizes of one asset's price changes add up to this, so no label's sum can overflow.
const WHOLE_PATH: f64 = (1u64 << 62) as f64;

/// The size of each label's share of the log returns, or else of the price differences, given the
/// prices at its two ends.
pub fn return_attribution(
    spans: Spans,
    entry: &[f64],
    exit: &[f64],
    difference: bool,
    control: &Control,
) -> Result<Vec<f64>> {
    ensure!(
        entry.len() == spans.len() && exit.len() == spans.len(),
        "Every span needs a price at each end."
    );
    let timeline = Timeline::of_steps(spans, control)?;
    let Timeline { runs, widths } = &timeline;
    let mut prices = control.tabulate(widths.len() + 1, |_| 1.0)?;
    for block in control.blocks(spans.len()) {
        for label in block? {
            prices[runs[label].from as usize] = entry[label];
            prices[runs[label].to as usize] = exit[label];
        }
    }
    let moves = if difference {
        Moves::differences(spans, runs, &prices, control)?
    } else {
        Moves::log_returns(spans, &prices, control)?
    };
    let counts = timeline.cover(None, control)?;
    let shares = Shares::new(&moves.amounts, |segment| counts[segment], control)?;
    control.tabulate(spans.len(), |label| {
        shares.magnitude(runs[label]) / moves.unit * moves.scales[spans.asset_of(label)]
    })
}

/// The move over each segment in fixed point: its amount, over the unit, times its asset's scale.
struct Moves {
    amounts: Vec<i64>,
    unit: f64,
    scales: Vec<f64>,
}

impl Moves {
    fn log_returns(spans: Spans, prices: &[f64], control: &Control) -> Result<Self> {
        let amount = |at: usize| ((prices[at + 1] / prices[at]).ln() * RETURN_UNIT) as i64;
        let amounts = control.tabulate(prices.len() - 1, amount)?;
        Ok(Self { amounts, unit: RETURN_UNIT, scales: filled(1.0, spans.n_assets())? })
    }

    /// Each asset has its own scale, so that a cheap one loses no digits beside a dear one.
    fn differences(spans: Spans, runs: &[Run], prices: &[f64], control: &Control) -> Result<Self> {
        let mut reaches = filled(Run { from: u32::MAX, to: 0 }, spans.n_assets())?;
        for (label, run) in runs.iter().enumerate() {
            let reach = &mut reaches[spans.asset_of(label)];
            *reach = Run { from: reach.from.min(run.from), to: reach.to.max(run.to) };
        }
        let mut amounts = control.tabulate(prices.len() - 1, |_| 0)?;
        let mut scales = filled(0.0, reaches.len())?;
        let change = |at: usize| prices[at + 1] - prices[at];
        for (reach, path) in reaches.iter().zip(&mut scales) {
            control.check()?;
            let segments = reach.from as usize..reach.to as usize;
            *path = segments.clone().map(|at| change(at).abs()).sum::<f64>().abs();
            ensure!(path.is_finite(), "The prices are too large to add up. Rescale them.");
            for at in segments {
                // A flat price gives NaN here, which the cast makes zero.
                amounts[at] = (change(at) / *path * WHOLE_PATH) as i64;
            }
        }
        Ok(Self { amounts, unit: WHOLE_PATH, scales })
    }
}

/// Weights that fall linearly in cumulative uniqueness, from 1 towards `oldest`.
pub fn time_decay(spans: Spans, oldest: f64, control: &Control) -> Result<Vec<f64>> {
    let mut weights = average_uniqueness(spans, control)?;
    let starts = Timeline::of_steps(Spans::new(spans.first, spans.first, None)?, control)?;
    let mut cumulative = control.tabulate(starts.widths.len() + 1, |_| 0.0)?;
    for block in control.blocks(spans.len()) {
        for label in block? {
            cumulative[starts.runs[label].from as usize] += weights[label];
        }
    }
    let mut total = 0.0;
    for sum in &mut cumulative {
        total += *sum;
        *sum = total;
    }
    let fall = if oldest >= 0.0 { 1.0 - oldest } else { 1.0 / (1.0 + oldest) };
    for block in control.blocks(spans.len()) {
        for label in block? {
            let age = 1.0 - cumulative[starts.runs[label].from as usize] / total;
            weights[label] = (1.0 - fall * age).max(0.0);
        }
    }
    Ok(weights)
}
