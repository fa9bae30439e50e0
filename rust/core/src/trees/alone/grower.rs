//! Grows a tree on one feature from a single histogram, so that its rows are read only once.
//!
//! The rules, down to the order among equal gains, are those that `splitting` shows by example.

use std::hint::select_unpredictable;

use super::histogram::{Bag, Histogram, ROWS, Run, SHORT_CELL, SUMS, WEIGHT, cell_len};
use crate::error::Result;
use crate::memory::{filled, push};
use crate::trees::binning::MISSING;
use crate::trees::settings::Settings;
use crate::trees::tree::{Node, Tree};

/// Gains that differ by a smaller share than this are equal but for rounding.
const TIE: f64 = 1e-13;

/// A node that is yet to be split.
struct Pending {
    node: usize,
    run: Run,
    depth: usize,
}

#[derive(Clone, Copy)]
struct Split {
    gain: f64,
    /// The first place in the histogram that goes right.
    middle: usize,
    missing_left: bool,
    left_rows: f64,
}

/// Its buffers, the tree among them, serve one bag after another.
pub(super) struct SingleGrower {
    settings: Settings,
    histogram: Histogram,
    pending: Vec<Pending>,
    tree: Tree,
}

impl SingleGrower {
    pub fn new(settings: Settings, width: usize) -> Result<Self> {
        let histogram = Histogram::new(cell_len(width))?;
        Ok(Self { settings, histogram, pending: Vec::new(), tree: Tree::new(1, width)? })
    }

    /// `column` has the feature's bin for every row. The tree knows it as feature 0.
    pub fn grow(&mut self, bag: &Bag, column: &[u8]) -> Result<&Tree> {
        let cell_len = cell_len(self.tree.leaves.width);
        if cell_len == SHORT_CELL && !self.settings.entropy {
            // Cells of a fixed length stay in registers.
            self.grow_with(bag, column, &mut [0.0; SHORT_CELL], &mut [0.0; SHORT_CELL], false)?;
        } else {
            let (mut total, mut left) = (filled(0.0, cell_len)?, filled(0.0, cell_len)?);
            self.grow_with(bag, column, &mut total, &mut left, self.settings.entropy)?;
        }
        Ok(&self.tree)
    }

    /// `total` and `left` are cells to work in.
    #[inline(always)]
    fn grow_with(
        &mut self,
        bag: &Bag,
        column: &[u8],
        total: &mut [f64],
        left: &mut [f64],
        entropy: bool,
    ) -> Result<()> {
        let run = self.histogram.fill(bag, column, total.len());
        self.tree.clear();
        push(&mut self.pending, Pending { node: 0, run, depth: 0 })?;
        let mut bag_weight = 0.0;
        while let Some(Pending { node, run, depth }) = self.pending.pop() {
            self.histogram.sum(&run, total);
            bag_weight = total[WEIGHT].max(bag_weight);
            let min_weight = self.settings.min_weight_fraction_leaf * bag_weight;
            let is_pure = if bag.is_regression {
                self.histogram.is_constant(&run)
            } else {
                total[SUMS..].iter().filter(|&&weight| weight > 0.0).count() == 1
            };
            let may_split = !is_pure
                && total[ROWS] as usize >= self.settings.min_rows_to_split()
                && depth < self.settings.max_depth
                && total[WEIGHT] >= 2.0 * min_weight;
            let split =
                if may_split { self.best(&run, total, left, min_weight, entropy) } else { None };
            let Some(split) = split else {
                let means = (0..self.tree.leaves.width)
                    .map(|k| (k, bag.pivot + total[SUMS + k] / total[WEIGHT] * bag.unit));
                self.tree.slots[node] = self.tree.leaves.push(means)?;
                self.tree.cover[node] = (total[WEIGHT] / bag_weight) as f32;
                continue;
            };
            self.tree.decrease[0] += split.gain / bag_weight;
            self.divide(Pending { node, run, depth }, split, total[ROWS])?;
        }
        Ok(())
    }

    #[inline(always)]
    fn best(
        &self,
        run: &Run,
        total: &[f64],
        left: &mut [f64],
        min_weight: f64,
        entropy: bool,
    ) -> Option<Split> {
        let min_rows = self.settings.min_samples_leaf as f64;
        let (start, end) = (run.places.start, run.places.end);
        let mut best = None;
        let mut to_beat = -1.0;
        for missing_left in [true, false].into_iter().skip(usize::from(!run.has_missing)) {
            left.fill(0.0);
            let (mut found, mut left_rows) = (usize::MAX, 0.0);
            for middle in start + usize::from(!missing_left)..end {
                self.histogram
                    .add_cell(if middle == start { MISSING.into() } else { middle - 1 }, left);
                if (left[ROWS] < min_rows) | (left[WEIGHT] < min_weight) {
                    continue;
                }
                if (total[ROWS] - left[ROWS] < min_rows)
                    | (total[WEIGHT] - left[WEIGHT] < min_weight)
                {
                    break;
                }
                let gain =
                    if entropy { entropy_gain(left, total) } else { squares_gain(left, total) };
                let is_better = gain * (1.0 - TIE) > to_beat;
                found = select_unpredictable(is_better, middle, found);
                left_rows = if is_better { left[ROWS] } else { left_rows };
                to_beat = if gain > to_beat { gain } else { to_beat };
            }
            // Missing values on their own always go right.
            if found == start {
                best = Some(Split { gain: to_beat, middle: end, missing_left: false, left_rows });
            } else if found < end {
                best = Some(Split { gain: to_beat, middle: found, missing_left, left_rows });
            }
        }
        best
    }

    #[inline(always)]
    fn divide(&mut self, parent: Pending, split: Split, n_rows: f64) -> Result<()> {
        let Pending { node, run: Run { places, has_missing }, depth } = parent;
        let Split { middle, missing_left, left_rows, .. } = split;
        let bins = &self.histogram.bins;
        let last_left_bin = if middle == places.end {
            MISSING - 1
        } else {
            bins[middle - 1].midpoint(bins[middle] - 1)
        };
        let child = self.tree.add_children()?;
        let sends_missing_left = if has_missing { missing_left } else { 2.0 * left_rows > n_rows };
        self.tree.nodes[node] = Node::split(child, 0, last_left_bin, sends_missing_left);
        let right = Run { places: middle..places.end, has_missing: has_missing && !missing_left };
        let left = Run { places: places.start..middle, has_missing: missing_left };
        let (node, depth) = (child as usize, depth + 1);
        push(&mut self.pending, Pending { node: node + 1, run: right, depth })?;
        push(&mut self.pending, Pending { node, run: left, depth })
    }
}

/// The squared error that a split removes. For classes that is the Gini impurity.
#[inline(always)]
fn squares_gain(left: &[f64], total: &[f64]) -> f64 {
    let (left_weight, weight) = (left[WEIGHT], total[WEIGHT]);
    let mut squares = 0.0;
    for k in SUMS..left.len() {
        let excess = left[k] * weight - total[k] * left_weight;
        squares += excess * excess;
    }
    squares / (left_weight * (weight - left_weight) * weight)
}

#[inline(always)]
fn entropy_gain(left: &[f64], total: &[f64]) -> f64 {
    let left_share = left[WEIGHT] / total[WEIGHT];
    let sides = (SUMS..left.len()).flat_map(|k| {
        [(left[k], total[k] * left_share), (total[k] - left[k], total[k] * (1.0 - left_share))]
    });
    let held = sides.filter(|&(found, _)| found > 0.0);
    held.map(|(found, expected)| found * (found / expected).ln()).sum::<f64>().max(0.0)
}
