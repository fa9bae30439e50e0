//! The distribution from which the sequential bootstrap proposes.

use super::chances::Chances;
use super::counter::Counter;
use super::segments::SegmentPicker;
use crate::control::Control;
use crate::error::Result;
use crate::timeline::Timeline;

/// The counts at one moment, and tables that draw from the uniqueness that they give.
#[derive(Default)]
pub(super) struct Snapshot {
    pub counts: Vec<u32>,
    pub segments: SegmentPicker,
    pub chances: Chances,
}

impl Snapshot {
    #[inline(always)]
    pub fn retake(
        &mut self,
        counter: &Counter,
        timeline: &Timeline,
        weights_per_bar: &[f64],
        control: &Control,
    ) -> Result<()> {
        let Self { counts, segments, chances } = self;
        counter.read_all(counts, control)?;
        segments.refill(&timeline.widths, |segment| counts[segment] + 1, control)?;
        let chance =
            |label| segments.shares.magnitude(timeline.runs[label]) * weights_per_bar[label];
        chances.refill(timeline.runs.len(), chance, control)
    }
}
