//! Vectors stored four values to an aligned block, padded with zeros.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x4, prelude::*};

use crate::error::Result;
use crate::memory::filled;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct Quad(pub [f64; 4]);

impl Quad {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x4<S> {
        f64x4::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, vector: f64x4<S>) {
        vector.store_array(&mut self.0);
    }
}

/// `values` in quads, the last of them filled up with `padding`.
pub(super) fn padded(values: &[f64], padding: f64) -> Result<Vec<Quad>> {
    let mut quads = filled(Quad([padding; 4]), values.len().div_ceil(4))?;
    flat_mut(&mut quads)[..values.len()].copy_from_slice(values);
    Ok(quads)
}

#[inline(always)]
pub(super) fn flat(quads: &[Quad]) -> &[f64] {
    bytemuck::cast_slice(quads)
}

#[inline(always)]
pub(super) fn flat_mut(quads: &mut [Quad]) -> &mut [f64] {
    bytemuck::cast_slice_mut(quads)
}
