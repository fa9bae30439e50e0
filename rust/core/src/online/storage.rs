//! Between a working classifier and its record.

use super::calibration::Calibration;
use super::diagonal::Diagonal;
use super::full::Full;
use super::layout::Layout;
use super::model::{Learner, Model};
use super::record::{LearnerRecord, Record, RecordV1};
use super::scaling::Scaler;
use crate::error::Result;
use crate::memory::try_collected;
use crate::state::{Versioned, check_fit, decode};

impl Versioned for Model {
    const VERSION: u8 = 2;
    type Record = Record;

    fn to_record(&self) -> Result<Record> {
        let (layout, size) = (self.layout, self.layout.n_weights());
        let learners = try_collected(self.learners.iter().map(|learner| match learner {
            Learner::Full(full) => full.to_record(size).map(LearnerRecord::Full),
            Learner::Diagonal(diagonal) => diagonal.to_record(size).map(LearnerRecord::Diagonal),
        }))?;
        Ok(Record {
            n_features: layout.n_features,
            n_classes: layout.n_classes,
            full: layout.full,
            intercept: layout.intercept,
            scaler: self.scaler.to_record(layout.n_features)?,
            learners,
            calibration: self.calibration.to_record(),
            n_updates: self.n_updates,
            n_mistakes: self.n_mistakes,
        })
    }

    fn from_record(record: Record) -> Result<Self> {
        let Record { n_features, n_classes, full, intercept, .. } = record;
        let layout = Layout { n_features, n_classes, full, intercept };
        check_fit(layout.check().is_ok() && record.learners.len() == layout.n_learners())?;
        let size = layout.n_weights();
        let learners = try_collected(record.learners.into_iter().map(|learner| {
            check_fit(matches!(learner, LearnerRecord::Full(_)) == full)?;
            match learner {
                LearnerRecord::Full(stored) => Full::from_record(&stored, size).map(Learner::Full),
                LearnerRecord::Diagonal(stored) => {
                    Diagonal::from_record(stored, size).map(Learner::Diagonal)
                }
            }
        }))?;
        Ok(Self {
            layout,
            scaler: Scaler::from_record(record.scaler, n_features)?,
            learners,
            calibration: Calibration::from_record(record.calibration)?,
            n_updates: record.n_updates,
            n_mistakes: record.n_mistakes,
        })
    }

    fn upgrade(_version: u8, fields: &[u8]) -> Result<Record> {
        decode::<RecordV1>(fields)?.upgrade()
    }
}
