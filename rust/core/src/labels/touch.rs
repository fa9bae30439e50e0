//! Finds the first bar that leaves a price band, in time logarithmic in the horizon.

use fearless_simd::{f64x8, prelude::*};

const FAN: usize = 32;

/// Lows and highs, with a block of padding that touches nothing.
struct Extremes {
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Extremes {
    fn new(low: impl Iterator<Item = f64>, high: impl Iterator<Item = f64>) -> Self {
        Self {
            low: low.chain([f64::INFINITY; FAN]).collect(),
            high: high.chain([f64::NEG_INFINITY; FAN]).collect(),
        }
    }

    /// The first touch among the `FAN` entries that start at `from`.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, from: usize, (lower, upper): (f64, f64)) -> Option<usize> {
        let (low, high) = (&self.low[from..][..FAN], &self.high[from..][..FAN]);
        let mut touches = 0;
        for lane in (0..FAN).step_by(8) {
            let below = f64x8::from_slice(simd, &low[lane..lane + 8]).simd_le(lower);
            let above = f64x8::from_slice(simd, &high[lane..lane + 8]).simd_ge(upper);
            touches |= (below | above).to_bitmask() << lane;
        }
        (touches != 0).then(|| from + touches.trailing_zeros() as usize)
    }
}

/// The bars' extremes, then those of blocks of bars, of blocks of blocks, and so on.
pub(super) struct Ladder(Vec<Extremes>);

impl Ladder {
    #[inline(always)]
    pub fn new(low: impl Iterator<Item = f64>, high: impl Iterator<Item = f64>) -> Self {
        let mut levels = vec![Extremes::new(low, high)];
        while let Some(top) = levels.last().filter(|top| top.low.len() > 2 * FAN) {
            let (low, high) = (top.low.chunks_exact(FAN), top.high.chunks_exact(FAN));
            let coarser = Extremes::new(
                low.map(|block| {
                    block.iter().fold(f64::INFINITY, |a, &b| if b < a { b } else { a })
                }),
                high.map(|block| {
                    block.iter().fold(f64::NEG_INFINITY, |a, &b| if b > a { b } else { a })
                }),
            );
            levels.push(coarser);
        }
        Self(levels)
    }

    pub fn range(&self, bar: usize) -> (f64, f64) {
        (self.0[0].low[bar], self.0[0].high[bar])
    }

    /// The first bar of `from..=to` that reaches either edge of the band.
    #[inline(always)]
    pub fn first_touch<S: Simd>(
        &self,
        simd: S,
        from: usize,
        to: usize,
        band: (f64, f64),
    ) -> Option<usize> {
        let (mut height, mut next, mut last) = (0, from, to);
        let mut found = loop {
            if next > last {
                return None;
            }
            if let Some(found) = self.0.get(height)?.scan(simd, next, band) {
                break found;
            }
            if next + FAN > last {
                return None;
            }
            // The next block may begin among the entries just seen, which touch nothing.
            (height, next, last) = (height + 1, next / FAN + 1, last / FAN);
        };
        for level in self.0[..height].iter().rev() {
            found = level.scan(simd, found * FAN, band)?;
        }
        (found <= to).then_some(found)
    }
}
