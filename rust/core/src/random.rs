//! Random numbers whose stream never changes: stored models derive their bags from seeds.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub(crate) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Uniform on `0..bound`, to within one part in 2^64.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        self.below_wide(bound as u128) as usize
    }

    #[inline(always)]
    pub fn below_wide(&mut self, bound: u128) -> u128 {
        let fraction = u128::from(self.0.next_u64());
        (bound >> 64) * fraction + ((u128::from(bound as u64) * fraction) >> 64)
    }

    /// Uniform on `[0, 1)`.
    #[inline(always)]
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}
