//! Turns scores into probabilities by an online softmax fit with one positive slope.
//!
//! With no intercepts, the likeliest class is always the one with the best score. The fit sees
//! each row's scores before the row is learned, so they are out of sample.

use super::record::CalibrationRecord;
use crate::error::Result;
use crate::state::check_fit;

/// The slope moves once in this many rows, so that rows do not wait for each other.
const ROWS_PER_STEP: u64 = 16;
const SLOPE_MEMORY: f64 = 20_000.0;
const SPREAD_MEMORY: f64 = 1_000.0;
/// In root mean squares. An outlier must not throw the slope.
const CLIP: f64 = 8.0;
const SLOPES: (f64, f64) = (1e-6, 1e3);

#[derive(Clone, Copy, Default)]
pub(super) struct Calibration {
    n_rows: u64,
    slope: f64,
    mean_square: f64,
    inverse_spread: f64,
    curvature: f64,
    /// Sums over the rows since the last step.
    gradient: f64,
    squares: f64,
    weight: f64,
}

impl Calibration {
    /// The factor that turns scores into logits.
    pub fn sharpness(&self) -> f64 {
        self.slope * self.inverse_spread
    }

    /// A single score is that of class 1 against class 0.
    #[inline(always)]
    pub fn observe(&mut self, scores: &[f64], class: usize, weight: f64) {
        let standard = |score: f64| (score * self.inverse_spread).clamp(-CLIP, CLIP);
        let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
        let observed;
        if let [score] = *scores {
            let z = standard(score);
            let odds = (-self.slope * z.abs()).exp();
            // Measured from the likelier class, so that the exponential cannot overflow.
            (total, first, second) = (1.0 + odds, -odds * z.abs(), odds * z * z);
            observed = z * class as f64 - z.max(0.0);
            self.squares += score * score;
        } else {
            let best = standard(scores.iter().copied().fold(f64::MIN, f64::max));
            for &score in scores {
                let z = standard(score) - best;
                let odds = (self.slope * z).exp();
                (total, first, second) = (total + odds, first + odds * z, second + odds * z * z);
            }
            observed = standard(scores[class]) - best;
            self.squares += scores.iter().map(|s| s * s).sum::<f64>() / scores.len() as f64;
        }
        let inverse = 1.0 / total;
        let expected = first * inverse;
        self.gradient += weight * (observed - expected);
        self.curvature += weight * (second * inverse - expected * expected);
        self.weight += weight;
        self.n_rows = self.n_rows.wrapping_add(1);
        if self.n_rows.is_multiple_of(ROWS_PER_STEP) {
            self.step();
        }
    }

    fn step(&mut self) {
        let rows = ROWS_PER_STEP as f64;
        // Damping by the rows' own weight keeps the first steps, and sure streams, from leaping.
        let change = self.gradient / (self.curvature.max(0.0) + self.weight / 4.0);
        self.slope = (self.slope + change).clamp(SLOPES.0, SLOPES.1);
        self.curvature *= 1.0 - rows / SLOPE_MEMORY;
        let share = rows / (self.n_rows as f64).clamp(rows, SPREAD_MEMORY);
        self.mean_square += share * (self.squares / rows - self.mean_square);
        self.inverse_spread =
            if self.mean_square > 0.0 { self.mean_square.sqrt().recip() } else { 0.0 };
        (self.gradient, self.squares, self.weight) = (0.0, 0.0, 0.0);
    }

    pub fn to_record(self) -> CalibrationRecord {
        CalibrationRecord {
            n_rows: self.n_rows,
            slope: self.slope,
            mean_square: self.mean_square,
            inverse_spread: self.inverse_spread,
            curvature: self.curvature,
            gradient: self.gradient,
            squares: self.squares,
            weight: self.weight,
        }
    }

    pub fn from_record(record: CalibrationRecord) -> Result<Self> {
        let CalibrationRecord {
            n_rows,
            slope,
            mean_square,
            inverse_spread,
            curvature,
            gradient,
            squares,
            weight,
        } = record;
        let sizes = [slope, mean_square, inverse_spread, squares, weight];
        check_fit(sizes.iter().all(|size| (0.0..f64::INFINITY).contains(size)))?;
        check_fit(gradient.is_finite() && curvature.is_finite())?;
        Ok(Self {
            n_rows,
            slope,
            mean_square,
            inverse_spread,
            curvature,
            gradient,
            squares,
            weight,
        })
    }
}
