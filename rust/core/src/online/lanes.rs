//! Vectors stored in aligned blocks of four or eight values, the last of them padded.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x4, f64x8, prelude::*};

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

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Octet(pub [f64; 8]);

impl Octet {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }
}

pub(super) fn padded(values: &[f64], padding: f64) -> Result<Vec<Octet>> {
    let mut octets = filled(Octet([padding; 8]), values.len().div_ceil(8))?;
    flat_mut(&mut octets)[..values.len()].copy_from_slice(values);
    Ok(octets)
}

#[inline(always)]
pub(super) fn quads(octets: &[Octet]) -> &[Quad] {
    bytemuck::cast_slice(octets)
}

#[inline(always)]
pub(super) fn flat(octets: &[Octet]) -> &[f64] {
    bytemuck::cast_slice(octets)
}

#[inline(always)]
pub(super) fn flat_mut(octets: &mut [Octet]) -> &mut [f64] {
    bytemuck::cast_slice_mut(octets)
}
