//! Ranks splits by their evidence over time, and not by their gain over rows.
//!
//! A split sends the share p of a node left. A row with residual r then contributes
//! e = (1[left] − p) r, and the gain is proportional to (Σ e)². Rows of one block of time share
//! their luck, so the variance of Σ e is Σ_blocks (Σ e)², which is D times the p (1 − p) Σ r² of
//! independent rows. Take two splits of sixteen rows, with p = ½, p (1 − p) Σ r² = 4, and one gain:
//!
//! ```text
//!            first block        second block       Σ e by block    D
//! residual   + + - - + + - -    + + - - + + - -
//! steady     L L L R L R R R    L L L R L R R R       2    2       2
//! lucky      L L R R L L R R    L R L R L R L R       4    0       4
//! ```
//!
//! The feature with the largest gain / D wins, its gain being discounted if the split is uneven.
//! A true effect also swells the blocks' sums, which
//! matters when blocks are few: the best split in the world would then score no more than their
//! number. So the variance is at most `JACKKNIFE_FACTOR` times that of the jackknife over blocks,
//! from which an effect that every block shows has been taken out. That brings the steady split's
//! D down to 1, the least allowed.

use fearless_simd::{f64x4, prelude::*};

use crate::error::Result;
use crate::memory::{filled, with_capacity};
use crate::trees::criterion::{Criterion, Residuals, Summary};
use crate::trees::leaves::LeafValues;
use crate::trees::splitting::{Split, Splitter};
use crate::trees::statistics::Entry;

/// With few blocks the jackknife is often small by chance, so it has to win by this much.
const JACKKNIFE_FACTOR: f64 = 4.0;
/// The least that the other blocks are taken to know of a split, as a share.
const LEAST_REST: f64 = 1e-3;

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

/// Sums over a node's rows: weight, weighted residual, and the same for those that go left.
type Sums = [f64; 4];

/// A criterion that lets another find each feature's best split, and chooses among those.
///
/// Entries weigh as much as they were drawn. Those of a block stand together, since the rows are
/// in order of time and partitioning at most reverses their order.
pub(super) struct OverTime<'a, C> {
    inner: C,
    /// Each row's block of time.
    blocks: &'a [u32],
    weight: f64,
    candidates: Vec<Split>,
    /// For each entry of the node, its block's place among the node's blocks, from 1.
    places: Vec<u32>,
    /// The running sums at the end of each block, after a first row of zeros.
    running: Vec<Sums>,
    /// One for each split, in the order made.
    pub evidence: Vec<Evidence>,
}

impl<'a, C: Residuals> OverTime<'a, C> {
    pub fn new(inner: C, blocks: &'a [u32], n_entries: usize, n_columns: usize) -> Result<Self> {
        Ok(Self {
            inner,
            blocks,
            weight: 0.0,
            candidates: with_capacity(n_columns)?,
            places: filled(0, n_entries)?,
            running: filled([0.0; 4], n_entries + 1)?,
            evidence: with_capacity(n_entries)?,
        })
    }

    /// Numbers the node's blocks, and returns Σ r².
    #[inline(always)]
    fn prepare(&mut self, entries: &[Entry<C::Target>]) -> f64 {
        let mut squares = 0.0;
        for output in 0..self.inner.n_outputs() {
            let residual = self.inner.residual(output);
            let (mut place, mut previous) = (0, u32::MAX);
            for (entry, slot) in entries.iter().zip(&mut self.places) {
                let block = self.blocks[entry.row as usize];
                place += u32::from(block != previous);
                (*slot, previous) = (place, block);
                squares += entry.weight * residual(entry.target).powi(2);
            }
        }
        squares
    }

    /// A split's evidence, and its D.
    #[inline(always)]
    fn weigh<S: Simd>(
        &mut self,
        simd: S,
        splitter: &Splitter,
        entries: &[Entry<C::Target>],
        split: &Split,
        squares: f64,
    ) -> (Evidence, f64) {
        let (test, n_blocks) = (split.test(), self.places[entries.len() - 1] as usize);
        let (mut plain, mut jackknife, mut effect, mut balance) = (0.0, 0.0, 0.0, 0.0);
        for output in 0..self.inner.n_outputs() {
            let residual = self.inner.residual(output);
            let mut sums = f64x4::splat(simd, 0.0);
            let bins = splitter.bins_of(split, entries.len());
            for ((entry, bin), &place) in entries.iter().zip(bins).zip(&self.places) {
                const SIDES: [Sums; 2] = [[1.0; 4], [1.0, 1.0, 0.0, 0.0]];
                let side = f64x4::load_array_ref(simd, &SIDES[usize::from(test.goes_right(bin))]);
                let r = residual(entry.target);
                sums += f64x4::load_array(simd, [1.0, r, 1.0, r]) * side * entry.weight;
                // Every row overwrites its block's sums, which spares a branch at the block's end.
                sums.store_array(&mut self.running[place as usize]);
            }
            let spread = Spread::of(&self.running[..=n_blocks]);
            plain += spread.plain;
            jackknife += spread.jackknife;
            effect += spread.total.powi(2);
            balance = spread.balance;
        }
        let independent = balance * squares;
        // This also turns the 0 / 0 of residuals that underflow into 1.
        let inflation = (plain.min(JACKKNIFE_FACTOR * jackknife) / independent).max(1.0);
        let evidence = Evidence {
            gain: split.gain / (2.0 * balance.sqrt()),
            noise: inflation / (self.weight * balance),
            strength: (effect / (inflation * independent)).max(0.0),
        };
        (evidence, inflation)
    }
}

/// How Σ e spreads over the blocks, for one output.
struct Spread {
    /// p (1 − p).
    balance: f64,
    total: f64,
    plain: f64,
    jackknife: f64,
}

impl Spread {
    #[inline(always)]
    fn of(running: &[Sums]) -> Self {
        let [weight, residual, left_weight, left_residual] = running[running.len() - 1];
        let p = left_weight / weight;
        let (balance, total) = (p * (1.0 - p), left_residual - p * residual);
        let scale = (weight * balance).recip();
        let (mut plain, mut jackknife) = (0.0, 0.0);
        for (before, after) in running.iter().zip(&running[1..]) {
            let [weight, residual, left_weight, left_residual] =
                std::array::from_fn(|k| after[k] - before[k]);
            let sum = left_residual - p * residual;
            // The block's share of Σ (1[left] − p)², and so of a true effect.
            let leverage = (left_weight * (1.0 - 2.0 * p) + weight * p * p) * scale;
            let rest = if 1.0 - leverage > LEAST_REST { 1.0 - leverage } else { LEAST_REST };
            plain += sum * sum;
            jackknife += ((sum - (1.0 - rest) * total) / rest).powi(2);
        }
        Self { balance, total, plain, jackknife }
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
        splitter.favours_even = true;
        splitter.candidates = Some(std::mem::take(&mut self.candidates));
        self.inner.split(simd, splitter, entries);
        let mut candidates = splitter.candidates.take()?;
        candidates.sort_unstable_by(|a, b| b.gain.total_cmp(&a.gain));

        let squares = self.prepare(entries);
        let (mut best, mut best_score) = (None, -1.0);
        for split in &candidates {
            // D is at least 1, so a gain that loses as it stands needs no pass over the rows.
            if split.gain <= best_score {
                break;
            }
            let (evidence, inflation) = self.weigh(simd, splitter, entries, split, squares);
            if split.gain / inflation > best_score {
                (best, best_score) = (Some((*split, evidence)), split.gain / inflation);
            }
        }
        candidates.clear();
        self.candidates = candidates;
        let (split, evidence) = best?;
        self.evidence.push(evidence);
        Some(split)
    }

    #[inline(always)]
    fn leaf(&mut self, leaves: &mut LeafValues) -> Result<u32> {
        self.inner.leaf(leaves)
    }
}
