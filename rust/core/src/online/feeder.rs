//! Feeds rows to a model in order. Any chunking of a stream gives the same bits.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::diagonal::SparseRow;
use super::full::Panel;
use super::lanes::{Octet, flat_mut, quads};
use super::layout::Layout;
use super::model::{CELLS_PER_CHECK, Learner, Model, OCTETS_PER_BLOCK};
use super::rows::{Batch, Rows, SparseRows};
use super::rule::{Example, Rule};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{filled, with_capacity};

/// Rows are scaled, learned and tallied a block at a time, so that only learning is serial.
const ROWS_PER_BLOCK: usize = 64;
/// A full covariance takes one more sweep for each block.
const LEAST_ROWS_PER_BLOCK: usize = 16;

/// The rows, if they are to be learned by their non-zeros alone.
fn sparse_path<'a>(model: &Model, rows: Rows<'a>) -> Option<SparseRows<'a>> {
    model.still_sparse(rows).filter(|_| !model.layout.full)
}

/// Roughly the state that one row touches.
pub(super) fn cells_per_row(model: &Model, rows: Rows) -> usize {
    32 + sparse_path(model, rows).map_or(model.layout.cells(), |sparse| {
        model.learners.len() * (1 + sparse.values.len() / rows.n_rows().max(1))
    })
}

pub(super) struct Feeder<'a, 'b> {
    rule: &'a Rule,
    batch: Batch<'b>,
    sparse: Option<SparseRows<'b>>,
    control: &'a Control<'a>,
    block_size: usize,
    rows_per_check: usize,
    unchecked: usize,
    /// The block's rows that carry weight.
    chosen: Vec<usize>,
    /// Those rows once they are scaled: in full, or else their non-zeros end to end.
    dense: Vec<Octet>,
    values: Vec<f64>,
    panels: Vec<Panel>,
    /// Learners by rows of the block.
    examples: Vec<Example>,
    scores: Vec<f64>,
}

impl<'a, 'b> Feeder<'a, 'b> {
    /// Every check and every allocation is here, so that a refused batch changes nothing.
    pub fn new(
        model: &mut Model,
        rule: &'a Rule,
        batch: Batch<'b>,
        control: &'a Control,
    ) -> Result<Self> {
        let (layout, n_rows) = (model.layout, batch.rows.n_rows());
        batch.rows.check(layout.n_features)?;
        ensure!(
            batch.classes.len() == n_rows
                && batch.weights.is_none_or(|weights| weights.len() == n_rows)
                && (batch.classes.iter().copied().fold(0, u32::max) as usize) < layout.n_classes,
            "Every row needs a known class and a weight."
        );
        for learner in &mut model.learners {
            if let Learner::Diagonal(diagonal) = learner
                && rule.forgetting > 0.0
            {
                diagonal.allow_forgetting()?;
            }
        }
        let sparse = sparse_path(model, batch.rows);
        let n_octets = if sparse.is_some() { 0 } else { layout.n_octets() };
        let rows_per_check = (CELLS_PER_CHECK / cells_per_row(model, batch.rows)).max(1);
        let rows_that_fit = (OCTETS_PER_BLOCK / n_octets.max(1)).max(LEAST_ROWS_PER_BLOCK);
        let block_size = rows_that_fit.min(rows_per_check).min(n_rows).clamp(1, ROWS_PER_BLOCK);
        let most_values = sparse.and_then(|sparse| {
            (0..n_rows).map(|row| sparse.cells(row..n_rows.min(row + block_size)).len()).max()
        });
        Ok(Self {
            rule,
            batch,
            sparse,
            control,
            block_size,
            rows_per_check,
            unchecked: 0,
            chosen: with_capacity(block_size)?,
            dense: filled(Octet::default(), block_size * n_octets)?,
            values: with_capacity(most_values.unwrap_or(0))?,
            panels: filled(Panel::default(), if layout.full { n_octets } else { 0 })?,
            examples: filled(Example::default(), block_size * layout.n_learners())?,
            scores: filled(0.0, layout.n_learners())?,
        })
    }

    #[inline(always)]
    pub fn feed<S: Simd>(&mut self, simd: S, model: &mut Model, rows: Range<usize>) -> Result<()> {
        let mut first = rows.start;
        while first < rows.end {
            let block = first..rows.end.min(first + self.block_size);
            first = block.end;
            self.count_rows(block.len())?;
            self.chosen.clear();
            self.chosen.extend(block.filter(|&row| self.batch.weight(row) > 0.0));
            match self.sparse {
                Some(sparse) => self.scale_sparse(model, sparse),
                None => self.scale_dense(simd, model),
            }
            self.update(simd, model);
            self.tally(simd, model);
        }
        Ok(())
    }

    /// Checks for an interruption once enough rows have gone by.
    #[inline(always)]
    pub fn count_rows(&mut self, n_rows: usize) -> Result<()> {
        self.unchecked += n_rows;
        if self.unchecked > self.rows_per_check {
            self.unchecked = 0;
            self.control.check()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn scale_dense<S: Simd>(&mut self, simd: S, model: &mut Model) {
        let (Layout { n_features, intercept, .. }, n_octets) =
            (model.layout, model.layout.n_octets());
        let dense = &mut self.dense[..self.chosen.len() * n_octets];
        for (octets, &row) in dense.chunks_exact_mut(n_octets).zip(&self.chosen) {
            // The intercept's place is zero for now, so that scaling passes it by.
            octets[n_octets - 1] = Octet::default();
            self.batch.rows.read(row, &mut flat_mut(octets)[..n_features]);
        }
        for octets in dense.chunks_exact_mut(n_octets) {
            model.scaler.observe(simd, octets);
            if intercept {
                flat_mut(octets)[n_features] = model.scaler.constant();
            }
        }
    }

    #[inline(always)]
    fn scale_sparse(&mut self, model: &mut Model, sparse: SparseRows) {
        self.values.clear();
        for &row in &self.chosen {
            let (cells, start) = (sparse.cells(row..row + 1), self.values.len());
            self.values.extend_from_slice(&sparse.values[cells.clone()]);
            let (columns, values) = (&sparse.columns[cells], &mut self.values[start..]);
            model.scaler.observe_sparse(columns, values, sparse.columns_after(row));
        }
    }

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, model: &mut Model) {
        let layout = model.layout;
        let first_class = layout.n_classes - model.learners.len();
        for (index, learner) in model.learners.iter_mut().enumerate() {
            let examples = &mut self.examples[index * self.block_size..][..self.chosen.len()];
            for (example, &row) in examples.iter_mut().zip(&self.chosen) {
                let is_own = self.batch.classes[row] as usize == first_class + index;
                example.sign = f64::from(2 * i32::from(is_own) - 1);
                example.weight = self.batch.weight(row);
            }
            match (learner, self.sparse) {
                (Learner::Full(full), _) => {
                    // Forgetting comes between any two rows.
                    let inflation = self.rule.inflation();
                    let at_once = if inflation.is_some() { 1 } else { self.block_size };
                    let rows = self.dense.chunks(at_once * layout.n_octets());
                    for (examples, rows) in examples.chunks_mut(at_once).zip(rows) {
                        if let Some(factor) = inflation {
                            full.inflate(simd, factor, &mut self.panels);
                        }
                        full.learn(simd, self.rule, rows, examples, &mut self.panels);
                    }
                }
                (Learner::Diagonal(diagonal), Some(sparse)) => {
                    let intercept =
                        layout.intercept.then_some((layout.n_features, model.scaler.constant()));
                    let mut rest = self.values.as_slice();
                    for (example, &row) in examples.iter_mut().zip(&self.chosen) {
                        let columns = &sparse.columns[sparse.cells(row..row + 1)];
                        let values;
                        (values, rest) = rest.split_at(columns.len());
                        let cells = SparseRow { columns, values, intercept };
                        diagonal.learn_sparse(self.rule, cells, sparse.columns_after(row), example);
                    }
                }
                (Learner::Diagonal(diagonal), None) => {
                    let rows = self.dense.chunks_exact(layout.n_octets());
                    for (example, row) in examples.iter_mut().zip(rows) {
                        diagonal.learn_dense(simd, self.rule, quads(row), example);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn tally<S: Simd>(&mut self, simd: S, model: &mut Model) {
        if model.learners.len() == 1 {
            let examples = &self.examples[..self.chosen.len()];
            for example in examples {
                model.count(example.updated, (example.score > 0.0) != (example.sign > 0.0));
            }
            return model.calibration.observe_two(simd, examples);
        }
        for (index, &row) in self.chosen.iter().enumerate() {
            let (mut updated, mut best) = (false, 0);
            for learner in 0..self.scores.len() {
                let example = self.examples[learner * self.block_size + index];
                self.scores[learner] = example.score;
                updated |= example.updated;
                best = if example.score > self.scores[best] { learner } else { best };
            }
            let class = self.batch.classes[row] as usize;
            model.count(updated, best != class);
            model.calibration.observe_many(&self.scores, class, self.batch.weight(row));
        }
    }
}
