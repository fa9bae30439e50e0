"""The dates of a panel, on each of which the assets can be ranked."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanlearn import _core
from spanlearn._types import Floats, Ints
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans


@dataclass(frozen=True, eq=False)
class Dates:
    """The rows of date `d` are `rows[bounds[d] : bounds[d + 1]]`."""

    rows: Ints
    bounds: Ints

    @classmethod
    def find(cls, spans: Spans, weights: Floats | None = None) -> Self | None:
        """Group the rows that carry weight by their start. None if no two assets share one."""
        arrays = spans.arrays
        if arrays.codes is None:
            return None
        # Bars tell apart the prices of one asset that have the same time.
        starts = arrays.start if arrays.first is None else arrays.first
        rows = np.argsort(starts, kind="stable").astype(np.int64, copy=False)
        rows = rows if weights is None else rows[weights[rows] > 0]
        starts, assets = starts[rows], arrays.codes[rows]
        is_new = starts[1:] != starts[:-1]
        if not (~is_new & (assets[1:] != assets[:-1])).any():
            return None
        return cls(rows, np.r_[0, np.flatnonzero(is_new) + 1, len(rows)].astype(np.int64))

    @classmethod
    def require(cls, spans: Spans, weights: Floats | None = None) -> Self:
        dates = cls.find(spans, weights)
        if dates is None:
            raise ValueError(
                "Ranking within dates needs a panel, and no two assets start a label together. "
                "Give the spans their assets with Spans(start, end, asset=...), or for one asset "
                "use skill_test."
            )
        return dates

    @property
    def first_rows(self) -> Ints:
        return self.rows[self.bounds[:-1]]

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values[self.rows], self.bounds[:-1])

    def weigh(self, weights: Floats) -> Floats:
        """Each date's mean weight, so that equal weights count every date alike."""
        return self.sums(weights) / np.diff(self.bounds)

    def intervals(self, spans: Spans) -> Intervals:
        """From each date to the latest end of its labels."""
        start, end, _ = spans.arrays.in_time()
        latest = np.maximum.reduceat(end[self.rows], self.bounds[:-1])
        return Intervals(np.minimum.reduceat(start[self.rows], self.bounds[:-1]), latest, None)

    def less_means(self, values: Floats, weights: Floats) -> Floats:
        """Rows by columns, each less the weighted mean of its date. Other rows are zero."""
        means = self.sums(values * weights[:, np.newaxis]) / self.sums(weights)[:, np.newaxis]
        centred = np.zeros_like(values)
        centred[self.rows] = values[self.rows] - means.repeat(np.diff(self.bounds), axis=0)
        return centred

    def correlations(self, signal: Floats, outcome: Floats, weights: Floats) -> Floats:
        """Each date's Spearman correlation, which is NaN where either side has one value."""
        return _core.rank_correlations(
            signal, outcome, weights=weights, rows=self.rows, bounds=self.bounds
        )
