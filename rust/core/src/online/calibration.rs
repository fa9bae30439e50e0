//! Turns scores into probabilities by an online softmax fit with one positive slope.
//!
//! With no intercepts, the likeliest class is always the one with the best score. The fit sees
//! each row's scores before the row is learned, so they are out of sample.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::record::CalibrationRecord;
use super::rule::Example;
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

    /// Takes in rows of two classes, whose one score is that of class 1 against class 0.
    #[inline(always)]
    pub fn observe_two<S: Simd>(&mut self, simd: S, mut examples: &[Example]) {
        while !examples.is_empty() {
            // The slope is the same for all of these rows, so they go side by side.
            let until_step = (ROWS_PER_STEP - self.n_rows % ROWS_PER_STEP) as usize;
            let rows;
            (rows, examples) = examples.split_at(until_step.min(examples.len()).min(8));
            let margin = |lane: usize| rows.get(lane).map_or(0.0, |row| row.score * row.sign);
            let z = (f64x8::from_fn(simd, margin) * self.inverse_spread).max(-CLIP).min(CLIP);
            // Measured from the likelier class, so that the exponential cannot overflow.
            let odds = exp_of_negative(z.abs() * -self.slope);
            let chance = odds / (odds + 1.0);
            let errors = (z.min(0.0) + chance * z.abs()).to_array();
            let variances = ((chance - chance * chance) * z * z).to_array();
            let mut updated = *self;
            for (lane, row) in rows.iter().enumerate() {
                updated.add(row.weight, errors[lane], variances[lane], row.score * row.score);
            }
            *self = updated;
            self.count(rows.len());
        }
    }

    /// Takes in a row with a score for each class.
    #[inline(always)]
    pub fn observe_many(&mut self, scores: &[f64], class: usize, weight: f64) {
        let best = self.standard(scores.iter().copied().fold(f64::MIN, f64::max));
        let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
        for &score in scores {
            let z = self.standard(score) - best;
            let odds = (self.slope * z).exp();
            (total, first, second) = (total + odds, first + odds * z, second + odds * z * z);
        }
        let expected = first / total;
        let error = self.standard(scores[class]) - best - expected;
        let square = scores.iter().map(|s| s * s).sum::<f64>() / scores.len() as f64;
        self.add(weight, error, second / total - expected * expected, square);
        self.count(1);
    }

    #[inline(always)]
    fn standard(&self, score: f64) -> f64 {
        (score * self.inverse_spread).clamp(-CLIP, CLIP)
    }

    /// `error` is the true class's standard score less its expectation under the softmax.
    #[inline(always)]
    fn add(&mut self, weight: f64, error: f64, variance: f64, square: f64) {
        self.gradient += weight * error;
        self.curvature += weight * variance;
        self.squares += square;
        self.weight += weight;
    }

    #[inline(always)]
    fn count(&mut self, n_rows: usize) {
        self.n_rows = self.n_rows.wrapping_add(n_rows as u64);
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

/// eˣ for x ≤ 0, to 13 digits. The library's `exp` takes no vectors.
#[inline(always)]
fn exp_of_negative<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    /// Adding this rounds a float to an integer, which it leaves in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let x = x.max(-700.0);
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let power_of_two: f64x8<S> = ((rounded.bitcast::<u64x8<S>>() + 1023) << 52).bitcast();
    let mut series = f64x8::splat(x.simd, 1.0);
    for order in (1..12).rev() {
        series = (rest * (1.0 / f64::from(order))).mul_add(series, 1.0);
    }
    power_of_two * series
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_exponential_equals_the_librarys() {
        for x in (0..70_000).map(|step| -0.01 * f64::from(step)) {
            let found = dispatch!(Level::new(), simd => exp_of_negative(f64x8::splat(simd, x))[0]);
            assert!((found / x.exp() - 1.0).abs() < 1e-13);
        }
    }
}
