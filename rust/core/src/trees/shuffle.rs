//! Groups of features that each take their values from other rows, in turn.

use crate::error::{Result, ensure};
use crate::memory::collected;

/// A set of groups is one word.
pub const MAX_GROUPS: usize = 64;

pub struct Shuffle<'a> {
    /// For a group, row `i` takes that group's features from row `donors[i]`.
    pub(super) donors: &'a [u32],
    /// Each feature's group as a bit, or zero if it has none.
    pub(super) masks: Vec<u64>,
    pub(super) n_groups: usize,
}

impl<'a> Shuffle<'a> {
    /// `groups` has each feature's group, or -1. A group without a feature leaves rows as they are.
    pub fn new(donors: &'a [u32], groups: &[i64], n_groups: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_GROUPS).contains(&n_groups) && groups.iter().all(|&g| g < n_groups as i64),
            "Every feature needs one of at most {MAX_GROUPS} groups."
        );
        ensure!(donors.iter().all(|&row| (row as usize) < donors.len()), "A donor does not exist.");
        let masks = collected(groups.iter().map(|&group| if group < 0 { 0 } else { 1 << group }))?;
        Ok(Self { donors, masks, n_groups })
    }

    /// One group without features, which makes an ordinary prediction.
    pub(super) fn none(n_features: usize) -> Result<Self> {
        Ok(Self { donors: &[], masks: collected((0..n_features).map(|_| 0))?, n_groups: 1 })
    }

    /// The number of groups that have a feature.
    pub(super) fn n_active(&self) -> usize {
        self.masks.iter().fold(0, |all, mask| all | mask).count_ones() as usize
    }
}
