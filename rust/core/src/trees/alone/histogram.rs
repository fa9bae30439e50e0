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

/// A bag's rows with their targets, which serve the histograms of all features.
pub(super) struct Bag {
    entries: Vec<Entry>,
    pub is_regression: bool,
    /// A regression's targets come less `pivot`, the one nearest zero, and divided by `unit`.
    pub pivot: f64,
    pub unit: f64,
}

struct Entry {
    row: u32,
    /// The class, or 0 in a regression.
    column: u32,
    weight: f64,
    /// The target, or 1 for a class.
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
        let entry = |&WeightedRow { row, weight }: &WeightedRow| match target {
            Target::Classes { codes, .. } => {
                Entry { row, column: codes[row as usize], weight, value: 1.0 }
            }
            Target::Values(values) => {
                Entry { row, column: 0, weight, value: (values[row as usize] - pivot) / unit }
            }
        };
        let is_regression = matches!(target, Target::Values(_));
        Ok(Self { entries: collected(sample.iter().map(entry))?, is_regression, pivot, unit })
    }
}

/// The bins that hold a row are moved to the front, in order. The missing bin stays last.
pub(super) struct Histogram {
    cells: Vec<f64>,
    /// In a regression, the least target in each cell, and minus the largest.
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

impl Run {
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.places.clone().chain(self.has_missing.then_some(MISSING.into()))
    }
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
        self.bounds = [[f64::INFINITY; 2]; BINS];
        for &Entry { row, column: class, weight, value } in &bag.entries {
            let bin = usize::from(column[row as usize]);
            let cell = &mut self.cells[bin * cell_len..][..cell_len];
            cell[ROWS] += 1.0;
            cell[WEIGHT] += weight;
            cell[SUMS + class as usize] += weight * value;
            if bag.is_regression {
                self.bounds[bin] = widest(self.bounds[bin], [value, -value]);
            }
        }
        let mut kept = 0;
        for bin in 0..usize::from(MISSING) {
            let is_occupied = self.cell(bin, cell_len)[ROWS] > 0.0;
            self.cells.copy_within(bin * cell_len..(bin + 1) * cell_len, kept * cell_len);
            (self.bins[kept], self.bounds[kept]) = (bin as u8, self.bounds[bin]);
            kept += usize::from(is_occupied);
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
        for (sum, value) in sums.iter_mut().zip(cell) {
            *sum += value;
        }
    }

    /// Whether all of a regression's rows in these cells have one target.
    pub fn is_constant(&self, run: &Run) -> bool {
        let mut bounds = [f64::INFINITY; 2];
        run.cells().all(|place| {
            bounds = widest(bounds, self.bounds[place]);
            bounds[0] == -bounds[1]
        })
    }
}

#[inline(always)]
fn widest(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|end| if a[end] < b[end] { a[end] } else { b[end] })
}
