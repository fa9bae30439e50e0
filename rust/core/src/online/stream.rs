//! Learns a batch, or walks through it and scores rows on the way.

use fearless_simd::{Level, dispatch};
use ndarray::Array2;

use super::feeder::{Feeder, cells_per_row};
use super::model::{CELLS_PER_CHECK, Model};
use super::rows::{Batch, Rows};
use super::rule::Rule;
use super::scorer::Scorer;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::with_capacity;

/// Row `queries[i]` is scored once the first `known[i]` rows of the batch are learned.
#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub queries: &'a [u32],
    pub known: &'a [u32],
}

impl Model {
    /// Whether `learn` may be interrupted part-way through this batch, and so should get a copy.
    pub fn may_interrupt(&self, rows: Rows) -> bool {
        rows.n_rows() > 1
            && rows.n_rows().saturating_mul(cells_per_row(self, rows)) > CELLS_PER_CHECK
    }

    pub fn learn(&mut self, rule: &Rule, batch: Batch, control: &Control) -> Result<()> {
        let mut feeder = Feeder::new(self, rule, batch, control)?;
        dispatch!(Level::new(), simd => feeder.feed(simd, self, 0..batch.rows.n_rows()))
    }

    /// Returns the scores of each query, and the sharpness at that moment.
    pub fn prequential(
        &mut self,
        rule: &Rule,
        batch: Batch,
        schedule: Schedule,
        control: &Control,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let Schedule { queries, known } = schedule;
        let (n_rows, width) = (batch.rows.n_rows(), self.learners.len());
        ensure!(
            queries.len() == known.len()
                && known.is_sorted()
                && queries.iter().chain(known).all(|&row| (row as usize) < n_rows),
            "The queries do not fit the batch."
        );
        let mut feeder = Feeder::new(self, rule, batch, control)?;
        let mut scoring = Scorer::new(self, batch.rows, 1, control)?;
        let mut scores = control.tabulate(queries.len() * width, |_| 0.0)?;
        let mut sharpness = with_capacity(queries.len())?;
        let mut learned = 0;
        dispatch!(Level::new(), simd => {
            for (index, scores) in scores.chunks_mut(width).enumerate() {
                feeder.feed(simd, self, learned..known[index] as usize)?;
                learned = known[index] as usize;
                feeder.count_rows(1)?;
                scoring.score(simd, self, queries[index] as usize, scores);
                sharpness.push(self.sharpness());
            }
            Result::Ok(())
        })?;
        Ok((Array2::from_shape_vec((queries.len(), width), scores)?, sharpness))
    }
}
