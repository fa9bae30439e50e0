//! Grows a tree on one feature from a single histogram, so that its rows are read only once.
//!
//! The rules, down to the order among equal gains, are those that `splitting` shows by example.

use super::histogram::{Bag, Histogram, ROWS, Run, SHORT_CELL, SUMS, WEIGHT};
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
        let histogram = Histogram::new(SHORT_CELL.max(SUMS + width))?;
        Ok(Self { settings, histogram, pending: Vec::new(), tree: Tree::new(1, width)? })
    }

    /// `column` has the feature's bin for every row. The tree knows it as feature 0.
    pub fn grow(&mut self, bag: &Bag, column: &[u8]) -> Result<&Tree> {
        let cell_len = SUMS + self.tree.leaves.width;
        if cell_len <= SHORT_CELL {
            // Cells of a fixed length stay in registers.
            self.grow_with(bag, column, &mut [0.0; SHORT_CELL], &mut [0.0; SHORT_CELL])?;
        } else {
            self.grow_with(bag, column, &mut filled(0.0, cell_len)?, &mut filled(0.0, cell_len)?)?;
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
    ) -> Result<()> {
        let run = self.histogram.fill(bag, column, total.len());
        self.tree.clear();
        push(&mut self.pending, Pending { node: 0, run, depth: 0 })?;
        let mut bag_weight = 0.0;
        while let Some(Pending { node, run, depth }) = self.pending.pop() {
            total.fill(0.0);
            run.cells().for_each(|place| self.histogram.add_cell(place, total));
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
            let split = if may_split { self.best(&run, total, left, min_weight) } else { None };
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
    fn best(&self, run: &Run, total: &[f64], left: &mut [f64], min_weight: f64) -> Option<Split> {
        let min_rows = self.settings.min_samples_leaf as f64;
        let (start, end) = (run.places.start, run.places.end);
        let mut best = Split { gain: -1.0, middle: 0, missing_left: false, left_rows: 0.0 };
        let mut offer = |left: &[f64], middle, missing_left| {
            let is_allowed = left[ROWS].min(total[ROWS] - left[ROWS]) >= min_rows
                && left[WEIGHT].min(total[WEIGHT] - left[WEIGHT]) >= min_weight;
            let gain = if self.settings.entropy { entropy_gain } else { squares_gain }(left, total);
            if is_allowed && gain > best.gain * (1.0 + TIE) {
                best = Split { gain, middle, missing_left, left_rows: left[ROWS] };
            }
        };
        if run.has_missing {
            left.fill(0.0);
            self.histogram.add_cell(MISSING.into(), left);
            for place in start..end {
                // Missing values on their own always go right.
                offer(left, if place == start { end } else { place }, place > start);
                self.histogram.add_cell(place, left);
            }
        }
        left.fill(0.0);
        for middle in start + 1..end {
            self.histogram.add_cell(middle - 1, left);
            offer(left, middle, false);
        }
        (best.gain >= 0.0).then_some(best)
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
    let excesses = (SUMS..left.len()).map(|k| left[k] * weight - total[k] * left_weight);
    excesses.map(|excess| excess * excess).sum::<f64>()
        / (left_weight * (weight - left_weight) * weight)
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
