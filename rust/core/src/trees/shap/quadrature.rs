//! Gauss–Legendre quadrature on [0, 1].

use std::f64::consts::PI;

use crate::error::Result;
use crate::memory::filled;

/// Floats to a vector.
pub(super) const LANES: usize = 8;
/// The first guess is so close that each step doubles the number of right digits.
const NEWTON_STEPS: usize = 6;

/// With n points it integrates polynomials of a degree below 2n exactly.
pub(super) struct Quadrature {
    pub n_points: usize,
    /// Both are padded to whole vectors, with points of no weight.
    pub points: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Quadrature {
    pub fn new(n_points: usize) -> Result<Self> {
        let padded = n_points.next_multiple_of(LANES);
        let (mut points, mut weights) = (filled(0.5, padded)?, filled(0.0, padded)?);
        for index in 0..n_points {
            let mut root = (PI * (index as f64 + 0.75) / (n_points as f64 + 0.5)).cos();
            for _ in 0..NEWTON_STEPS {
                let (value, slope) = legendre(n_points, root);
                root -= value / slope;
            }
            let (_, slope) = legendre(n_points, root);
            points[index] = root.midpoint(1.0);
            weights[index] = 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope);
        }
        Ok(Self { n_points, points, weights })
    }
}

/// The value and the slope of the Legendre polynomial of this degree.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut previous, mut value) = (0.0, 1.0);
    for k in (0..degree).map(|k| k as f64) {
        (previous, value) = (value, ((2.0 * k + 1.0) * x * value - k * previous) / (k + 1.0));
    }
    (value, degree as f64 * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_power_is_integrated_exactly() {
        for n in [1, 2, 9, 45, 300] {
            let Quadrature { points, weights, .. } = Quadrature::new(n).unwrap();
            let terms = points.iter().zip(weights).map(|(t, w)| w * t.powi(2 * n as i32 - 1));
            assert!((terms.sum::<f64>() * 2.0 * n as f64 - 1.0).abs() < 1e-11);
        }
    }
}
