//! Takes a block of rows over every edge of a tree, depth first.

use fearless_simd::{f64x8, prelude::*, u8x64};

use super::edge::{Edge, N_CONSTANTS, OnPath, Rows};
use super::quadrature::{LANES, Quadrature};
use crate::error::Result;
use crate::memory::{filled, push, resize};
use crate::trees::binning::BinnedRows;
use crate::trees::tree::{Node, Tree};

pub(super) const MOST_ROWS: usize = Rows::BITS as usize;

/// A split on the present path.
#[derive(Clone, Copy)]
struct Frame {
    index: usize,
    node: Node,
    goes_right: Rows,
    /// Its feature as it was above this split.
    before: OnPath,
    /// How many of its two children have been reached.
    reached: u32,
    /// Whether the walk is below one of them.
    is_waiting: bool,
    /// Whether one of them has written its part of S.
    has_sums: bool,
}

pub(super) struct Walk<S: Simd> {
    simd: S,
    n_vectors: usize,
    /// By feature, then row.
    bins: Vec<[[u8; 64]; MOST_ROWS / 64]>,
    on_path: Vec<OnPath>,
    /// By feature, then vector of rows.
    values: Vec<f64x8<S>>,
    /// These have a part for each depth: the split, its P and S, and the edge below it.
    path: Vec<Frame>,
    products: Vec<f64x8<S>>,
    sums: Vec<f64x8<S>>,
    constants: Vec<f64>,
}

impl<S: Simd> Walk<S> {
    #[inline(always)]
    pub fn new(simd: S, rows: BinnedRows) -> Result<Self> {
        let (n_vectors, n_features) = (rows.n_rows().div_ceil(LANES), rows.n_features);
        let mut bins = filled([[0; 64]; MOST_ROWS / 64], n_features)?;
        for (row, own) in rows.bins.chunks(n_features).enumerate() {
            for (column, &bin) in bins.iter_mut().zip(own) {
                column.as_flattened_mut()[row] = bin;
            }
        }
        Ok(Self {
            simd,
            n_vectors,
            bins,
            on_path: filled(OnPath { follows: Rows::MAX, cover: 1.0 }, n_features)?,
            values: filled(f64x8::splat(simd, 0.0), n_features * n_vectors)?,
            path: Vec::new(),
            products: Vec::new(),
            sums: Vec::new(),
            constants: Vec::new(),
        })
    }

    /// Moves the values so far into cells that come by row, then feature.
    #[inline(always)]
    pub fn take_values<'a>(&mut self, cells: impl Iterator<Item = &'a mut f64>) {
        let n_features = self.bins.len();
        for (index, cell) in cells.enumerate() {
            let (row, feature) = (index / n_features, index % n_features);
            *cell = self.values[feature * self.n_vectors + row / LANES][row % LANES];
        }
        self.values.fill(f64x8::splat(self.simd, 0.0));
    }

    /// Adds `vote` times the tree's SHAP values for one of its outputs.
    #[inline(always)]
    pub fn add_tree(
        &mut self,
        tree: &Tree,
        vote: f64,
        output: usize,
        rule: &Quadrature,
    ) -> Result<()> {
        let worth = worth(tree, output)?;
        if tree.nodes[0].is_leaf() || worth[0] == 0.0 {
            return Ok(());
        }
        let (simd, n_vectors, covers) = (self.simd, self.n_vectors, tree.covers()?);
        let (size, n_constants) = (n_vectors * rule.n_points, N_CONSTANTS * rule.points.len());
        self.enter(tree, 0, rule)?;
        self.products[..size].fill(f64x8::splat(simd, vote));
        while let Some(depth) = self.path.len().checked_sub(1) {
            let frame = &mut self.path[depth];
            let (feature, before) = (usize::from(frame.node.feature), frame.before);
            let values = &mut self.values[feature * n_vectors..][..n_vectors];
            let constants = &mut self.constants[depth * n_constants..][..n_constants];
            let (products, below) = self.products[depth * size..].split_at_mut(size);
            let (sums, sums_below) = self.sums[depth * size..].split_at_mut(size);
            let mut edge = Edge { simd, before, after: self.on_path[feature], rule, constants };
            if frame.is_waiting {
                if frame.has_sums {
                    edge.come_up::<false, true>(sums_below, 1.0, sums, values);
                } else {
                    edge.come_up::<false, false>(sums_below, 1.0, sums, values);
                }
                (frame.is_waiting, frame.has_sums) = (false, true);
            }
            if frame.reached == 2 {
                self.on_path[feature] = before;
                self.path.pop();
                continue;
            }
            let child = (frame.node.child + frame.reached) as usize;
            let follows = if frame.reached == 0 { !frame.goes_right } else { frame.goes_right };
            frame.reached += 1;
            if worth[child] == 0.0 {
                continue;
            }
            let cover = before.cover * (covers[child] / covers[frame.index]);
            edge.after = OnPath { follows: before.follows & follows, cover };
            edge.set_constants();
            if !tree.nodes[child].is_leaf() {
                edge.go_down(products, below, n_vectors);
                (self.on_path[feature], frame.is_waiting) = (edge.after, true);
                self.enter(tree, child, rule)?;
            } else if frame.has_sums {
                edge.come_up::<true, true>(products, worth[child], sums, values);
            } else {
                edge.come_up::<true, false>(products, worth[child], sums, values);
                frame.has_sums = true;
            }
        }
        Ok(())
    }

    /// Puts a split on the path, with room for what lies just below it.
    #[inline(always)]
    fn enter(&mut self, tree: &Tree, index: usize, rule: &Quadrature) -> Result<()> {
        let (simd, node) = (self.simd, tree.nodes[index]);
        let feature = usize::from(node.feature);
        let mut goes_right = 0;
        for (word, bins) in self.bins[feature].iter().enumerate() {
            let right = node.which_go_right(u8x64::load_array_ref(simd, bins));
            goes_right |= Rows::from(right) << (64 * word);
        }
        let (before, reached) = (self.on_path[feature], 0);
        let frame =
            Frame { index, node, goes_right, before, reached, is_waiting: false, has_sums: false };
        push(&mut self.path, frame)?;
        let levels = self.path.len() + 1;
        let n_sums = self.sums.len().max(levels * self.n_vectors * rule.n_points);
        let n_constants = self.constants.len().max(levels * N_CONSTANTS * rule.points.len());
        resize(&mut self.products, n_sums, f64x8::splat(simd, 0.0))?;
        resize(&mut self.sums, n_sums, f64x8::splat(simd, 0.0))?;
        resize(&mut self.constants, n_constants, 0.0)
    }
}

/// Each leaf's value. A split has zero only if all the leaves below it do, so the walk can skip it.
fn worth(tree: &Tree, output: usize) -> Result<Vec<f64>> {
    let mut worth = filled(0.0, tree.nodes.len())?;
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let child = node.child as usize;
        worth[index] = if node.is_leaf() {
            tree.leaves.get(tree.slots[index], output)
        } else {
            worth[child].abs() + worth[child + 1].abs()
        };
    }
    Ok(worth)
}
