//! Cuts time at every span's ends, so that work depends on the labels and never on the bars.

use fearless_simd::{Level, dispatch};

use crate::bits::set_bits;
use crate::error::{Result, ensure};

pub const MAX_LABELS: usize = 200_000_000;
/// Up to this many bars a label, ranking through a bitmap beats sorting.
const BITMAP_BARS_PER_LABEL: u128 = 256;

/// Closed spans. Those of different assets never overlap.
#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub(crate) first: &'a [i64],
    pub(crate) last: &'a [i64],
    asset: Option<&'a [u32]>,
}

impl<'a> Spans<'a> {
    pub fn new(first: &'a [i64], last: &'a [i64], asset: Option<&'a [u32]>) -> Result<Self> {
        let n = first.len();
        ensure!(
            (1..=MAX_LABELS).contains(&n),
            "There must be from 1 to {MAX_LABELS} spans, not {n}."
        );
        ensure!(
            last.len() == n && asset.is_none_or(|codes| codes.len() == n),
            "Starts, ends and assets must be equally many."
        );
        ensure!(
            first.iter().zip(last).all(|(first, last)| first <= last),
            "A span ends before it starts."
        );
        Ok(Self { first, last, asset })
    }

    pub(crate) fn len(&self) -> usize {
        self.first.len()
    }

    /// The number of bars in each span.
    pub(crate) fn lengths(&self) -> impl Iterator<Item = f64> {
        let ends = self.first.iter().zip(self.last);
        ends.map(|(first, last)| last.abs_diff(*first) as f64 + 1.0)
    }

    #[inline(always)]
    pub(crate) fn asset_of(&self, label: usize) -> usize {
        self.asset.map_or(0, |codes| codes[label] as usize)
    }

    /// Lays the assets end to end on one axis: the shift of each, and the axis's length.
    fn shifts(&self) -> (Vec<i128>, u128) {
        let ranges = if let Some(codes) = self.asset {
            let n_assets = codes.iter().max().map_or(0, |&code| code as usize + 1);
            let mut ranges = vec![(i64::MAX, i64::MIN); n_assets];
            for ((&code, &first), &last) in codes.iter().zip(self.first).zip(self.last) {
                let range = &mut ranges[code as usize];
                *range = (range.0.min(first), range.1.max(last));
            }
            ranges
        } else {
            let low = self.first.iter().copied().fold(i64::MAX, i64::min);
            vec![(low, self.last.iter().copied().fold(i64::MIN, i64::max))]
        };
        let mut length = 0;
        let shifts = ranges.into_iter().map(|(low, high)| {
            let shift = length - i128::from(low);
            length += (i128::from(high) - i128::from(low) + 2).max(0);
            shift
        });
        (shifts.collect(), length as u128)
    }
}

/// The segments `from..to` that one label covers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    pub from: u32,
    pub to: u32,
}

/// Segments within which no span starts or ends.
pub(crate) struct Timeline {
    pub runs: Vec<Run>,
    /// The number of bars in each segment.
    pub widths: Vec<i64>,
}

impl Timeline {
    /// Each label covers its bars.
    pub fn of_bars(spans: Spans) -> Self {
        Self::cut(spans, 1)
    }

    /// Each label covers the steps from one of its bars to the next.
    pub fn of_steps(spans: Spans) -> Self {
        Self::cut(spans, 0)
    }

    fn cut(spans: Spans, reach: i128) -> Self {
        let (shifts, length) = spans.shifts();
        let ends = (0..spans.len()).map(|label| {
            let shift = shifts[spans.asset_of(label)];
            let (first, last) = (spans.first[label], spans.last[label]);
            [i128::from(first) + shift, i128::from(last) + shift + reach]
        });
        if length <= BITMAP_BARS_PER_LABEL * spans.len() as u128 {
            dispatch!(Level::new(), _ => Self::by_bitmap(ends, length as usize))
        } else {
            Self::by_sorting(&ends)
        }
    }

    #[inline(always)]
    fn by_bitmap(ends: impl Iterator<Item = [i128; 2]> + Clone, length: usize) -> Self {
        let mut words = vec![0u64; length.div_ceil(64)];
        for [from, to] in ends.clone() {
            words[from as usize / 64] |= 1 << (from as usize % 64);
            words[to as usize / 64] |= 1 << (to as usize % 64);
        }
        let n_cuts: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        let mut widths = Vec::with_capacity(n_cuts);
        let mut cuts_before = Vec::with_capacity(words.len());
        let mut previous = 0;
        for (index, &word) in words.iter().enumerate() {
            cuts_before.push(widths.len() as u32);
            for bit in set_bits(word) {
                let cut = (index * 64 + bit) as i64;
                widths.push(cut - previous);
                previous = cut;
            }
        }
        widths.remove(0);
        let mut runs = Vec::with_capacity(ends.size_hint().0);
        for pair in ends {
            let [from, to] = pair.map(|cut| {
                let (word, bit) = (cut as usize / 64, cut as usize % 64);
                cuts_before[word] + (words[word] & ((1 << bit) - 1)).count_ones()
            });
            runs.push(Run { from, to });
        }
        Self { runs, widths }
    }

    fn by_sorting(ends: &(impl Iterator<Item = [i128; 2]> + Clone)) -> Self {
        let n = ends.size_hint().0;
        let mut keys = Vec::with_capacity(2 * n);
        for side in 0..2 {
            let tagged = ends.clone().enumerate();
            keys.extend(tagged.map(|(label, pair)| pair[side] << 32 | (2 * label + side) as i128));
        }
        // The stable sort merges what is in order already, as starts and ends mostly are.
        #[allow(clippy::stable_sort_primitive)]
        keys.sort();
        let mut runs = vec![Run::default(); n];
        let mut widths = Vec::with_capacity(2 * n);
        let mut previous = keys[0] >> 32;
        for key in keys {
            let (cut, tag) = (key >> 32, key as u32 as usize);
            if cut != previous {
                widths.push((cut - previous) as i64);
                previous = cut;
            }
            let run = &mut runs[tag / 2];
            *[&mut run.from, &mut run.to][tag % 2] = widths.len() as u32;
        }
        Self { runs, widths }
    }

    /// How many of the given labels cover each segment.
    pub fn cover(&self, labels: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut counts = vec![0u32; self.widths.len() + 1];
        for label in labels {
            let Run { from, to } = self.runs[label];
            counts[from as usize] = counts[from as usize].wrapping_add(1);
            counts[to as usize] = counts[to as usize].wrapping_sub(1);
        }
        counts.pop();
        let mut open = 0u32;
        for count in &mut counts {
            open = open.wrapping_add(*count);
            *count = open;
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bitmap_and_sorting_cut_alike() {
        let ends = [[70, 200], [0, 3], [3, 70], [0, 64]].into_iter();
        for timeline in [Timeline::by_bitmap(ends.clone(), 201), Timeline::by_sorting(&ends)] {
            assert_eq!(timeline.widths, [3, 61, 6, 130]);
            assert_eq!(timeline.cover(0..4), [2, 2, 1, 1]);
        }
    }
}
