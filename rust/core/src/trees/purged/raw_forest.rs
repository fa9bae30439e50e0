//! Grown trees whose shrinkage has yet to be chosen.

use std::ops::Range;

use ndarray::Array2;

use super::lone::LONE_ROWS;
use super::shrinkage::{RawTree, kept_share, relevance};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{collected, filled};
use crate::trees::binning::{BINS, BinnedRows};
use crate::trees::forest::Forest;
use crate::trees::predictor::{Descent, add_values_by_bin};
use crate::trees::target::Target;
use crate::trees::trainer::Trainer;
use crate::trees::tree::Tree;

/// The sums of this many rows stay in cache while every tree passes over them.
const ROWS_PER_TASK: usize = 2048;

pub struct RawForest {
    trees: Vec<RawTree>,
    /// For each group, by its own trees alone, so that it knows nothing of the rows left out.
    relevance: Vec<Vec<f64>>,
    width: usize,
    holds_shares: bool,
}

impl RawForest {
    /// Tree t belongs to group t mod `n_groups`.
    pub(super) fn new(trees: Vec<RawTree>, n_groups: usize, target: &Target) -> Result<Self> {
        let n_features = trees[0].tree.decrease.len();
        let of_group = |group| relevance(trees[group..].iter().step_by(n_groups), n_features);
        let relevance = (0..n_groups).map(of_group).collect::<Result<_>>()?;
        let holds_shares = matches!(target, Target::Classes { .. });
        Ok(Self { trees, relevance, width: target.width(), holds_shares })
    }

    /// The mean values that one group's trees give some training rows, for one scale after
    /// another. Of two classes only the second is given, which halves the work.
    ///
    /// Without `rows`, a forest on one feature gives its values for every bin.
    pub fn predict_group(
        &self,
        trainer: Trainer,
        group: usize,
        rows: Option<Range<usize>>,
        scales: &[f64],
        control: &Control,
    ) -> Result<Array2<f64>> {
        let binned = if rows.is_some() { trainer.data.rows() } else { LONE_ROWS };
        let rows = rows.unwrap_or(0..binned.n_rows());
        ensure!(
            group < self.relevance.len() && rows.end <= binned.n_rows() && !scales.is_empty(),
            "There is no such group, row or scale."
        );
        let (relevance, is_pair) = (&self.relevance[group], self.width == 2);
        let stride = scales.len() * if is_pair { 1 } else { self.width };
        let members = collected(self.trees[group..].iter().step_by(self.relevance.len()))?;
        let mut means = filled(0.0, rows.len() * stride)?;
        // Trees go in waves, to bound memory, and are summed in order, whatever the threads.
        for wave in members.chunks(32) {
            let n_nodes: usize = wave.iter().map(|raw| raw.tree.nodes.len()).sum();
            let trees = control.map(wave, n_nodes * stride, |raw| {
                let mut tree =
                    raw.shrunk(scales.len(), self.holds_shares, |set, feature, noise| {
                        kept_share(scales[set] * relevance[feature], noise)
                    })?;
                if is_pair {
                    let seconds = tree.leaves.values.chunks_exact(2).map(|pair| pair[1]);
                    (tree.leaves.values, tree.leaves.width) = (collected(seconds)?, stride);
                }
                Ok(tree)
            })?;
            let vote = (members.len() as f64).recip();
            self.add_values(&trees, vote, binned, rows.start, &mut means, control)?;
        }
        Ok(Array2::from_shape_vec((rows.len(), stride), means)?)
    }

    /// An ordinary forest, in which each split keeps the weighted mean of its k over the scales.
    pub fn shrink(
        &self,
        trainer: Trainer,
        scales: &[f64],
        weights: &[f64],
        control: &Control,
    ) -> Result<Forest> {
        self.check_features(trainer.data.rows())?;
        trainer.assemble(self.mix(scales, weights, control)?, filled(1.0, self.trees.len())?)
    }

    /// What that forest gives each bin, if it is on one feature.
    pub fn predict_bins(
        &self,
        scales: &[f64],
        weights: &[f64],
        control: &Control,
    ) -> Result<Array2<f64>> {
        self.check_features(LONE_ROWS)?;
        let mut sums = filled(0.0, BINS * self.width)?;
        for tree in self.mix(scales, weights, control)? {
            add_values_by_bin(&tree, 1.0, &mut sums);
            control.check()?;
        }
        Ok(Array2::from_shape_vec((BINS, self.width), sums)? / self.trees.len() as f64)
    }

    fn mix(&self, scales: &[f64], weights: &[f64], control: &Control) -> Result<Vec<Tree>> {
        ensure!(scales.len() == weights.len(), "Every scale needs a weight.");
        let n_nodes: usize = self.trees.iter().map(|raw| raw.tree.nodes.len()).sum();
        let members = collected(self.trees.iter().zip(self.relevance.iter().cycle()))?;
        control.map(members, n_nodes * scales.len(), |(raw, relevance)| {
            raw.shrunk(1, self.holds_shares, |_, feature, noise| {
                let shares =
                    scales.iter().map(|scale| kept_share(scale * relevance[feature], noise));
                shares.zip(weights).map(|(share, weight)| share * weight).sum()
            })
        })
    }

    /// Adds `vote` times each tree's values for the rows from `first` on to `sums`.
    fn add_values(
        &self,
        trees: &[Tree],
        vote: f64,
        binned: BinnedRows,
        first: usize,
        sums: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.check_features(binned)?;
        let (stride, work) = (trees[0].leaves.width, sums.len() * trees.len());
        let tasks = sums.chunks_mut(ROWS_PER_TASK * stride).enumerate();
        control.map(tasks, work, |(task, sums)| {
            let (first, mut descent) = (first + task * ROWS_PER_TASK, Descent::default());
            let bin = |id: u32, feature| binned.get(first as u32 + id, feature);
            for tree in trees {
                tree.add_leaves(descent.leaves(tree, sums.len() / stride, bin)?, vote, sums);
            }
            control.check()
        })?;
        Ok(())
    }

    fn check_features(&self, binned: BinnedRows) -> Result<()> {
        ensure!(binned.n_features == self.relevance[0].len(), "The trees have other features.");
        Ok(())
    }
}
