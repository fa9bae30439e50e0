//! A tree in the users' units, for other libraries to read.

use ndarray::Array2;

use super::binning::MISSING;
use super::forest::Forest;
use crate::error::Result;
use crate::memory::filled;

/// A node to an entry. Leaves have -1 for children and feature.
pub struct Description {
    pub left: Vec<i64>,
    pub right: Vec<i64>,
    /// The child that takes missing values.
    pub missing: Vec<i64>,
    pub feature: Vec<i64>,
    pub threshold: Vec<f64>,
    pub values: Array2<f64>,
    pub cover: Vec<f64>,
}

impl Forest {
    pub fn describe(&self, index: usize) -> Result<Description> {
        let (tree, width) = (self.tree(index)?, self.width);
        let n = tree.nodes.len();
        let mut values = filled(0.0, n * width)?;
        let cover = tree.covers()?;
        let (mut left, mut right) = (filled(-1, n)?, filled(-1, n)?);
        let (mut missing, mut feature) = (filled(-1, n)?, filled(-1, n)?);
        let mut threshold = filled(0.0, n)?;
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            if node.is_leaf() {
                tree.add_leaves(&[index as u32], 1.0, &mut values[index * width..]);
                continue;
            }
            let child = node.child as usize;
            let edges = &self.binner.edges[usize::from(node.feature)];
            (left[index], right[index]) = (child as i64, child as i64 + 1);
            missing[index] = i64::from(node.next(MISSING));
            feature[index] = i64::from(node.feature);
            threshold[index] = edges.0[usize::from(node.last_left_bin())];
            let right_share = cover[child + 1] / cover[index];
            for k in 0..width {
                let (a, b) = (values[child * width + k], values[(child + 1) * width + k]);
                values[index * width + k] = a + (b - a) * right_share;
            }
        }
        let values = Array2::from_shape_vec((n, width), values)?;
        Ok(Description { left, right, missing, feature, threshold, values, cover })
    }
}
