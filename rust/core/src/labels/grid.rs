//! Where each price lies: its asset and its bar.
//!
//! A cell is one price that exists. Cells lie asset after asset, each asset in order of time. If A
//! trades on bars 0, 1 and 3, and B on bars 2 and 3, then
//!
//! ```text
//! cell      0  1  2  3  4
//! bars      0  1  3  2  3
//! offsets   0        3     5
//! ```

use std::ops::Range;

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory;

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    offsets: &'a [i64],
    /// `None` if every asset has every bar.
    bars: Option<&'a [i64]>,
    n_bars: usize,
}

/// A cell on which a label may start.
#[derive(Clone, Copy, Default)]
pub(super) struct Event {
    cell: u32,
    asset: u32,
}

impl Event {
    #[inline(always)]
    pub fn new(asset: usize, cell: usize) -> Self {
        Self { cell: cell as u32, asset: asset as u32 }
    }

    #[inline(always)]
    pub fn cell(self) -> usize {
        self.cell as usize
    }

    #[inline(always)]
    pub fn asset(self) -> usize {
        self.asset as usize
    }
}

/// Events by bar and then by asset.
pub struct Events {
    pub bar: Vec<i64>,
    pub asset: Vec<u32>,
}

impl<'a> Grid<'a> {
    pub fn new(offsets: &'a [i64], bars: Option<&'a [i64]>, n_bars: usize) -> Result<Self> {
        ensure!(
            offsets.first() == Some(&0) && offsets.is_sorted(),
            "The offsets must rise from 0."
        );
        let grid = Self { offsets, bars, n_bars };
        ensure!(
            u32::try_from(grid.n_cells().max(grid.n_assets())).is_ok(),
            "There may be at most {} prices. Split the assets.",
            u32::MAX
        );
        let is_full = || (0..grid.n_assets()).all(|asset| grid.cells(asset).len() == n_bars);
        ensure!(
            bars.map_or_else(is_full, |bars| bars.len() == grid.n_cells()),
            "Every cell needs a bar."
        );
        Ok(grid)
    }

    pub(crate) fn n_bars(&self) -> usize {
        self.n_bars
    }

    pub(crate) fn n_assets(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn n_cells(&self) -> usize {
        self.offsets[self.n_assets()] as usize
    }

    #[inline(always)]
    pub(crate) fn cells(&self, asset: usize) -> Range<usize> {
        self.offsets[asset] as usize..self.offsets[asset + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn bar(&self, asset: usize, cell: usize) -> usize {
        match self.bars {
            Some(bars) => bars[cell] as usize,
            None => cell - self.offsets[asset] as usize,
        }
    }

    /// The first of `cells` that lies on `bar` or later, or else their end. They are one asset's.
    #[inline(always)]
    pub(crate) fn first_from(&self, asset: usize, cells: Range<usize>, bar: usize) -> usize {
        if cells.is_empty() {
            return cells.end;
        }
        // Each cell is at least a bar after the one before, and exactly one if there are no gaps.
        let ahead = bar.saturating_sub(self.bar(asset, cells.start));
        let latest = cells.start + ahead.min(cells.len());
        match self.bars {
            Some(bars) if latest > cells.start && bars[latest - 1] as usize >= bar => {
                let excess = bars[latest - 1] as usize - bar;
                let earliest = (latest - 1).saturating_sub(excess).max(cells.start);
                earliest + bars[earliest..latest].partition_point(|&own| (own as usize) < bar)
            }
            _ => latest,
        }
    }

    /// For each pair, the asset's last cell at or before the bar, or -1 if it has none.
    pub fn find(&self, bars: &[i64], assets: &[u32], control: &Control) -> Result<Vec<i64>> {
        ensure!(
            bars.len() == assets.len() && assets.iter().all(|&a| (a as usize) < self.n_assets()),
            "Every bar needs a known asset."
        );
        control.tabulate(bars.len(), |pair| {
            let (bar, asset) = (bars[pair], assets[pair]);
            let cells = self.cells(asset as usize);
            let after = bar.saturating_add(1).max(0) as usize;
            let next = self.first_from(asset as usize, cells.clone(), after);
            if next == cells.start { -1 } else { next as i64 - 1 }
        })
    }

    /// The chosen cells, by bar and then by asset.
    #[inline(always)]
    pub(super) fn choose(
        &self,
        is_chosen: impl Fn(usize) -> bool,
        control: &Control,
    ) -> Result<Vec<Event>> {
        let mut events = memory::with_capacity(self.n_cells())?;
        for asset in 0..self.n_assets() {
            let cells = self.cells(asset).filter(|&cell| is_chosen(cell));
            events.extend(cells.map(|cell| Event::new(asset, cell)));
        }
        self.by_bar(events, control)
    }

    /// Merges events that lie asset after asset, by a counting sort on the bar.
    pub(super) fn by_bar(&self, events: Vec<Event>, control: &Control) -> Result<Vec<Event>> {
        if self.n_assets() == 1 {
            return Ok(events);
        }
        let bar_of = |event: &Event| self.bar(event.asset(), event.cell());
        let mut slots = first_slots(events.iter().map(bar_of), self.n_bars)?;
        let mut sorted = memory::filled(Event::default(), events.len())?;
        for block in control.blocks(events.len()) {
            for event in &events[block?] {
                let slot = &mut slots[bar_of(event)];
                sorted[*slot] = *event;
                *slot += 1;
            }
        }
        Ok(sorted)
    }
}

/// Where each key's run begins once the keys are sorted, and then their number.
pub(super) fn first_slots(keys: impl Iterator<Item = usize>, n_keys: usize) -> Result<Vec<usize>> {
    let mut slots = memory::filled(0, n_keys + 1)?;
    for key in keys {
        slots[key + 1] += 1;
    }
    for key in 0..n_keys {
        slots[key + 1] += slots[key];
    }
    Ok(slots)
}
