//! Sends binned rows down a tree, many at once so that their memory reads overlap.

use super::binning::Binned;
use super::tree::{Node, Tree};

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

/// Adds `vote` times each leaf's value to the matching row of `sums`.
#[inline(always)]
pub(super) fn add_leaves(tree: &Tree, vote: f64, leaves: &[u32], width: usize, sums: &mut [f64]) {
    let mut add = |width: usize| {
        for (sums, &leaf) in sums.chunks_exact_mut(width).zip(leaves) {
            for (sum, value) in sums.iter_mut().zip(tree.value(leaf, width)) {
                *sum += vote * value;
            }
        }
    };
    // Constant widths unroll.
    match width {
        1 => add(1),
        2 => add(2),
        _ => add(width),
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
    pub fn leaves(&mut self, tree: &Tree, n: usize, bin: impl Fn(u32, usize) -> u8) -> &[u32] {
        self.walkers.clear();
        self.walkers.extend((0..n as u32).map(|id| Walker { node: 0, id }));
        self.leaves.resize(n, 0);
        descend(&tree.nodes, &mut self.walkers, &mut self.leaves, bin);
        &self.leaves
    }

    pub fn add_values(
        &mut self,
        tree: &Tree,
        vote: f64,
        rows: Binned,
        width: usize,
        sums: &mut [f64],
    ) {
        let passes = rows.bins.chunks(ROWS_PER_PASS * rows.n_features);
        for (bins, sums) in passes.zip(sums.chunks_mut(ROWS_PER_PASS * width)) {
            let rows = Binned { bins, ..rows };
            let leaves = self.leaves(tree, rows.n_rows(), |row, feature| rows.get(row, feature));
            add_leaves(tree, vote, leaves, width, sums);
        }
    }
}

/// The leaf that one row reaches in each tree. Here it is the trees that go abreast.
pub(super) fn leaves_of_row(trees: &[Tree], bins: &[u8]) -> Vec<u32> {
    let mut leaves = vec![0; trees.len()];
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
    leaves
}
