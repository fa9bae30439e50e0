//! Spearman's correlation within each date of a panel.

use ndarray::ArrayView1;

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{reserve, resize, with_capacity};

const DATES_PER_CHECK: usize = 64;

/// The rows of date `d` are `rows[bounds[d]..bounds[d + 1]]`.
#[derive(Clone, Copy)]
pub struct Dates<'a> {
    pub rows: &'a [i64],
    pub bounds: &'a [i64],
}

/// Each date's weighted correlation of ranks, or NaN where either side has a single value.
pub fn rank_correlations(
    dates: Dates,
    signal: ArrayView1<f64>,
    outcome: ArrayView1<f64>,
    weights: ArrayView1<f64>,
    control: &Control,
) -> Result<Vec<f64>> {
    let Dates { rows, bounds } = dates;
    ensure!(
        [outcome.len(), weights.len()] == [signal.len(); 2]
            && rows.iter().all(|&row| (row as usize) < signal.len())
            && bounds.is_sorted()
            && bounds.iter().all(|&bound| bound as usize <= rows.len()),
        "Every date needs its rows."
    );
    let mut correlations = with_capacity(bounds.len())?;
    let (mut ours, mut theirs) = (Ranker::default(), Ranker::default());
    for (date, bounds) in bounds.windows(2).enumerate() {
        if date % DATES_PER_CHECK == 0 {
            control.check()?;
        }
        let rows = &rows[bounds[0] as usize..bounds[1] as usize];
        let (x, y) = (ours.rank(rows, signal)?, theirs.rank(rows, outcome)?);
        let total: f64 = rows.iter().map(|&row| weights[row as usize]).sum();
        let cells = || {
            let shares = rows.iter().map(|&row| weights[row as usize] / total);
            // Measured from the first, ranks that all tie are exactly zero.
            shares.zip(x.iter().zip(y)).map(|(share, (a, b))| (share, a - x[0], b - y[0]))
        };
        let mean = cells().fold((0.0, 0.0), |sum, (w, a, b)| (sum.0 + w * a, sum.1 + w * b));
        let [xx, yy, xy] = cells().fold([0.0; 3], |[xx, yy, xy], (w, a, b)| {
            let (a, b) = (a - mean.0, b - mean.1);
            [xx + w * a * a, yy + w * b * b, xy + w * a * b]
        });
        correlations.push(xy / xx.sqrt() / yy.sqrt());
    }
    Ok(correlations)
}

/// Buffers that serve date after date.
#[derive(Default)]
struct Ranker {
    values: Vec<f64>,
    order: Vec<(f64, usize)>,
    ranks: Vec<f64>,
}

impl Ranker {
    /// Up to this many rows, comparing all pairs in vector lanes beats sorting.
    const FEW: usize = 64;

    /// Twice the ranks, counted from one half. Ties share their mean.
    fn rank(&mut self, rows: &[i64], column: ArrayView1<f64>) -> Result<&[f64]> {
        resize(&mut self.values, rows.len(), 0.0)?;
        resize(&mut self.ranks, rows.len(), 0.0)?;
        for (value, &row) in self.values.iter_mut().zip(rows) {
            // Adding zero makes one value of −0 and 0.
            *value = column[row as usize] + 0.0;
        }
        if rows.len() <= Self::FEW {
            for (rank, own) in self.ranks.iter_mut().zip(&self.values) {
                let passed = self.values.iter().map(|x| u64::from(x < own) + u64::from(x <= own));
                *rank = passed.sum::<u64>() as f64;
            }
            return Ok(&self.ranks);
        }
        self.order.clear();
        reserve(&mut self.order, rows.len())?;
        self.order.extend(self.values.iter().copied().zip(0..));
        self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        for ties in self.order.chunk_by(|a, b| a.0 == b.0) {
            for &(_, place) in ties {
                self.ranks[place] = (2 * below + ties.len()) as f64;
            }
            below += ties.len();
        }
        Ok(&self.ranks)
    }
}
