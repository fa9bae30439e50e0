//! The closed-form step, arranged so that nothing cancels.

use std::hint::select_unpredictable;

/// Guards against underflow only: plain CW on noise shrinks variances exponentially.
pub(super) const LEAST_VARIANCE: f64 = 1e-100;
/// A row whose margin has less variance than this is zero, as far as floats can tell.
const LEAST_MARGIN_VARIANCE: f64 = 1e-290;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    One,
    Two,
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub variant: Variant,
    /// C, which may be infinite.
    pub aggressiveness: f64,
    /// The normal quantile of the confidence.
    pub phi: f64,
    pub forgetting: f64,
}

/// One row as a two-class learner sees it.
#[derive(Clone, Copy, Default)]
pub(super) struct Lesson {
    pub sign: f64,
    pub weight: f64,
    /// The learner writes here its score before the update.
    pub score: f64,
    pub updated: bool,
}

/// The mean moves by `gain * Σx`, and the margin's variance is divided by `1 + shrink`.
pub(super) struct Step {
    pub gain: f64,
    pub shrink: f64,
}

impl Rule {
    /// The factor by which forgetting inflates variances at each row, if it does.
    pub(super) fn inflation(&self) -> Option<f64> {
        (self.forgetting > 0.0).then(|| 1.0 / (1.0 - self.forgetting))
    }

    /// Records the outcome in the lesson. `v` is the variance of `score`.
    #[inline(always)]
    pub(super) fn step(&self, lesson: &mut Lesson, score: f64, v: f64) -> Option<Step> {
        let (phi, margin) = (self.phi, lesson.sign * score);
        let (phi2, cost) = (phi * phi, self.aggressiveness * lesson.weight);
        lesson.score = score;
        lesson.updated = (margin * margin.abs() < phi2 * v) & (v > LEAST_MARGIN_VARIANCE);
        if !lesson.updated {
            return None;
        }
        let (hardness, cap) = match self.variant {
            Variant::One => (1.0, cost),
            Variant::Two => (v / (v + 0.5 / cost), f64::INFINITY),
        };
        let (zeta, scaled) = (1.0 + phi2 * hardness, phi2 * margin * hardness);
        let root = (scaled * scaled + 4.0 * phi2 * v * zeta).sqrt();
        let sum = root + margin.abs() * (1.0 + zeta);
        // Two forms of one root of a quadratic. Each adds terms of one sign on its own side.
        let [top, bottom] = select_unpredictable(
            margin <= 0.0,
            [sum, 2.0 * zeta],
            [2.0 * (phi2 * v - margin * margin), sum],
        );
        let alpha = top / bottom * (hardness / v);
        let alpha = if alpha < cap { alpha } else { cap };
        let t = alpha * (phi * v.sqrt());
        Some(Step { gain: alpha * lesson.sign, shrink: 0.5 * t * (t + (t * t + 4.0).sqrt()) })
    }
}
