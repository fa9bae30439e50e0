//! The size of a bet: 2Φ(z) − 1, where z is the outcome's mean over its deviation.

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::with_capacity;

/// Loose enough for probabilities that were computed in 32 bits.
const SUM_TOLERANCE: f64 = 1e-4;
/// The size given to a row that is no distribution.
const INVALID: f64 = f64::INFINITY;

/// `chances` holds rows of `width`: a chance for each outcome, or for the second of two alone.
/// A row of NaN has size NaN.
pub fn bet_sizes(
    chances: &[f64],
    width: usize,
    outcomes: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    ensure!(outcomes.len() == width.max(2) && width > 0, "Every column needs an outcome.");
    let mut sizes = with_capacity(chances.len() / width)?;
    for block in control.blocks(chances.len() / width) {
        let block = block?;
        let rows = &chances[block.start * width..block.end * width];
        // With two classes this pass has a fixed width and no branches, so it is vectorised.
        match *outcomes {
            [down, up] if width == 1 => {
                sizes
                    .extend(rows.iter().map(|&chance| score(&[1.0 - chance, chance], &[down, up])));
            }
            [down, up] => {
                sizes.extend(rows.as_chunks::<2>().0.iter().map(|row| score(row, &[down, up])));
            }
            _ => sizes.extend(rows.chunks_exact(width).map(|row| score(row, outcomes))),
        }
        for size in sizes[block].iter_mut().filter(|size| size.is_finite()) {
            *size = libm::erf(*size);
        }
    }
    Ok(sizes)
}

/// z / √2, whose error function is the size.
#[inline(always)]
fn score(chances: &[f64], outcomes: &[f64]) -> f64 {
    let (mut total, mut sum, mut squares) = (0.0, 0.0, 0.0);
    let (mut is_untested, mut is_positive) = (true, true);
    for (&chance, &outcome) in chances.iter().zip(outcomes) {
        total += chance;
        sum += chance * outcome;
        squares += chance * outcome * outcome;
        is_untested &= chance.is_nan();
        is_positive &= chance >= 0.0;
    }
    // A certain outcome has no variance: its bet is full, or nothing if the outcome is 0.
    let scatter = (total * squares - sum * sum).max(f64::MIN_POSITIVE);
    let is_valid = is_untested | is_positive & ((total - 1.0).abs() <= SUM_TOLERANCE);
    if is_valid { sum / (2.0 * scatter).sqrt() } else { INVALID }
}
