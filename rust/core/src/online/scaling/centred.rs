//! Centres features on their running mean, and scales them by their mean absolute deviation.
//!
//! The deviation counts only moves: values that differ from the one before. If repeats counted,
//! the deviation of a rare flag would shrink until every 1 was taken for a bad tick.

use fearless_simd::{f64x8, prelude::*};

use super::limits::{CLIP, FAR, FEW, LEAST_UNIT, MOST_MISFITS, TINY, UNIT, WARM_UP};
use crate::error::Result;
use crate::online::lanes::Octet;
use crate::online::record::MomentsRecord;
use crate::state::check_fit;

/// The state of eight features.
#[derive(Clone, Copy, Default)]
pub(in crate::online) struct Moments {
    pub centre: Octet,
    deviation: Octet,
    previous: Octet,
    n_rows: Octet,
    n_moves: Octet,
    n_misfits: Octet,
}

impl Moments {
    pub fn unseen() -> Self {
        Self { deviation: Octet([1.0 / UNIT; 8]), ..Self::default() }
    }

    #[inline(always)]
    pub fn units(&self) -> Octet {
        Octet(self.deviation.0.map(|deviation| UNIT * deviation))
    }

    /// Takes in a value of each feature, and returns them clipped, centred and scaled.
    #[inline(always)]
    pub fn observe<S: Simd>(&mut self, simd: S, x: f64x8<S>) -> f64x8<S> {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (centre, deviation) = (self.centre.load(simd), self.deviation.load(simd));
        let (n_rows, n_moves) = (self.n_rows.load(simd), self.n_moves.load(simd));
        let (offset, stride) = (x - centre, (x - self.previous.load(simd)).abs());

        let is_warm = n_moves.simd_ge(f64::from(WARM_UP));
        let limit = is_warm.select(deviation * CLIP, f64x8::splat(simd, f64::INFINITY));
        let moved = (stride.simd_gt(0.0) & n_rows.simd_gt(0.0)) | offset.abs().simd_gt(limit);
        let is_far = offset.abs().simd_gt(limit * (FAR / CLIP));
        let is_tiny = stride.simd_lt(deviation * TINY)
            & n_moves.simd_gt(0.0)
            & n_moves.simd_lt(f64::from(FEW));
        let n_misfits = self.n_misfits.load(simd);
        let n_misfits = moved.select((is_far | is_tiny).select(n_misfits + 1.0, zero), n_misfits);

        let clipped = offset.max(-limit).min(limit);
        let shift = clipped / (n_rows + 1.0);
        let centred = clipped - shift;
        let share = moved.select(one / (n_moves + 1.0), zero);
        let deviation = (deviation * (one - share) + centred.abs() * share).max(LEAST_UNIT);
        self.centre.set(centre + shift);
        self.deviation.set(deviation);
        self.previous.set(x);
        self.n_rows.set(n_rows + 1.0);
        self.n_moves.set(moved.select(n_moves + 1.0, n_moves));
        self.n_misfits.set(n_misfits);
        if n_misfits.simd_ge(f64::from(MOST_MISFITS)).any_true() {
            self.restart_misfits();
        }
        centred / (deviation * UNIT)
    }

    /// Makes the latest value the first. The old deviation serves until the next move.
    #[cold]
    fn restart_misfits(&mut self) {
        for lane in 0..8 {
            if self.n_misfits.0[lane] >= f64::from(MOST_MISFITS) {
                self.centre.0[lane] = self.previous.0[lane];
                self.n_rows.0[lane] = 1.0;
                self.n_moves.0[lane] = 0.0;
                self.n_misfits.0[lane] = 0.0;
            }
        }
    }

    pub fn to_record(self, lane: usize) -> MomentsRecord {
        MomentsRecord {
            centre: self.centre.0[lane],
            deviation: self.deviation.0[lane],
            previous: self.previous.0[lane],
            n_rows: self.n_rows.0[lane] as u64,
            n_moves: self.n_moves.0[lane] as u64,
            n_misfits: self.n_misfits.0[lane] as u64,
        }
    }

    pub fn from_records(records: &[MomentsRecord]) -> Result<Self> {
        let mut moments = Self::unseen();
        for (lane, record) in records.iter().enumerate() {
            let values = [record.centre, record.deviation, record.previous];
            check_fit(values.iter().all(|x| x.is_finite()) && record.deviation >= LEAST_UNIT)?;
            moments.centre.0[lane] = record.centre;
            moments.deviation.0[lane] = record.deviation;
            moments.previous.0[lane] = record.previous;
            moments.n_rows.0[lane] = record.n_rows as f64;
            moments.n_moves.0[lane] = record.n_moves as f64;
            moments.n_misfits.0[lane] = record.n_misfits as f64;
        }
        Ok(moments)
    }
}
