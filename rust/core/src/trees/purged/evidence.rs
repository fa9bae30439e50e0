//! Ranks splits by their evidence over time, and not by their gain over rows.
//!
//! Each offered feature puts forward its best split, and the one with the largest gain / D wins.
//! The inflation D is the variance of the split's effect between blocks of time (see `blocks`),
//! over what it would be if the rows were independent, and at least 1.
//!
//! The plain variance counts a true effect as noise, so that the best split in the world would
//! score no more than the number of blocks. The jackknife does not, but over few blocks it is often
//! small by chance. So it is given a margin, which is wider the fewer they are, and the smaller of
//! the two counts.

use fearless_simd::prelude::*;

use super::blocks::{BlockSums, Spread};
use crate::error::Result;
use crate::memory::{filled, with_capacity};
use crate::trees::criterion::{Criterion, Residuals, Summary};
use crate::trees::leaves::LeafValues;
use crate::trees::splitting::{Split, Splitter};
use crate::trees::statistics::{Entry, LANES};

/// Over m blocks the jackknife is multiplied by 1 + `MARGIN_BLOCKS` / m, up to `WIDEST_MARGIN`.
const MARGIN_BLOCKS: f64 = 20.0;
const WIDEST_MARGIN: f64 = 4.0;

/// What is known of a split that was made.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    /// The impurity removed, before any shrinkage.
    pub gain: f64,
    /// The variance of the difference between the children's means, over that of the target:
    /// D / (n p (1 − p)).
    pub noise: f64,
    /// That difference over its standard error, squared.
    pub strength: f64,
}

impl Evidence {
    /// `weight` and `squares` are the node's n and Σ r².
    #[inline(always)]
    pub fn new(gain: f64, spread: &Spread, weight: f64, squares: f64) -> Self {
        let inflation = inflation(spread, squares);
        let strength = spread.effect / (inflation * spread.balance * squares);
        Self {
            gain,
            noise: inflation / (weight * spread.balance),
            strength: if strength.is_finite() { strength.max(0.0) } else { 0.0 },
        }
    }
}

/// D. It is 1 also where the residuals are lost to rounding.
#[inline(always)]
fn inflation(spread: &Spread, squares: f64) -> f64 {
    let margin = (1.0 + MARGIN_BLOCKS * spread.concentration).min(WIDEST_MARGIN);
    let ratio = spread.plain.min(margin * spread.jackknife) / (spread.balance * squares);
    if ratio.is_finite() { ratio.max(1.0) } else { 1.0 }
}

/// A criterion that lets another find each feature's best split, and chooses among those.
///
/// Entries are in order of time, and weigh as much as they were drawn.
pub(super) struct OverTime<'a, C> {
    inner: C,
    sums: BlockSums<'a>,
    weight: f64,
    candidates: Vec<Split>,
    /// One for each candidate, summed over the outputs.
    spreads: Vec<Spread>,
    /// One for each split, in the order made.
    pub evidence: Vec<Evidence>,
}

impl<'a, C: Residuals> OverTime<'a, C> {
    pub fn new(
        inner: C,
        blocks: &'a [u32],
        root: &[Entry<C::Target>],
        n_columns: usize,
    ) -> Result<Self> {
        Ok(Self {
            inner,
            sums: BlockSums::new(blocks, root)?,
            weight: 0.0,
            candidates: with_capacity(n_columns)?,
            spreads: filled(Spread::default(), n_columns)?,
            evidence: with_capacity(root.len())?,
        })
    }

    /// Fills in the candidates' spreads, and returns Σ r².
    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        splitter: &Splitter,
        entries: &[Entry<C::Target>],
    ) -> f64 {
        self.spreads[..self.candidates.len()].fill(Spread::default());
        let mut squares = 0.0;
        for output in 0..self.inner.n_outputs() {
            squares += self.sums.load(entries, self.inner.residual(output));
            let mut spreads = self.spreads.iter_mut();
            for splits in self.candidates.chunk_by(|a, b| a.column / LANES == b.column / LANES) {
                // A lane without a candidate runs idle.
                let mut tests = [splits[0].test(); LANES];
                for split in splits {
                    tests[split.column % LANES] = split.test();
                }
                let bins = splitter.lanes_of(&splits[0], entries.len());
                let lanes = self.sums.spreads(simd, tests, bins);
                for (split, sum) in splits.iter().zip(&mut spreads) {
                    sum.add(lanes[split.column % LANES]);
                }
            }
        }
        squares
    }
}

impl<C: Residuals> Criterion for OverTime<'_, C> {
    type Target = C::Target;

    fn width(&self) -> usize {
        self.inner.width()
    }

    #[inline(always)]
    fn summarise(&mut self, entries: &[Entry<C::Target>]) -> Summary {
        let summary = self.inner.summarise(entries);
        self.weight = summary.weight;
        summary
    }

    #[inline(always)]
    fn split<S: Simd>(
        &mut self,
        simd: S,
        splitter: &mut Splitter,
        entries: &[Entry<C::Target>],
    ) -> Option<Split> {
        self.candidates.clear();
        splitter.favours_even = true;
        splitter.candidates = Some(std::mem::take(&mut self.candidates));
        self.inner.split(simd, splitter, entries);
        self.candidates = splitter.candidates.take().unwrap_or_default();
        let squares = self.measure(simd, splitter, entries);

        let (mut best, mut best_score) = (None, -1.0);
        for (split, spread) in self.candidates.iter().zip(&self.spreads) {
            let inflation = inflation(spread, squares);
            if split.gain / inflation > best_score {
                (best, best_score) = (Some((split, spread)), split.gain / inflation);
            }
        }
        let (&split, spread) = best?;
        // This undoes the splitter's discount for being uneven.
        let gain = split.gain / (2.0 * spread.balance.sqrt());
        self.evidence.push(Evidence::new(gain, spread, self.weight, squares));
        Some(split)
    }

    #[inline(always)]
    fn leaf(&mut self, leaves: &mut LeafValues) -> Result<u32> {
        self.inner.leaf(leaves)
    }
}
