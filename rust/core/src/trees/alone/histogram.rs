//! The histogram of one feature over a whole bag.

use std::ops::Range;

use crate::error::Result;
use crate::memory::{collected, filled};
use crate::trees::binning::{BINS, MISSING};
use crate::trees::target::{Target, unit_of};
use crate::trees::trainer::WeightedRow;

/// A cell holds its rows and their weight, and then a weighted sum for each column of the target.
pub(super) const ROWS: usize = 0;
pub(super) const WEIGHT: usize = 1;
pub(super) const SUMS: usize = 2;
/// The length of a cell for a regression or two classes.
pub(super) const SHORT_CELL: usize = 4;

/// Cells are made of pairs, which are added to as one.
pub(super) fn cell_len(width: usize) -> usize {
    SUMS + width.next_multiple_of(2)
}

/// A bag's rows with their targets, which serve the histograms of all features.
pub(super) struct Bag {
    entries: Vec<Entry>,
    pub is_regression: bool,
    /// A regression's targets come less `pivot`, the one nearest zero, and divided by `unit`.
    pub pivot: f64,
    pub unit: f64,
}

/// What a row adds to its cell.
struct Entry {
    row: u32,
    /// The pair of the cell that takes `sums`.
    pair: u32,
    counts: [f64; 2],
    sums: [f64; 2],
    /// A regression's target.
    value: f64,
}

impl Bag {
    pub fn new(sample: &[WeightedRow], target: &Target) -> Result<Self> {
        let (mut pivot, mut unit) = (0.0, 1.0);
        if let Target::Values(values) = target {
            let values = sample.iter().map(|sampled| values[sampled.row as usize]);
            pivot = values.clone().min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
            unit = unit_of(values);
        }
        let entry = |&WeightedRow { row, weight }: &WeightedRow| {
            let (column, value) = match target {
                Target::Classes { codes, .. } => (codes[row as usize], 1.0),
                Target::Values(values) => (0, (values[row as usize] - pivot) / unit),
            };
            let mut sums = [0.0; 2];
            sums[column as usize % 2] = weight * value;
            Entry { row, pair: 1 + column / 2, counts: [1.0, weight], sums, value }
        };
        let is_regression = matches!(target, Target::Values(_));
        Ok(Self { entries: collected(sample.iter().map(entry))?, is_regression, pivot, unit })
    }
}

/// The bins that hold a row are moved to the front, in order. The missing bin stays last.
pub(super) struct Histogram {
    cells: Vec<f64>,
    /// In a regression, the least target in each bin, and minus the largest.
    bounds: [[f64; 2]; BINS],
    /// The bin of each cell at the front.
    pub bins: [u8; BINS],
}

/// Some cells of a histogram, which are all that a node of a tree on one feature can be.
#[derive(Clone)]
pub(super) struct Run {
    pub places: Range<usize>,
    pub has_missing: bool,
}

impl Histogram {
    pub fn new(cell_len: usize) -> Result<Self> {
        let cells = filled(0.0, BINS * cell_len)?;
        Ok(Self { cells, bounds: [[0.0; 2]; BINS], bins: [0; BINS] })
    }

    /// Refills it from one feature's bins for all rows, and returns all its cells.
    #[inline(always)]
    pub fn fill(&mut self, bag: &Bag, column: &[u8], cell_len: usize) -> Run {
        self.cells.fill(0.0);
        let pairs = self.cells.as_chunks_mut::<2>().0;
        for entry in &bag.entries {
            let first = usize::from(column[entry.row as usize]) * (cell_len / 2);
            for (pair, added) in [(first, entry.counts), (first + entry.pair as usize, entry.sums)]
            {
                pairs[pair] = [pairs[pair][0] + added[0], pairs[pair][1] + added[1]];
            }
        }
        if bag.is_regression {
            self.bounds = [[f64::INFINITY; 2]; BINS];
            for &Entry { row, value, .. } in &bag.entries {
                let bounds = &mut self.bounds[usize::from(column[row as usize])];
                *bounds = widest(*bounds, [value, -value]);
            }
        }
        let (mut kept, cells) = (0, self.cells.as_mut_slice());
        for bin in 0..MISSING {
            self.bins[kept % BINS] = bin;
            kept += usize::from(cells[usize::from(bin) * cell_len + ROWS] > 0.0);
        }
        for (place, &bin) in self.bins[..kept].iter().enumerate() {
            let from = usize::from(bin) * cell_len;
            cells.copy_within(from..from + cell_len, place * cell_len);
        }
        Run { places: 0..kept, has_missing: self.cell(MISSING.into(), cell_len)[ROWS] > 0.0 }
    }

    #[inline(always)]
    fn cell(&self, place: usize, cell_len: usize) -> &[f64] {
        &self.cells[place * cell_len..][..cell_len]
    }

    #[inline(always)]
    pub fn add_cell(&self, place: usize, sums: &mut [f64]) {
        let cell = self.cell(place, sums.len());
        for index in 0..sums.len() {
            sums[index] += cell[index];
        }
    }

    /// Sets `total` to the sum of a run's cells.
    #[inline(always)]
    pub fn sum(&self, run: &Run, total: &mut [f64]) {
        total.fill(0.0);
        for place in run.places.clone() {
            self.add_cell(place, total);
        }
        if run.has_missing {
            self.add_cell(MISSING.into(), total);
        }
    }

    /// Whether all of a regression's rows in these cells have one target.
    pub fn is_constant(&self, run: &Run) -> bool {
        let mut bounds = [f64::INFINITY; 2];
        let missing = run.has_missing.then_some(&MISSING);
        self.bins[run.places.clone()].iter().chain(missing).all(|&bin| {
            bounds = widest(bounds, self.bounds[usize::from(bin)]);
            bounds[0] == -bounds[1]
        })
    }
}

#[inline(always)]
fn widest(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|end| if a[end] < b[end] { a[end] } else { b[end] })
}
