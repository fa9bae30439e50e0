//! Forests whose trees each leave out a purged stretch of time.
//!
//! The trees grow once. Their splits do not depend on the shrinkage, so the caller can try a grid
//! of scales out of bag, and then ask for the forest that mixes those which held up.

mod blocks;
mod evidence;
mod shrinkage;

use std::ops::Range;

use ndarray::Array2;

use self::evidence::OverTime;
use self::shrinkage::{RawTree, kept_share, relevance};
use super::criterion::{Classification, Regression, Residuals};
use super::forest::Forest;
use super::grower::Grower;
use super::predictor::Descent;
use super::statistics::Entry;
use super::target::{Target, unit_of};
use super::trainer::Trainer;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{collected, copied, filled};
use crate::random::Random;
use crate::sampling::Bags;

/// Every leaf holds a value for each class and scale.
pub const MAX_CLASSES: usize = 256;
/// The sums of this many rows stay in cache while every tree passes over them.
const ROWS_PER_TASK: usize = 2048;

/// What each tree learns from. The rows are in order of time.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// Tree t belongs to group t mod `bags.len()`, and draws from that group's bags.
    pub bags: &'a [&'a Bags],
    /// One for each tree.
    pub seeds: &'a [u64],
    /// Each row's block of time.
    pub blocks: &'a [u32],
    /// The features that the trees may split on, or `None` for all.
    pub columns: Option<&'a [i64]>,
}

/// Grown trees whose shrinkage has yet to be chosen.
pub struct RawForest {
    trees: Vec<RawTree>,
    /// For each group, by its own trees alone, so that it knows nothing of the rows left out.
    relevance: Vec<Vec<f64>>,
}

impl RawForest {
    pub fn grow(trainer: Trainer, plan: Plan, control: &Control) -> Result<Self> {
        let Plan { bags, seeds, blocks, .. } = plan;
        let (data, n_classes) = (trainer.data, trainer.target.width());
        ensure!(
            n_classes <= MAX_CLASSES,
            "y has {n_classes} classes, and a purged forest takes at most {MAX_CLASSES}. \
             For a continuous target, use PurgedForestRegressor."
        );
        ensure!((1..=seeds.len()).contains(&bags.len()), "Every group needs a tree.");
        ensure!(
            bags.iter().all(|bags| bags.n_rows == data.n_rows() && bags.n_draws > 0),
            "These bags are empty, or of other rows."
        );
        ensure!(
            blocks.len() == data.n_rows() && blocks.is_sorted() && blocks.last() < Some(&u32::MAX),
            "Every row needs a block, in order of time."
        );
        let columns = match plan.columns {
            Some(columns) => data.columns(columns.iter().copied())?,
            None => data.all_columns()?,
        };
        let settings = &trainer.settings;
        let grower = Grower { rows: data.rows(), columns: &columns, settings, control };
        let work = 100 * seeds.len() * bags[0].n_draws;
        let trees = control.map(seeds.iter().enumerate(), work, |(index, &seed)| {
            let tally = bags[index % bags.len()].tally(seed, control)?;
            let tree = match trainer.target {
                Target::Classes { codes, .. } => {
                    let criterion = Classification::new(n_classes, false)?;
                    grow_tree(&grower, blocks, criterion, &tally, |row| codes[row], seed)
                }
                Target::Values(values) => {
                    let unit = unit_of(tally.iter().map(|&(row, _)| values[row as usize]));
                    let criterion = Regression::new(unit);
                    grow_tree(&grower, blocks, criterion, &tally, |row| values[row] / unit, seed)
                }
            };
            control.advance(1);
            tree
        })?;
        let of_group =
            |group| relevance(trees[group..].iter().step_by(bags.len()), data.n_features());
        let relevance = (0..bags.len()).map(of_group).collect::<Result<_>>()?;
        Ok(Self { trees, relevance })
    }

    /// The mean values that one group's trees give these rows, for one scale after another.
    /// Of two classes only the second is given, which halves the work.
    pub fn predict_group(
        &self,
        trainer: Trainer,
        group: usize,
        rows: Range<usize>,
        scales: &[f64],
        control: &Control,
    ) -> Result<Array2<f64>> {
        let binned = trainer.data.rows();
        ensure!(
            group < self.relevance.len() && rows.end <= binned.n_rows() && !scales.is_empty(),
            "There is no such group, row or scale."
        );
        let (relevance, is_pair) = (&self.relevance[group], trainer.target.width() == 2);
        let stride = scales.len() * if is_pair { 1 } else { trainer.target.width() };
        let members = collected(self.trees[group..].iter().step_by(self.relevance.len()))?;
        let mut means = filled(0.0, rows.len() * stride)?;
        // Trees go in waves, to bound memory, and are summed in order, whatever the threads.
        for wave in members.chunks(32) {
            let n_nodes: usize = wave.iter().map(|raw| raw.tree.nodes.len()).sum();
            let trees = control.map(wave, n_nodes * stride, |raw| {
                let mut tree =
                    raw.shrunk(scales.len(), holds_shares(trainer), |set, node, evidence| {
                        kept_share(
                            scales[set] * relevance[usize::from(node.feature)],
                            evidence.noise,
                        )
                    })?;
                if is_pair {
                    let seconds = tree.leaves.values.chunks_exact(2).map(|pair| pair[1]);
                    (tree.leaves.values, tree.leaves.width) = (collected(seconds)?, stride);
                }
                Ok(tree)
            })?;
            let tasks = means.chunks_mut(ROWS_PER_TASK * stride).enumerate();
            control.map(tasks, rows.len() * trees.len() * stride, |(task, means)| {
                let (first, mut descent) = (rows.start + task * ROWS_PER_TASK, Descent::default());
                let bin = |id: u32, feature| binned.get(first as u32 + id, feature);
                for tree in &trees {
                    let leaves = descent.leaves(tree, means.len() / stride, bin)?;
                    tree.add_leaves(leaves, (members.len() as f64).recip(), means);
                }
                control.check()
            })?;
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
        ensure!(scales.len() == weights.len(), "Every scale needs a weight.");
        let n_nodes: usize = self.trees.iter().map(|raw| raw.tree.nodes.len()).sum();
        let members = self.trees.iter().zip(self.relevance.iter().cycle());
        let trees =
            control.map(collected(members)?, n_nodes * scales.len(), |(raw, relevance)| {
                raw.shrunk(1, holds_shares(trainer), |_, node, evidence| {
                    let relevance = relevance[usize::from(node.feature)];
                    let shares =
                        scales.iter().map(|scale| kept_share(scale * relevance, evidence.noise));
                    shares.zip(weights).map(|(share, weight)| share * weight).sum()
                })
            })?;
        trainer.assemble(trees, filled(1.0, self.trees.len())?)
    }
}

fn holds_shares(trainer: Trainer) -> bool {
    matches!(trainer.target, Target::Classes { .. })
}

/// `tally` has the distinct rows of a bag in ascending order, each with its number of draws.
fn grow_tree<C: Residuals>(
    grower: &Grower,
    blocks: &[u32],
    criterion: C,
    tally: &[(u32, u32)],
    target: impl Fn(usize) -> C::Target,
    seed: u64,
) -> Result<RawTree> {
    let entry = |&(row, n)| Entry { weight: f64::from(n), target: target(row as usize), row };
    let entries: Vec<Entry<C::Target>> = collected(tally.iter().map(entry))?;
    let n_draws = tally.iter().map(|&(_, n)| f64::from(n)).sum();
    let mut criterion = OverTime::new(criterion, blocks, &entries, grower.columns.len())?;
    // The seed itself drives the bag.
    let tree = grower.grow(&mut criterion, entries, Random::new(!seed))?;
    Ok(RawTree { tree, evidence: copied(&criterion.evidence)?, n_draws })
}
