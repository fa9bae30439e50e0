//! Finds a node's best split.
//!
//! Take a node of five rows, each of weight 1, whose mean target is 3, and one offered feature:
//!
//! ```text
//! bin          7    2    7    9    2
//! target       4    1    5    4    1
//! residual     1   -2    2    1   -2
//! ```
//!
//! `gather` copies the rows' bins, `fill` sums weights and residuals by bin, and `list_bins` finds
//! the bins that hold a row. `sweep` then moves those to the left side one by one. If the left side
//! has weight L and summed residual S, and the right side has weight R, the split removes
//! S² (L + R) / (L R) of squared error:
//!
//! ```text
//! bin   weight   residual      L    S    R    gain
//!   2        2         -4      2   -4    3    13.3
//!   7        2          3      4   -1    1    1.25
//!   9        1          1
//! ```
//!
//! So bin 2 goes left, and the empty bins 3 and 4 go with it, being nearer to it than to bin 7.
//! If the node has missing values there are two sweeps: with their bin first, and with it last.

use std::hint::select_unpredictable;

use fearless_simd::{prelude::*, u8x64};

use super::binning::{BINS, BinnedRows, MISSING};
use super::settings::Settings;
use super::statistics::{Entry, LANES, Statistic};
use super::tree::Node;
use crate::error::Result;
use crate::memory::{copied, filled};
use crate::random::Random;

#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub gain: f64,
    pub feature: u16,
    /// The feature's place among those gathered.
    pub column: usize,
    pub last_left_bin: u8,
    /// `None` if the node has no missing value to learn from.
    pub missing_left: Option<bool>,
}

impl Split {
    /// The node that makes this split, with missing values going right unless it says otherwise.
    #[inline(always)]
    pub fn test(&self) -> Node {
        Node::split(0, self.feature, self.last_left_bin, self.missing_left == Some(true))
    }
}

/// A gain's bits with the lowest byte given over to the split's position, so that one integer
/// comparison ranks splits, without a branch. Zero means no split.
type Rank = u64;
const POSITION: Rank = 0xff;
const ROWS_PER_BLOCK: usize = 256;

pub(super) struct Splitter<'a> {
    binned: BinnedRows<'a>,
    random: Random,
    /// The tree's features. Those offered to a node are shuffled to the front.
    features: Vec<u16>,
    max_features: usize,
    gathered: Vec<[u8; LANES]>,
    min_rows: u32,
    min_weight: f64,
    /// Whether to multiply each gain by 2 √(p (1 − p)), where p is the share that goes left. There
    /// are more ways to cut off a few rows than to halve them, so noise is apt to win at the ends.
    pub favours_even: bool,
    /// If set, `best` chooses nothing, and adds each offered feature's own best split to this.
    pub candidates: Option<Vec<Split>>,
    /// Marks the bins that hold a row, so that a small node visits no others.
    occupied: [[u8; BINS]; LANES],
    /// Rows per bin, kept only if leaves need more than one.
    counts: [[u32; BINS]; LANES],
    /// The occupied bins from index 1, with room to put the missing bin first and to overshoot.
    order: [u8; 2 * BINS],
}

impl<'a> Splitter<'a> {
    /// `n_rows` and `min_weight` are the rows in the root, and the least weight of a leaf.
    pub fn new(
        binned: BinnedRows<'a>,
        columns: &[u16],
        settings: &Settings,
        n_rows: usize,
        min_weight: f64,
        random: Random,
    ) -> Result<Self> {
        let max_features = settings.max_features.clamp(1, columns.len());
        Ok(Self {
            binned,
            random,
            features: copied(columns)?,
            max_features,
            gathered: filled([0; LANES], n_rows * max_features.div_ceil(LANES))?,
            min_rows: settings.min_samples_leaf.min(u32::MAX as usize) as u32,
            min_weight,
            favours_even: false,
            candidates: None,
            occupied: [[0; BINS]; LANES],
            counts: [[0; BINS]; LANES],
            order: [0; 2 * BINS],
        })
    }

    /// Tries `max_features` features, and more only until one varies within the node.
    #[inline(always)]
    pub fn best<S: Simd, T>(
        &mut self,
        simd: S,
        entries: &[Entry<T>],
        weight: f64,
        mut statistic: impl Statistic<T>,
    ) -> Option<Split> {
        let n_features = self.features.len();
        // Every split of two rows is the same split.
        let wanted = if entries.len() == 2 { 1 } else { self.max_features };
        let (mut best, mut best_rank) = (Split::default(), 0);
        let (mut offered, mut varies) = (0, false);
        while offered == 0 || (!varies && offered < n_features) {
            let round = offered..wanted.max(offered + 1);
            for index in round.clone() {
                self.features.swap(index, index + self.random.below(n_features - index));
            }
            gather(self.binned, entries, &self.features[round.clone()], &mut self.gathered);
            for column in 0..round.len() {
                let lane = column % LANES;
                if lane == 0 {
                    let bins = column / LANES * entries.len();
                    match round.len() - column {
                        1 => self.fill::<1, T>(bins, entries, &mut statistic),
                        2 => self.fill::<2, T>(bins, entries, &mut statistic),
                        3 => self.fill::<3, T>(bins, entries, &mut statistic),
                        _ => self.fill::<LANES, T>(bins, entries, &mut statistic),
                    }
                }
                let n_bins = self.list_bins(simd, lane);
                varies |= n_bins > 1;
                let node = (entries.len() as u32, weight);
                let place = (self.features[offered + column], column);
                let has_missing = self.order[n_bins] == MISSING;
                if has_missing {
                    self.order[0] = MISSING;
                    let rank = self.sweep::<false, T>(lane, 0, n_bins, node, &mut statistic);
                    if rank > best_rank {
                        (best, best_rank) = (self.split(place, 0, rank, true), rank | POSITION);
                    }
                }
                let rank = self.sweep::<true, T>(lane, 1, n_bins, node, &mut statistic);
                if rank > best_rank {
                    (best, best_rank) = (self.split(place, 1, rank, has_missing), rank | POSITION);
                }
                if let (Some(candidates), 1..) = (&mut self.candidates, best_rank) {
                    candidates.push(best);
                    best_rank = 0;
                }
            }
            offered = round.end;
        }
        (best_rank > 0).then_some(best)
    }

    /// The bins of the feature of the split just found, for each of the node's `n_rows`.
    #[inline(always)]
    pub fn bins_of(&self, split: &Split, n_rows: usize) -> impl Iterator<Item = u8> {
        let lane = split.column % LANES;
        self.lanes_of(split, n_rows).iter().map(move |bins| bins[lane])
    }

    /// The same, beside the bins of the features that were gathered with it.
    #[inline(always)]
    pub fn lanes_of(&self, split: &Split, n_rows: usize) -> &[[u8; LANES]] {
        &self.gathered[split.column / LANES * n_rows..][..n_rows]
    }

    #[inline(always)]
    fn fill<const N: usize, T>(
        &mut self,
        first: usize,
        entries: &[Entry<T>],
        statistic: &mut impl Statistic<T>,
    ) {
        let gathered = &self.gathered[first..][..entries.len()];
        for (entry, &bins) in entries.iter().zip(gathered) {
            let item = statistic.item(entry);
            for (lane, &bin) in bins[..N].iter().enumerate() {
                statistic.add(lane, bin, item);
                self.occupied[lane][usize::from(bin)] = 1;
            }
        }
        if self.min_rows > 1 {
            for bins in gathered {
                for (counts, &bin) in self.counts.iter_mut().zip(&bins[..N]) {
                    counts[usize::from(bin)] += 1;
                }
            }
        }
    }

    /// Moves a lane's occupied bins into `order`, and returns how many there are.
    #[inline(always)]
    fn list_bins<S: Simd>(&mut self, simd: S, lane: usize) -> usize {
        let mut listed = 0;
        for (word, marks) in self.occupied[lane].as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut bits = u8x64::load_array_ref(simd, marks).simd_eq(1).to_bitmask();
            *marks = [0; 64];
            let mut next = listed;
            listed += bits.count_ones() as usize;
            // Four at a time, needed or not: a small node then has no loop to mispredict.
            loop {
                for slot in &mut self.order[next % BINS + 1..][..4] {
                    *slot = (64 * word as u32 + bits.trailing_zeros()) as u8;
                    bits &= bits.wrapping_sub(1);
                }
                next += 4;
                if bits == 0 {
                    break;
                }
            }
        }
        listed
    }

    /// Ranks the splits between the `n_bins` bins at `order[first..]`, and returns the best.
    #[inline(always)]
    fn sweep<const CLEAR: bool, T>(
        &mut self,
        lane: usize,
        first: usize,
        n_bins: usize,
        (n_rows, weight): (u32, f64),
        statistic: &mut impl Statistic<T>,
    ) -> Rank {
        let lane = lane % LANES;
        let (&last, bins) = self.order[first..first + n_bins].split_last().unwrap_or((&0, &[]));
        let limited = self.min_rows > 1 || self.min_weight > 0.0 || self.favours_even;
        let least_weight = weight * f64::EPSILON;
        let (mut best, mut left_rows) = (0, 0);
        statistic.restart();
        for (position, &bin) in bins.iter().enumerate() {
            let left_weight = statistic.move_left(lane, bin);
            let rest = weight - left_weight;
            let right_weight = if rest > least_weight { rest } else { least_weight };
            let gain = statistic.gain(left_weight, right_weight);
            let mut rank = (gain.to_bits() | POSITION) - position as Rank;
            if limited {
                if self.favours_even {
                    let evenness = (left_weight * right_weight).sqrt() * (2.0 / weight);
                    rank = ((gain * evenness).to_bits() | POSITION) - position as Rank;
                }
                left_rows += self.counts[lane][usize::from(bin)];
                let few_rows =
                    (self.min_rows > 1) & (left_rows.min(n_rows - left_rows) < self.min_rows);
                let too_light = left_weight.min(right_weight) < self.min_weight;
                rank = select_unpredictable(few_rows | too_light, 0, rank);
            }
            best = best.max(rank);
            if CLEAR {
                statistic.clear(lane, bin);
            }
        }
        if CLEAR {
            statistic.clear(lane, last);
            if self.min_rows > 1 {
                self.counts[lane] = [0; BINS];
            }
        }
        best
    }

    #[inline(always)]
    fn split(
        &self,
        (feature, column): (u16, usize),
        first: usize,
        rank: Rank,
        has_missing: bool,
    ) -> Split {
        let position = first + (POSITION - (rank & POSITION)) as usize;
        let (below, above) = (self.order[position], self.order[position + 1]);
        let (last_left_bin, missing_left) = if below == MISSING || above == MISSING {
            (MISSING - 1, Some(false))
        } else {
            // Bins that the node leaves empty go to the nearer side.
            (below.midpoint(above - 1), has_missing.then_some(first == 0))
        };
        Split {
            gain: f64::from_bits(rank & !POSITION),
            feature,
            column,
            last_left_bin,
            missing_left,
        }
    }
}

/// Copies the node's bins of the offered features, `LANES` features after `LANES` features.
///
/// This is the only pass that reads the rows. In a loop of their own, their cache misses overlap.
#[inline(never)]
fn gather<T>(
    binned: BinnedRows,
    entries: &[Entry<T>],
    features: &[u16],
    gathered: &mut [[u8; LANES]],
) {
    let BinnedRows { bins, n_features } = binned;
    for (block, rows) in entries.chunks(ROWS_PER_BLOCK).enumerate() {
        for (group, features) in features.chunks(LANES).enumerate() {
            let features: [usize; LANES] =
                std::array::from_fn(|lane| features[lane.min(features.len() - 1)].into());
            assert!(features.iter().all(|&feature| feature < n_features));
            let target = &mut gathered[group * entries.len() + block * ROWS_PER_BLOCK..];
            for (target, entry) in target.iter_mut().zip(rows) {
                let row = &bins[entry.row as usize * n_features..][..n_features];
                for (bin, feature) in target.iter_mut().zip(features) {
                    *bin = row[feature];
                }
            }
        }
    }
}
