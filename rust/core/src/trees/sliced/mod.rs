//! Predicts two thousand rows at a time, with one bit for each row.
//!
//! Each bit of a leaf's slot is a function of the tree's tests. At a split it is the right child's
//! bit for the rows that pass the test and the left child's for the rest, which is one bitwise
//! choice for a whole block of rows. Take a root that tests `a`, with slot 0 on its left, and on
//! its right a split that tests `b` and has slots 1 and 2:
//!
//! ```text
//! low bit  = a ? (b ? 0 : 1) : 0
//! high bit = a ? (b ? 1 : 0) : 0
//! ```
//!
//! A subtree whose slots agree on a bit costs nothing for it. A shuffled group needs choices of its
//! own only at the splits on its features, and above them. The work grows with the size of a tree
//! and not with its depth, so very large trees, or a few rows, are better served by descent.

mod program;

use fearless_simd::{Level, dispatch, mask16x32, prelude::*, u8x64, u16x32};
use ndarray::{ArrayViewMut3, Axis};

use self::program::{Choice, Program, bits_in_a_slot};
use super::binning::{BinnedRows, MISSING};
use super::shuffle::Shuffle;
use super::tree::Tree;
use crate::control::Control;
use crate::error::Result;
use crate::memory::{collected, filled};

const WORDS: usize = 32;
const ROWS_PER_BLOCK: usize = 64 * WORDS;
const ROWS_PER_READ: usize = 128;
const BLOCKS_PER_TASK: usize = 8;
/// Trees are compiled in waves of about this size, to bound memory and stay in cache.
const CHOICES_PER_WAVE: usize = 1 << 19;
const TESTS_PER_WAVE: usize = 12_000;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bits([u64; WORDS]);

/// One feature's bins for a block of rows.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column([[u8; 64]; WORDS]);

/// Whether this beats descent, by rough costs in nanoseconds. Both give the same result.
pub(super) fn is_faster(trees: &[Tree], rows: BinnedRows, n_shuffled: usize) -> bool {
    let (n_rows, n_blocks) = (rows.n_rows() as f64, rows.n_rows().div_ceil(ROWS_PER_BLOCK) as f64);
    let n_shuffled = n_shuffled as f64;
    let mut gain = -(0.6 * n_rows + 100.0) * rows.n_features as f64;
    for tree in trees {
        let (n_splits, n_bits) = ((tree.nodes.len() / 2) as f64, bits_in_a_slot(tree) as f64);
        if n_bits > f64::from(u16::BITS) {
            return false;
        }
        let n_choices = n_splits * (0.65 + 0.35 * n_bits) * (1.0 + n_shuffled.min(20.0) / 3.0);
        let compiling = 300.0 + n_splits * (30.0 + 5.0 * n_bits) + 2.0 * n_choices;
        let n_steps = 2.0 + 1.6 * n_splits.max(1.0).log2();
        gain += n_rows * n_steps * (1.0 + 0.5 * n_shuffled.min(n_steps));
        gain -= compiling + n_blocks * (2.2 * n_choices + 6.0 * n_splits);
    }
    gain > 0.0
}

/// Adds the trees' values, tree after tree, to `sums`, which is groups by rows by values.
pub(super) fn add_values(
    trees: &[Tree],
    votes: &[f64],
    rows: BinnedRows,
    shuffle: &Shuffle,
    mut sums: ArrayViewMut3<f64>,
    control: &Control,
) -> Result<()> {
    let (columns, per_block) = transpose(rows, shuffle, control)?;
    let holds_missing = |feature| {
        let own = columns.iter().skip(feature).step_by(per_block);
        own.map(|column| column.0.as_flattened()).any(|bins| bins.contains(&MISSING))
    };
    let has_missing = collected((0..rows.n_features).map(holds_missing))?;
    let n_blocks = rows.n_rows().div_ceil(ROWS_PER_BLOCK);
    let task = n_blocks.div_ceil(control.threads()).clamp(1, BLOCKS_PER_TASK);
    let (mut program, mut first) = (Program::new(shuffle, &has_missing)?, 0);
    for (index, tree) in trees.iter().enumerate() {
        program.add(tree)?;
        let is_full =
            program.choices.len() > CHOICES_PER_WAVE || program.tests.len() > TESTS_PER_WAVE;
        if !is_full && index + 1 < trees.len() {
            continue;
        }
        let wave =
            Wave { program: &program, trees: &trees[first..], votes: &votes[first..], per_block };
        let work = n_blocks * program.choices.len() + sums.len() * program.trees.len();
        let tasks = (columns.chunks(task * per_block))
            .zip(sums.axis_chunks_iter_mut(Axis(1), task * ROWS_PER_BLOCK));
        control.map(tasks, work, |(columns, sums)| {
            dispatch!(Level::new(), simd => wave.run(simd, columns, sums, control))
        })?;
        program.clear();
        first = index + 1;
    }
    Ok(())
}

/// Each block's own columns and then its donors', if any, and how many those are for a block.
fn transpose(
    rows: BinnedRows,
    shuffle: &Shuffle,
    control: &Control,
) -> Result<(Vec<Column>, usize)> {
    let (n_rows, n_features) = (rows.n_rows(), rows.n_features);
    let per_block = if shuffle.donors.is_empty() { n_features } else { 2 * n_features };
    let mut columns =
        filled(Column([[0; 64]; WORDS]), n_rows.div_ceil(ROWS_PER_BLOCK) * per_block)?;
    control.map(
        columns.chunks_mut(per_block).enumerate(),
        n_rows * per_block,
        |(block, columns)| {
            let first = block * ROWS_PER_BLOCK;
            for (side, columns) in columns.chunks_mut(n_features).enumerate() {
                for (word, from) in (first..n_rows).step_by(64).take(WORDS).enumerate() {
                    let sources: [usize; 64] = std::array::from_fn(|place| {
                        let row = (from + place).min(n_rows - 1);
                        n_features * if side == 0 { row } else { shuffle.donors[row] as usize }
                    });
                    for (feature, column) in columns.iter_mut().enumerate() {
                        let bins = &rows.bins[feature..];
                        for (bin, &source) in column.0[word].iter_mut().zip(&sources) {
                            *bin = bins[source];
                        }
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok((columns, per_block))
}

struct Wave<'a> {
    program: &'a Program<'a>,
    /// These start with the program's own.
    trees: &'a [Tree],
    votes: &'a [f64],
    per_block: usize,
}

impl Wave<'_> {
    #[inline(always)]
    fn run<S: Simd>(
        &self,
        simd: S,
        columns: &[Column],
        mut sums: ArrayViewMut3<f64>,
        control: &Control,
    ) -> Result<()> {
        let Self { program, trees, votes, per_block } = *self;
        let mut passes = filled(Bits([0; WORDS]), program.tests.len())?;
        let mut registers = filled(Bits([0; WORDS]), program.n_registers)?;
        registers[1] = Bits([u64::MAX; WORDS]);
        let mut slots = [0; ROWS_PER_BLOCK];
        let blocks =
            columns.chunks(per_block).zip(sums.axis_chunks_iter_mut(Axis(1), ROWS_PER_BLOCK));
        for (columns, mut sums) in blocks {
            let slots = &mut slots[..sums.len_of(Axis(1)).next_multiple_of(ROWS_PER_READ)];
            for (passes, test) in passes.iter_mut().zip(&program.tests) {
                let side = usize::from(test.is_donated) * per_block / 2;
                let column = &columns[side + usize::from(test.node.feature)];
                for (word, bins) in passes.0.iter_mut().zip(&column.0) {
                    *word = test.node.which_go_right(u8x64::load_array_ref(simd, bins));
                }
            }
            for ((compiled, tree), &vote) in program.trees.iter().zip(trees).zip(votes) {
                choose(&program.choices[compiled.choices.clone()], &passes, &mut registers);
                let mut last_read = None;
                for (group, sums) in sums.outer_iter_mut().enumerate() {
                    let outputs = &compiled.outputs[group * compiled.n_bits..][..compiled.n_bits];
                    if last_read.replace(outputs) != Some(outputs) {
                        read_slots(simd, outputs, &registers, slots);
                    }
                    let sums = sums.into_slice().unwrap_or_default();
                    tree.leaves.add_to(slots, usize::from, vote, sums);
                }
                control.check()?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn choose(choices: &[Choice], passes: &[Bits], registers: &mut [Bits]) {
    for &Choice { result, test, left, right } in choices {
        let (left, right) = (&registers[left as usize].0, &registers[right as usize].0);
        let (passes, mut chosen) = (&passes[test as usize].0, [0; WORDS]);
        for word in 0..WORDS {
            chosen[word] = left[word] ^ ((left[word] ^ right[word]) & passes[word]);
        }
        registers[result as usize] = Bits(chosen);
    }
}

/// Puts each row's slot together from the registers that hold its bits, lowest first.
#[inline(always)]
fn read_slots<S: Simd>(simd: S, outputs: &[u32], registers: &[Bits], slots: &mut [u16]) {
    for (part, slots) in slots.as_chunks_mut::<ROWS_PER_READ>().0.iter_mut().enumerate() {
        let mut sums = [u16x32::splat(simd, 0); 4];
        for (bit, &register) in outputs.iter().enumerate() {
            let words = &registers[register as usize].0[2 * part..][..2];
            for (quarter, sum) in sums.iter_mut().enumerate() {
                let rows = mask16x32::from_bitmask(simd, words[quarter / 2] >> (quarter % 2 * 32));
                *sum = rows.select(*sum + (1 << bit), *sum);
            }
        }
        for (sum, slots) in sums.iter().zip(slots.as_chunks_mut().0) {
            sum.store_array(slots);
        }
    }
}
