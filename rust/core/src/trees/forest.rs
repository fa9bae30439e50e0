//! Trees that vote.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::binning::{Binner, MAX_FEATURES};
use super::learner::MAX_CLASSES;
use super::predictor::{Descent, add_leaves, leaves_of_row};
use super::statistics::BINS;
use super::tree::{Description, Tree};
use crate::control::Control;
use crate::error::{Error, Result, ensure};
use crate::features::Features;
use crate::memory::filled;
use crate::sampling::{Bags, OutOfBag};
use crate::state::Stored;

/// A block of rows this large stays in cache while every tree passes over it.
const BLOCK_BYTES: usize = 1 << 22;
const FEW_ROWS: usize = 6;
/// Roughly the steps that one row takes in one tree.
pub(super) const DESCENT_WORK: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Forest {
    pub(super) binner: Binner,
    /// Values per leaf: the number of classes, or 1.
    pub(super) width: usize,
    pub(super) trees: Vec<Tree>,
    pub(super) votes: Vec<f64>,
}

impl Forest {
    pub fn n_trees(&self) -> usize {
        self.trees.len()
    }

    /// The trees' values, averaged by their votes.
    pub fn predict(&self, features: Features, control: &Control) -> Result<Array2<f64>> {
        let bins = self.bin(features, control)?;
        if self.binner.n_features() > 1 || bins.len() <= BINS {
            return self.predict_bins(&bins, control);
        }
        // A single feature allows only so many different rows.
        let by_bin = self.predict_bins(&(0..=u8::MAX).collect::<Vec<_>>(), control)?;
        let shape = (bins.len(), self.width);
        Ok(Array2::from_shape_fn(shape, |(row, k)| by_bin[(bins[row].into(), k)]))
    }

    fn predict_bins(&self, bins: &[u8], control: &Control) -> Result<Array2<f64>> {
        let (n_features, width) = (self.binner.n_features(), self.width);
        let n_rows = bins.len() / n_features;
        let mut sums = filled(0.0, n_rows * width)?;
        if n_rows <= FEW_ROWS {
            for (bins, sums) in bins.chunks(n_features).zip(sums.chunks_mut(width)) {
                for ((tree, &vote), leaf) in self.voters().zip(leaves_of_row(&self.trees, bins)) {
                    add_leaves(tree, vote, &[leaf], width, sums);
                }
            }
        } else {
            let n_blocks = (n_rows * (n_features + 8 * width)).div_ceil(BLOCK_BYTES);
            let block = n_rows.div_ceil(n_blocks.next_multiple_of(control.threads()));
            let blocks = bins.chunks(block * n_features).zip(sums.chunks_mut(block * width));
            control.map(blocks, DESCENT_WORK * n_rows * self.trees.len(), |(bins, sums)| {
                let mut descent = Descent::default();
                self.voters().try_for_each(|(tree, &vote)| {
                    descent.add_values(tree, vote, self.binner.view(bins), width, sums);
                    control.check()
                })
            })?;
        }
        self.average(&mut sums);
        Ok(Array2::from_shape_vec((n_rows, width), sums)?)
    }

    pub(super) fn voters(&self) -> impl Iterator<Item = (&Tree, &f64)> {
        self.trees.iter().zip(&self.votes)
    }

    pub(super) fn average(&self, sums: &mut [f64]) {
        let total: f64 = self.votes.iter().sum();
        for sum in sums {
            *sum /= total;
        }
    }

    pub fn bin(&self, features: Features, control: &Control) -> Result<Vec<u8>> {
        self.binner.transform(features, control)
    }

    /// One tree's values for rows from `bin`.
    pub fn tree_values(&self, index: usize, bins: &[u8]) -> Result<Array2<f64>> {
        ensure!(bins.len().is_multiple_of(self.binner.n_features()), "A row is cut short.");
        let rows = self.binner.view(bins);
        let mut values = filled(0.0, rows.n_rows() * self.width)?;
        Descent::default().add_values(self.tree(index)?, 1.0, rows, self.width, &mut values);
        Ok(Array2::from_shape_vec((rows.n_rows(), self.width), values)?)
    }

    /// For each training row, the summed values of the trees that may vote on it, and their number.
    pub fn out_of_bag(
        &self,
        features: Features,
        (bags, seeds): (&Bags, &[u64]),
        out_of_bag: &OutOfBag,
        control: &Control,
    ) -> Result<(Array2<f64>, Vec<u32>)> {
        let (n_rows, width) = (features.n_rows(), self.width);
        ensure!(n_rows == bags.n_rows && seeds.len() == self.trees.len(), "These are other bags.");
        let bins = self.bin(features, control)?;
        let binned = self.binner.view(&bins);
        let (mut sums, mut n_votes) = (filled(0.0, n_rows * width)?, vec![0; n_rows]);
        // Trees go in waves, to bound memory, and are summed in order, whatever the threads.
        let wave = 8 * control.threads();
        for (trees, seeds) in self.trees.chunks(wave).zip(seeds.chunks(wave)) {
            let work = DESCENT_WORK * n_rows * trees.len();
            let ballots = control.map(trees.iter().zip(seeds), work, |(tree, &seed)| {
                let rows = out_of_bag.rows(bags, seed, control)?;
                let bin = |id: u32, feature| binned.get(rows[id as usize], feature);
                let leaves = Descent::default().leaves(tree, rows.len(), bin).to_vec();
                Ok((tree, rows, leaves))
            })?;
            for (tree, rows, leaves) in ballots {
                for (row, leaf) in rows.into_iter().zip(leaves) {
                    add_leaves(
                        tree,
                        1.0,
                        &[leaf],
                        width,
                        &mut sums[row as usize * width..][..width],
                    );
                    n_votes[row as usize] += 1;
                }
            }
        }
        Ok((Array2::from_shape_vec((n_rows, width), sums)?, n_votes))
    }

    /// The impurity that each tree removed with each feature.
    pub fn decreases(&self) -> Array2<f64> {
        let shape = (self.trees.len(), self.binner.n_features());
        Array2::from_shape_fn(shape, |(tree, feature)| self.trees[tree].decrease[feature])
    }

    pub fn describe(&self, index: usize) -> Result<Description> {
        Ok(self.tree(index)?.describe(&self.binner, self.width))
    }

    fn tree(&self, index: usize) -> Result<&Tree> {
        self.trees.get(index).ok_or_else(|| Error::Invalid(format!("There is no tree {index}.")))
    }
}

impl Stored for Forest {
    fn is_sound(&self) -> bool {
        let n_features = self.binner.n_features();
        (1..=MAX_FEATURES).contains(&n_features)
            && (1..=MAX_CLASSES).contains(&self.width)
            && self.binner.edges.iter().all(|edges| edges.0.is_sorted())
            && !self.trees.is_empty()
            && self.votes.len() == self.trees.len()
            && self.votes.iter().all(|&vote| vote > 0.0 && vote.is_finite())
            && self.trees.iter().all(|tree| tree.is_sound(n_features, self.width))
    }
}
