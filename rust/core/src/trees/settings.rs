//! How far a tree grows, and how it chooses its splits.

#[derive(Clone, Copy)]
pub struct Settings {
    /// Rank a classifier's splits by entropy, and not by Gini impurity.
    pub entropy: bool,
    /// The number of features that each node is offered.
    pub max_features: usize,
    pub max_depth: usize,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
    pub min_weight_fraction_leaf: f64,
}

impl Settings {
    /// The fewest distinct rows that a node needs in order to be split.
    pub(super) fn min_rows_to_split(&self) -> usize {
        self.min_samples_split.max(self.min_samples_leaf.saturating_mul(2))
    }
}
