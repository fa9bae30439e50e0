//! Grows trees and forests from binned data, a target and settings.

use ndarray::{Array2, ArrayView2};

use super::binning::BinnedData;
use super::criterion::{Classification, Regression};
use super::forest::Forest;
use super::grower::Grower;
use super::predictor::values_of;
use super::settings::Settings;
use super::statistics::Entry;
use super::target::{Target, unit_of};
use super::tree::Tree;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{collected, filled};
use crate::random::Random;
use crate::sampling::Bags;

/// Relative to the largest. The product of two weights must not underflow.
const LEAST_WEIGHT: f64 = 1e-100;

/// The rows that each tree of a forest learns from.
#[derive(Clone, Copy)]
pub struct Bagging<'a> {
    pub bags: &'a Bags,
    /// One for each tree.
    pub seeds: &'a [u64],
    /// Whether every class weighs the same within each bag.
    pub balance: bool,
}

#[derive(Clone, Copy)]
pub(super) struct WeightedRow {
    pub row: u32,
    pub weight: f64,
}

/// It only borrows, so one binning serves any number of targets and settings.
#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    pub(super) data: &'a BinnedData,
    pub(super) target: &'a Target,
    pub(super) settings: Settings,
}

impl<'a> Trainer<'a> {
    pub fn new(data: &'a BinnedData, target: &'a Target, settings: Settings) -> Result<Self> {
        ensure!(data.n_rows() == target.n_rows(), "X and y must have the same number of rows.");
        Ok(Self { data, target, settings })
    }

    /// Grows a tree on weighted rows. With `hard`, each leaf votes for one class.
    pub fn grow_tree(
        &self,
        rows: &[u32],
        weights: &[f64],
        hard: bool,
        seed: u64,
        control: &Control,
    ) -> Result<Tree> {
        let n_rows = self.data.n_rows();
        ensure!(
            rows.len() == weights.len() && rows.iter().all(|&row| (row as usize) < n_rows),
            "Every weight needs a row of X."
        );
        let sample = rows.iter().zip(weights).map(|(&row, &weight)| WeightedRow { row, weight });
        let mut tree = self.grow(sample, &self.data.all_columns()?, seed, control)?;
        if hard {
            tree.leaves.harden();
        }
        Ok(tree)
    }

    /// Grows a tree on each bag. `columns` has a row for each tree, of the columns it may split on.
    pub fn grow_forest(
        &self,
        bagging: Bagging,
        columns: Option<ArrayView2<i64>>,
        control: &Control,
    ) -> Result<Forest> {
        let Bagging { bags, seeds, .. } = bagging;
        ensure!(
            columns.is_none_or(|columns| columns.nrows() == seeds.len()),
            "Every tree needs its columns."
        );
        let work = 100 * seeds.len() * bags.n_draws;
        let trees = control.map(seeds.iter().enumerate(), work, |(index, &seed)| {
            let columns = match columns {
                Some(columns) => self.data.columns(columns.row(index).iter().copied())?,
                None => self.data.all_columns()?,
            };
            let sample = self.draw(bagging, seed, control)?;
            let tree = self.grow(sample.iter().copied(), &columns, seed, control);
            control.advance(1);
            tree
        })?;
        self.assemble(trees, filled(1.0, seeds.len())?)
    }

    /// The distinct rows of a seed's bag, each weighted by its number of draws.
    pub(super) fn draw(
        &self,
        bagging: Bagging,
        seed: u64,
        control: &Control,
    ) -> Result<Vec<WeightedRow>> {
        ensure!(bagging.bags.n_rows == self.data.n_rows(), "These bags are of other rows.");
        let tally = bagging.bags.tally(seed, control)?;
        let mut sample =
            collected(tally.iter().map(|&(row, n)| WeightedRow { row, weight: f64::from(n) }))?;
        if let (Target::Classes { codes, n_classes }, true) = (self.target, bagging.balance) {
            let mut draws = filled(0.0, *n_classes)?;
            for &WeightedRow { row, weight } in &sample {
                draws[codes[row as usize] as usize] += weight;
            }
            for WeightedRow { row, weight } in &mut sample {
                *weight /= draws[codes[*row as usize] as usize];
            }
        }
        Ok(sample)
    }

    /// The tree is the one that would grow if the data held these columns alone.
    pub(super) fn grow(
        &self,
        sample: impl Iterator<Item = WeightedRow> + Clone,
        columns: &[u16],
        seed: u64,
        control: &Control,
    ) -> Result<Tree> {
        // The seed itself drives the bag.
        let random = Random::new(!seed);
        let grower = Grower { rows: self.data.rows(), columns, settings: &self.settings, control };
        match self.target {
            Target::Classes { codes, n_classes } => {
                let criterion = &mut Classification::new(*n_classes, self.settings.entropy)?;
                grower.grow(criterion, entries(sample, |row| codes[row])?, random)
            }
            Target::Values(values) => {
                let mut entries = entries(sample, |row| values[row])?;
                let unit = unit_of(entries.iter().map(|entry| entry.target));
                for entry in &mut entries {
                    entry.target /= unit;
                }
                grower.grow(&mut Regression::new(unit), entries, random)
            }
        }
    }

    /// A tree's values for the training rows.
    pub fn fitted_values(&self, tree: &Tree) -> Result<Array2<f64>> {
        values_of(tree, self.data.rows())
    }

    pub fn assemble(&self, trees: Vec<Tree>, votes: Vec<f64>) -> Result<Forest> {
        Forest::new(self.data.binner.try_clone()?, self.target.width(), trees, votes)
    }
}

/// The rows that carry weight, with the heaviest scaled to between 1 and 2.
pub(super) fn entries<T>(
    sample: impl Iterator<Item = WeightedRow> + Clone,
    target: impl Fn(usize) -> T,
) -> Result<Vec<Entry<T>>> {
    let weights = sample.clone().map(|sampled| sampled.weight);
    let heaviest = weights.fold(0.0, |most, weight| if weight > most { weight } else { most });
    ensure!(heaviest.is_normal(), "The weights must be finite, and not all zero.");
    // A power of two rounds no weight, so equal sums stay equal.
    let scale = (-heaviest.log2().floor()).exp2();
    let entry = |WeightedRow { row, weight }| Entry {
        weight: (weight * scale).max(LEAST_WEIGHT),
        target: target(row as usize),
        row,
    };
    collected(sample.filter(|sampled| sampled.weight > 0.0).map(entry))
}
