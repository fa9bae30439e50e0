//! The mean of overlapping labels, and its standard error.
//!
//! With weights w that sum to 1 and dᵢ = wᵢ(uᵢ − m), the variance V is the sum of dᵢdⱼ over all
//! ordered pairs that overlap. The d sum to zero, so V is minus twice the sum over the pairs in
//! which i ends before j starts, and that sum takes one sweep through time.
//!
//! For the spans (0, 2), (2, 3), (4, 5) and d = 1, 2, −3, only the last starts after others have
//! ended. The sweep gives −3 × (1 + 2) = −9, so V = 18 = (1 + 2)² + (−3)².

use ndarray::{ArrayView1, ArrayView2};

use crate::control::Control;
use crate::error::{Result, ensure};
use crate::memory::{filled, with_capacity};
use crate::timeline::{Run, Spans, Timeline};

pub struct Means {
    pub estimates: Vec<f64>,
    /// Infinite if every label overlaps every other.
    pub stderrs: Vec<f64>,
    /// f, the sum of wᵢwⱼ over the pairs that overlap.
    pub overlap: f64,
}

/// The mean of each row of `values`, which has a column for each label. Weights sum to 1.
pub fn overlapping_means(
    spans: Spans,
    values: ArrayView2<f64>,
    weights: ArrayView1<f64>,
    control: &Control,
) -> Result<Means> {
    ensure!([values.ncols(), weights.len()] == [spans.len(); 2], "Every value needs a span.");
    let heaviest = (0..spans.len()).fold((0, 0.0), |best, label| {
        if weights[label] > best.1 { (label, weights[label]) } else { best }
    });
    let timeline = Timeline::of_bars(spans, control)?;
    let mut sweep =
        Sweep { runs: &timeline.runs, cuts: filled([0.0; 2], timeline.widths.len() + 1)? };
    let apart = 2.0 * sweep.products(|label| weights[label], control)?.apart;
    let mut means = Means {
        estimates: with_capacity(values.nrows())?,
        stderrs: with_capacity(values.nrows())?,
        overlap: 1.0 - apart,
    };
    for values in values.rows() {
        // Measured from one of the values, a constant has no spread at all. Halves cannot overflow.
        let pivot = values[heaviest.0] / 2.0;
        let (mut offset, mut largest) = (0.0, f64::MIN_POSITIVE);
        for block in control.blocks(spans.len()) {
            for label in block? {
                let term = weights[label] * (values[label] / 2.0 - pivot);
                offset += term;
                largest = if term.abs() > largest { term.abs() } else { largest };
            }
        }
        let scale = largest.recip();
        let deviation = |label| weights[label] * (values[label] / 2.0 - pivot - offset) * scale;
        let products = sweep.products(deviation, control)?;
        let variance = (-2.0 * products.apart).max(products.own).abs() / apart;
        means.estimates.push(2.0 * (pivot + offset));
        means.stderrs.push(if apart > 0.0 {
            2.0 * variance.sqrt() * largest
        } else {
            f64::INFINITY
        });
    }
    Ok(means)
}

struct Products {
    /// Of each label with itself.
    own: f64,
    /// Of each label with those that end before it starts.
    apart: f64,
}

struct Sweep<'a> {
    runs: &'a [Run],
    /// For each cut of time, the totals of the labels that start there and that end there.
    cuts: Vec<[f64; 2]>,
}

impl Sweep<'_> {
    /// Leaves `cuts` zeroed for the next call.
    #[inline(always)]
    fn products(&mut self, term: impl Fn(usize) -> f64, control: &Control) -> Result<Products> {
        let (mut own, mut apart, mut ended) = (0.0, 0.0, 0.0);
        for block in control.blocks(self.runs.len()) {
            for label in block? {
                let (run, term) = (self.runs[label], term(label));
                self.cuts[run.from as usize][0] += term;
                self.cuts[run.to as usize][1] += term;
                own += term * term;
            }
        }
        for cut in &mut self.cuts {
            let [starting, ending] = std::mem::take(cut);
            ended += ending;
            apart += starting * ended;
        }
        Ok(Products { own, apart })
    }
}
