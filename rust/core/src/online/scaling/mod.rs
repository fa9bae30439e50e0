//! Puts features on one scale as they arrive, because the learners' prior has a scale of its own.
//!
//! Learners see `(x - centre) / unit`. A row that is learned first moves the centres and units,
//! and is clipped. A row that is only scored does neither, so scores are linear in the features.

mod centred;
mod limits;
mod uncentred;

use std::array::from_fn;

use fearless_simd::prelude::*;

use super::lanes::{Octet, flat, flat_mut, padded};
use super::record::ScalerRecord;
use crate::error::Result;
use crate::memory::{collected, copied, filled, prefetch, try_collected};
use crate::state::check_fit;
use centred::Moments;
use limits::{LEAST_UNIT, UNIT};
use uncentred::Size;

#[derive(Clone, Copy)]
pub enum Scaling {
    None,
    Uncentred,
    Centred,
}

pub(super) enum Scaler {
    None,
    /// Divides by the largest magnitude so far. A model of version 1 learned its weights on that
    /// scale, and so keeps it. `LEAST_UNIT` marks a feature that has only ever been zero.
    Largest(Vec<Octet>),
    Uncentred(Vec<Size>),
    Centred(Vec<Moments>),
}

impl Scaler {
    pub fn new(scaling: Scaling, n_features: usize) -> Result<Self> {
        Ok(match scaling {
            Scaling::None => Self::None,
            Scaling::Uncentred => Self::Uncentred(filled(Size::default(), n_features)?),
            Scaling::Centred => Self::Centred(filled(Moments::unseen(), n_features.div_ceil(8))?),
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(match self {
            Self::None => Self::None,
            Self::Largest(largest) => Self::Largest(copied(largest)?),
            Self::Uncentred(sizes) => Self::Uncentred(copied(sizes)?),
            Self::Centred(moments) => Self::Centred(copied(moments)?),
        })
    }

    pub fn keeps_zeros(&self) -> bool {
        !matches!(self, Self::Centred(_))
    }

    /// The intercept's input. One deviation lets it learn at the pace of the other weights.
    #[inline(always)]
    pub fn constant(&self) -> f64 {
        match self {
            Self::None | Self::Largest(_) => 1.0,
            Self::Uncentred(_) | Self::Centred(_) => 1.0 / UNIT,
        }
    }

    pub fn centre(&self, feature: usize) -> f64 {
        match self {
            Self::Centred(moments) => moments[feature / 8].centre.0[feature % 8],
            _ => 0.0,
        }
    }

    #[inline(always)]
    pub fn unit(&self, feature: usize) -> f64 {
        match self {
            Self::None => 1.0,
            Self::Largest(largest) if flat(largest)[feature] == LEAST_UNIT => 1.0,
            Self::Largest(largest) => flat(largest)[feature],
            Self::Uncentred(sizes) => sizes.get(feature).map_or(1.0, |size| size.unit()),
            Self::Centred(moments) => moments[feature / 8].units().0[feature % 8],
        }
    }

    /// Scales rows, of `width` octets each, that are to be scored.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, n_features: usize, rows: &mut [Octet], width: usize) {
        for index in 0..n_features.div_ceil(8) {
            let (centres, units) = match self {
                Self::None => return,
                Self::Centred(moments) => (moments[index].centre, moments[index].units()),
                _ => (Octet::default(), Octet(from_fn(|lane| self.unit(8 * index + lane)))),
            };
            for x in rows[index..].iter_mut().step_by(width) {
                x.set((x.load(simd) - centres.load(simd)) / units.load(simd));
            }
        }
    }

    /// Takes in a row that is to be learned, and scales it.
    #[inline(always)]
    pub fn observe<S: Simd>(&mut self, simd: S, row: &mut [Octet]) {
        match self {
            Self::None => {}
            Self::Largest(largest) => {
                for (x, largest) in row.iter_mut().zip(largest) {
                    largest.set(largest.load(simd).max(x.load(simd).abs()));
                    x.set(x.load(simd) / largest.load(simd));
                }
            }
            Self::Uncentred(sizes) => {
                for (x, size) in flat_mut(row).iter_mut().zip(sizes) {
                    *x = size.observe(*x);
                }
            }
            Self::Centred(moments) => {
                for (x, moments) in row.iter_mut().zip(moments) {
                    x.set(moments.observe(simd, x.load(simd)));
                }
            }
        }
    }

    /// The same for the non-zeros of a row, if the scaler `keeps_zeros`. Meanwhile the state of
    /// the `coming` columns is fetched from memory.
    #[inline(always)]
    pub fn observe_sparse(&mut self, columns: &[i32], values: &mut [f64], coming: &[i32]) {
        match self {
            Self::None | Self::Centred(_) => {}
            Self::Largest(largest) => {
                for (&column, x) in columns.iter().zip(values) {
                    let largest = &mut flat_mut(largest)[column as usize];
                    *largest = largest.max(x.abs());
                    *x /= *largest;
                }
            }
            Self::Uncentred(sizes) => {
                for &column in coming {
                    prefetch(sizes, column as usize);
                }
                for (&column, x) in columns.iter().zip(values) {
                    *x = sizes[column as usize].observe(*x);
                }
            }
        }
    }

    pub fn to_record(&self, n_features: usize) -> Result<ScalerRecord> {
        Ok(match self {
            Self::None => ScalerRecord::None,
            Self::Largest(largest) => ScalerRecord::Largest(copied(&flat(largest)[..n_features])?),
            Self::Uncentred(sizes) => {
                ScalerRecord::Uncentred(collected(sizes.iter().map(|size| size.to_record()))?)
            }
            Self::Centred(moments) => {
                let records = (0..n_features).map(|j| moments[j / 8].to_record(j % 8));
                ScalerRecord::Centred(collected(records)?)
            }
        })
    }

    pub fn from_record(record: ScalerRecord, n_features: usize) -> Result<Self> {
        match record {
            ScalerRecord::None => Ok(Self::None),
            ScalerRecord::Largest(largest) => {
                check_fit(largest.len() == n_features)?;
                check_fit(largest.iter().all(|unit| (LEAST_UNIT..f64::INFINITY).contains(unit)))?;
                Ok(Self::Largest(padded(&largest, 1.0)?))
            }
            ScalerRecord::Uncentred(records) => {
                check_fit(records.len() == n_features)?;
                try_collected(records.iter().map(Size::from_record)).map(Self::Uncentred)
            }
            ScalerRecord::Centred(records) => {
                check_fit(records.len() == n_features)?;
                try_collected(records.chunks(8).map(Moments::from_records)).map(Self::Centred)
            }
        }
    }
}
