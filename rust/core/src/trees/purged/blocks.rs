//! Sums a node's residuals by block of time, for four splits side by side.
//!
//! A split sends the share p of a node left. A row with residual r then contributes
//! e = (1[left] − p) r, and the gain is proportional to (Σ e)². Rows of one block share their
//! luck, so the variance of Σ e is the sum of each block's (Σ e)², and not the p (1 − p) Σ r² of
//! independent rows.
//! Take two splits of sixteen rows, both with p = ½, p (1 − p) Σ r² = 4 and Σ e = 4:
//!
//! ```text
//!            first block        second block       Σ e by block   plain   jackknife
//! residual   + + - - + + - -    + + - - + + - -
//! steady     L L L R L R R R    L L L R L R R R       2    2         8        0
//! lucky      L L R R L L R R    L R L R L R L R       4    0        16       32
//! ```
//!
//! A true effect swells the plain variance too. The jackknife first takes out of each block its
//! share h of the total, and then divides by 1 − h, as if that block had not been in the fit.

use fearless_simd::{f64x4, prelude::*};

use crate::error::Result;
use crate::memory::filled;
use crate::trees::statistics::{Entry, LANES};
use crate::trees::tree::Node;

/// A split that lies within one block must not divide by zero.
const MOST_LEVERAGE: f64 = 0.999;

/// For each four bits, 1 in the lanes whose bit is clear, which are those that go left.
const GOES_LEFT: [[f64; LANES]; 1 << LANES] = {
    let mut table = [[0.0; LANES]; 1 << LANES];
    let mut cell = 0;
    while cell < LANES << LANES {
        table[cell / LANES][cell % LANES] = (1 - ((cell / LANES) >> (cell % LANES)) % 2) as f64;
        cell += 1;
    }
    table
};

/// How one split's Σ e spreads over the blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    /// p (1 − p).
    pub balance: f64,
    /// (Σ e)².
    pub effect: f64,
    pub plain: f64,
    pub jackknife: f64,
    /// Σ h², the reciprocal of the number of blocks that the split rests on.
    pub concentration: f64,
}

impl Spread {
    /// Adds another output of the same split.
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        *self = Self {
            effect: self.effect + other.effect,
            plain: self.plain + other.plain,
            jackknife: self.jackknife + other.jackknife,
            ..other
        };
    }
}

/// The parts of a `Spread` that are sums over blocks, in four lanes.
#[derive(Clone, Copy)]
pub(super) struct Variances<S: Simd> {
    pub plain: f64x4<S>,
    pub jackknife: f64x4<S>,
    pub concentration: f64x4<S>,
}

impl<S: Simd> Variances<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f64x4::splat(simd, 0.0);
        Self { plain: zero, jackknife: zero, concentration: zero }
    }

    /// `sum` is a block's Σ e, `leverage` its h, and `total` the Σ e of all blocks.
    #[inline(always)]
    pub fn add_block(&mut self, simd: S, sum: f64x4<S>, leverage: f64x4<S>, total: f64x4<S>) {
        let leverage = leverage.min(f64x4::splat(simd, MOST_LEVERAGE));
        let unexplained = (sum - leverage * total) / (f64x4::splat(simd, 1.0) - leverage);
        self.plain += sum * sum;
        self.jackknife += unexplained * unexplained;
        self.concentration += leverage * leverage;
    }
}

#[derive(Clone, Copy, Default)]
struct Sums<T> {
    weight: T,
    /// Weighted.
    residual: T,
}

pub(super) struct BlockSums<'a> {
    /// Each row's block of time.
    blocks: &'a [u32],
    /// For each entry: its own sums, its block's place in the node from 1, and its four sides.
    rows: Vec<Sums<f64>>,
    places: Vec<u32>,
    sides: Vec<u8>,
    /// The running sums at the end of each block, after a first row of zeros.
    all: Vec<Sums<f64>>,
    left: Vec<Sums<[f64; LANES]>>,
}

impl<'a> BlockSums<'a> {
    pub fn new<T>(blocks: &'a [u32], root: &[Entry<T>]) -> Result<Self> {
        let block_of = |entry: &Entry<T>| blocks[entry.row as usize];
        let n_blocks = root.chunk_by(|a, b| block_of(a) == block_of(b)).count();
        Ok(Self {
            blocks,
            rows: filled(Sums::default(), root.len())?,
            places: filled(0, root.len())?,
            sides: filled(0, root.len())?,
            all: filled(Sums::default(), n_blocks + 1)?,
            left: filled(Sums::default(), n_blocks + 1)?,
        })
    }

    /// Takes in a node, and returns Σ r². The entries of a block stand together, since the root's
    /// are in order of time and partitioning at most reverses their order.
    #[inline(always)]
    pub fn load<T: Copy>(&mut self, entries: &[Entry<T>], residual: impl Fn(T) -> f64) -> f64 {
        let (mut place, mut previous, mut sums, mut squares) = (0, u32::MAX, Sums::default(), 0.0);
        let (blocks, all) = (self.blocks, self.all.as_mut_slice());
        for ((entry, row), slot) in entries.iter().zip(&mut self.rows).zip(&mut self.places) {
            let (block, r) = (blocks[entry.row as usize], residual(entry.target));
            place += u32::from(block != previous);
            (*slot, previous) = (place, block);
            *row = Sums { weight: entry.weight, residual: entry.weight * r };
            sums.weight += row.weight;
            sums.residual += row.residual;
            squares += row.residual * r;
            // Every row overwrites its block's sums, which spares a branch at the block's end.
            all[place as usize] = sums;
        }
        squares
    }

    /// The spreads of four splits of the node. `bins` has each entry's bins of their features.
    #[inline(always)]
    pub fn spreads<S: Simd>(
        &mut self,
        simd: S,
        tests: [Node; LANES],
        bins: &[[u8; LANES]],
    ) -> [Spread; LANES] {
        for (sides, bins) in self.sides.iter_mut().zip(bins) {
            *sides =
                (0..LANES).map(|lane| u8::from(tests[lane].goes_right(bins[lane])) << lane).sum();
        }
        let zero = f64x4::splat(simd, 0.0);
        let (mut left_weight, mut left_residual, left) = (zero, zero, self.left.as_mut_slice());
        let rows = self.rows[..bins.len()].iter().zip(&self.sides).zip(&self.places);
        for ((row, &sides), &place) in rows {
            let goes_left = &GOES_LEFT[usize::from(sides) % GOES_LEFT.len()];
            let goes_left = f64x4::load_array_ref(simd, goes_left);
            left_weight += goes_left * row.weight;
            left_residual += goes_left * row.residual;
            let sums = &mut left[place as usize];
            left_weight.store_array(&mut sums.weight);
            left_residual.store_array(&mut sums.residual);
        }

        let n_blocks = self.places[bins.len() - 1] as usize;
        let (node, one) = (self.all[n_blocks], f64x4::splat(simd, 1.0));
        let p = left_weight / node.weight;
        let (balance, total) = (p * (one - p), left_residual - p * node.residual);
        // A block's h is its share of Σ (1[left] − p)².
        let scale = one / (balance * node.weight);
        let (per_left, per_row) = ((one - p - p) * scale, p * p * scale);
        let mut variances = Variances::new(simd);
        let (mut sum_before, mut leverage_before) = (zero, zero);
        for (all, left) in self.all[1..=n_blocks].iter().zip(&left[1..]) {
            let sum_so_far = f64x4::load_array_ref(simd, &left.residual) - p * all.residual;
            let leverage_so_far =
                f64x4::load_array_ref(simd, &left.weight) * per_left + per_row * all.weight;
            variances.add_block(
                simd,
                sum_so_far - sum_before,
                leverage_so_far - leverage_before,
                total,
            );
            (sum_before, leverage_before) = (sum_so_far, leverage_so_far);
        }
        std::array::from_fn(|lane| Spread {
            balance: balance[lane],
            effect: total[lane].powi(2),
            plain: variances.plain[lane],
            jackknife: variances.jackknife[lane],
            concentration: variances.concentration[lane],
        })
    }
}
