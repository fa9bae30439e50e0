//! Feeds rows to a model in order. Any chunking of a stream gives the same bits.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::Array2;

use super::full::Panel;
use super::model::{CELLS_PER_CHECK, Learner, Model};
use super::quad::{Quad, flat_mut};
use super::rows::{Rows, SparseRows};
use super::rule::{Lesson, Rule};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::filled;

/// Rows are scaled, learned and tallied a block at a time, so that only learning is serial.
const ROWS_PER_BLOCK: usize = 64;
const QUADS_PER_BLOCK: usize = 2048;

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub rows: Rows<'a>,
    pub classes: &'a [u32],
    pub weights: Option<&'a [f64]>,
}

impl Batch<'_> {
    #[inline(always)]
    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl Model {
    fn sparse_path<'a>(&self, rows: Rows<'a>) -> Option<SparseRows<'a>> {
        match rows {
            Rows::Sparse(sparse) if !self.layout.full => Some(sparse),
            _ => None,
        }
    }

    /// Roughly the state that one row touches.
    fn cells_per_row(&self, rows: Rows) -> usize {
        32 + self.sparse_path(rows).map_or(self.layout.cells(), |sparse| {
            self.learners.len() * sparse.values.len() / rows.n_rows().max(1)
        })
    }

    /// Whether `learn` may be interrupted part-way through this batch, and so should get a copy.
    pub fn may_interrupt(&self, rows: Rows) -> bool {
        rows.n_rows() > 1
            && rows.n_rows().saturating_mul(self.cells_per_row(rows)) > CELLS_PER_CHECK
    }

    pub fn learn(&mut self, rule: &Rule, batch: Batch, control: &Control) -> Result<()> {
        let mut feeder = Feeder::new(self, rule, batch, control)?;
        dispatch!(Level::new(), simd => feeder.feed(simd, self, 0..batch.rows.n_rows()))
    }

    /// Scores row `queries[i]` once the first `known[i]` rows of the batch are learned.
    /// Returns the scores and the sharpness at that moment, in the order of `queries`.
    pub fn prequential(
        &mut self,
        rule: &Rule,
        batch: Batch,
        (queries, known): (&[u32], &[u32]),
        control: &Control,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let (n_rows, width) = (batch.rows.n_rows(), self.learners.len());
        ensure!(
            queries.len() == known.len()
                && known.is_sorted()
                && queries.iter().chain(known).all(|&row| (row as usize) < n_rows),
            "The queries do not fit the batch."
        );
        let mut feeder = Feeder::new(self, rule, batch, control)?;
        let mut buffer = self.dense_buffer(batch.rows);
        let mut scores = filled(0.0, queries.len() * width)?;
        let mut sharpness = Vec::with_capacity(queries.len());
        let mut learned = 0;
        dispatch!(Level::new(), simd => {
            for ((&query, &known), scores) in queries.iter().zip(known).zip(scores.chunks_mut(width)) {
                feeder.feed(simd, self, learned..known as usize)?;
                learned = known as usize;
                self.score(simd, batch.rows, query as usize.., &mut buffer, scores);
                sharpness.push(self.sharpness());
            }
            Result::Ok(())
        })?;
        Ok((Array2::from_shape_vec((queries.len(), width), scores)?, sharpness))
    }
}

struct Feeder<'a, 'b> {
    rule: &'a Rule,
    batch: Batch<'b>,
    control: &'a Control<'a>,
    block_size: usize,
    rows_per_check: usize,
    unchecked: usize,
    /// The block's rows that carry weight.
    chosen: Vec<usize>,
    dense: Vec<Quad>,
    cells: Vec<(usize, f64)>,
    cell_ends: Vec<usize>,
    panels: Vec<Panel>,
    /// Learners by rows of the block.
    lessons: Vec<Lesson>,
    scores: Vec<f64>,
}

impl<'a, 'b> Feeder<'a, 'b> {
    fn new(model: &Model, rule: &'a Rule, batch: Batch<'b>, control: &'a Control) -> Result<Self> {
        let (layout, n_rows) = (model.layout, batch.rows.n_rows());
        batch.rows.check(layout.n_features)?;
        ensure!(
            batch.classes.len() == n_rows
                && batch.weights.is_none_or(|weights| weights.len() == n_rows)
                && batch.classes.iter().all(|&class| (class as usize) < layout.n_classes),
            "Every row needs a known class and a weight."
        );
        let n_quads = if model.sparse_path(batch.rows).is_some() { 0 } else { layout.n_quads() };
        let block_size = (QUADS_PER_BLOCK / n_quads.max(1)).min(n_rows).clamp(1, ROWS_PER_BLOCK);
        Ok(Self {
            rule,
            batch,
            control,
            block_size,
            rows_per_check: (CELLS_PER_CHECK / model.cells_per_row(batch.rows)).max(1),
            unchecked: 0,
            chosen: Vec::with_capacity(block_size),
            dense: vec![Quad::default(); block_size * n_quads],
            cells: Vec::new(),
            cell_ends: Vec::new(),
            panels: vec![Panel::default(); if layout.full { n_quads } else { 0 }],
            lessons: vec![Lesson::default(); block_size * layout.n_learners()],
            scores: vec![0.0; layout.n_learners()],
        })
    }

    #[inline(always)]
    fn feed<S: Simd>(&mut self, simd: S, model: &mut Model, rows: Range<usize>) -> Result<()> {
        let mut first = rows.start;
        while first < rows.end {
            let block = first..rows.end.min(first + self.block_size);
            first = block.end;
            self.unchecked += block.len();
            if self.unchecked > self.rows_per_check {
                self.unchecked = 0;
                self.control.check()?;
            }
            self.chosen.clear();
            self.chosen.extend(block.filter(|&row| self.batch.weight(row) > 0.0));
            match model.sparse_path(self.batch.rows) {
                Some(sparse) => self.scale_sparse(model, sparse),
                None => self.scale_dense(simd, model),
            }
            self.teach(simd, model);
            self.tally(model);
        }
        Ok(())
    }

    #[inline(always)]
    fn scale_dense<S: Simd>(&mut self, simd: S, model: &mut Model) {
        let n_quads = model.layout.n_quads();
        for (index, &row) in self.chosen.iter().enumerate() {
            model.read_row(self.batch.rows, row, &mut self.dense[index * n_quads..][..n_quads]);
        }
        if !model.layout.scale {
            return;
        }
        for index in 0..self.chosen.len() {
            for (x, scale) in self.dense[index * n_quads..].iter_mut().zip(&mut model.scales) {
                let largest = scale.load(simd).max(x.load(simd).abs());
                scale.set(largest);
                x.set(x.load(simd) / largest);
            }
        }
    }

    #[inline(always)]
    fn scale_sparse(&mut self, model: &mut Model, sparse: SparseRows) {
        self.cells.clear();
        self.cell_ends.clear();
        for &row in &self.chosen {
            self.cells.extend(sparse.row(row));
            if model.layout.intercept {
                self.cells.push((sparse.n_features, 1.0));
            }
            self.cell_ends.push(self.cells.len());
        }
        if model.layout.scale {
            let scales = flat_mut(&mut model.scales);
            for (feature, x) in &mut self.cells {
                let scale = &mut scales[*feature];
                *scale = if x.abs() > *scale { x.abs() } else { *scale };
                *x /= *scale;
            }
        }
    }

    #[inline(always)]
    fn teach<S: Simd>(&mut self, simd: S, model: &mut Model) {
        let n_quads = model.layout.n_quads();
        let first_class = model.layout.n_classes - model.learners.len();
        for (index, learner) in model.learners.iter_mut().enumerate() {
            let lessons = &mut self.lessons[index * self.block_size..][..self.chosen.len()];
            for (lesson, &row) in lessons.iter_mut().zip(&self.chosen) {
                let is_own = self.batch.classes[row] as usize == first_class + index;
                lesson.sign = f64::from(2 * i32::from(is_own) - 1);
                lesson.weight = self.batch.weight(row);
            }
            match learner {
                Learner::Full(full) => {
                    full.learn(simd, self.rule, &self.dense, lessons, &mut self.panels);
                }
                Learner::Diagonal(diagonal) if self.dense.is_empty() => {
                    let mut start = 0;
                    for (lesson, &end) in lessons.iter_mut().zip(&self.cell_ends) {
                        diagonal.learn_sparse(self.rule, &self.cells[start..end], lesson);
                        start = end;
                    }
                }
                Learner::Diagonal(diagonal) => {
                    for (index, lesson) in lessons.iter_mut().enumerate() {
                        let row = &self.dense[index * n_quads..][..n_quads];
                        diagonal.learn_dense(simd, self.rule, row, lesson);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn tally(&mut self, model: &mut Model) {
        for (index, &row) in self.chosen.iter().enumerate() {
            let (mut updated, mut best) = (false, 0);
            for learner in 0..self.scores.len() {
                let lesson = self.lessons[learner * self.block_size + index];
                self.scores[learner] = lesson.score;
                updated |= lesson.updated;
                best = if lesson.score > self.scores[best] { learner } else { best };
            }
            let predicted =
                if let [score] = self.scores[..] { usize::from(score > 0.0) } else { best };
            let class = self.batch.classes[row] as usize;
            model.n_updates = model.n_updates.wrapping_add(updated.into());
            model.n_mistakes = model.n_mistakes.wrapping_add((predicted != class).into());
            model.calibration.observe(&self.scores, class, self.batch.weight(row));
        }
    }
}
