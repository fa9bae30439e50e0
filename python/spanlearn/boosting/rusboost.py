"""RUSBoost (Seiffert et al., 2010): AdaBoost.M2 on under-sampled rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from spanlearn._inputs.scalars import check_number
from spanlearn._types import Codes, Floats, RandomState
from spanlearn.boosting.base import CHANCE, Booster, Round
from spanlearn.boosting.learners import Learners

# Keeps a perfect learner's vote finite.
_LEAST_ERROR = 1e-10


class RUSBoostClassifier(Booster):
    """Boosting for rare classes. Each learner sees the larger classes under-sampled.

    Every class starts with the same total weight, and has the same in each round's sample. A round
    that is no better than chance is dropped, and the weights start over. Other parameters and the
    attributes are as in `AdaBoostM1Classifier`.

    Parameters
    ----------
    sampling_strategy : float in (0, 1]
        The ratio of the smallest class to each larger one in a round's sample.

    Examples
    --------
    >>> X, y = [[x] for x in range(10)], [0, 0, 0, 0, 1, 1, 0, 0, 0, 0]
    >>> sl.RUSBoostClassifier(random_state=0).fit(X, y).predict([[0], [4], [9]]).tolist()
    [0, 1, 0]
    """

    _votes_hard = False

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int | None = 5,
        sampling_strategy: float = 1.0,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.sampling_strategy = sampling_strategy
        self.random_state = random_state
        self.verbose = verbose

    def _rounds(
        self, learners: Learners, codes: Codes, weights: Floats, seeds: list[int]
    ) -> Iterator[Round]:
        ratio = check_number(self.sampling_strategy, "sampling_strategy", 1e-9, 1)
        n_classes = self.n_classes_
        members = [np.flatnonzero((codes == code) & (weights > 0)) for code in range(n_classes)]
        quota = round(min(len(rows) for rows in members if len(rows)) / ratio)
        row_cells = np.arange(len(codes)) * n_classes
        own_cells = row_cells + codes
        wrong_cells = row_cells + (codes + np.arange(1, n_classes)[:, np.newaxis]) % n_classes
        # The weight of each wrong class of each row.
        start = np.tile(_balanced(weights, codes), (n_classes - 1, 1))
        mistakes = start = start / start.sum()
        for seed in seeds:
            rows = under_sample(members, quota, seed)
            row_weights = _balanced(mistakes[:, rows].sum(axis=0).clip(min=1e-300), codes[rows])
            member, output = learners.fit(rows, row_weights / row_weights.mean(), seed)
            margins = output.take(own_cells) - output.take(wrong_cells)
            error = max(0.0, (1 - float(np.einsum("ij,ij", mistakes, margins))) / 2)
            if error >= CHANCE:
                mistakes = start
                yield Round(member, 0.0, error)
                continue
            vote = self.learning_rate * math.log((1 - error) / max(error, _LEAST_ERROR))
            yield Round(member, vote, error)
            # The factor exp(-vote / 2) that all rows share cancels in the normalisation.
            margins *= -vote / 2
            mistakes = mistakes * np.exp(margins, out=margins)
            mistakes /= mistakes.sum()


def under_sample(members: list[Any], quota: int, seed: int) -> Codes:
    """At most `quota` rows of each class, without replacement, in ascending order."""
    random = np.random.default_rng(seed)
    chosen = [
        random.choice(rows, quota, replace=False, shuffle=False) if len(rows) > quota else rows
        for rows in members
    ]
    return np.sort(np.concatenate(chosen).astype(np.uint32))


def _balanced(weights: Floats, codes: Codes) -> Floats:
    totals = np.bincount(codes, weights)
    return weights / np.where(totals > 0, totals, 1.0)[codes]
