//! Trees on one feature, grown from sums by bin.
//!
//! With one feature there is no choice for D to make, so a tree's shape follows from the bag's
//! histogram alone, and the ordinary grower finds it from an entry for each bin and class. One more
//! pass over the bag sums it by leaf and block. A parent's sums are those of its children.

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use super::blocks::{Spread, Variances};
use super::evidence::Evidence;
use super::shrinkage::{RawTree, parents};
use crate::control::Control;
use crate::error::Result;
use crate::memory::{collected, filled, push};
use crate::trees::binning::{BINS, BinnedRows, MISSING};
use crate::trees::criterion::{Classification, Regression};
use crate::trees::grower::Grower;
use crate::trees::predictor::leaves_by_bin;
use crate::trees::settings::Settings;
use crate::trees::statistics::Entry;
use crate::trees::target::{Target, unit_of};
use crate::trees::tree::Node;

/// Every row that one feature allows: row i is in bin i.
pub(super) const LONE_ROWS: BinnedRows = BinnedRows { bins: &EVERY_BIN, n_features: 1 };
const EVERY_BIN: [u8; BINS] = {
    let (mut bins, mut bin) = ([0; BINS], 0);
    while bin < BINS {
        bins[bin] = bin as u8;
        bin += 1;
    }
    bins
};
/// So many blocks of every node fit in the fastest cache.
const BLOCKS_PER_TILE: usize = 32;

/// The weight of some rows, and the weighted sums of their values and of the squares.
#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}

/// One bag, as the trees of all features share it.
pub(super) struct LoneBag<'a> {
    target: &'a Target,
    /// A value is `(pivot + v) * unit`.
    pivot: f64,
    unit: f64,
    /// Each distinct row's moments for each output: a value, the second of two classes, or each
    /// of more.
    outputs: Vec<Vec<Moments>>,
    /// Each row's place in its tile of blocks, and the row at which each tile ends.
    places: Vec<u8>,
    tile_ends: Vec<usize>,
}

impl<'a> LoneBag<'a> {
    /// `tally` has the distinct rows in ascending order, each with its number of draws.
    pub fn new(target: &'a Target, tally: &[(u32, u32)], blocks: &[u32]) -> Result<Self> {
        let rows = || tally.iter().map(|&(row, n)| (row as usize, f64::from(n)));
        let moments =
            |weight: f64, v: f64| Moments { weight, sum: weight * v, squares: weight * v * v };
        let (mut pivot, mut unit, mut outputs) = (0.0, 1.0, Vec::new());
        match target {
            Target::Values(values) => {
                unit = unit_of(rows().map(|(row, _)| values[row]));
                pivot = values[tally[0].0 as usize] / unit;
                let output = rows().map(|(row, n)| moments(n, values[row] / unit - pivot));
                push(&mut outputs, collected(output)?)?;
            }
            Target::Classes { codes, n_classes } => {
                for class in u32::from(*n_classes == 2)..*n_classes as u32 {
                    let output =
                        rows().map(|(row, n)| moments(n, u8::from(codes[row] == class).into()));
                    push(&mut outputs, collected(output)?)?;
                }
            }
        }
        let (mut places, mut tile_ends) = (filled(0, tally.len())?, Vec::new());
        let (mut place, mut previous) = (0, blocks[tally[0].0 as usize]);
        for (index, (row, _)) in rows().enumerate() {
            place += usize::from(blocks[row] != previous);
            if place == BLOCKS_PER_TILE {
                push(&mut tile_ends, index)?;
                place = 0;
            }
            (places[index], previous) = (place as u8, blocks[row]);
        }
        push(&mut tile_ends, tally.len())?;
        Ok(Self { target, pivot, unit, outputs, places, tile_ends })
    }

    /// `bins` has the feature's bin for each distinct row. The tree calls the feature number 0.
    pub fn grow(&self, bins: &[u8], settings: &Settings, control: &Control) -> Result<RawTree> {
        let mut histograms = filled([Moments::default(); BINS], self.outputs.len())?;
        for (histogram, output) in histograms.iter_mut().zip(&self.outputs) {
            for (&bin, &row) in bins.iter().zip(output) {
                histogram[usize::from(bin)].add(row);
            }
            control.check()?;
        }
        let mut raw = self.grow_shape(&histograms, settings, control)?;
        let leaves = leaves_by_bin(&raw.tree);

        let nodes = &mut raw.tree.nodes;
        let mut totals = filled(Moments::default(), nodes.len())?;
        let mut spreads = filled((Spread::default(), 0.0), nodes.len() / 2)?;
        for (histogram, output) in histograms.iter().zip(&self.outputs) {
            totals.fill(Moments::default());
            for (&leaf, &moments) in leaves.iter().zip(histogram) {
                totals[leaf as usize].add(moments);
            }
            for (parent, left) in parents(nodes).rev() {
                totals[parent] = totals[left];
                let right = totals[left + 1];
                totals[parent].add(right);
            }
            let tree = Shape { nodes, leaves: &leaves, totals: &totals };
            dispatch!(Level::new(), simd => self.add_spreads(simd, tree, bins, output, &mut spreads))?;
            control.check()?;
        }

        // Where a node has no missing value to learn from, those follow the greater weight.
        let mut is_on_missing_path = filled(false, nodes.len())?;
        is_on_missing_path[0] = histograms[0][usize::from(MISSING)].weight > 0.0;
        for (parent, left) in collected(parents(nodes))? {
            let (node, (spread, squares)) = (nodes[parent], spreads[left / 2]);
            let evidence = &mut raw.evidence[left / 2];
            *evidence = Evidence::new(evidence.gain, &spread, totals[parent].weight, squares);
            if is_on_missing_path[parent] {
                is_on_missing_path[node.next(MISSING) as usize] = true;
            } else {
                let goes_left = totals[left].weight > totals[left + 1].weight;
                nodes[parent] = Node::split(node.child, 0, node.last_left_bin(), goes_left);
            }
        }
        Ok(raw)
    }

    /// The tree that the histograms call for. Its evidence is right only in the gains.
    fn grow_shape(
        &self,
        histograms: &[[Moments; BINS]],
        settings: &Settings,
        control: &Control,
    ) -> Result<RawTree> {
        let grower = Grower { rows: LONE_ROWS, columns: &[0], settings, control };
        let occupied = (0..).zip(&histograms[0]).filter(|(_, cell)| cell.weight > 0.0);
        let Target::Classes { n_classes, .. } = *self.target else {
            let mut entries = Vec::new();
            for (row, cell) in occupied {
                let target = self.pivot + cell.sum / cell.weight;
                push(&mut entries, Entry { weight: cell.weight, target, row })?;
            }
            return RawTree::grow(&grower, Regression::new(self.unit), entries, &[0; BINS], 0);
        };
        let mut entries = Vec::new();
        for (row, cell) in occupied {
            // Of two classes, only the second has a histogram.
            let first = (n_classes == 2).then_some(cell.weight - cell.sum);
            let others = histograms.iter().map(|histogram| histogram[row as usize].sum);
            for (target, weight) in (0..).zip(first.into_iter().chain(others)) {
                if weight > 0.0 {
                    push(&mut entries, Entry { weight, target, row })?;
                }
            }
        }
        RawTree::grow(&grower, Classification::new(n_classes, false)?, entries, &[0; BINS], 0)
    }

    /// Adds one output's spread, and its Σ r², to those of each split.
    #[inline(always)]
    fn add_spreads<S: Simd>(
        &self,
        simd: S,
        Shape { nodes, leaves, totals }: Shape,
        bins: &[u8],
        output: &[Moments],
        spreads: &mut [(Spread, f64)],
    ) -> Result<()> {
        let splits = collected(parents(nodes).rev().map(|(parent, left)| {
            let p = totals[left].weight / totals[parent].weight;
            (parent, left, p, totals[left].sum - p * totals[parent].sum)
        }))?;
        let mut variances = filled(Variances::new(simd), splits.len())?;
        // By node and block: the weight, and the weighted sum of the values.
        let mut tile = filled([[0.0; BLOCKS_PER_TILE]; 2], nodes.len())?;
        let mut from = 0;
        for &to in &self.tile_ends {
            tile.fill([[0.0; BLOCKS_PER_TILE]; 2]);
            let rows = bins[from..to].iter().zip(&output[from..to]).zip(&self.places[from..to]);
            for ((&bin, row), &place) in rows {
                let [weights, sums] = &mut tile[leaves[usize::from(bin)] as usize];
                weights[usize::from(place) % BLOCKS_PER_TILE] += row.weight;
                sums[usize::from(place) % BLOCKS_PER_TILE] += row.sum;
            }
            from = to;
            for (&(parent, left, p, total), variances) in splits.iter().zip(&mut variances) {
                let Moments { weight, sum, .. } = totals[parent];
                let (mean, scale) = (sum / weight, (weight * p * (1.0 - p)).recip());
                for four in 0..BLOCKS_PER_TILE / 4 {
                    let load = |node: usize, part: usize| {
                        f64x4::load_array_ref(simd, &tile[node][part].as_chunks().0[four])
                    };
                    let (left_weight, left_sum) = (load(left, 0), load(left, 1));
                    let (weight, sum) =
                        (left_weight + load(left + 1, 0), left_sum + load(left + 1, 1));
                    weight.store_array(&mut tile[parent][0].as_chunks_mut().0[four]);
                    sum.store_array(&mut tile[parent][1].as_chunks_mut().0[four]);
                    let effect = (left_sum - left_weight * mean) - (sum - weight * mean) * p;
                    let leverage = (left_weight * (1.0 - 2.0 * p) + weight * (p * p)) * scale;
                    variances.add_block(simd, effect, leverage, f64x4::splat(simd, total));
                }
            }
        }
        for (&(parent, left, p, total), variances) in splits.iter().zip(variances) {
            let (Moments { weight, sum, squares }, found) =
                (totals[parent], &mut spreads[left / 2]);
            found.0.add(Spread {
                balance: p * (1.0 - p),
                effect: total * total,
                plain: variances.plain.reduce_sum(),
                jackknife: variances.jackknife.reduce_sum(),
                concentration: variances.concentration.reduce_sum(),
            });
            found.1 += squares - sum * sum / weight;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Shape<'a> {
    nodes: &'a [Node],
    /// The leaf of each bin.
    leaves: &'a [u32; BINS],
    totals: &'a [Moments],
}
