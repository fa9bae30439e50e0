//! Bags of rows, each derived from a seed, and the rows that a bag may be scored on.

use super::sequential::Sequential;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::filled;
use crate::random::Random;
use crate::timeline::{MAX_LABELS, Spans, Timeline};

pub const MAX_DRAWS: usize = 200_000_000;

pub struct Bags {
    pub(crate) n_rows: usize,
    pub(crate) n_draws: usize,
    sequential: Option<Sequential>,
}

impl Bags {
    pub fn uniform(n_rows: usize, n_draws: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_LABELS).contains(&n_rows),
            "There must be from 1 to {MAX_LABELS} rows, not {n_rows}."
        );
        ensure!(n_draws <= MAX_DRAWS, "A bag holds at most {MAX_DRAWS} draws, not {n_draws}.");
        Ok(Self { n_rows, n_draws, sequential: None })
    }

    pub fn sequential(spans: Spans, n_draws: usize) -> Result<Self> {
        let checked = Self::uniform(spans.len(), n_draws)?;
        Ok(Self { sequential: Some(Sequential::new(spans)), ..checked })
    }

    /// The rows of one bag, in the order drawn.
    pub fn draw(&self, seed: u64, control: &Control) -> Result<Vec<u32>> {
        let mut random = Random::new(seed);
        let mut draws = filled(0, self.n_draws)?;
        if let Some(sequential) = &self.sequential {
            sequential.draw(&mut random, &mut draws, control)?;
        } else {
            draws.fill_with(|| random.below(self.n_rows) as u32);
        }
        Ok(draws)
    }

    /// The distinct rows of one bag in ascending order, each with its number of draws.
    pub(crate) fn tally(&self, seed: u64, control: &Control) -> Result<Vec<(u32, u32)>> {
        let mut draws = self.draw(seed, control)?;
        // A small bag must not pay for a pass over all rows.
        if draws.len() < self.n_rows / 8 {
            draws.sort_unstable();
            let repeats = draws.chunk_by(|a, b| a == b);
            return Ok(repeats.map(|same| (same[0], same.len() as u32)).collect());
        }
        let mut counts = vec![0u32; self.n_rows];
        for &row in &draws {
            counts[row as usize] += 1;
        }
        let mut tally = vec![(0, 0); draws.len().min(self.n_rows) + 1];
        let mut kept = 0;
        for (row, count) in counts.into_iter().enumerate() {
            tally[kept] = (row as u32, count);
            kept += usize::from(count > 0);
        }
        tally.truncate(kept);
        Ok(tally)
    }
}

/// Finds the rows whose spans overlap nothing in a bag.
pub struct OutOfBag(Timeline);

impl OutOfBag {
    pub fn new(spans: Spans) -> Self {
        Self(Timeline::of_bars(spans))
    }

    pub fn rows(&self, bags: &Bags, seed: u64, control: &Control) -> Result<Vec<u32>> {
        let timeline = &self.0;
        ensure!(timeline.runs.len() == bags.n_rows, "Every row needs a span.");
        let bag = bags.draw(seed, control)?;
        let mut touched_before = timeline.cover(bag.into_iter().map(|row| row as usize));
        touched_before.push(0);
        let mut touched = 0;
        for count in &mut touched_before {
            let is_touched = *count > 0;
            *count = touched;
            touched += u32::from(is_touched);
        }
        let mut rows = vec![0; bags.n_rows];
        let mut kept = 0;
        for (row, run) in timeline.runs.iter().enumerate() {
            rows[kept] = row as u32;
            let is_free = touched_before[run.from as usize] == touched_before[run.to as usize];
            kept += usize::from(is_free);
        }
        rows.truncate(kept);
        Ok(rows)
    }
}
