//! Concurrency and uniqueness.

use ndarray::Array2;

use crate::control::{Control, ITEMS_PER_CHECK};
use crate::error::{Result, ensure};
use crate::memory::with_capacity;
use crate::shares::Shares;
use crate::timeline::{Spans, Timeline};

pub const MAX_TABLE_CELLS: usize = 200_000_000;

/// The number of labels on each bar, with a column for each asset.
pub fn concurrency(
    spans: Spans,
    n_bars: usize,
    n_assets: usize,
    control: &Control,
) -> Result<Array2<i64>> {
    let cells = n_bars.saturating_mul(n_assets);
    ensure!(
        cells <= MAX_TABLE_CELLS,
        "A table of {n_bars} bars by {n_assets} assets is over the limit of {MAX_TABLE_CELLS} \
         cells. Count on coarser bars, or use average_uniqueness, which needs no table."
    );
    let mut counts = control.tabulate(cells + n_assets, |_| 0i64)?;
    for block in control.blocks(spans.len()) {
        for label in block? {
            let (first, last) = (spans.first[label], spans.last[label] as usize);
            let asset = spans.asset_of(label);
            ensure!(first >= 0 && last < n_bars && asset < n_assets, "A span lies off the bars.");
            counts[first as usize * n_assets + asset] += 1;
            counts[(last + 1) * n_assets + asset] -= 1;
        }
    }
    counts.truncate(cells);
    for block in control.blocks(cells.saturating_sub(n_assets)) {
        for cell in block? {
            counts[cell + n_assets] += counts[cell];
        }
    }
    Ok(Array2::from_shape_vec((n_bars, n_assets), counts)?)
}

/// The bars of every label in turn: the row indices of the bars-by-labels matrix.
pub fn covered_bars(spans: Spans, control: &Control) -> Result<Vec<i64>> {
    let entries: f64 = (0..spans.len()).map(|label| spans.length(label)).sum();
    ensure!(
        entries <= MAX_TABLE_CELLS as f64,
        "The indicator matrix would hold {entries} entries, over the limit of {MAX_TABLE_CELLS}. \
         average_uniqueness and sequential_bootstrap take the spans and need no matrix."
    );
    let mut bars = with_capacity(entries as usize)?;
    let mut checked = 0;
    for (label, &first) in spans.first.iter().enumerate() {
        for block in control.blocks(spans.length(label) as usize) {
            bars.extend(block?.map(|offset| first + offset as i64));
        }
        if bars.len() - checked > ITEMS_PER_CHECK {
            control.check()?;
            checked = bars.len();
        }
    }
    Ok(bars)
}

pub fn average_uniqueness(spans: Spans, control: &Control) -> Result<Vec<f64>> {
    let timeline = Timeline::of_bars(spans, control)?;
    let counts = timeline.cover(None, control)?;
    mean_shares(spans, &timeline, |segment| counts[segment], control)
}

/// The uniqueness that each label would have if it joined the labels in `drawn`.
pub fn uniqueness_if_drawn(spans: Spans, drawn: &[u32], control: &Control) -> Result<Vec<f64>> {
    ensure!(drawn.iter().all(|&row| (row as usize) < spans.len()), "A drawn row does not exist.");
    let timeline = Timeline::of_bars(spans, control)?;
    let counts = timeline.cover(Some(drawn), control)?;
    mean_shares(spans, &timeline, |segment| counts[segment] + 1, control)
}

fn mean_shares(
    spans: Spans,
    timeline: &Timeline,
    count: impl Fn(usize) -> u32,
    control: &Control,
) -> Result<Vec<f64>> {
    let shares = Shares::new(&timeline.widths, count, control)?;
    let mean = |label| shares.magnitude(timeline.runs[label]) / spans.length(label);
    control.tabulate(spans.len(), mean)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::unwatched;

    #[test]
    fn short_spans_after_a_huge_one_keep_their_precision() {
        let far = 1 << 61;
        let (first, last) = ([0, far, far, far], [far - 1, far, far, far]);
        let uniqueness =
            average_uniqueness(Spans::new(&first, &last, None).unwrap(), &unwatched()).unwrap();
        assert_eq!(uniqueness, [1.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0]);
    }
}
