//! Words of flags.

/// The positions of the ones, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let position = word.trailing_zeros();
        word &= word - 1;
        position as usize
    })
}
