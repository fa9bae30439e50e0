"""RUSBoost (Seiffert et al., 2010): AdaBoost.M2 on under-sampled rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_number
from spanlearn._types import Codes, Floats, RandomState
from spanlearn.boosting.base import CHANCE, TEXTS, Booster, Round
from spanlearn.boosting.trainers import Trainer

# Keeps a perfect member's vote finite.
_LEAST_ERROR = 1e-10


@documented(**TEXTS)
class RUSBoostClassifier(Booster):
    """Boosting for rare classes, in which each member sees the larger classes under-sampled.

    Every class starts with the same total weight, and has the same in each round's sample. A round
    that is no better than chance is dropped, and the weights start over.

    Parameters
    ----------
    %(member)s
    n_estimators : int, default=100
        The number of rounds.
    learning_rate : float, default=0.1
        %(learning_rate)s
    max_depth : int or None, default=5
        The depth of the native trees, with None for no limit.
    sampling_strategy : float in (0, 1], default=1.0
        The ratio of the smallest class to each larger one in a round's sample.
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    %(attributes)s

    See Also
    --------
    AdaBoostM1Classifier : Boosting on all the rows.
    geometric_mean_score : A score that no class can be left out of.

    References
    ----------
    Seiffert, Khoshgoftaar, Van Hulse and Napolitano (2010), "RUSBoost: A Hybrid Approach to
    Alleviating Class Imbalance".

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

    def _starting_weights(self, codes: Codes, weights: Floats) -> Floats:
        return _balanced(weights, codes)

    def _rounds(
        self, trainer: Trainer, codes: Codes, weights: Floats, seeds: list[int]
    ) -> Iterator[Round]:
        ratio = check_number(self.sampling_strategy, "sampling_strategy", 1e-9, 1)
        n_classes = self.n_classes_
        class_rows = [np.flatnonzero(codes == code) for code in range(n_classes)]
        quota = round(min(map(len, class_rows)) / ratio)
        row_cells = np.arange(len(codes)) * n_classes
        own_cells = row_cells + codes
        wrong_cells = row_cells + (codes + np.arange(1, n_classes)[:, np.newaxis]) % n_classes
        # The weight of each wrong class of each row.
        start = np.tile(weights, (n_classes - 1, 1))
        mistakes = start = start / start.sum()
        for seed in seeds:
            rows = under_sample(class_rows, quota, seed)
            row_weights = _balanced(mistakes[:, rows].sum(axis=0).clip(min=1e-300), codes[rows])
            member, output = trainer.fit(rows, row_weights / row_weights.mean(), seed)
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


def under_sample(class_rows: list[Any], quota: int, seed: int) -> Codes:
    """At most `quota` rows of each class, without replacement, in ascending order."""
    random = np.random.default_rng(seed)
    chosen = [
        random.choice(rows, quota, replace=False, shuffle=False) if len(rows) > quota else rows
        for rows in class_rows
    ]
    return np.sort(np.concatenate(chosen).astype(np.uint32))


def _balanced(weights: Floats, codes: Codes) -> Floats:
    return weights / np.bincount(codes, weights)[codes]
