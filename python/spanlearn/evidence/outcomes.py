"""The tested rows of an experiment, against which every forecast is judged."""

from functools import cached_property

import numpy as np

from spanlearn._inputs.rows import as_floats
from spanlearn._types import Floats, Ints
from spanlearn.evaluation.dates import Dates
from spanlearn.evaluation.forecasts import contrasts_of, perfect_output
from spanlearn.evaluation.runner import Experiment, Fold
from spanlearn.evidence.inference import Means, estimate_means, holm, overlap_of
from spanlearn.evidence.results import TOO_FEW
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import as_spans

# Enough training rows to find a model's mean forecast, and far fewer than a large fold has.
_REFERENCE_ROWS = 4096
LEAKY_FOLDS = "The folds train on labels that overlap the tested ones"


class Outcomes:
    """Every array has a row for each label. One that is never tested has no weight."""

    def __init__(self, experiment: Experiment) -> None:
        sample = self._sample = experiment.sample
        self.spans = as_spans(sample.spans)
        self.intervals = overlap_of(self.spans)
        self._given = np.ones(len(sample.y)) if sample.weights is None else sample.weights
        self._times_tested, trained_on = np.zeros((2, len(sample.y)))
        self.is_cross_fitted = self.leaks = False
        start = self.intervals.first
        for fold in experiment.folds():
            self._times_tested[fold.test] += 1
            trained_on[fold.test] += np.count_nonzero(self._given[fold.train])
            self.is_cross_fitted |= bool(start[fold.train].max() > start[fold.test].min())
            self.leaks |= not experiment.is_purged and _leaks(fold, self.intervals)
        # Going forward, later folds have learned from more, and their forecasts count for more.
        emphasis = self._times_tested > 0 if self.is_cross_fitted else self.average(trained_on)
        self.weights = self._given * emphasis
        if not self.weights.any():
            raise ValueError("All the tested rows have zero weight. Some weight must be positive.")
        self.weights /= self.weights.sum()
        self.classes = experiment.classes
        self.contrasts = contrasts_of(self.classes)
        y = as_floats(sample.y, "y") if self.classes is None else sample.y
        self.truth = perfect_output(y, self.classes)
        self.directions = self.truth @ self.contrasts
        self.dates = Dates.find(self.spans, self.weights)

    def average(self, sums: Floats) -> Floats:
        """Sums over the folds, with the labels on the last axis, become means in place."""
        sums /= self._times_tested.clip(min=1)
        return sums

    def standardise(self, values: Floats) -> Floats:
        """Each column less its mean over all tested rows, over its deviation. A constant is zero.

        Centring within each fold would be biased: a slow feature always seems to revert there.
        """
        values = np.where(self.weights[:, np.newaxis] > 0, values, values[self.weights.argmax()])
        values /= np.abs(values).max(axis=0).clip(min=np.finfo(np.float64).tiny)
        values -= values[0].copy()
        values -= self.weights @ values
        deviations = np.sqrt(self.weights @ values**2)
        return values / np.where(deviations > 0, deviations, 1.0)

    def means(self, values: Floats, weights: Floats | None = None) -> Means:
        """The mean of each row of `values`, with the error that these folds call for."""
        weights = self.weights if weights is None else weights
        return estimate_means(values, self.intervals, weights, cross_fitted=self.is_cross_fitted)

    def obstacle(self, means: Means) -> str | None:
        """Why these means allow no verdict, if they do not."""
        if self.leaks:
            return LEAKY_FOLDS
        return None if means.is_reliable else TOO_FEW

    def reference_rows(self, fold: Fold) -> Ints:
        """A sample of the fold's training rows that does not depend on the order of the rows."""
        rows = fold.train[self._given[fold.train] > 0]
        if len(rows) <= _REFERENCE_ROWS:
            return rows
        return np.sort(rows[np.argpartition(self._lots[rows], _REFERENCE_ROWS)[:_REFERENCE_ROWS]])

    @cached_property
    def _lots(self) -> Floats:
        arrays, rows = self.spans.arrays, np.flatnonzero(self._given)
        keys = [arrays.end[rows], arrays.start[rows]]
        if arrays.assets is not None and arrays.codes is not None:
            keys.insert(1, arrays.assets.astype(str).argsort().argsort()[arrays.codes[rows]])
        lots = np.zeros(len(self._given))
        lots[rows[np.lexsort(keys)]] = np.random.default_rng(0).random(len(rows))
        return lots

    @cached_property
    def targets(self) -> Floats:
        """Tests by labels by directions: what a feature's part of a forecast should agree with.

        The first test takes the outcomes as they are. On a panel, a second one takes each less
        the mean of its date, which is free of the market's noise.
        """
        overall = self.standardise(self.directions)
        if self.dates is None:
            return overall[np.newaxis]
        return np.stack([overall, self.dates.less_means(overall, self.weights)])

    def fold_targets(self, fold: Fold) -> Floats:
        """The `targets` of a fold's test rows, with a column for each column of the output."""
        return self.targets[:, fold.test] @ self.contrasts.T

    def p_values(self, sums: Floats) -> dict[str, Floats]:
        """Each group's p-values, from groups by tests by labels, summed over the folds.

        The sums are used up.
        """
        n_groups, n_tests, n_labels = sums.shape
        means = self.means(self.average(sums).reshape(-1, n_labels))
        each = np.ones(n_groups * n_tests) if self.obstacle(means) else means.p_values()
        p_values = (n_tests * each.reshape(n_groups, n_tests).min(axis=1)).clip(max=1.0)
        return {"p_value": p_values, "p_adjusted": holm(p_values)}


def _leaks(fold: Fold, intervals: Intervals) -> bool:
    """Whether any training label overlaps any tested one."""
    start, end, _ = intervals
    tested = fold.test[np.argsort(start[fold.test])]
    reach = np.maximum.accumulate(end[tested])
    n_started = np.searchsorted(start[tested], end[fold.train], "right")
    return bool(((n_started > 0) & (reach[n_started - 1] >= start[fold.train])).any())
