//! Buffers that grow with the input or the model. Running out of memory is an error, not an abort.

use crate::error::Result;

/// Makes room for `additional` more items. Every other function here allocates through this one.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<()> {
    Ok(buffer.try_reserve(additional)?)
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
