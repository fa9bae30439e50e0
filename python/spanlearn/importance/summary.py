"""From the results of trees or folds to a table with a row for each feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spanlearn._types import Floats, Ints
from spanlearn.evidence.outcomes import Outcomes


def summarise(values: Floats, names: pd.Index, weights: Floats | None = None) -> pd.DataFrame:
    """Over the rows of `values`. A weight of zero leaves a value out.

    One value alone says nothing of its spread, so its standard error is infinite.
    """
    weights = np.broadcast_to(1.0 if weights is None else weights, values.shape)
    totals, counts = weights.sum(axis=0), np.count_nonzero(weights, axis=0)
    shares = weights / np.where(totals > 0, totals, 1.0)
    mean = (shares * values).sum(axis=0)
    variance = ((shares * (values - mean)) ** 2).sum(axis=0) * counts / np.maximum(counts - 1, 1)
    return pd.DataFrame(
        {"mean": mean, "stderr": np.where(counts == 1, np.inf, np.sqrt(variance))}, names
    )


def agreement(change: Floats, targets: Floats) -> Floats:
    """Tests by rows: how far a change in each row's output goes the way of its outcome."""
    return np.einsum("rc,trc->tr", change, targets)


@dataclass(frozen=True, eq=False)
class FoldImportance:
    """What one fold says of some groups of features."""

    rows: Ints
    # One for each group.
    scores: Floats
    # Groups by tests by rows.
    agreement: Floats


class Importance:
    """Gathers the folds' results, which come in order, and keeps only their sums by row."""

    def __init__(self, outcomes: Outcomes, names: pd.Index) -> None:
        self._outcomes, self._names = outcomes, names
        self._scores: list[float] = []
        self._agreement = np.zeros((len(names), *outcomes.targets.shape[:2]))

    def add(self, result: FoldImportance) -> None:
        first = len(self._scores) % len(self._names)
        self._scores.extend(result.scores)
        rows: Ints | slice = result.rows
        if (np.diff(result.rows) == 1).all():
            # A run of rows is added in place, several times faster.
            rows = slice(result.rows[0], result.rows[-1] + 1)
        self._agreement[first : first + len(result.scores), :, rows] += result.agreement

    @property
    def scores(self) -> Floats:
        """Folds by groups."""
        return np.reshape(self._scores, (-1, len(self._names)))

    def table(self) -> pd.DataFrame:
        tests = self._outcomes.p_values(self._agreement)
        return summarise(self.scores, self._names).assign(**tests)
