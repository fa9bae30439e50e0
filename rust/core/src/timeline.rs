//! Cuts time at every span's ends, so that work depends on the labels and never on the bars.

use fearless_simd::{Level, dispatch};

use crate::bits::set_bits;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{collected, filled, with_capacity};

pub const MAX_LABELS: usize = 200_000_000;
/// Up to this many bars a label, ranking through a bitmap beats sorting.
const BITMAP_BARS_PER_LABEL: u128 = 256;

/// Closed spans. Those of different assets never overlap.
#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub(crate) first: &'a [i64],
    pub(crate) last: &'a [i64],
    pub(crate) asset: Option<&'a [u32]>,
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

    /// The number of bars in a label's span.
    #[inline(always)]
    pub(crate) fn length(&self, label: usize) -> f64 {
        self.last[label].abs_diff(self.first[label]) as f64 + 1.0
    }

    #[inline(always)]
    pub(crate) fn asset_of(&self, label: usize) -> usize {
        self.asset.map_or(0, |codes| codes[label] as usize)
    }

    pub(crate) fn n_assets(&self) -> usize {
        self.asset.and_then(|codes| codes.iter().copied().max()).map_or(1, |code| code as usize + 1)
    }

    /// Lays the assets end to end on one axis: the shift of each, and the axis's length.
    fn shifts(&self, control: &Control) -> Result<(Vec<i128>, u128)> {
        let mut ranges = filled((i64::MAX, i64::MIN), self.n_assets())?;
        for block in control.blocks(self.len()) {
            let block = block?;
            let (first, last) = (&self.first[block.clone()], &self.last[block.clone()]);
            if let Some(codes) = self.asset {
                for ((&code, &first), &last) in codes[block].iter().zip(first).zip(last) {
                    let range = &mut ranges[code as usize];
                    *range = (range.0.min(first), range.1.max(last));
                }
            } else {
                let low = first.iter().copied().fold(ranges[0].0, i64::min);
                ranges[0] = (low, last.iter().copied().fold(ranges[0].1, i64::max));
            }
        }
        let mut length = 0;
        let shifts = collected(ranges.into_iter().map(|(low, high)| {
            let shift = length - i128::from(low);
            length += (i128::from(high) - i128::from(low) + 2).max(0);
            shift
        }))?;
        Ok((shifts, length as u128))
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
    pub fn of_bars(spans: Spans, control: &Control) -> Result<Self> {
        Self::cut(spans, 1, control)
    }

    /// Each label covers the steps from one of its bars to the next.
    pub fn of_steps(spans: Spans, control: &Control) -> Result<Self> {
        Self::cut(spans, 0, control)
    }

    fn cut(spans: Spans, reach: i128, control: &Control) -> Result<Self> {
        let (shifts, length) = spans.shifts(control)?;
        let ends = |label| {
            let shift = shifts[spans.asset_of(label)];
            let (first, last) = (spans.first[label], spans.last[label]);
            [i128::from(first) + shift, i128::from(last) + shift + reach]
        };
        let n = spans.len();
        if length <= BITMAP_BARS_PER_LABEL * n as u128 {
            dispatch!(Level::new(), _ => Self::by_bitmap(n, ends, length as usize, control))
        } else {
            Self::by_sorting(n, ends, control)
        }
    }

    #[inline(always)]
    fn by_bitmap(
        n: usize,
        ends: impl Fn(usize) -> [i128; 2],
        length: usize,
        control: &Control,
    ) -> Result<Self> {
        let mut words = control.tabulate(length.div_ceil(64), |_| 0u64)?;
        for block in control.blocks(n) {
            for label in block? {
                for cut in ends(label) {
                    words[cut as usize / 64] |= 1 << (cut as usize % 64);
                }
            }
        }
        let n_cuts: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        let mut widths = with_capacity(n_cuts)?;
        let mut cuts_before = with_capacity(words.len())?;
        let mut previous = 0;
        for block in control.blocks(words.len()) {
            for index in block? {
                cuts_before.push(widths.len() as u32);
                for bit in set_bits(words[index]) {
                    let cut = (index * 64 + bit) as i64;
                    widths.push(cut - previous);
                    previous = cut;
                }
            }
        }
        widths.remove(0);
        let mut runs = with_capacity(n)?;
        for block in control.blocks(n) {
            for label in block? {
                let [from, to] = ends(label).map(|cut| {
                    let (word, bit) = (cut as usize / 64, cut as usize % 64);
                    cuts_before[word] + (words[word] & ((1 << bit) - 1)).count_ones()
                });
                runs.push(Run { from, to });
            }
        }
        Ok(Self { runs, widths })
    }

    fn by_sorting(n: usize, ends: impl Fn(usize) -> [i128; 2], control: &Control) -> Result<Self> {
        // Each side alone is often in order already, and then costs one pass.
        let sorted = |side: usize| -> Result<Vec<i128>> {
            let mut keys = control.tabulate(n, |label| ends(label)[side] << 32 | label as i128)?;
            control.sort(&mut keys)?;
            Ok(keys)
        };
        let (starts, stops) = (sorted(0)?, sorted(1)?);
        let mut runs = control.tabulate(n, |_| Run::default())?;
        let mut widths = with_capacity(2 * n)?;
        let (mut n_started, mut previous) = (0, starts[0] >> 32);
        for block in control.blocks(2 * n) {
            for n_merged in block? {
                let stop = stops[n_merged - n_started];
                let start = starts.get(n_started).copied().unwrap_or(i128::MAX);
                let key = start.min(stop);
                if key >> 32 != previous {
                    widths.push(((key >> 32) - previous) as i64);
                    previous = key >> 32;
                }
                let run = &mut runs[key as u32 as usize];
                *(if start <= stop { &mut run.from } else { &mut run.to }) = widths.len() as u32;
                n_started += usize::from(start <= stop);
            }
        }
        Ok(Self { runs, widths })
    }

    /// How many labels cover each segment: those given, or else all.
    pub fn cover(&self, labels: Option<&[u32]>, control: &Control) -> Result<Vec<u32>> {
        let mut counts = control.tabulate(self.widths.len() + 1, |_| 0u32)?;
        for block in control.blocks(labels.map_or(self.runs.len(), <[u32]>::len)) {
            for index in block? {
                let Run { from, to } = self.runs[labels.map_or(index, |l| l[index] as usize)];
                counts[from as usize] = counts[from as usize].wrapping_add(1);
                counts[to as usize] = counts[to as usize].wrapping_sub(1);
            }
        }
        counts.pop();
        let mut open = 0u32;
        for count in &mut counts {
            open = open.wrapping_add(*count);
            *count = open;
        }
        Ok(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::unwatched;

    #[test]
    fn bitmap_and_sorting_cut_alike() {
        let control = &unwatched();
        let ends = |label: usize| [[70, 200], [0, 3], [3, 70], [0, 64]][label];
        for cut in
            [Timeline::by_bitmap(4, ends, 201, control), Timeline::by_sorting(4, ends, control)]
        {
            let timeline = cut.unwrap();
            assert_eq!(timeline.widths, [3, 61, 6, 130]);
            assert_eq!(timeline.cover(None, control).unwrap(), [2, 2, 1, 1]);
        }
    }
}
