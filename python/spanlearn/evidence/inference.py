"""From a quantity for each label to a p-value. No other code computes this variance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from spanlearn import _core
from spanlearn._types import Floats
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans

# With fewer, the standard error is itself so uncertain that noise passes too often.
LEAST_DEGREES_OF_FREEDOM = 6.0


@dataclass(frozen=True, eq=False)
class Means:
    estimates: Floats
    stderrs: Floats
    degrees_of_freedom: float

    @property
    def is_reliable(self) -> bool:
        return self.degrees_of_freedom >= LEAST_DEGREES_OF_FREEDOM

    def p_values(self) -> Floats:
        """One-sided, for a mean above zero."""
        if self.degrees_of_freedom <= 0:
            return np.ones(len(self.estimates))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            # Zero over zero is no evidence at all.
            ratios = np.nan_to_num(self.estimates / self.stderrs, nan=-np.inf)
        return stdtr(self.degrees_of_freedom, -ratios)

    def safe_p_values(self) -> Floats:
        """The p-values, or 1 where the labels are too few to trust them."""
        return self.p_values() if self.is_reliable else np.ones(len(self.estimates))


def overlap_of(spans: Spans) -> Intervals:
    """Intervals that overlap just as the spans do, across all assets."""
    arrays = spans.arrays
    if arrays.clock is None or arrays.bars is None or (arrays.bars[1:] == arrays.bars[:-1]).any():
        return arrays.in_time()
    # Bar positions need no sorting, which timestamps do.
    first, last, _ = arrays.on_bars()
    is_on_bars = np.array_equal(arrays.bars.take(first), arrays.start) and np.array_equal(
        arrays.bars.take(last), arrays.end
    )
    return Intervals(first, last, None) if is_on_bars else arrays.in_time()


def estimate_means(
    values: Floats, intervals: Intervals, weights: Floats | None, *, cross_fitted: bool = False
) -> Means:
    """The mean of each row of `values`, which has a column for each label.

    Two folds that train on each other count one accident twice, so `cross_fitted` doubles the
    variance.
    """
    n_labels = values.shape[1]
    shares = np.broadcast_to(1 / n_labels, n_labels) if weights is None else weights / weights.sum()
    estimates, stderrs, overlap = _core.overlapping_means(intervals, values, shares)
    factor = math.sqrt(2) if cross_fitted else 1.0
    return Means(estimates, stderrs * factor, max(0.0, 1 / overlap - 1))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that they bound the chance of even one false finding among them all."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1.0)
