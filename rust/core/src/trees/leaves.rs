//! The values in a tree's leaves.

use std::ops::Range;

use crate::error::Result;
use crate::memory::{copied, filled, push, reserve, resize};

/// With more classes than this, a leaf lists only those that it holds. A full table would grow
/// with the square of the number of classes.
const MOST_DENSE_CLASSES: usize = 16;

/// A table with `width` columns, whose rows are called slots.
pub(super) struct LeafValues {
    pub width: usize,
    /// Class shares or mean targets, slot after slot.
    pub values: Vec<f64>,
    /// `None` if every slot has all `width` values.
    pub sparse: Option<SparseIndex>,
}

pub(super) struct SparseIndex {
    /// Where each slot starts in `values`, and then where the last one ends.
    pub starts: Vec<usize>,
    /// The class of each value.
    pub classes: Vec<u16>,
}

impl SparseIndex {
    #[inline(always)]
    fn range(&self, slot: u32) -> Range<usize> {
        self.starts[slot as usize]..self.starts[slot as usize + 1]
    }
}

impl LeafValues {
    pub fn new(width: usize) -> Result<Self> {
        let sparse = SparseIndex { starts: filled(0, 1)?, classes: Vec::new() };
        let sparse = (width > MOST_DENSE_CLASSES).then_some(sparse);
        Ok(Self { width, values: Vec::new(), sparse })
    }

    pub fn n_slots(&self) -> usize {
        match &self.sparse {
            Some(index) => index.starts.len() - 1,
            None => self.values.len() / self.width,
        }
    }

    /// Adds a slot from its columns and their values, in ascending order. The rest are zero.
    #[inline(always)]
    pub fn push(&mut self, cells: impl ExactSizeIterator<Item = (usize, f64)>) -> Result<u32> {
        let start = self.values.len();
        if let Some(index) = &mut self.sparse {
            reserve(&mut self.values, cells.len())?;
            reserve(&mut index.classes, cells.len())?;
            for (class, value) in cells.filter(|&(_, value)| value != 0.0) {
                index.classes.push(class as u16);
                self.values.push(value);
            }
            push(&mut index.starts, self.values.len())?;
        } else {
            resize(&mut self.values, start + self.width, 0.0)?;
            for (column, value) in cells {
                self.values[start + column] = value;
            }
        }
        Ok(self.n_slots() as u32 - 1)
    }

    pub fn clear(&mut self) {
        self.values.clear();
        if let Some(index) = &mut self.sparse {
            index.starts.truncate(1);
            index.classes.clear();
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: u32, column: usize) -> f64 {
        let Some(index) = &self.sparse else {
            return self.values[slot as usize * self.width + column];
        };
        let found = index.range(slot).find(|&cell| usize::from(index.classes[cell]) == column);
        found.map_or(0.0, |cell| self.values[cell])
    }

    /// Whether the values of every slot sum to one.
    pub fn are_shares(&self) -> bool {
        let total = |slot| self.values[self.cells(slot)].iter().sum::<f64>();
        (0..self.n_slots()).all(|slot| (total(slot) - 1.0).abs() < 1e-13)
    }

    /// Where a slot lies in `values`.
    #[inline(always)]
    fn cells(&self, slot: usize) -> Range<usize> {
        let dense = slot * self.width..(slot + 1) * self.width;
        self.sparse.as_ref().map_or(dense, |index| index.range(slot as u32))
    }

    /// Adds `factor` times the values in each item's slot to the matching row of `sums`.
    #[inline(always)]
    pub fn add_to<T: Copy>(
        &self,
        items: &[T],
        slot_of: impl Fn(T) -> usize,
        factor: f64,
        sums: &mut [f64],
    ) {
        match (&self.sparse, self.width) {
            (None, 1) => self.add_narrow::<1, T>(items, slot_of, factor, sums),
            (None, 2) => self.add_narrow::<2, T>(items, slot_of, factor, sums),
            (None, 3) => self.add_narrow::<3, T>(items, slot_of, factor, sums),
            (sparse, width) => {
                for (row, &item) in items.iter().enumerate().take(sums.len() / width) {
                    let (sums, cells) =
                        (&mut sums[row * width..][..width], self.cells(slot_of(item)));
                    let values = &self.values[cells.clone()];
                    if let Some(index) = sparse {
                        for (&class, value) in index.classes[cells].iter().zip(values) {
                            sums[usize::from(class)] += factor * value;
                        }
                    } else {
                        for column in 0..width {
                            sums[column] += factor * values[column];
                        }
                    }
                }
            }
        }
    }

    /// Constant widths unroll.
    #[inline(always)]
    fn add_narrow<const WIDTH: usize, T: Copy>(
        &self,
        items: &[T],
        slot_of: impl Fn(T) -> usize,
        factor: f64,
        sums: &mut [f64],
    ) {
        let (table, sums) = (self.values.as_chunks::<WIDTH>().0, sums.as_chunks_mut::<WIDTH>().0);
        let n_rows = items.len().min(sums.len());
        let (items, last_items) = items[..n_rows].as_chunks::<4>();
        let (sums, last_sums) = sums[..n_rows].as_chunks_mut::<4>();
        let add = |sum: &mut [f64; WIDTH], values: [f64; WIDTH]| {
            for column in 0..WIDTH {
                sum[column] += factor * values[column];
            }
        };
        // Reading four rows before writing any lets them share vector instructions.
        for (index, sums) in sums.iter_mut().enumerate() {
            let values: [_; 4] = std::array::from_fn(|row| table[slot_of(items[index][row])]);
            (0..4).for_each(|row| add(&mut sums[row], values[row]));
        }
        for (index, sum) in last_sums.iter_mut().enumerate() {
            add(sum, table[slot_of(last_items[index])]);
        }
    }

    /// Makes each slot vote wholly for its likeliest class, the first one on a tie.
    pub fn harden(&mut self) {
        for slot in 0..self.n_slots() {
            let cells = self.cells(slot);
            let shares = &mut self.values[cells];
            let likelier = |best: usize, k: usize| if shares[k] > shares[best] { k } else { best };
            let best = (0..shares.len()).fold(0, likelier);
            shares.fill(0.0);
            shares[best] = 1.0;
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        let sparse = match &self.sparse {
            Some(SparseIndex { starts, classes }) => {
                Some(SparseIndex { starts: copied(starts)?, classes: copied(classes)? })
            }
            None => None,
        };
        Ok(Self { width: self.width, values: copied(&self.values)?, sparse })
    }

    pub fn is_sound(&self) -> bool {
        let index_is_sound = |SparseIndex { starts, classes }: &SparseIndex| {
            starts.is_sorted()
                && starts.last() == Some(&self.values.len())
                && classes.len() == self.values.len()
                && classes.iter().all(|&class| usize::from(class) < self.width)
        };
        self.values.iter().all(|value| value.is_finite())
            && self.sparse.as_ref().is_none_or(index_is_sound)
    }
}
