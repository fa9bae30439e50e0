//! A fitted tree.

use fearless_simd::{prelude::*, u8x64};

use super::binning::MISSING;
use super::leaves::LeafValues;
use crate::error::Result;
use crate::memory::{copied, filled, reserve};

/// Eight bytes, stepped through without a branch. A leaf is its own child.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Node {
    /// The left child. The right one follows it.
    pub child: u32,
    pub feature: u16,
    /// 1 wraps the missing bin round to zero, and so sends it left.
    shift: u8,
    threshold: u8,
}

impl Node {
    pub fn leaf(index: u32) -> Self {
        Self { child: index, feature: 0, shift: 0, threshold: u8::MAX }
    }

    pub fn split(child: u32, feature: u16, last_left_bin: u8, missing_left: bool) -> Self {
        let shift = u8::from(missing_left);
        Self { child, feature, shift, threshold: last_left_bin + shift }
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.threshold == u8::MAX
    }

    pub fn last_left_bin(self) -> u8 {
        self.threshold - self.shift
    }

    pub fn missing_left(self) -> bool {
        !self.goes_right(MISSING)
    }

    #[inline(always)]
    pub fn goes_right(self, bin: u8) -> bool {
        bin.wrapping_add(self.shift) > self.threshold
    }

    /// `goes_right` for 64 bins at once, as a bit for each.
    #[inline(always)]
    pub fn which_go_right<S: Simd>(self, bins: u8x64<S>) -> u64 {
        (bins + self.shift).simd_gt(self.threshold).to_bitmask()
    }

    #[inline(always)]
    pub fn next(self, bin: u8) -> u32 {
        self.child + u32::from(self.goes_right(bin))
    }
}

/// Node 0 is the root, and children come after their parent.
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// For each leaf node, its row of `leaves`. The pure leaves of a class share one row.
    pub(super) slots: Vec<u32>,
    pub(super) leaves: LeafValues,
    /// For each leaf node, its share of the training weight.
    pub(super) cover: Vec<f32>,
    /// For each feature, the weighted impurity that its splits removed.
    pub(super) decrease: Vec<f64>,
}

impl Tree {
    /// A root that has yet to be split or given its value.
    pub(super) fn new(n_features: usize, width: usize) -> Result<Self> {
        Ok(Self {
            nodes: filled(Node::leaf(0), 1)?,
            slots: filled(0, 1)?,
            leaves: LeafValues::new(width)?,
            cover: filled(0.0, 1)?,
            decrease: filled(0.0, n_features)?,
        })
    }

    /// Makes it a bare root again, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.nodes.truncate(1);
        self.slots.truncate(1);
        self.cover.truncate(1);
        self.nodes[0] = Node::leaf(0);
        self.leaves.clear();
        self.decrease.fill(0.0);
    }

    /// Adds two nodes for a split to point to, and returns the left one.
    #[inline(always)]
    pub(super) fn add_children(&mut self) -> Result<u32> {
        let child = self.nodes.len() as u32;
        reserve(&mut self.nodes, 2)?;
        reserve(&mut self.slots, 2)?;
        reserve(&mut self.cover, 2)?;
        self.nodes.extend([Node::leaf(child), Node::leaf(child + 1)]);
        self.slots.extend([0; 2]);
        self.cover.extend([0.0; 2]);
        Ok(child)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.slots.shrink_to_fit();
        self.leaves.values.shrink_to_fit();
        self.cover.shrink_to_fit();
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            nodes: copied(&self.nodes)?,
            slots: copied(&self.slots)?,
            leaves: self.leaves.try_clone()?,
            cover: copied(&self.cover)?,
            decrease: copied(&self.decrease)?,
        })
    }

    /// Adds `vote` times each leaf's values to the matching row of `sums`.
    #[inline(always)]
    pub(super) fn add_leaves(&self, leaves: &[u32], vote: f64, sums: &mut [f64]) {
        let slots = self.slots.as_slice();
        self.leaves.add_to(leaves, |leaf| slots[leaf as usize] as usize, vote, sums);
    }

    /// Every node's share of the training weight, which is never zero.
    pub(super) fn covers(&self) -> Result<Vec<f64>> {
        let mut covers = filled(0.0, self.nodes.len())?;
        for (index, node) in self.nodes.iter().enumerate().rev() {
            covers[index] = if node.is_leaf() {
                f64::from(self.cover[index].max(f32::MIN_POSITIVE))
            } else {
                covers[node.child as usize] + covers[node.child as usize + 1]
            };
        }
        Ok(covers)
    }
}
