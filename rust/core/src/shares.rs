//! Sums of `amount / count` over runs of segments.
//!
//! The running total is in 128-bit fixed point and wraps, so the difference of two totals is
//! exact however much came before. A float total would lose a short span after a long one.

use crate::control::Control;
use crate::error::Result;
use crate::memory::reserve;
use crate::timeline::Run;

/// Fixes the stream of draws: see `sampling`.
const ONE: i64 = 1 << 62;

#[derive(Default)]
pub(crate) struct Shares {
    totals: Vec<i128>,
}

impl Shares {
    pub fn new(amounts: &[i64], count: impl Fn(usize) -> u32, control: &Control) -> Result<Self> {
        let mut shares = Self::default();
        shares.refill(amounts, count, control)?;
        Ok(shares)
    }

    /// A count of zero marks a segment that no run covers.
    #[inline(always)]
    pub fn refill(
        &mut self,
        amounts: &[i64],
        count: impl Fn(usize) -> u32,
        control: &Control,
    ) -> Result<()> {
        self.totals.clear();
        reserve(&mut self.totals, amounts.len() + 1)?;
        self.totals.push(0);
        for block in control.blocks(amounts.len()) {
            let block = block?;
            let mut total = self.totals[block.start];
            self.totals.extend(amounts[block.clone()].iter().zip(block).map(
                |(&amount, segment)| {
                    let share = (ONE as f64 / f64::from(count(segment).max(1))) as i64;
                    total = total.wrapping_add(i128::from(amount) * i128::from(share));
                    total
                },
            ));
        }
        Ok(())
    }

    /// For each segment and for the end, the fixed-point total of the segments before it.
    #[inline(always)]
    pub fn totals(&self) -> &[i128] {
        &self.totals
    }

    /// The magnitude of the sum over a run.
    #[inline(always)]
    pub fn magnitude(&self, run: Run) -> f64 {
        let sum = self.totals[run.to as usize]
            .wrapping_sub(self.totals[run.from as usize])
            .unsigned_abs();
        // In two signed halves, which the processor converts itself.
        let (high, low) = ((sum >> 63) as i64, sum as i64 & i64::MAX);
        2.0 * high as f64 + low as f64 / ONE as f64
    }
}
