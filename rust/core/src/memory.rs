//! Buffers that grow with the input or the model. Running out of memory is an error, not an abort.

use crate::error::Result;

/// Makes room for `additional` more items. Every other function here allocates through this one.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<()> {
    if buffer.capacity() - buffer.len() < additional {
        grow(buffer, additional)?;
    }
    Ok(())
}

#[cold]
fn grow<T>(buffer: &mut Vec<T>, additional: usize) -> Result<()> {
    buffer.try_reserve(additional)?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(buffer.as_ptr().addr(), buffer.capacity() * size_of::<T>());
    Ok(())
}

/// Most Linux systems give huge pages only on request. A large buffer on them takes far fewer
/// page faults to fill, and far fewer address translations to read at random.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(address: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= HUGE_PAGE {
        // SAFETY: neither call reads or writes memory. The advice changes how pages are backed
        // and never what they hold, so it may cover a neighbour's bytes, and may be refused.
        unsafe {
            let into_page = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = std::ptr::without_provenance_mut(address - into_page);
            libc::madvise(page, bytes + into_page, libc::MADV_HUGEPAGE);
        }
    }
}

/// `Vec::with_capacity(capacity)`.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, capacity)?;
    Ok(buffer)
}

/// `vec![value; len]`.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    resize(&mut buffer, len, value)?;
    Ok(buffer)
}

/// `items.to_vec()`.
pub fn copied<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    let mut buffer = with_capacity(items.len())?;
    buffer.extend_from_slice(items);
    Ok(buffer)
}

/// `items.collect()`, with room for the most items that the iterator can give.
#[inline(always)]
pub fn collected<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut buffer = with_capacity(items.size_hint().1.unwrap_or(usize::MAX))?;
    buffer.extend(items);
    Ok(buffer)
}

/// `items.collect::<Result<_>>()`.
pub fn try_collected<T>(items: impl ExactSizeIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut buffer = with_capacity(items.len())?;
    for item in items {
        buffer.push(item?);
    }
    Ok(buffer)
}

/// `buffer.resize(len, value)`.
#[inline]
pub fn resize<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    reserve(buffer, len.saturating_sub(buffer.len()))?;
    buffer.resize(len, value);
    Ok(())
}

/// `buffer.push(item)`.
#[inline(always)]
pub fn push<T>(buffer: &mut Vec<T>, item: T) -> Result<()> {
    reserve(buffer, 1)?;
    buffer.push(item);
    Ok(())
}

/// Starts to fetch `items[index]` into the cache, without waiting for it.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction. It is a hint that reads nothing and
    // cannot fault, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
}
