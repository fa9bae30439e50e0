//! Lays the rows of a long table, in any order, on a grid.
//!
//! A time gets as many bars as the asset with the most rows at that time needs, and each asset's
//! rows take the last of them. Say A has two rows at time 0, and B has one at each of 0 and 1:
//!
//! ```text
//! bar    0  1  2
//! time   0  0  1
//! A      x  x
//! B         x  x
//! ```

use super::grid::first_slots;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory;

pub struct Arrangement {
    pub offsets: Vec<i64>,
    /// Each cell's row in the table, or `None` if the rows lie as the cells do.
    pub rows: Option<Vec<i64>>,
    /// Each cell's bar, or `None` if every asset that has a row has every bar.
    pub bars: Option<Vec<i64>>,
    /// How many bars each time has.
    pub repeats: Vec<i64>,
    /// A row that repeats its time and asset, where the asset's rows are out of order.
    pub unordered_repeat: Option<usize>,
}

#[derive(Clone, Copy)]
struct Row {
    position: u32,
    asset: i32,
}

/// What one pass over the rows learns about an asset.
#[derive(Clone, Copy)]
struct Seen {
    rows: usize,
    latest: i32,
    goes_back: bool,
    stays: bool,
}

/// `times` are ranks below `n_times`, and `assets` are codes below `n_assets`.
pub fn arrange(
    times: &[i32],
    assets: &[i32],
    n_times: usize,
    n_assets: usize,
    control: &Control,
) -> Result<Arrangement> {
    ensure!(times.len() == assets.len(), "Every row needs a time and an asset.");
    ensure!(u32::try_from(times.len()).is_ok(), "There are too many rows. Split the assets.");
    let unseen = Seen { rows: 0, latest: -1, goes_back: false, stays: false };
    let mut seen = memory::filled(unseen, n_assets)?;
    let mut repeats = memory::filled(0, n_times)?;
    for (&time, &asset) in times.iter().zip(assets) {
        ensure!((time as usize) < n_times && (asset as usize) < n_assets, "A code is unknown.");
        let own = &mut seen[asset as usize];
        own.rows += 1;
        if time <= own.latest {
            own.goes_back |= time < own.latest;
            own.stays |= time == own.latest;
        }
        own.latest = time;
        repeats[time as usize] = 1;
    }
    let mut offsets = memory::filled(0, n_assets + 1)?;
    for (asset, own) in seen.iter().enumerate() {
        offsets[asset + 1] = offsets[asset] + own.rows as i64;
    }
    let in_order = seen.iter().all(|own| !own.goes_back);
    let rows = if !in_order {
        let mut slots = first_slots(times.iter().map(|&time| time as usize), n_times)?;
        let mut by_time = memory::filled(Row { position: 0, asset: 0 }, times.len())?;
        for block in control.blocks(times.len()) {
            for row in block? {
                let slot = &mut slots[times[row] as usize];
                by_time[*slot] = Row { position: row as u32, asset: assets[row] };
                *slot += 1;
            }
        }
        Some(by_asset(|at| by_time[at], &offsets, control)?)
    } else if assets.is_sorted() {
        None
    } else {
        Some(by_asset(|at| Row { position: at as u32, asset: assets[at] }, &offsets, control)?)
    };
    let mut arranged = Arrangement { offsets, rows, bars: None, repeats, unordered_repeat: None };
    let n_used = arranged.repeats.iter().sum::<i64>() as usize;
    let is_full = |own: &Seen| !own.stays && (own.rows == 0 || own.rows == n_used);
    if !(in_order && seen.iter().all(is_full)) {
        arranged.place_on_bars(times, &seen, control)?;
    }
    Ok(arranged)
}

/// The rows, asset after asset, and otherwise in the order given.
fn by_asset(row_at: impl Fn(usize) -> Row, offsets: &[i64], control: &Control) -> Result<Vec<i64>> {
    let mut slots = memory::copied(offsets)?;
    let mut sorted = memory::filled(0, offsets[offsets.len() - 1] as usize)?;
    for block in control.blocks(sorted.len()) {
        for row in block?.map(&row_at) {
            let slot = &mut slots[row.asset as usize];
            sorted[*slot as usize] = row.position.into();
            *slot += 1;
        }
    }
    Ok(sorted)
}

impl Arrangement {
    fn place_on_bars(&mut self, times: &[i32], seen: &[Seen], control: &Control) -> Result<()> {
        // These hold each cell's time until the bars are known.
        let mut bars = match &self.rows {
            Some(rows) => control.tabulate(rows.len(), |cell| times[rows[cell] as usize].into())?,
            None => memory::collected(times.iter().map(|&time| i64::from(time)))?,
        };
        let cells = |asset: usize| self.offsets[asset] as usize..self.offsets[asset + 1] as usize;
        for (asset, own) in seen.iter().enumerate().filter(|(_, own)| own.stays || own.goes_back) {
            let mut cell = cells(asset).start;
            for tied in bars[cells(asset)].chunk_by(i64::eq) {
                cell += tied.len();
                if tied.len() > 1 {
                    let most = &mut self.repeats[tied[0] as usize];
                    *most = (tied.len() as i64).max(*most);
                    if own.goes_back {
                        self.unordered_repeat = self.rows.as_ref().map(|r| r[cell - 1] as usize);
                    }
                }
            }
        }
        if self.repeats.iter().any(|&count| count != 1) {
            let mut n_bars = 0;
            let ends = memory::collected(self.repeats.iter().map(|count| {
                n_bars += count;
                n_bars
            }))?;
            for asset in 0..seen.len() {
                let mut later = i64::MAX;
                for bar in bars[cells(asset)].iter_mut().rev() {
                    later = later.min(ends[*bar as usize]) - 1;
                    *bar = later;
                }
            }
        }
        self.bars = Some(bars);
        Ok(())
    }
}
