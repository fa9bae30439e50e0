//! What one edge of a tree does to a block of rows, side by side in vector lanes.
//!
//! P goes down the tree, and the sum S of leaf value times P comes back up. An edge changes one
//! feature from (h₀, c₀) to (h₁, c₁). It multiplies P by u₁ / u₀, and credits that feature with the
//! integral of S ((h₁ - c₁) / u₁ - (h₀ - c₀) / u₀). Rows differ only in h, so at each point of the
//! quadrature a row merely chooses among the constants for staying on the path, for leaving it
//! here, and for having left it before.
//!
//! P and S come by vector of rows, and then by point.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::quadrature::{LANES, Quadrature};

/// A bit for each row of the block.
pub(super) type Rows = u128;
/// The constants of an edge at each point.
pub(super) const N_CONSTANTS: usize = 4;

/// A feature's h and c on the path so far.
#[derive(Clone, Copy)]
pub(super) struct OnPath {
    pub follows: Rows,
    pub cover: f64,
}

pub(super) struct Edge<'a, S: Simd> {
    pub simd: S,
    pub before: OnPath,
    pub after: OnPath,
    pub rule: &'a Quadrature,
    /// `N_CONSTANTS` runs, each as long as the padded rule.
    pub constants: &'a mut [f64],
}

impl<S: Simd> Edge<'_, S> {
    #[inline(always)]
    pub fn set_constants(&mut self) {
        let (simd, padded) = (self.simd, self.rule.points.len());
        let (one, c0, c1) = (f64x8::splat(simd, 1.0), self.before.cover, self.after.cover);
        for first in (0..padded).step_by(LANES) {
            let t = f64x8::from_slice(simd, &self.rule.points[first..][..LANES]);
            let weight = f64x8::from_slice(simd, &self.rule.weights[first..][..LANES]);
            let rest = one - t;
            let (over_u0, u1) = (one / (t + rest * c0), t + rest * c1);
            let credited = over_u0 * (1.0 - c0);
            let factors = [u1 * over_u0, rest * c1 * over_u0];
            let credits = [one * (1.0 - c1) / u1 - credited, -one / rest - credited];
            let constants = [factors[0], factors[1], weight * credits[0], weight * credits[1]];
            for (run, constant) in constants.iter().enumerate() {
                constant.store_slice(&mut self.constants[run * padded + first..][..LANES]);
            }
        }
    }

    /// The factors for staying and for leaving, and then the credits for the same.
    #[inline(always)]
    fn runs(&self) -> [&[f64]; N_CONSTANTS] {
        let (padded, n_points) = (self.rule.points.len(), self.rule.n_points);
        std::array::from_fn(|run| &self.constants[run * padded..][..n_points])
    }

    /// h₀ and h₁ for one vector of rows.
    #[inline(always)]
    fn masks(&self, vector: usize) -> [mask64x8<S>; 2] {
        let byte = |rows: Rows| u64::from(rows.to_le_bytes()[vector % size_of::<Rows>()]);
        [
            mask64x8::from_bitmask(self.simd, byte(self.before.follows)),
            mask64x8::from_bitmask(self.simd, byte(self.after.follows)),
        ]
    }

    /// The factor of a row that has left the path before.
    #[inline(always)]
    fn share(&self) -> f64x8<S> {
        f64x8::splat(self.simd, self.after.cover / self.before.cover)
    }

    #[inline(always)]
    fn choose(&self, mask: mask64x8<S>, chosen: f64, otherwise: f64x8<S>) -> f64x8<S> {
        mask.select(f64x8::splat(self.simd, chosen), otherwise)
    }

    /// Makes P below the edge from P above it.
    #[inline(always)]
    pub fn go_down(&self, above: &[f64x8<S>], below: &mut [f64x8<S>], n_vectors: usize) {
        let ([staying, leaving, ..], share, n) = (self.runs(), self.share(), self.rule.n_points);
        for vector in 0..n_vectors {
            let [h0, h1] = self.masks(vector);
            let (above, below) = (&above[vector * n..][..n], &mut below[vector * n..][..n]);
            for q in 0..n {
                below[q] =
                    above[q] * self.choose(h1, staying[q], self.choose(h0, leaving[q], share));
            }
        }
    }

    /// Credits the feature's `values`, and passes S up into `sums`, which `ADD` adds to.
    ///
    /// `source` is S below the edge. For a `LEAF` it is P above the edge, from which S follows.
    #[inline(always)]
    pub fn come_up<const LEAF: bool, const ADD: bool>(
        &self,
        source: &[f64x8<S>],
        leaf_value: f64,
        sums: &mut [f64x8<S>],
        values: &mut [f64x8<S>],
    ) {
        let [staying, leaving, staying_credit, leaving_credit] = self.runs();
        let (share, n) = (self.share(), self.rule.n_points);
        for (vector, value) in values.iter_mut().enumerate() {
            let [h0, h1] = self.masks(vector);
            let (source, sums) = (&source[vector * n..][..n], &mut sums[vector * n..][..n]);
            let mut credited = *value;
            for q in 0..n {
                let mut sum = source[q];
                if LEAF {
                    sum *= self.choose(h1, staying[q], self.choose(h0, leaving[q], share));
                    sum *= leaf_value;
                }
                let if_leaving = f64x8::splat(self.simd, leaving_credit[q]);
                credited = sum.mul_add(self.choose(h1, staying_credit[q], if_leaving), credited);
                sums[q] = if ADD { sums[q] + sum } else { sum };
            }
            *value = h0.select(credited, *value);
        }
    }
}
