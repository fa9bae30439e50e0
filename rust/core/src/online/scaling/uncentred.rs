//! Scales a feature by the mean magnitude of its non-zeros, so that zero stays zero.

use super::limits::{CLIP, FAR, FEW, LEAST_UNIT, MOST_MISFITS, TINY, UNIT, WARM_UP};
use crate::error::Result;
use crate::online::record::SizeRecord;
use crate::state::check_fit;

/// The state of one feature.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(in crate::online) struct Size {
    total: f64,
    n_values: u32,
    n_misfits: u32,
}

impl Size {
    #[inline(always)]
    pub fn unit(self) -> f64 {
        if self.n_values == 0 { 1.0 } else { UNIT * self.total / f64::from(self.n_values) }
    }

    /// Takes in a value, and returns it clipped and scaled.
    #[inline(always)]
    pub fn observe(&mut self, mut x: f64) -> f64 {
        if x.abs() < LEAST_UNIT {
            return 0.0;
        }
        // The value is `reach / total` mean magnitudes. Comparing products spares a division.
        let reach = x.abs() * f64::from(self.n_values);
        let is_tiny = (reach < TINY * self.total) & (self.n_values < FEW);
        let is_far = (reach > FAR * self.total) & (self.n_values >= WARM_UP);
        self.n_misfits = (self.n_misfits + 1) * u32::from(is_tiny | is_far);
        if self.n_misfits == MOST_MISFITS || self.n_values == u32::MAX {
            *self = Self::default();
        } else if reach > CLIP * self.total && self.n_values >= WARM_UP {
            x = (CLIP / UNIT * self.unit()).copysign(x);
        }
        self.n_values += 1;
        self.total += x.abs();
        x * f64::from(self.n_values) / (UNIT * self.total)
    }

    pub fn to_record(self) -> SizeRecord {
        SizeRecord { total: self.total, n_values: self.n_values, n_misfits: self.n_misfits }
    }

    pub fn from_record(record: &SizeRecord) -> Result<Self> {
        let &SizeRecord { total, n_values, n_misfits } = record;
        let is_seen = (LEAST_UNIT..f64::INFINITY).contains(&total);
        check_fit(n_misfits < MOST_MISFITS && if n_values == 0 { total == 0.0 } else { is_seen })?;
        Ok(Self { total, n_values, n_misfits })
    }
}
