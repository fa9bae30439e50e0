//! What is stored of a classifier. A released record never changes.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::memory::{copied, try_collected, with_capacity};
use crate::state::{check_fit, list};

/// Version 2. Lists hold one value for each feature, or for each weight, with no padding.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub(super) n_features: usize,
    pub(super) n_classes: usize,
    pub(super) full: bool,
    pub(super) intercept: bool,
    pub(super) scaler: ScalerRecord,
    #[serde(deserialize_with = "list")]
    pub(super) learners: Vec<LearnerRecord>,
    pub(super) calibration: CalibrationRecord,
    pub(super) n_updates: u64,
    pub(super) n_mistakes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ScalerRecord {
    None,
    Largest(#[serde(deserialize_with = "list")] Vec<f64>),
    Uncentred(#[serde(deserialize_with = "list")] Vec<SizeRecord>),
    Centred(#[serde(deserialize_with = "list")] Vec<MomentsRecord>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SizeRecord {
    pub total: f64,
    pub n_values: u32,
    pub n_misfits: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MomentsRecord {
    pub centre: f64,
    pub deviation: f64,
    pub previous: f64,
    pub n_rows: u64,
    pub n_moves: u64,
    pub n_misfits: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum LearnerRecord {
    Full(FullRecord),
    Diagonal(DiagonalRecord),
}

/// The covariance is U D Uᵀ.
#[derive(Serialize, Deserialize)]
pub(super) struct FullRecord {
    #[serde(deserialize_with = "list")]
    pub mean: Vec<f64>,
    #[serde(deserialize_with = "list")]
    pub diagonal: Vec<f64>,
    /// What lies above the diagonal of U, column by column.
    #[serde(deserialize_with = "list")]
    pub upper: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DiagonalRecord {
    #[serde(deserialize_with = "list")]
    pub mean: Vec<f64>,
    #[serde(deserialize_with = "list")]
    pub variance: Vec<f64>,
    pub forgotten: f64,
    #[serde(deserialize_with = "list")]
    pub caught_up: Vec<f64>,
}

/// The same in both versions.
#[derive(Serialize, Deserialize)]
pub(super) struct CalibrationRecord {
    pub n_rows: u64,
    pub slope: f64,
    pub mean_square: f64,
    pub inverse_spread: f64,
    pub curvature: f64,
    pub gradient: f64,
    pub squares: f64,
    pub weight: f64,
}

/// Version 1. Lists are padded to fours, and scaling is by the largest magnitude.
#[derive(Deserialize)]
pub(super) struct RecordV1 {
    n_features: usize,
    n_classes: usize,
    full: bool,
    intercept: bool,
    scale: bool,
    #[serde(deserialize_with = "list")]
    scales: Vec<[f64; 4]>,
    #[serde(deserialize_with = "list")]
    learners: Vec<LearnerV1>,
    calibration: CalibrationRecord,
    n_updates: u64,
    n_mistakes: u64,
}

#[derive(Deserialize)]
enum LearnerV1 {
    Full {
        #[serde(deserialize_with = "list")]
        mean: Vec<[f64; 4]>,
        #[serde(deserialize_with = "list")]
        diagonal: Vec<[f64; 4]>,
        /// U in panels of four columns, each in tiles of four rows down to the diagonal.
        #[serde(deserialize_with = "list")]
        tiles: Vec<[[f64; 4]; 4]>,
    },
    Diagonal {
        #[serde(deserialize_with = "list")]
        mean: Vec<[f64; 4]>,
        #[serde(deserialize_with = "list")]
        variance: Vec<[f64; 4]>,
        forgotten: f64,
        #[serde(deserialize_with = "list")]
        caught_up: Vec<f64>,
    },
}

impl RecordV1 {
    pub fn upgrade(self) -> Result<Record> {
        let largest = unpadded(&self.scales, self.n_features)?;
        let size = self.n_features + usize::from(self.intercept);
        let learners = try_collected(self.learners.into_iter().map(|old| old.upgrade(size)))?;
        Ok(Record {
            n_features: self.n_features,
            n_classes: self.n_classes,
            full: self.full,
            intercept: self.intercept,
            scaler: if self.scale { ScalerRecord::Largest(largest) } else { ScalerRecord::None },
            learners,
            calibration: self.calibration,
            n_updates: self.n_updates,
            n_mistakes: self.n_mistakes,
        })
    }
}

impl LearnerV1 {
    fn upgrade(self, size: usize) -> Result<LearnerRecord> {
        Ok(match self {
            Self::Full { mean, diagonal, tiles } => {
                let (mean, diagonal) = (unpadded(&mean, size)?, unpadded(&diagonal, size)?);
                let tiles_before = |panel: usize| panel * (panel + 1) / 2;
                check_fit(tiles.len() == tiles_before(size.div_ceil(4)))?;
                let mut upper = with_capacity(size * size / 2)?;
                for column in 0..size {
                    let panel = &tiles[tiles_before(column / 4)..];
                    upper.extend((0..column).map(|row| panel[row / 4][column % 4][row % 4]));
                }
                LearnerRecord::Full(FullRecord { mean, diagonal, upper })
            }
            Self::Diagonal { mean, variance, forgotten, mut caught_up } => {
                let (mean, variance) = (unpadded(&mean, size)?, unpadded(&variance, size)?);
                caught_up.truncate(size);
                LearnerRecord::Diagonal(DiagonalRecord { mean, variance, forgotten, caught_up })
            }
        })
    }
}

fn unpadded(fours: &[[f64; 4]], size: usize) -> Result<Vec<f64>> {
    check_fit(size <= 4 * fours.len())?;
    copied(&fours.as_flattened()[..size])
}
