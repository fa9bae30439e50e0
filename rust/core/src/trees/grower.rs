//! Grows one tree, depth first.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, prelude::*};

use super::binning::BinnedRows;
use super::criterion::Criterion;
use super::settings::Settings;
use super::splitting::Splitter;
use super::statistics::Entry;
use super::tree::{Node, Tree};
use crate::control::Control;
use crate::error::Result;
use crate::memory::{filled, push};
use crate::random::Random;

const CELLS_PER_CHECK: usize = 1 << 22;

/// A node that is yet to be split. Its rows are `from..to` of the buffer for its depth's parity.
struct Pending {
    node: u32,
    from: usize,
    to: usize,
    depth: usize,
}

pub(super) struct Grower<'a> {
    pub rows: BinnedRows<'a>,
    /// The features that the tree may split on.
    pub columns: &'a [u16],
    pub settings: &'a Settings,
    pub control: &'a Control<'a>,
}

impl Grower<'_> {
    /// `entries` is not empty, and all its weights are positive.
    pub fn grow<C: Criterion>(
        &self,
        criterion: &mut C,
        entries: Vec<Entry<C::Target>>,
        random: Random,
    ) -> Result<Tree> {
        dispatch!(Level::new(), simd => self.grow_with(simd, criterion, entries, random))
    }

    #[inline(always)]
    fn grow_with<S: Simd, C: Criterion>(
        &self,
        simd: S,
        criterion: &mut C,
        mut even: Vec<Entry<C::Target>>,
        random: Random,
    ) -> Result<Tree> {
        let Self { rows, columns, settings, control } = *self;
        let total_weight: f64 = even.iter().map(|entry| entry.weight).sum();
        let min_weight = settings.min_weight_fraction_leaf * total_weight;
        let min_rows = settings.min_rows_to_split();
        let offered = settings.max_features.min(columns.len());
        let mut splitter = Splitter::new(rows, columns, settings, even.len(), min_weight, random)?;
        let mut odd = filled(Entry::default(), even.len())?;
        let mut tree = Tree::new(rows.n_features, criterion.width())?;
        let mut pending = vec![Pending { node: 0, from: 0, to: even.len(), depth: 0 }];
        let mut unchecked = 0;

        while let Some(Pending { node, from, to, depth }) = pending.pop() {
            let (source, target) =
                if depth % 2 == 0 { (&even, &mut odd) } else { (&odd, &mut even) };
            let entries = &source[from..to];
            unchecked += (entries.len() + 16) * offered;
            if unchecked > CELLS_PER_CHECK {
                unchecked = 0;
                control.check()?;
            }
            let summary = criterion.summarise(entries);
            let may_split = !summary.is_pure
                && entries.len() >= min_rows
                && depth < settings.max_depth
                && summary.weight >= 2.0 * min_weight;
            let split =
                if may_split { criterion.split(simd, &mut splitter, entries) } else { None };
            let Some(split) = split else {
                tree.slots[node as usize] = criterion.leaf(&mut tree.leaves)?;
                tree.cover[node as usize] = (summary.weight / total_weight) as f32;
                continue;
            };

            let child = tree.add_children()?;
            let n_left = partition(
                splitter.bins_of(&split, to - from),
                split.test(),
                entries,
                &mut target[from..to],
            );
            // With nothing to learn from, missing values follow the majority.
            let missing_left = split.missing_left.unwrap_or(2 * n_left > entries.len());
            tree.nodes[node as usize] =
                Node::split(child, split.feature, split.last_left_bin, missing_left);
            tree.decrease[usize::from(split.feature)] += split.gain / total_weight;
            let (middle, depth) = (from + n_left, depth + 1);
            push(&mut pending, Pending { node: child + 1, from: middle, to, depth })?;
            push(&mut pending, Pending { node: child, from, to: middle, depth })?;
        }
        tree.shrink_to_fit();
        Ok(tree)
    }
}

/// Fills `target` with left rows from the front and right rows from the back.
#[inline(never)]
fn partition<T: Copy>(
    bins: impl Iterator<Item = u8>,
    node: Node,
    entries: &[Entry<T>],
    target: &mut [Entry<T>],
) -> usize {
    let mut n_left = 0;
    for (unseen, (entry, bin)) in (0..entries.len()).rev().zip(entries.iter().zip(bins)) {
        let goes_right = node.goes_right(bin);
        target[n_left + select_unpredictable(goes_right, unseen, 0)] = *entry;
        n_left += usize::from(!goes_right);
    }
    n_left
}
