//! Predictions with groups of features shuffled, for all groups in one descent.
//!
//! A shuffle leaves a row's path alone until a node sends the shuffled value the other way, so
//! only the rest of the path from that fork is walked again.

use std::hint::select_unpredictable;

use ndarray::{ArrayViewMut3, Axis};

use super::binning::BinnedRows;
use super::predictor::{DESCENT_WORK, Walker, descend};
use super::shuffle::Shuffle;
use super::tree::Tree;
use crate::control::Control;
use crate::error::Result;
use crate::memory::{collected, filled, with_capacity};

const ROWS_PER_BLOCK: usize = 512;

/// Adds the trees' values, tree after tree, to `sums`, which is groups by rows by values.
pub(super) fn add_values(
    trees: &[Tree],
    votes: &[f64],
    rows: BinnedRows,
    shuffle: &Shuffle,
    mut sums: ArrayViewMut3<f64>,
    control: &Control,
) -> Result<()> {
    let work = DESCENT_WORK * rows.n_rows() * shuffle.n_groups * trees.len();
    let blocks = sums.axis_chunks_iter_mut(Axis(1), ROWS_PER_BLOCK).enumerate();
    control.map(blocks, work, |(index, mut sums)| {
        let mut block = Block::new(rows, shuffle, index * ROWS_PER_BLOCK)?;
        for (tree, &vote) in trees.iter().zip(votes) {
            block.find_leaves(tree);
            for (leaves, sums) in block.leaves.chunks(ROWS_PER_BLOCK).zip(sums.outer_iter_mut()) {
                tree.add_leaves(leaves, vote, sums.into_slice().unwrap_or_default());
            }
            control.check()?;
        }
        Ok(())
    })?;
    Ok(())
}

struct Block<'a> {
    /// Each cell's own bin and its donor's.
    bins: Vec<[u8; 2]>,
    /// Each feature's group, as a bit.
    masks: &'a [u64],
    /// Rows on their own paths, each with the groups that have forked from it.
    unshuffled: Vec<(Walker, u64)>,
    own_leaves: Vec<u32>,
    forks: Vec<Walker>,
    /// Indexed by `group * ROWS_PER_BLOCK + row`, which is also a fork's id.
    leaves: Vec<u32>,
}

impl<'a> Block<'a> {
    fn new(rows: BinnedRows, shuffle: &'a Shuffle, first: usize) -> Result<Self> {
        let (n_rows, n_features) = (ROWS_PER_BLOCK.min(rows.n_rows() - first), rows.n_features);
        let both_bins = |cell: usize| {
            let row = first + cell / n_features;
            [row as u32, shuffle.donors[row]].map(|row| rows.get(row, cell % n_features))
        };
        Ok(Self {
            bins: collected((0..n_rows * n_features).map(both_bins))?,
            masks: &shuffle.masks,
            unshuffled: with_capacity(n_rows)?,
            own_leaves: filled(0, n_rows)?,
            forks: filled(Walker::default(), n_rows * shuffle.n_groups + 1)?,
            leaves: filled(0, ROWS_PER_BLOCK * shuffle.n_groups)?,
        })
    }

    fn find_leaves(&mut self, tree: &Tree) {
        let (bins, masks, n_features) = (self.bins.as_slice(), self.masks, self.masks.len());
        let rows = 0..self.own_leaves.len() as u32;
        self.unshuffled.extend(rows.map(|id| (Walker { node: 0, id }, 0)));
        let mut n_forks = 0;
        while !self.unshuffled.is_empty() {
            let (unshuffled, mut kept) = (self.unshuffled.as_mut_slice(), 0);
            for index in 0..unshuffled.len() {
                let (Walker { node: at, id: row }, forked) = unshuffled[index];
                let node = tree.nodes[at as usize];
                let feature = usize::from(node.feature);
                let [own, other] =
                    bins[row as usize * n_features + feature].map(|bin| node.next(bin));
                let fork = select_unpredictable(own == other, 0, masks[feature] & !forked);
                let id = fork.trailing_zeros() * ROWS_PER_BLOCK as u32 + row;
                self.forks[n_forks] = Walker { node: other, id };
                n_forks += usize::from(fork != 0);
                self.own_leaves[row as usize] = own;
                unshuffled[kept] = (Walker { node: own, id: row }, forked | fork);
                kept += usize::from(!node.is_leaf());
            }
            self.unshuffled.truncate(kept);
        }
        for leaves in self.leaves.chunks_mut(ROWS_PER_BLOCK) {
            leaves[..self.own_leaves.len()].copy_from_slice(&self.own_leaves);
        }
        descend(&tree.nodes, &mut self.forks[..n_forks], &mut self.leaves, |id, feature| {
            let (group, row) = (id as usize / ROWS_PER_BLOCK, id as usize % ROWS_PER_BLOCK);
            bins[row * n_features + feature][(masks[feature] >> group & 1) as usize]
        });
    }
}
