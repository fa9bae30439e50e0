//! Predictions with groups of features shuffled, for all groups in one descent.
//!
//! A shuffle leaves a row's path alone until a node sends the shuffled value the other way, so
//! only the rest of the path from there is walked again. Values are summed tree by tree as in
//! `predict`, which makes the result the same to the last bit.

use std::hint::select_unpredictable;

use ndarray::Array3;

use super::forest::{DESCENT_WORK, Forest};
use super::predictor::{Walker, descend};
use super::tree::Tree;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::filled;

/// A row remembers in one word the groups for which it has forked.
pub const MAX_GROUPS: usize = 64;
const ROWS_PER_BLOCK: usize = 512;

impl Forest {
    /// Rows by groups by values, for rows from `bin`. For a group, row `i` takes that group's
    /// features from row `donors[i]`. `groups` has each feature's group, or -1 for none.
    pub fn predict_shuffled(
        &self,
        bins: &[u8],
        donors: &[u32],
        groups: &[i64],
        n_groups: Option<usize>,
        control: &Control,
    ) -> Result<Array3<f64>> {
        let (n_rows, n_features) = (donors.len(), self.binner.n_features());
        let used = groups.iter().max().map_or(0, |&last| last.saturating_add(1) as usize);
        let n_groups = n_groups.unwrap_or(0).max(used);
        ensure!(
            groups.len() == n_features && (1..=MAX_GROUPS).contains(&n_groups),
            "Every feature needs one of at most {MAX_GROUPS} groups."
        );
        ensure!(
            bins.len() == n_rows * n_features && donors.iter().all(|&row| (row as usize) < n_rows),
            "Every row needs a donor."
        );
        let masks: Vec<u64> = groups.iter().map(|&g| if g < 0 { 0 } else { 1 << g }).collect();
        let row_size = n_groups * self.width;
        let mut sums = filled(0.0, n_rows * row_size)?;
        let blocks = (bins.chunks(ROWS_PER_BLOCK * n_features).zip(donors.chunks(ROWS_PER_BLOCK)))
            .zip(sums.chunks_mut(ROWS_PER_BLOCK * row_size));
        let work = DESCENT_WORK * n_rows * n_groups * self.trees.len();
        control.map(blocks, work, |((own, donors), sums)| {
            let donated =
                donors.iter().flat_map(|&row| &bins[row as usize * n_features..][..n_features]);
            let mut block =
                Block::new(own.iter().zip(donated).map(|(&a, &b)| [a, b]).collect(), &masks);
            for (tree, &vote) in self.voters() {
                block.find_leaves(tree, n_groups);
                for (leaves, sums) in block.leaves.chunks(MAX_GROUPS).zip(sums.chunks_mut(row_size))
                {
                    tree.add_leaves(leaves, vote, sums);
                }
                control.check()?;
            }
            Ok(())
        })?;
        self.average(&mut sums);
        Ok(Array3::from_shape_vec((n_rows, n_groups, self.width), sums)?)
    }
}

struct Block<'a> {
    /// Each cell's own bin and its donor's.
    bins: Vec<[u8; 2]>,
    /// Each feature's group, as a bit.
    masks: &'a [u64],
    /// Rows on their own paths, each with the groups that have forked from it.
    trunks: Vec<(Walker, u64)>,
    own_leaves: Vec<u32>,
    forks: Vec<Walker>,
    /// Indexed by `row * MAX_GROUPS + group`, which is also a fork's id.
    leaves: Vec<u32>,
}

impl<'a> Block<'a> {
    fn new(bins: Vec<[u8; 2]>, masks: &'a [u64]) -> Self {
        let n_rows = bins.len() / masks.len();
        Self {
            bins,
            masks,
            trunks: Vec::new(),
            own_leaves: vec![0; n_rows],
            forks: vec![Walker::default(); n_rows * MAX_GROUPS + 1],
            leaves: vec![0; n_rows * MAX_GROUPS],
        }
    }

    fn find_leaves(&mut self, tree: &Tree, n_groups: usize) {
        let (bins, masks, n_features) = (self.bins.as_slice(), self.masks, self.masks.len());
        let rows = 0..self.own_leaves.len() as u32;
        self.trunks.extend(rows.map(|id| (Walker { node: 0, id }, 0)));
        let mut n_forks = 0;
        while !self.trunks.is_empty() {
            let (trunks, mut kept) = (self.trunks.as_mut_slice(), 0);
            for index in 0..trunks.len() {
                let (Walker { node: at, id: row }, forked) = trunks[index];
                let node = tree.nodes[at as usize];
                let feature = usize::from(node.feature);
                let [own, other] =
                    bins[row as usize * n_features + feature].map(|bin| node.next(bin));
                let fork = select_unpredictable(own == other, 0, masks[feature] & !forked);
                let id = row * MAX_GROUPS as u32 + fork.trailing_zeros();
                self.forks[n_forks] = Walker { node: other, id };
                n_forks += usize::from(fork != 0);
                self.own_leaves[row as usize] = own;
                trunks[kept] = (Walker { node: own, id: row }, forked | fork);
                kept += usize::from(!node.is_leaf());
            }
            self.trunks.truncate(kept);
        }
        for (leaves, &own) in self.leaves.chunks_mut(MAX_GROUPS).zip(&self.own_leaves) {
            leaves[..n_groups].fill(own);
        }
        descend(&tree.nodes, &mut self.forks[..n_forks], &mut self.leaves, |id, feature| {
            let (row, group) = (id as usize / MAX_GROUPS, id as usize % MAX_GROUPS);
            bins[row * n_features + feature][(masks[feature] >> group & 1) as usize]
        });
    }
}
