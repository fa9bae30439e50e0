//! The closed-form step.
//!
//! A negative margin adds terms of one sign only. A positive one that updates is within φ
//! deviations of zero, so what cancels there is small beside the deviation itself.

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
pub(super) struct Example {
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

    /// Records the outcome in the example. `v` is the variance of `score`.
    #[inline(always)]
    pub(super) fn step(&self, example: &mut Example, score: f64, v: f64) -> Option<Step> {
        let (phi, margin) = (self.phi, example.sign * score);
        let (phi2, cost) = (phi * phi, self.aggressiveness * example.weight);
        example.score = score;
        example.updated = (margin * margin.abs() < phi2 * v) & (v > LEAST_MARGIN_VARIANCE);
        if !example.updated {
            return None;
        }
        let hardness = match self.variant {
            Variant::One => 1.0,
            Variant::Two => v / (v + 0.5 / cost),
        };
        // Every row waits for this chain, so it has one root, and its divisions run beside it.
        let (zeta, scaled) = (1.0 + phi2 * hardness, phi2 * margin * hardness);
        let root = (scaled * scaled + 4.0 * phi2 * v * zeta).sqrt();
        let alpha = (root - margin * (1.0 + zeta)).abs() * (hardness / (2.0 * v * zeta));
        if self.variant == Variant::One && alpha > cost {
            let t = cost * phi * v.sqrt();
            let shrink = 0.5 * t * (t + (t * t + 4.0).sqrt());
            return Some(Step { gain: cost * example.sign, shrink });
        }
        Some(Step { gain: alpha * example.sign, shrink: alpha * (0.5 * (root - scaled)) })
    }
}
