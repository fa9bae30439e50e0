//! Grows a purged forest's trees from their bags.

use super::lone::LoneBag;
use super::raw_forest::RawForest;
use super::shrinkage::RawTree;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::features::Features;
use crate::memory::{collected, copied, filled, with_capacity};
use crate::sampling::Bags;
use crate::trees::criterion::{Classification, Regression};
use crate::trees::grower::Grower;
use crate::trees::statistics::Entry;
use crate::trees::target::{Target, unit_of};
use crate::trees::trainer::Trainer;

/// Every leaf holds a value for each class and scale.
const MAX_CLASSES: usize = 256;

/// What each tree learns from. The trainer's rows are in order of time.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub trainer: Trainer<'a>,
    /// Tree t belongs to group t mod `bags.len()`, and draws from that group's bags.
    pub bags: &'a [&'a Bags],
    /// One for each tree.
    pub seeds: &'a [u64],
    /// Each row's block of time.
    pub blocks: &'a [u32],
}

impl Plan<'_> {
    /// A forest on some of the features, or on all.
    pub fn grow(&self, columns: Option<&[i64]>, control: &Control) -> Result<RawForest> {
        let Trainer { data, target, settings } = &self.trainer;
        if data.n_features() == 1 {
            return Ok(self.grow_alone(&[0], control)?.swap_remove(0));
        }
        let columns = match columns {
            Some(columns) => data.columns(columns.iter().copied())?,
            None => data.all_columns()?,
        };
        let grower = Grower { rows: data.rows(), columns: &columns, settings, control };
        let trees = self.map_bags(control, |tally, seed| match target {
            Target::Classes { codes, n_classes } => {
                let criterion = Classification::new(*n_classes, false)?;
                RawTree::grow(
                    &grower,
                    criterion,
                    entries(tally, |row| codes[row])?,
                    self.blocks,
                    seed,
                )
            }
            Target::Values(values) => {
                let unit = unit_of(tally.iter().map(|&(row, _)| values[row as usize]));
                let entries = entries(tally, |row| values[row] / unit)?;
                RawTree::grow(&grower, Regression::new(unit), entries, self.blocks, seed)
            }
        })?;
        RawForest::new(trees, self.bags.len(), target)
    }

    /// A forest on each of these features alone, which it calls number 0. Each bag is drawn once.
    pub fn grow_alone(&self, columns: &[i64], control: &Control) -> Result<Vec<RawForest>> {
        let Trainer { data, target, settings } = &self.trainer;
        let (columns, rows) = (data.columns(columns.iter().copied())?, data.rows());
        let mut by_bag = self.map_bags(control, |tally, _| {
            let (bag, mut bins) =
                (LoneBag::new(target, tally, self.blocks)?, filled(0, tally.len())?);
            let mut trees = with_capacity(columns.len())?;
            for &column in &columns {
                for (bin, &(row, _)) in bins.iter_mut().zip(tally) {
                    *bin = rows.get(row, column.into());
                }
                trees.push(bag.grow(&bins, settings, control)?);
            }
            Ok(trees.into_iter())
        })?;
        let mut forests = with_capacity(columns.len())?;
        for _ in &columns {
            let trees = collected(by_bag.iter_mut().filter_map(Iterator::next))?;
            forests.push(RawForest::new(trees, self.bags.len(), target)?);
        }
        Ok(forests)
    }

    /// Gives `grow` each tree's seed, and the distinct rows of its bag with their numbers of draws.
    fn map_bags<T: Send>(
        &self,
        control: &Control,
        grow: impl Fn(&[(u32, u32)], u64) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let Self { trainer, bags, seeds, blocks } = *self;
        let (n_rows, n_classes) = (trainer.data.n_rows(), trainer.target.width());
        ensure!(
            n_classes <= MAX_CLASSES,
            "y has {n_classes} classes, and a purged forest takes at most {MAX_CLASSES}. \
             For a continuous target, use PurgedForestRegressor."
        );
        ensure!((1..=seeds.len()).contains(&bags.len()), "Every group needs a tree.");
        ensure!(
            bags.iter().all(|bags| bags.n_rows == n_rows && bags.n_draws > 0),
            "These bags are empty, or of other rows."
        );
        ensure!(
            blocks.len() == n_rows && blocks.is_sorted() && blocks.last() < Some(&u32::MAX),
            "Every row needs a block, in order of time."
        );
        let work = 100 * seeds.len() * bags[0].n_draws;
        control.map(seeds.iter().enumerate(), work, |(index, &seed)| {
            let grown = grow(&bags[index % bags.len()].tally(seed, control)?, seed);
            control.advance(1);
            grown
        })
    }
}

impl Trainer<'_> {
    /// The bins of these rows, or of the training rows, one row after another.
    pub fn bins(&self, features: Option<Features>, control: &Control) -> Result<Vec<u8>> {
        match features {
            Some(features) => self.data.binner.transform(features, control),
            None => copied(self.data.rows().bins),
        }
    }
}

fn entries<T>(tally: &[(u32, u32)], target: impl Fn(usize) -> T) -> Result<Vec<Entry<T>>> {
    let entry = |&(row, n)| Entry { weight: f64::from(n), target: target(row as usize), row };
    collected(tally.iter().map(entry))
}
