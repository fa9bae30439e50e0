//! A fitted tree.

use serde::{Deserialize, Serialize};

use super::binning::{Binner, MISSING};

/// Eight bytes, stepped through without a branch. A leaf is its own child.
#[derive(Clone, Copy, Serialize, Deserialize)]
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

    #[inline(always)]
    pub fn goes_right(self, bin: u8) -> bool {
        bin.wrapping_add(self.shift) > self.threshold
    }

    #[inline(always)]
    pub fn next(self, bin: u8) -> u32 {
        self.child + u32::from(self.goes_right(bin))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// For each leaf node, its row of `values`. The pure leaves of a class share one row.
    pub(super) slots: Vec<u32>,
    /// Class shares, or the mean target.
    pub(super) values: Vec<f64>,
    /// For each leaf node, its share of the training weight.
    pub(super) cover: Vec<f32>,
    /// For each feature, the weighted impurity that its splits removed.
    pub(super) decrease: Vec<f64>,
}

/// A tree in the users' units, a node to an entry. Leaves have -1 for children and feature.
#[derive(Default)]
pub struct Description {
    pub left: Vec<i64>,
    pub missing: Vec<i64>,
    pub feature: Vec<i64>,
    pub threshold: Vec<f64>,
    pub values: Vec<f64>,
    pub cover: Vec<f64>,
}

impl Tree {
    #[inline(always)]
    pub(super) fn value(&self, leaf: u32, width: usize) -> &[f64] {
        &self.values[self.slots[leaf as usize] as usize * width..][..width]
    }

    /// Makes each leaf vote wholly for its likeliest class, the first one on a tie.
    pub(super) fn harden(&mut self, width: usize) {
        for shares in self.values.chunks_exact_mut(width) {
            let best =
                (0..width).fold(0, |best, k| if shares[k] > shares[best] { k } else { best });
            shares.fill(0.0);
            shares[best] = 1.0;
        }
    }

    pub(super) fn describe(&self, binner: &Binner, width: usize) -> Description {
        let n = self.nodes.len();
        let mut out = Description {
            left: vec![-1; n],
            missing: vec![-1; n],
            feature: vec![-1; n],
            threshold: vec![0.0; n],
            values: vec![0.0; n * width],
            cover: vec![0.0; n],
        };
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if node.is_leaf() {
                out.values[index * width..][..width]
                    .copy_from_slice(self.value(index as u32, width));
                out.cover[index] = f64::from(self.cover[index].max(f32::MIN_POSITIVE));
                continue;
            }
            let (left, right) = (node.child as usize, node.child as usize + 1);
            let edges = &binner.edges[usize::from(node.feature)];
            out.left[index] = left as i64;
            out.missing[index] = i64::from(node.next(MISSING));
            out.feature[index] = i64::from(node.feature);
            out.threshold[index] = edges.0[usize::from(node.threshold - node.shift)];
            out.cover[index] = out.cover[left] + out.cover[right];
            let right_share = out.cover[right] / out.cover[index];
            for k in 0..width {
                let (a, b) = (out.values[left * width + k], out.values[right * width + k]);
                out.values[index * width + k] = a + (b - a) * right_share;
            }
        }
        out
    }

    /// Whether every descent ends, at a leaf that has a value.
    pub(super) fn is_sound(&self, n_features: usize, width: usize) -> bool {
        let n = self.nodes.len();
        let node_is_sound = |(index, node): (usize, &Node)| {
            let child = node.child as usize;
            usize::from(node.feature) < n_features
                && node.shift <= node.threshold.min(1)
                && if node.is_leaf() {
                    child == index && (self.slots[index] as usize) < self.values.len() / width
                } else {
                    child > index && child + 1 < n
                }
        };
        n > 0
            && [self.slots.len(), self.cover.len()] == [n; 2]
            && self.decrease.len() == n_features
            && self.values.iter().chain(&self.decrease).all(|value| value.is_finite())
            && self.nodes.iter().enumerate().all(node_is_sound)
    }
}
