//! Chooses one feature's bin edges.
//!
//! Bins hold equal numbers of rows in the body, and shrink geometrically to single rows in the
//! tails, where rare classes live.

/// The share of the rows, at each end, over which the bins shrink.
const TAIL: f64 = 0.05;
const BISECTIONS: usize = 12;

/// At most `max_bins - 1` ascending edges for these sorted values.
pub(super) fn edges(sorted: &[f64], max_bins: usize) -> Vec<f64> {
    let ranks = ranks(sorted, 1.0, max_bins).unwrap_or_else(|| finest_ranks(sorted, max_bins));
    let between = |rank: usize| {
        let (below, above) = (sorted[rank - 1], sorted[rank]);
        Some(below.midpoint(above)).filter(|&middle| middle < above).unwrap_or(below)
    };
    ranks.into_iter().map(between).collect()
}

fn finest_ranks(sorted: &[f64], max_bins: usize) -> Vec<usize> {
    // Tails are a luxury that very few bins cannot afford.
    if max_bins < 16 {
        let last_cut = sorted.partition_point(|&x| x < sorted[sorted.len() - 1]);
        let quantiles = (1..max_bins).map(|bin| bin * sorted.len() / max_bins);
        let mut ranks: Vec<_> =
            quantiles.map(|rank| end_of_ties(sorted, rank).min(last_cut)).collect();
        ranks.dedup();
        return ranks;
    }
    let n = sorted.len() as f64;
    let (mut too_fine, mut fits) = (1.0, n * n);
    let mut best = Vec::new();
    for _ in 0..BISECTIONS {
        let size = (too_fine * fits).sqrt();
        match ranks(sorted, size, max_bins) {
            Some(found) => (best, fits) = (found, size),
            None => too_fine = size,
        }
    }
    snap_to_gaps(sorted, &mut best);
    best
}

/// The ranks at which bins of `size` rows in the body start, unless they are too many.
fn ranks(sorted: &[f64], size: f64, max_bins: usize) -> Option<Vec<usize>> {
    let n = sorted.len();
    let growth = size / (TAIL * n as f64);
    let body_step = rows_in(size);
    let mut ranks = Vec::with_capacity(max_bins);
    let mut start = 0;
    while start < n {
        let from_top = (n - start) as f64 / (1.0 + growth);
        let in_tail = growth * from_top.min(start as f64);
        // As a branch, this lets the body run on without waiting for the arithmetic.
        let step = if in_tail < size { rows_in_tail(in_tail) } else { body_step };
        let last = (start + step).min(n) - 1;
        let mut next = end_of_ties(sorted, last + 1);
        // A value that could fill a bin by itself gets one.
        if sorted[start] < sorted[last] && next - last > step {
            next = start + sorted[start..last].partition_point(|&x| x < sorted[last]);
        }
        if next < n {
            ranks.push(next);
        }
        if ranks.len() >= max_bins {
            return None;
        }
        start = next;
    }
    Some(ranks)
}

/// Rounds to a whole number of rows, and at least one.
fn rows_in(size: f64) -> usize {
    ((size + 0.5) as usize).max(1)
}

#[cold]
#[inline(never)]
fn rows_in_tail(size: f64) -> usize {
    rows_in(size)
}

/// The first rank from `rank` on whose value differs from the one before.
fn end_of_ties(sorted: &[f64], rank: usize) -> usize {
    let value = sorted[rank - 1];
    if sorted.get(rank) != Some(&value) {
        return rank;
    }
    rank + sorted[rank..].partition_point(|&x| x <= value)
}

/// Moves a cut into an empty stretch nearby, so that no bin joins two separate clusters.
fn snap_to_gaps(sorted: &[f64], ranks: &mut [usize]) {
    let mut from = 0;
    for index in 0..ranks.len() {
        let to = ranks.get(index + 1).map_or(sorted.len(), |&next| ranks[index].midpoint(next) + 1);
        let window = &sorted[from..to];
        let half_range = (window[window.len() - 1] - window[0]) / 2.0;
        if let Some(gap) = window.windows(2).position(|pair| pair[1] - pair[0] > half_range) {
            ranks[index] = from + gap + 1;
        }
        from = to - 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_distinct_values_each_get_a_bin() {
        assert_eq!(edges(&[1.0, 1.0, 2.0, 4.0, 4.0], 3), [1.5, 3.0]);
        assert!(edges(&[], 255).is_empty());
    }

    #[test]
    fn edges_ascend_within_the_budget_and_reach_the_tails() {
        let sorted: Vec<f64> = (0..100_000).map(f64::from).collect();
        for max_bins in [2, 3, 15, 16, 64, 255] {
            let found = edges(&sorted, max_bins);
            assert!(found.is_sorted_by(|a, b| a < b));
            assert!(found.len() < max_bins && found.len() >= max_bins * 3 / 4);
        }
        assert!(edges(&sorted, 255).iter().filter(|&&edge| edge > 99_950.0).count() > 10);
    }
}
