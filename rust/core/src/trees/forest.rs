//! Trees that vote.

use ndarray::{Array2, Array3, ArrayViewMut3};

use super::binning::{BINS, Binner};
use super::predictor::{
    DESCENT_WORK, Descent, add_values_by_bin, leaves_of_row, look_up, values_of,
};
use super::shuffle::Shuffle;
use super::tree::Tree;
use super::{forks, sliced};
use crate::control::Control;
use crate::error::{Error, Result, ensure};
use crate::features::Features;
use crate::memory::{copied, filled, with_capacity};
use crate::sampling::{Bags, OutOfBag};

/// A block of rows this large stays in cache while every tree passes over it.
const BLOCK_BYTES: usize = 1 << 22;
const FEW_ROWS: usize = 6;

pub struct Forest {
    pub(super) binner: Binner,
    /// Values per leaf: the number of classes, or 1.
    pub(super) width: usize,
    pub(super) trees: Vec<Tree>,
    pub(super) votes: Vec<f64>,
}

impl Forest {
    pub(super) fn new(
        binner: Binner,
        width: usize,
        trees: Vec<Tree>,
        votes: Vec<f64>,
    ) -> Result<Self> {
        ensure!(!trees.is_empty() && trees.len() == votes.len(), "Every tree needs a vote.");
        let n_features = binner.n_features();
        let fits = |tree: &Tree| tree.leaves.width == width && tree.decrease.len() == n_features;
        ensure!(trees.iter().all(fits), "A tree was grown on other data.");
        Ok(Self { binner, width, trees, votes })
    }

    pub fn votes(&self) -> &[f64] {
        &self.votes
    }

    pub fn width(&self) -> usize {
        self.width
    }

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
        let mut by_bin = filled(0.0, BINS * self.width)?;
        for (tree, &vote) in self.voters() {
            add_values_by_bin(tree, vote, &mut by_bin);
            control.check()?;
        }
        self.average(&mut by_bin);
        look_up(&by_bin, self.width, &bins)
    }

    fn predict_bins(&self, bins: &[u8], control: &Control) -> Result<Array2<f64>> {
        let (n_features, width) = (self.binner.n_features(), self.width);
        let n_rows = bins.len() / n_features;
        let mut sums = filled(0.0, n_rows * width)?;
        if n_rows <= FEW_ROWS {
            for (bins, sums) in bins.chunks(n_features).zip(sums.chunks_mut(width)) {
                for ((tree, &vote), leaf) in self.voters().zip(leaves_of_row(&self.trees, bins)?) {
                    tree.add_leaves(&[leaf], vote, sums);
                }
            }
        } else if sliced::is_faster(&self.trees, self.binner.view(bins), 0) {
            let (rows, shuffle) = (self.binner.view(bins), Shuffle::none(n_features)?);
            let sums = ArrayViewMut3::from_shape((1, n_rows, width), &mut sums)?;
            sliced::add_values(&self.trees, &self.votes, rows, &shuffle, sums, control)?;
        } else {
            let n_blocks = (n_rows * (n_features + 8 * width)).div_ceil(BLOCK_BYTES);
            let block = n_rows.div_ceil(n_blocks.next_multiple_of(control.threads()));
            let blocks = bins.chunks(block * n_features).zip(sums.chunks_mut(block * width));
            control.map(blocks, DESCENT_WORK * n_rows * self.trees.len(), |(bins, sums)| {
                let mut descent = Descent::default();
                self.voters().try_for_each(|(tree, &vote)| {
                    descent.add_values(tree, vote, self.binner.view(bins), sums)?;
                    control.check()
                })
            })?;
        }
        self.average(&mut sums);
        Ok(Array2::from_shape_vec((n_rows, width), sums)?)
    }

    /// Groups by rows by values, for rows from `bin`. Values are summed tree by tree as in
    /// `predict`, which makes the result the same to the last bit.
    pub fn predict_shuffled(
        &self,
        bins: &[u8],
        shuffle: &Shuffle,
        control: &Control,
    ) -> Result<Array3<f64>> {
        let rows = self.binner.view(bins);
        ensure!(shuffle.masks.len() == rows.n_features, "Every feature needs a group.");
        ensure!(bins.len() == shuffle.donors.len() * rows.n_features, "Every row needs a donor.");
        let shape = (shuffle.n_groups, rows.n_rows(), self.width);
        let mut sums = filled(0.0, shape.0 * shape.1 * shape.2)?;
        let is_sliced = sliced::is_faster(&self.trees, rows, shuffle.n_active());
        let add_values = if is_sliced { sliced::add_values } else { forks::add_values };
        let view = ArrayViewMut3::from_shape(shape, &mut sums)?;
        add_values(&self.trees, &self.votes, rows, shuffle, view, control)?;
        self.average(&mut sums);
        Ok(Array3::from_shape_vec(shape, sums)?)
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
        values_of(self.tree(index)?, self.binner.view(bins))
    }

    /// For each training row, the summed values of the trees that may vote on it, and their number.
    pub fn out_of_bag(
        &self,
        features: Features,
        bags: &Bags,
        seeds: &[u64],
        out_of_bag: &OutOfBag,
        control: &Control,
    ) -> Result<(Array2<f64>, Vec<u32>)> {
        let (n_rows, width) = (features.n_rows(), self.width);
        ensure!(n_rows == bags.n_rows && seeds.len() == self.trees.len(), "These are other bags.");
        let bins = self.bin(features, control)?;
        let binned = self.binner.view(&bins);
        let (mut sums, mut n_votes) = (filled(0.0, n_rows * width)?, filled(0, n_rows)?);
        // Trees go in waves, to bound memory, and are summed in order, whatever the threads.
        let wave = 8 * control.threads();
        for (trees, seeds) in self.trees.chunks(wave).zip(seeds.chunks(wave)) {
            let work = DESCENT_WORK * n_rows * trees.len();
            let reached = control.map(trees.iter().zip(seeds), work, |(tree, &seed)| {
                let rows = out_of_bag.rows(bags, seed, control)?;
                let bin = |id: u32, feature| binned.get(rows[id as usize], feature);
                let leaves = copied(Descent::default().leaves(tree, rows.len(), bin)?)?;
                Ok((tree, rows, leaves))
            })?;
            for (tree, rows, leaves) in reached {
                for (row, leaf) in rows.into_iter().zip(leaves) {
                    tree.add_leaves(&[leaf], 1.0, &mut sums[row as usize * width..]);
                    n_votes[row as usize] += 1;
                }
            }
        }
        Ok((Array2::from_shape_vec((n_rows, width), sums)?, n_votes))
    }

    /// The impurity that each tree removed with each feature.
    pub fn decreases(&self) -> Result<Array2<f64>> {
        let shape = (self.trees.len(), self.binner.n_features());
        let mut decreases = with_capacity(shape.0 * shape.1)?;
        for tree in &self.trees {
            decreases.extend_from_slice(&tree.decrease);
        }
        Ok(Array2::from_shape_vec(shape, decreases)?)
    }

    pub(super) fn tree(&self, index: usize) -> Result<&Tree> {
        self.trees.get(index).ok_or_else(|| Error::Invalid(format!("There is no tree {index}.")))
    }
}
