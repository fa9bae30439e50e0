//! The rows that a bag's model may be scored on.

use super::bags::Bags;
use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::push;
use crate::timeline::{Spans, Timeline};

/// Finds the rows whose spans overlap nothing in a bag.
pub struct OutOfBag(Timeline);

impl OutOfBag {
    pub fn new(spans: Spans, control: &Control) -> Result<Self> {
        Timeline::of_bars(spans, control).map(Self)
    }

    pub fn rows(&self, bags: &Bags, seed: u64, control: &Control) -> Result<Vec<u32>> {
        let timeline = &self.0;
        ensure!(timeline.runs.len() == bags.n_rows, "Every row needs a span.");
        let mut touched_before = timeline.cover(Some(&bags.draw(seed, control)?), control)?;
        push(&mut touched_before, 0)?;
        let mut touched = 0;
        for count in &mut touched_before {
            let is_touched = *count > 0;
            *count = touched;
            touched += u32::from(is_touched);
        }
        let mut rows = control.tabulate(bags.n_rows, |_| 0)?;
        let mut kept = 0;
        for block in control.blocks(bags.n_rows) {
            for row in block? {
                let run = timeline.runs[row];
                rows[kept] = row as u32;
                let is_free = touched_before[run.from as usize] == touched_before[run.to as usize];
                kept += usize::from(is_free);
            }
        }
        rows.truncate(kept);
        Ok(rows)
    }
}
