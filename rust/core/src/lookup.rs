//! Finds bars by their time, and rows by their span.

pub(crate) mod guide;

use std::cmp::Ordering;

use fearless_simd::{Level, dispatch};

use crate::bits::set_bits;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{copied, filled, with_capacity};

/// Each span's first and last bar. A span that covers none ends up with its last before its first.
pub fn locate(
    start: &[i64],
    end: &[i64],
    bars: &[i64],
    control: &Control,
) -> Result<(Vec<i64>, Vec<i64>)> {
    let (Some(&low), Some(&high)) = (bars.first(), bars.last()) else {
        return Ok((filled(0, start.len())?, filled(-1, end.len())?));
    };
    ensure!(bars.is_sorted() && u32::try_from(bars.len()).is_ok(), "The bars must be in order.");
    // Equal slices of time, about one for each label or bar, leave little to search.
    let n_slices = bars.len().min(start.len()).max(2) as u64;
    let shift = u64::BITS - (high.abs_diff(low) / n_slices).leading_zeros();
    let slice_of = |time: i64| (time.abs_diff(low) >> shift) as usize;
    let mut before_slice = Vec::new();
    guide::refill(&mut before_slice, slice_of(high) + 1, bars, slice_of, control)?;
    let count_before = |time: i64, tie: Ordering| {
        let slice = slice_of(time.clamp(low, high));
        let (from, to) = (before_slice[slice] as usize, before_slice[slice + 1] as usize);
        (from + bars[from..to].partition_point(|bar| bar.cmp(&time) <= tie)) as i64
    };
    Ok((
        control.tabulate(start.len(), |label| count_before(start[label], Ordering::Less))?,
        control.tabulate(end.len(), |label| count_before(end[label], Ordering::Equal) - 1)?,
    ))
}

/// The rows whose closed spans meet some closed window or, if `meets` is false, meet none.
pub fn select_rows(
    start: &[i64],
    end: &[i64],
    windows: &[(i64, i64)],
    meets: bool,
    control: &Control,
) -> Result<Vec<i64>> {
    ensure!(start.len() == end.len(), "Starts and ends must be equally many.");
    let mut rows = with_capacity(start.len())?;
    for block in control.blocks(start.len()) {
        let block = block?;
        let chunks = start[block.clone()].chunks(64).zip(end[block.clone()].chunks(64));
        dispatch!(Level::new(), _ => {
            for (chunk, (start, end)) in chunks.enumerate() {
                let mut met = 0u64;
                for &(low, high) in windows {
                    for (bit, (&start, &end)) in start.iter().zip(end).enumerate() {
                        met |= u64::from((start <= high) & (end >= low)) << bit;
                    }
                }
                let chosen = if meets { met } else { !met & (u64::MAX >> (64 - start.len())) };
                let first = (block.start + 64 * chunk) as i64;
                if chosen == u64::MAX {
                    rows.extend(first..first + 64);
                    continue;
                }
                rows.extend(set_bits(chosen).map(|bit| first + bit as i64));
            }
        });
    }
    // Callers may hold many folds at once, and a test fold is a small part of the rows.
    if rows.len() < start.len() / 2 { copied(&rows) } else { Ok(rows) }
}
