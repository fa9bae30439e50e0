//! Guide tables, which cut a search through sorted items down to one slice of their range.

use crate::control::Control;
use crate::error::Result;
use crate::memory::{reserve, resize};

/// Makes `guide[s]` the number of items in the slices before `s`, for each `s` up to `n_slices`.
///
/// Items in the slices 0, 0, 2 and 3 of four give the guide 0, 2, 2, 3, 4.
#[inline(always)]
pub(crate) fn refill<T: Copy>(
    guide: &mut Vec<u32>,
    n_slices: usize,
    items: &[T],
    slice_of: impl Fn(T) -> usize,
    control: &Control,
) -> Result<()> {
    guide.clear();
    reserve(guide, n_slices + 1)?;
    for block in control.blocks(n_slices + 1) {
        resize(guide, block?.end, 0)?;
    }
    for block in control.blocks(items.len()) {
        let block = block?;
        for (&item, index) in items[block.clone()].iter().zip(block) {
            guide[slice_of(item) + 1] = index as u32 + 1;
        }
    }
    let mut reached = 0;
    for count in guide {
        reached = reached.max(*count);
        *count = reached;
    }
    Ok(())
}
