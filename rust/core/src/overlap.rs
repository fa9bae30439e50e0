//! Concurrency and uniqueness.

use ndarray::Array2;

use crate::error::{Result, ensure};
use crate::memory::filled;
use crate::shares::Shares;
use crate::timeline::{Spans, Timeline};

pub const MAX_TABLE_CELLS: usize = 200_000_000;

/// The number of labels on each bar, with a column for each asset.
pub fn concurrency(spans: Spans, n_bars: usize, n_assets: usize) -> Result<Array2<i64>> {
    let cells = n_bars.saturating_mul(n_assets);
    ensure!(
        cells <= MAX_TABLE_CELLS,
        "A table of {n_bars} bars by {n_assets} assets is over the limit of {MAX_TABLE_CELLS} \
         cells. Count on coarser bars, or use average_uniqueness, which needs no table."
    );
    let mut counts = filled(0i64, cells + n_assets)?;
    for label in 0..spans.len() {
        let (first, last) = (spans.first[label], spans.last[label] as usize);
        let asset = spans.asset_of(label);
        ensure!(first >= 0 && last < n_bars && asset < n_assets, "A span lies off the bars.");
        counts[first as usize * n_assets + asset] += 1;
        counts[(last + 1) * n_assets + asset] -= 1;
    }
    counts.truncate(cells);
    for cell in n_assets..cells {
        counts[cell] += counts[cell - n_assets];
    }
    Ok(Array2::from_shape_vec((n_bars, n_assets), counts)?)
}

/// The bars of every label in turn: the row indices of the bars-by-labels matrix.
pub fn covered_bars(spans: Spans) -> Result<Vec<i64>> {
    let entries: f64 = spans.lengths().sum();
    ensure!(
        entries <= MAX_TABLE_CELLS as f64,
        "The indicator matrix would hold {entries} entries, over the limit of {MAX_TABLE_CELLS}. \
         average_uniqueness and sequential_bootstrap take the spans and need no matrix."
    );
    let mut bars = Vec::new();
    bars.try_reserve_exact(entries as usize)?;
    for (&first, &last) in spans.first.iter().zip(spans.last) {
        bars.extend(first..=last);
    }
    Ok(bars)
}

pub fn average_uniqueness(spans: Spans) -> Vec<f64> {
    let timeline = Timeline::of_bars(spans);
    let counts = timeline.cover(0..spans.len());
    mean_shares(spans, &timeline, counts.into_iter())
}

/// The chance of each label being the sequential bootstrap's next draw.
pub fn draw_probabilities(spans: Spans, drawn: &[u32]) -> Result<Vec<f64>> {
    let drawn = drawn.iter().map(|&label| label as usize);
    ensure!(drawn.clone().all(|label| label < spans.len()), "A drawn row does not exist.");
    let timeline = Timeline::of_bars(spans);
    let counts = timeline.cover(drawn).into_iter().map(|count| count + 1);
    let mut chances = mean_shares(spans, &timeline, counts);
    let total: f64 = chances.iter().sum();
    for chance in &mut chances {
        *chance /= total;
    }
    Ok(chances)
}

fn mean_shares(spans: Spans, timeline: &Timeline, counts: impl Iterator<Item = u32>) -> Vec<f64> {
    let shares = Shares::new(&timeline.widths, counts);
    let runs = timeline.runs.iter().zip(spans.lengths());
    runs.map(|(&run, length)| shares.magnitude(run) / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_spans_after_a_huge_one_keep_their_precision() {
        let far = 1 << 61;
        let (first, last) = ([0, far, far, far], [far - 1, far, far, far]);
        let uniqueness = average_uniqueness(Spans::new(&first, &last, None).unwrap());
        assert_eq!(uniqueness, [1.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0]);
    }
}
