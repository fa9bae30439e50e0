//! The scale, when a value is a bad tick, and when it is the scale that is wrong.

/// A unit is this many deviations. On smaller units the first rows move the weights too far.
pub const UNIT: f64 = 4.0;
/// A value is clipped to this many mean absolute deviations: about six standard ones.
pub const CLIP: f64 = 8.0;
/// No value is clipped before the deviation rests on this many.
pub const WARM_UP: u32 = 8;
/// A value beyond this many deviations is a misfit.
pub const FAR: f64 = 32.0;
/// So is a move of less than this share of the deviation, while that rests on few values. It
/// exposes a bad tick that came too early to be clipped.
pub const TINY: f64 = 0.125;
pub const FEW: u32 = 32;
/// After this many misfits in a row, a feature's scaling starts afresh.
pub const MOST_MISFITS: u32 = 8;
/// Keeps a scaled value finite.
pub const LEAST_UNIT: f64 = 1e-150;
