//! Pulls each split's effect towards zero, as far as its noise calls for.
//!
//! A child's value is its parent's plus k times the difference of their means, where
//! k = t² / (t² + noise). The prior deviation t of a true effect is a scale τ, common to the
//! forest, times the relevance of the split's feature. With noise 0.01 and t = 0.1, k is ½:
//!
//! ```text
//!            mean   value
//! root       0.50   0.50
//! child      0.60   0.55
//! its child  0.80   0.65
//! ```

use super::evidence::{Evidence, OverTime};
use crate::error::Result;
use crate::memory::{copied, filled, push, reserve};
use crate::random::Random;
use crate::trees::criterion::Residuals;
use crate::trees::grower::Grower;
use crate::trees::leaves::LeafValues;
use crate::trees::statistics::Entry;
use crate::trees::tree::{Node, Tree};

/// Keeps an infinite scale from being multiplied by zero.
const LEAST_RELEVANCE: f64 = 1e-9;

/// A tree whose leaves hold plain means, with what it takes to shrink them.
pub(super) struct RawTree {
    pub tree: Tree,
    /// The split whose left child is node 2 j + 1 has entry j.
    pub evidence: Vec<Evidence>,
    pub n_draws: f64,
}

impl RawTree {
    /// `entries` are in order of time, and `blocks` has each row's block.
    pub fn grow<C: Residuals>(
        grower: &Grower,
        criterion: C,
        entries: Vec<Entry<C::Target>>,
        blocks: &[u32],
        seed: u64,
    ) -> Result<Self> {
        let n_draws = entries.iter().map(|entry| entry.weight).sum();
        let mut criterion = OverTime::new(criterion, blocks, &entries, grower.columns.len())?;
        // The seed itself drives the bag.
        let tree = grower.grow(&mut criterion, entries, Random::new(!seed))?;
        Ok(Self { tree, evidence: copied(&criterion.evidence)?, n_draws })
    }

    fn splits(&self) -> impl Iterator<Item = (usize, Node, Evidence)> {
        let nodes = &self.tree.nodes;
        parents(nodes).map(|(parent, left)| (parent, nodes[parent], self.evidence[left / 2]))
    }

    /// Every node's mean, one after another.
    fn means(&self) -> Result<Vec<f64>> {
        let (tree, width) = (&self.tree, self.tree.leaves.width);
        let (covers, mut means) = (tree.covers()?, filled(0.0, tree.nodes.len() * width)?);
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            if node.is_leaf() {
                tree.add_leaves(&[index as u32], 1.0, &mut means[index * width..][..width]);
                continue;
            }
            let child = node.child as usize;
            let right_share = covers[child + 1] / covers[index];
            for k in 0..width {
                let (left, right) = (means[child * width + k], means[(child + 1) * width + k]);
                means[index * width + k] = left + (right - left) * right_share;
            }
        }
        Ok(means)
    }

    /// The tree with `n_sets` sets of values side by side in each leaf.
    /// `kept` gives k for a set, from the split's feature and noise.
    pub fn shrunk(
        &self,
        n_sets: usize,
        holds_shares: bool,
        kept: impl Fn(usize, usize, f64) -> f64,
    ) -> Result<Tree> {
        let (nodes, width) = (&self.tree.nodes, self.tree.leaves.width);
        let (means, stride) = (self.means()?, n_sets * width);
        let mut values = filled(0.0, nodes.len() * stride)?;
        let mut decrease = filled(0.0, self.tree.decrease.len())?;
        for root in values[..stride].chunks_exact_mut(width) {
            root.copy_from_slice(&means[..width]);
        }
        for (parent, node, evidence) in self.splits() {
            for set in 0..n_sets {
                let k = kept(set, node.feature.into(), evidence.noise);
                // A step of k towards the mean removes k (2 − k) of what a whole step would.
                decrease[usize::from(node.feature)] += k * (2.0 - k) * evidence.gain / self.n_draws;
                for child in [node.child as usize, node.child as usize + 1] {
                    for column in 0..width {
                        let step = means[child * width + column] - means[parent * width + column];
                        let cell = set * width + column;
                        values[child * stride + cell] = values[parent * stride + cell] + k * step;
                    }
                }
            }
        }

        let mut leaves = LeafValues { width: stride, values: Vec::new(), sparse: None };
        reserve(&mut leaves.values, nodes.len().div_ceil(2) * stride)?;
        let mut slots = Vec::new();
        for (node, values) in nodes.iter().zip(values.chunks_exact_mut(stride)) {
            push(&mut slots, if node.is_leaf() { leaves.n_slots() as u32 } else { 0 })?;
            if node.is_leaf() {
                if holds_shares {
                    values.chunks_exact_mut(width).for_each(make_shares);
                }
                leaves.values.extend_from_slice(values);
            }
        }
        Ok(Tree {
            nodes: copied(nodes)?,
            slots,
            leaves,
            cover: copied(&self.tree.cover)?,
            decrease,
        })
    }
}

/// A long step that follows a short one can carry a class's share below zero.
fn make_shares(values: &mut [f64]) {
    let total: f64 = values.iter().map(|value| value.max(0.0)).sum();
    for value in values {
        *value = value.max(0.0) / total;
    }
}

/// Each feature's summed strength of splits, weighted by the share of the rows that each divides,
/// relative to the largest such sum.
pub(super) fn relevance<'a>(
    trees: impl Iterator<Item = &'a RawTree>,
    n_features: usize,
) -> Result<Vec<f64>> {
    let mut sums = filled(0.0, n_features)?;
    for raw in trees {
        let covers = raw.tree.covers()?;
        for (index, node, evidence) in raw.splits() {
            sums[usize::from(node.feature)] += covers[index] * evidence.strength;
        }
    }
    let largest = sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    for sum in &mut sums {
        *sum = (*sum / largest).max(LEAST_RELEVANCE);
    }
    Ok(sums)
}

/// k, which is 0 for a prior deviation of zero and 1 for an infinite one.
pub(super) fn kept_share(deviation: f64, noise: f64) -> f64 {
    (1.0 + noise / (deviation * deviation)).recip()
}

/// Each node that splits, with its left child. Parents come before their children.
pub(super) fn parents(nodes: &[Node]) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    let splits = nodes.iter().enumerate().filter(|(_, node)| !node.is_leaf());
    splits.map(|(parent, node)| (parent, node.child as usize))
}
