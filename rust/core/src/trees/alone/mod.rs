//! Forests on one feature, or on one group of features, at a time.

mod grower;
mod histogram;

use ndarray::Array2;

use self::grower::SingleGrower;
use self::histogram::Bag;
use super::binning::{BINS, BinnedRows};
use super::forest::Forest;
use super::predictor::{Descent, add_values_by_bin, look_up};
use super::settings::Settings;
use super::trainer::{Bagging, Trainer, WeightedRow};
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::features::Features;
use crate::memory::{filled, with_capacity};

/// The bags that are held at one time have about this many draws in all.
const DRAWS_PER_WAVE: usize = 1 << 19;

/// Some columns, and how many of them each node is offered.
pub struct Group<'a> {
    pub columns: &'a [i64],
    pub max_features: usize,
}

/// One group's forest, of which only the summed predictions are kept.
struct Tally<'a> {
    trainer: Trainer<'a>,
    columns: Vec<u16>,
    /// For a single column, its bin in each training row.
    lone_column: Option<Vec<u8>>,
    /// By new row, or by bin for a single column.
    sums: Vec<f64>,
}

struct Drawn {
    seed: u64,
    sample: Vec<WeightedRow>,
    bag: Bag,
}

impl Trainer<'_> {
    /// `grow_forest` for data that has just one feature.
    pub fn grow_single_feature_forest(
        &self,
        bagging: Bagging,
        control: &Control,
    ) -> Result<Forest> {
        ensure!(self.data.n_features() == 1, "X must have one column.");
        let Bagging { bags, seeds, .. } = bagging;
        let trees = control.map(seeds, 20 * seeds.len() * bags.n_draws, |&seed| {
            let bag = Bag::new(&self.draw(bagging, seed, control)?, self.target)?;
            control.advance(1);
            let mut grower = SingleGrower::new(self.settings, self.target.width())?;
            grower.grow(&bag, self.data.rows().bins)?.try_clone()
        })?;
        self.assemble(trees, filled(1.0, seeds.len())?)
    }

    /// For each group, what a forest that saw only those columns predicts for new rows.
    pub fn predict_alone(
        &self,
        bagging: Bagging,
        groups: &[Group],
        new_features: Features,
        control: &Control,
    ) -> Result<Vec<Array2<f64>>> {
        let Bagging { bags, seeds, .. } = bagging;
        let new_bins = self.data.binner.transform(new_features, control)?;
        let new_rows = self.data.binner.view(&new_bins);
        let work = groups.len() * self.data.n_rows();
        let mut tallies = control.map(groups, work, |group| Tally::new(self, group, new_rows))?;
        for seeds in seeds.chunks(control.threads().max(DRAWS_PER_WAVE / bags.n_draws.max(BINS))) {
            let work = 20 * seeds.len() * bags.n_draws;
            let wave = control.map(seeds, work, |&seed| {
                let sample = self.draw(bagging, seed, control)?;
                Ok(Drawn { seed, bag: Bag::new(&sample, self.target)?, sample })
            })?;
            control.map(&mut tallies, work * groups.len(), |t| t.add(&wave, new_rows, control))?;
        }
        let mut outputs = with_capacity(groups.len())?;
        for tally in tallies {
            outputs.push(tally.means(seeds.len(), new_rows)?);
        }
        Ok(outputs)
    }
}

impl<'a> Tally<'a> {
    fn new(trainer: &Trainer<'a>, group: &Group, new_rows: BinnedRows) -> Result<Self> {
        let columns = trainer.data.columns(group.columns.iter().copied())?;
        let settings = Settings { max_features: group.max_features, ..trainer.settings };
        let (lone_column, n_sums) = match columns[..] {
            [column] => (Some(trainer.data.rows().column(column)?), BINS),
            _ => (None, new_rows.n_rows()),
        };
        let sums = filled(0.0, n_sums * trainer.target.width())?;
        Ok(Self { trainer: Trainer { settings, ..*trainer }, columns, lone_column, sums })
    }

    fn add(&mut self, wave: &[Drawn], new_rows: BinnedRows, control: &Control) -> Result<()> {
        let Some(column) = &self.lone_column else {
            let mut descent = Descent::default();
            return wave.iter().try_for_each(|Drawn { seed, sample, .. }| {
                let tree =
                    self.trainer.grow(sample.iter().copied(), &self.columns, *seed, control)?;
                descent.add_values(&tree, 1.0, new_rows, &mut self.sums)?;
                control.check()
            });
        };
        let mut grower = SingleGrower::new(self.trainer.settings, self.trainer.target.width())?;
        wave.iter().try_for_each(|drawn| {
            add_values_by_bin(grower.grow(&drawn.bag, column)?, 1.0, &mut self.sums);
            control.check()
        })
    }

    fn means(mut self, n_trees: usize, new_rows: BinnedRows) -> Result<Array2<f64>> {
        let width = self.trainer.target.width();
        for sum in &mut self.sums {
            *sum /= n_trees as f64;
        }
        match self.lone_column {
            Some(_) => look_up(&self.sums, width, &new_rows.column(self.columns[0])?),
            None => Ok(Array2::from_shape_vec((new_rows.n_rows(), width), self.sums)?),
        }
    }
}
