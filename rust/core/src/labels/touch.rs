//! Finds the first bar that leaves a price band, in time logarithmic in the horizon.

use std::borrow::Cow;

use fearless_simd::{f64x8, prelude::*};

use crate::error::Result;
use crate::memory;

const BLOCK: usize = 32;

/// A price touches the band if it reaches either edge.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub lower: f64,
    pub upper: f64,
}

/// The lowest and highest price of each bar, or of each block of bars.
pub(super) struct Extremes<'a> {
    pub low: Cow<'a, [f64]>,
    pub high: Cow<'a, [f64]>,
}

impl Extremes<'_> {
    /// The first touch among the `BLOCK` entries that start at `from`.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, from: usize, band: Band) -> Option<usize> {
        let block = from..from + BLOCK;
        let (Some(low), Some(high)) = (self.low.get(block.clone()), self.high.get(block)) else {
            let touches = |&at: &usize| self.low[at] <= band.lower || self.high[at] >= band.upper;
            return (from..self.low.len()).find(touches);
        };
        let mut touches = 0;
        for lane in (0..BLOCK).step_by(8) {
            let below = f64x8::from_slice(simd, &low[lane..lane + 8]).simd_le(band.lower);
            let above = f64x8::from_slice(simd, &high[lane..lane + 8]).simd_ge(band.upper);
            touches |= (below | above).to_bitmask() << lane;
        }
        (touches != 0).then(|| from + touches.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn of_blocks(&self) -> Result<Extremes<'static>> {
        let lowest = |block: &[f64]| block.iter().fold(block[0], |a, &b| if b < a { b } else { a });
        let highest =
            |block: &[f64]| block.iter().fold(block[0], |a, &b| if b > a { b } else { a });
        Ok(Extremes {
            low: memory::collected(self.low.chunks(BLOCK).map(lowest))?.into(),
            high: memory::collected(self.high.chunks(BLOCK).map(highest))?.into(),
        })
    }
}

/// A tree of ranges: the bars' extremes, then those of blocks of bars, of blocks of blocks, and so
/// on. A search climbs while it finds no touch, and then descends into the block that has one.
pub(super) struct RangeTree<'a> {
    bars: Extremes<'a>,
    blocks: Vec<Extremes<'a>>,
}

impl<'a> RangeTree<'a> {
    #[inline(always)]
    pub fn new(bars: Extremes<'a>) -> Result<Self> {
        let mut blocks = vec![bars.of_blocks()?];
        while let Some(top) = blocks.last().filter(|top| top.low.len() > BLOCK) {
            blocks.push(top.of_blocks()?);
        }
        Ok(Self { bars, blocks })
    }

    /// The first bar of `from..=to` that touches the band.
    #[inline(always)]
    pub fn first_touch<S: Simd>(
        &self,
        simd: S,
        from: usize,
        to: usize,
        band: Band,
    ) -> Option<usize> {
        if let Some(found) = self.bars.scan(simd, from, band) {
            return (found <= to).then_some(found);
        }
        let (mut height, mut next, mut last) = (0, from, to);
        let mut found = loop {
            if next + BLOCK > last {
                return None;
            }
            // The next block may begin among the entries just seen, which touch nothing.
            (next, last) = (next / BLOCK + 1, last / BLOCK);
            if let Some(found) = self.blocks.get(height)?.scan(simd, next, band) {
                break found;
            }
            height += 1;
        };
        if found > last {
            return None;
        }
        for level in self.blocks[..height].iter().rev() {
            found = level.scan(simd, found * BLOCK, band)?;
        }
        self.bars.scan(simd, found * BLOCK, band).filter(|&found| found <= to)
    }
}
