//! Bags of rows, each derived from a seed.

use super::chances::{BATCH, Chances};
use super::sequential::Sequential;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::collected;
use crate::random::Random;
use crate::timeline::{MAX_LABELS, Spans};

pub const MAX_DRAWS: usize = 200_000_000;

/// Weights set the chance of a draw. Weightless rows are taken out before anything else is done,
/// so the draws are those of the data without them, and equal weights are as good as none.
pub struct Bags {
    pub(crate) n_rows: usize,
    pub(crate) n_draws: usize,
    /// The rows that have weight, if some have none. The fields below know only these.
    kept: Option<Vec<u32>>,
    chances: Chances,
    sequential: Option<Sequential>,
}

impl Bags {
    pub fn uniform(
        n_rows: usize,
        n_draws: usize,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self> {
        Self::new(n_rows, n_draws, None, weights, control)
    }

    pub fn sequential(
        spans: Spans,
        n_draws: usize,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self> {
        Self::new(spans.len(), n_draws, Some(spans), weights, control)
    }

    fn new(
        n_rows: usize,
        n_draws: usize,
        spans: Option<Spans>,
        weights: Option<&[f64]>,
        control: &Control,
    ) -> Result<Self> {
        ensure!(
            (1..=MAX_LABELS).contains(&n_rows),
            "There must be from 1 to {MAX_LABELS} rows, not {n_rows}."
        );
        ensure!(n_draws <= MAX_DRAWS, "A bag holds at most {MAX_DRAWS} draws, not {n_draws}.");
        let mut relative = None;
        if let Some(weights) = weights {
            ensure!(weights.len() == n_rows, "Every row needs a weight.");
            let (least, most) = range_of(weights)?;
            if least == 0.0 {
                return Self::without_weightless(n_draws, spans, weights, control);
            }
            if least < most {
                // With the largest at one, no total overflows or vanishes.
                relative = Some(control.tabulate(n_rows, |row| weights[row] / most)?);
            }
        }
        let mut chances = Chances::equal(n_rows);
        if let Some(weights) = &relative {
            chances.refill(n_rows, |row| weights[row], control)?;
        }
        let sequential = spans.map(|spans| Sequential::new(spans, relative.as_deref(), control));
        Ok(Self { n_rows, n_draws, kept: None, chances, sequential: sequential.transpose()? })
    }

    fn without_weightless(
        n_draws: usize,
        spans: Option<Spans>,
        weights: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let n_rows = weights.len();
        let kept = collected((0..n_rows as u32).filter(|&row| weights[row as usize] > 0.0))?;
        let weights = take(weights, &kept, control)?;
        let bags = if let Some(spans) = spans {
            let first = take(spans.first, &kept, control)?;
            let last = take(spans.last, &kept, control)?;
            let asset = spans.asset.map(|codes| take(codes, &kept, control)).transpose()?;
            let spans = Spans::new(&first, &last, asset.as_deref())?;
            Self::sequential(spans, n_draws, Some(&weights), control)?
        } else {
            Self::uniform(kept.len(), n_draws, Some(&weights), control)?
        };
        Ok(Self { n_rows, kept: Some(kept), ..bags })
    }

    /// The rows of one bag, in the order drawn.
    pub fn draw(&self, seed: u64, control: &Control) -> Result<Vec<u32>> {
        let mut random = Random::new(seed);
        let mut draws = control.tabulate(self.n_draws, |_| 0)?;
        if let Some(sequential) = &self.sequential {
            sequential.draw(&self.chances, &mut random, &mut draws, control)?;
        } else {
            for block in control.blocks(self.n_draws) {
                for batch in draws[block?].chunks_mut(BATCH) {
                    self.chances.pick(&mut random, batch, |_| ());
                }
            }
        }
        match &self.kept {
            Some(kept) => take(kept, &draws, control),
            None => Ok(draws),
        }
    }

    /// The same rows, as the signed integers by which callers index.
    pub fn positions(&self, seed: u64, control: &Control) -> Result<Vec<i64>> {
        let draws = self.draw(seed, control)?;
        control.tabulate(draws.len(), |index| draws[index].into())
    }

    /// The distinct rows of one bag in ascending order, each with its number of draws.
    pub(crate) fn tally(&self, seed: u64, control: &Control) -> Result<Vec<(u32, u32)>> {
        let mut draws = self.draw(seed, control)?;
        // A small bag must not pay for a pass over all rows.
        if draws.len() < self.n_rows / 8 {
            control.sort(&mut draws)?;
            let repeats = draws.chunk_by(|a, b| a == b);
            return collected(repeats.map(|same| (same[0], same.len() as u32)));
        }
        let mut counts = control.tabulate(self.n_rows, |_| 0u32)?;
        for block in control.blocks(draws.len()) {
            for &row in &draws[block?] {
                counts[row as usize] += 1;
            }
        }
        let mut tally = control.tabulate(draws.len().min(self.n_rows) + 1, |_| (0, 0))?;
        let mut kept = 0;
        for (row, count) in counts.into_iter().enumerate() {
            tally[kept] = (row as u32, count);
            kept += usize::from(count > 0);
        }
        tally.truncate(kept);
        Ok(tally)
    }
}

/// The least and the largest weight.
fn range_of(weights: &[f64]) -> Result<(f64, f64)> {
    // Floats of one sign sort as their bits do, with NaN and negative ones last. Adding zero
    // turns -0 into 0.
    let bits = weights.iter().map(|weight| (weight + 0.0).to_bits());
    let (least, most) = bits.fold((u64::MAX, 0), |(low, high), w| (low.min(w), high.max(w)));
    ensure!(
        (1..=f64::MAX.to_bits()).contains(&most),
        "Weights must be finite and not negative, and some weight must be positive."
    );
    Ok((f64::from_bits(least), f64::from_bits(most)))
}

fn take<T: Copy>(items: &[T], rows: &[u32], control: &Control) -> Result<Vec<T>> {
    control.tabulate(rows.len(), |index| items[rows[index] as usize])
}
