//! Training data, binned once, from which any number of trees grow.

use ndarray::Array2;

use super::binning::{Binned, Binner, MISSING};
use super::criterion::{Classification, Regression};
use super::forest::Forest;
use super::grower::Grower;
use super::predictor::Descent;
use super::statistics::Entry;
use super::tree::Tree;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::features::Features;
use crate::memory::filled;
use crate::random::Random;
use crate::sampling::Bags;
use crate::timeline::MAX_LABELS;

pub const MAX_CLASSES: usize = 4096;
/// Relative to the largest. The product of two weights must not underflow.
const LEAST_WEIGHT: f64 = 1e-100;

#[derive(Clone)]
pub struct Settings {
    pub entropy: bool,
    pub max_bins: usize,
    pub max_features: usize,
    pub max_depth: usize,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
    pub min_weight_fraction_leaf: f64,
}

pub enum Target {
    Classes { codes: Vec<u32>, n_classes: usize },
    Values(Vec<f64>),
}

pub struct Learner {
    binner: Binner,
    bins: Vec<u8>,
    target: Target,
    /// A power of two near the largest target value.
    unit: f64,
    settings: Settings,
}

impl Learner {
    pub fn new(
        features: Features,
        target: Target,
        settings: Settings,
        control: &Control,
    ) -> Result<Self> {
        let (n_targets, largest) = match &target {
            Target::Classes { codes, n_classes } => {
                ensure!(
                    *n_classes <= MAX_CLASSES,
                    "y has {n_classes} classes, over the limit of {MAX_CLASSES}. \
                     For a continuous target, use a regressor."
                );
                ensure!(codes.iter().all(|&code| (code as usize) < *n_classes), "Unknown class.");
                (codes.len(), 1.0)
            }
            Target::Values(values) => {
                let largest = values.iter().fold(f64::MIN_POSITIVE, |most, y| y.abs().max(most));
                ensure!(largest <= 1e300, "y has values beyond 1e300. Rescale it.");
                (values.len(), largest)
            }
        };
        ensure!(
            n_targets == features.n_rows() && (1..=MAX_LABELS).contains(&n_targets),
            "X and y must have the same number of rows, from 1 to {MAX_LABELS}."
        );
        ensure!((2..=MISSING.into()).contains(&settings.max_bins), "max_bins must be 2 to 255.");
        let binner = Binner::fit(features, settings.max_bins, control)?;
        let bins = binner.transform(features, control)?;
        Ok(Self { binner, bins, target, unit: largest.log2().floor().exp2(), settings })
    }

    fn binned(&self) -> Binned<'_> {
        self.binner.view(&self.bins)
    }

    fn width(&self) -> usize {
        match self.target {
            Target::Classes { n_classes, .. } => n_classes,
            Target::Values(_) => 1,
        }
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
        let n_rows = self.binned().n_rows();
        ensure!(
            rows.len() == weights.len() && rows.iter().all(|&row| (row as usize) < n_rows),
            "Every weight needs a row of X."
        );
        let sample = rows.iter().copied().zip(weights.iter().copied());
        let mut tree = self.grow(sample, &self.settings, seed, control)?;
        if hard {
            tree.harden(self.width());
        }
        Ok(tree)
    }

    /// Grows a tree on each seed's bag. With `balance`, every class weighs the same in each bag.
    pub fn grow_forest(
        &self,
        bags: &Bags,
        seeds: &[u64],
        weights: &[f64],
        balance: bool,
        control: &Control,
    ) -> Result<Forest> {
        let n_rows = self.binned().n_rows();
        ensure!(weights.len() == n_rows && bags.n_rows == n_rows, "Every row needs a weight.");
        let trees = control.map(seeds, 100 * seeds.len() * bags.n_draws, |&seed| {
            let bag = bags.tally(seed, control)?;
            let mut sample: Vec<(u32, f64)> =
                bag.iter().map(|&(row, n)| (row, weights[row as usize] * f64::from(n))).collect();
            if let (Target::Classes { codes, n_classes }, true) = (&self.target, balance) {
                let mut draws = vec![0.0; *n_classes];
                for &(row, n) in &bag {
                    draws[codes[row as usize] as usize] += f64::from(n);
                }
                for (row, weight) in &mut sample {
                    *weight /= draws[codes[*row as usize] as usize];
                }
            }
            let tree = if sample.iter().any(|&(_, weight)| weight > 0.0) {
                self.grow(sample.iter().copied(), &self.settings, seed, control)
            } else {
                // The bag holds nothing to learn from, so its tree predicts the overall mean.
                let root_only = Settings { max_depth: 0, ..self.settings.clone() };
                self.grow((0..).zip(weights.iter().copied()), &root_only, seed, control)
            };
            control.advance(1);
            tree
        })?;
        self.assemble(trees, vec![1.0; seeds.len()])
    }

    fn grow(
        &self,
        sample: impl Iterator<Item = (u32, f64)> + Clone,
        settings: &Settings,
        seed: u64,
        control: &Control,
    ) -> Result<Tree> {
        // The seed itself drives the bag.
        let random = Random::new(!seed);
        let grower = Grower { binned: self.binned(), settings, control };
        match &self.target {
            Target::Classes { codes, n_classes } => {
                let criterion = Classification::new(*n_classes, settings.entropy);
                grower.grow(criterion, entries(sample, |row| codes[row])?, random)
            }
            Target::Values(values) => {
                let entries = entries(sample, |row| values[row] / self.unit)?;
                grower.grow(Regression::new(self.unit), entries, random)
            }
        }
    }

    /// A tree's values for the training rows.
    pub fn fitted_values(&self, tree: &Tree) -> Result<Array2<f64>> {
        let (binned, width) = (self.binned(), self.width());
        let mut values = filled(0.0, binned.n_rows() * width)?;
        Descent::default().add_values(tree, 1.0, binned, width, &mut values);
        Ok(Array2::from_shape_vec((binned.n_rows(), width), values)?)
    }

    pub fn assemble(&self, trees: Vec<Tree>, votes: Vec<f64>) -> Result<Forest> {
        ensure!(!trees.is_empty() && trees.len() == votes.len(), "Every tree needs a vote.");
        Ok(Forest { binner: self.binner.clone(), width: self.width(), trees, votes })
    }
}

/// The rows that carry weight, with the heaviest scaled to between 1 and 2.
fn entries<T>(
    sample: impl Iterator<Item = (u32, f64)> + Clone,
    target: impl Fn(usize) -> T,
) -> Result<Vec<Entry<T>>> {
    let heaviest = sample.clone().fold(0.0, |most, (_, w)| if w > most { w } else { most });
    ensure!(heaviest.is_normal(), "The weights must be finite, and not all zero.");
    // A power of two rounds no weight, so equal sums stay equal.
    let scale = (-heaviest.log2().floor()).exp2();
    let mut entries = Vec::with_capacity(sample.size_hint().0);
    entries.extend(sample.filter(|&(_, weight)| weight > 0.0).map(|(row, weight)| Entry {
        weight: (weight * scale).max(LEAST_WEIGHT),
        target: target(row as usize),
        row,
    }));
    Ok(entries)
}
