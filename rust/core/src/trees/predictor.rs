//! Sends binned rows down a tree, many at once so that their memory reads overlap.

use ndarray::Array2;

use super::binning::{BINS, BinnedRows, MISSING};
use super::tree::{Node, Tree};
use crate::error::Result;
use crate::memory::{filled, reserve, resize, with_capacity};

/// Roughly the steps that one row takes in one tree.
pub(super) const DESCENT_WORK: usize = 10;
const ABREAST: usize = 8;
const STEPS_PER_ROUND: usize = 4;
const ROWS_PER_PASS: usize = 2048;

/// Something on its way down: where it is, and the caller's name for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Walker {
    pub node: u32,
    pub id: u32,
}

/// Takes walkers to their leaves, and writes those into `leaves` by id.
#[inline(always)]
pub(super) fn descend(
    nodes: &[Node],
    mut walkers: &mut [Walker],
    leaves: &mut [u32],
    bin: impl Fn(u32, usize) -> u8,
) {
    // A stump needs one step, and a whole round would be mostly waste.
    let steps = STEPS_PER_ROUND.min(nodes.len() / 2);
    while !walkers.is_empty() {
        let (n, mut kept) = (walkers.len(), 0);
        for first in (0..n).step_by(ABREAST) {
            let mut group: [Walker; ABREAST] = match walkers[first..].first_chunk() {
                Some(full) => *full,
                None => std::array::from_fn(|i| walkers[(first + i).min(n - 1)]),
            };
            for _ in 0..steps {
                for walker in &mut group {
                    let node = nodes[walker.node as usize];
                    walker.node = node.next(bin(walker.id, node.feature.into()));
                }
            }
            for &walker in group.iter().take(n - first) {
                leaves[walker.id as usize] = walker.node;
                walkers[kept] = walker;
                kept += usize::from(!nodes[walker.node as usize].is_leaf());
            }
        }
        walkers = &mut walkers[..kept];
    }
}

/// Buffers that one thread reuses from tree to tree.
#[derive(Default)]
pub(super) struct Descent {
    walkers: Vec<Walker>,
    leaves: Vec<u32>,
}

impl Descent {
    /// The leaf that each of `n` rows reaches.
    #[inline(always)]
    pub fn leaves(
        &mut self,
        tree: &Tree,
        n: usize,
        bin: impl Fn(u32, usize) -> u8,
    ) -> Result<&[u32]> {
        self.walkers.clear();
        reserve(&mut self.walkers, n)?;
        self.walkers.extend((0..n as u32).map(|id| Walker { node: 0, id }));
        resize(&mut self.leaves, n, 0)?;
        descend(&tree.nodes, &mut self.walkers, &mut self.leaves, bin);
        Ok(&self.leaves)
    }

    /// Adds `vote` times the tree's values for each row to the matching row of `sums`.
    pub fn add_values(
        &mut self,
        tree: &Tree,
        vote: f64,
        rows: BinnedRows,
        sums: &mut [f64],
    ) -> Result<()> {
        let passes = rows.bins.chunks(ROWS_PER_PASS * rows.n_features);
        for (bins, sums) in passes.zip(sums.chunks_mut(ROWS_PER_PASS * tree.leaves.width)) {
            let rows = BinnedRows { bins, ..rows };
            let leaves = self.leaves(tree, rows.n_rows(), |row, feature| rows.get(row, feature))?;
            tree.add_leaves(leaves, vote, sums);
        }
        Ok(())
    }
}

/// One tree's values for each row.
pub(super) fn values_of(tree: &Tree, rows: BinnedRows) -> Result<Array2<f64>> {
    let shape = (rows.n_rows(), tree.leaves.width);
    let mut values = filled(0.0, shape.0 * shape.1)?;
    Descent::default().add_values(tree, 1.0, rows, &mut values)?;
    Ok(Array2::from_shape_vec(shape, values)?)
}

/// Adds `vote` times the values of a tree on one feature to `sums`, which has a row for each bin.
pub(super) fn add_values_by_bin(tree: &Tree, vote: f64, sums: &mut [f64]) {
    tree.add_leaves(&leaves_by_bin(tree), vote, sums);
}

/// The leaf of each bin, in a tree that splits on one feature.
pub(super) fn leaves_by_bin(tree: &Tree) -> [u32; BINS] {
    let mut leaves = [0; BINS];
    // Right children that wait their turn, each with its last bin. Those bins descend.
    let (mut waiting, mut n_waiting) = ([(0, MISSING - 1); BINS], 1);
    let mut first = 0;
    while n_waiting > 0 {
        n_waiting -= 1;
        let (mut index, mut last) = waiting[n_waiting];
        while let node = tree.nodes[index as usize]
            && !node.is_leaf()
        {
            if (first..last).contains(&node.last_left_bin()) {
                waiting[n_waiting] = (node.child + 1, last);
                (last, n_waiting) = (node.last_left_bin(), n_waiting + 1);
            }
            index = node.next(first);
        }
        leaves[first.into()..=last.into()].fill(index);
        first = last + 1;
    }
    let missing = &mut leaves[usize::from(MISSING)];
    while !tree.nodes[*missing as usize].is_leaf() {
        *missing = tree.nodes[*missing as usize].next(MISSING);
    }
    leaves
}

/// The row of `by_bin` for each of these bins.
pub(super) fn look_up(by_bin: &[f64], width: usize, bins: &[u8]) -> Result<Array2<f64>> {
    let mut values = with_capacity(bins.len() * width)?;
    for &bin in bins {
        match by_bin[usize::from(bin) * width..][..width] {
            [value] => values.push(value),
            [first, second] => values.extend([first, second]),
            ref row => values.extend_from_slice(row),
        }
    }
    Ok(Array2::from_shape_vec((bins.len(), width), values)?)
}

/// The leaf that one row reaches in each tree. Here it is the trees that go abreast.
pub(super) fn leaves_of_row(trees: &[Tree], bins: &[u8]) -> Result<Vec<u32>> {
    let mut leaves = filled(0, trees.len())?;
    for (trees, leaves) in trees.chunks(2 * ABREAST).zip(leaves.chunks_mut(2 * ABREAST)) {
        let mut arrived = false;
        while !arrived {
            arrived = true;
            for (tree, leaf) in trees.iter().zip(leaves.iter_mut()) {
                let node = tree.nodes[*leaf as usize];
                *leaf = node.next(bins[usize::from(node.feature)]);
                arrived &= node.is_leaf();
            }
        }
    }
    Ok(leaves)
}
