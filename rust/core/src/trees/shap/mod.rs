//! Path-dependent SHAP values.
//!
//! On the path to a leaf, each distinct feature has h, which is 1 if the row follows all its splits
//! and otherwise 0, and c, the product of the shares of cover that those splits keep. With
//! u = h t + c (1 - t), the leaf gives the feature its value times the integral over t in [0, 1] of
//! (h - c) / u times the product P of every feature's u. That is a polynomial, so quadrature is
//! exact, and no step subtracts large numbers however deep the tree is.

mod edge;
mod quadrature;
mod walk;

use fearless_simd::{Level, dispatch};
use ndarray::Array3;

use self::quadrature::{LANES, Quadrature};
use self::walk::{MOST_ROWS, Walk};
use super::forest::Forest;
use super::tree::Tree;
use crate::control::Control;
use crate::error::Result;
use crate::features::Features;
use crate::memory::{filled, push, with_capacity};

impl Forest {
    /// The mean output over the training rows, from which SHAP values are measured.
    pub fn expected_values(&self) -> Result<Vec<f64>> {
        let mut sums = filled(0.0, self.width)?;
        for (tree, vote) in self.voters() {
            let covers = tree.covers()?;
            for leaf in (0..covers.len()).filter(|&node| tree.nodes[node].is_leaf()) {
                tree.add_leaves(&[leaf as u32], vote * covers[leaf] / covers[0], &mut sums);
            }
        }
        self.average(&mut sums);
        Ok(sums)
    }

    /// Rows by features by outputs. Progress is counted in rows.
    pub fn shap_values(&self, features: Features, control: &Control) -> Result<Array3<f64>> {
        let bins = self.bin(features, control)?;
        let (n_rows, n_features, width) = (features.n_rows(), features.n_features(), self.width);
        let mut values = filled(0.0, bins.len().saturating_mul(width))?;
        let rules = self.quadratures(control)?;
        // Where the outputs always sum to one, the first one's values follow from the others'.
        let first = usize::from(width > 1 && self.trees.iter().all(|t| t.leaves.are_shares()));
        let block = n_rows.div_ceil(control.threads()).next_multiple_of(LANES).clamp(1, MOST_ROWS);
        let blocks =
            bins.chunks(block * n_features).zip(values.chunks_mut(block * n_features * width));
        let n_nodes: usize = self.trees.iter().map(|tree| tree.nodes.len()).sum();
        control.map(blocks, n_rows.saturating_mul(n_nodes), |(bins, values)| {
            let rows = self.binner.view(bins);
            dispatch!(Level::new(), simd => {
                let mut walk = Walk::new(simd, rows)?;
                for output in first..width {
                    for ((tree, &vote), rule) in self.voters().zip(&rules) {
                        walk.add_tree(tree, vote, output, rule)?;
                        control.check()?;
                    }
                    walk.take_values(values.iter_mut().skip(output).step_by(width));
                }
                Result::Ok(())
            })?;
            for cell in values.chunks_exact_mut(width).filter(|_| first == 1) {
                cell[0] = 0.0 - cell[1..].iter().sum::<f64>();
            }
            self.average(values);
            control.advance(rows.n_rows());
            Ok(())
        })?;
        Ok(Array3::from_shape_vec((n_rows, n_features, width), values)?)
    }

    /// For each tree, the shortest rule that is exact.
    fn quadratures(&self, control: &Control) -> Result<Vec<Quadrature>> {
        let mut rules = with_capacity(self.trees.len())?;
        let mut uses = filled(0, self.binner.n_features())?;
        for tree in &self.trees {
            rules.push(Quadrature::new(most_features_on_a_path(tree, &mut uses)?.div_ceil(2))?);
            control.check()?;
        }
        Ok(rules)
    }
}

/// `uses` counts each feature's splits on the present path. It comes and is left all zero.
fn most_features_on_a_path(tree: &Tree, uses: &mut [u32]) -> Result<usize> {
    enum Step {
        Enter(u32),
        Leave(usize),
    }
    let (mut steps, mut distinct, mut most) = (vec![Step::Enter(0)], 0, 0);
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(index) => {
                let node = tree.nodes[index as usize];
                if node.is_leaf() {
                    continue;
                }
                let feature = usize::from(node.feature);
                distinct += usize::from(uses[feature] == 0);
                uses[feature] += 1;
                most = most.max(distinct);
                push(&mut steps, Step::Leave(feature))?;
                push(&mut steps, Step::Enter(node.child))?;
                push(&mut steps, Step::Enter(node.child + 1))?;
            }
            Step::Leave(feature) => {
                uses[feature] -= 1;
                distinct -= usize::from(uses[feature] == 0);
            }
        }
    }
    Ok(most)
}
