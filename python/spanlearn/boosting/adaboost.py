"""Freund and Schapire's AdaBoost.M1."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax

from spanlearn._docstrings import documented
from spanlearn._trees import NativeTrees
from spanlearn._types import Codes, Floats, RandomState
from spanlearn.boosting.base import CHANCE, TEXTS, Booster, Round
from spanlearn.boosting.trainers import Trainer


@documented(**TEXTS)
class AdaBoostM1Classifier(Booster):
    """AdaBoost.M1: a weighted vote of members, each fitted to what the earlier ones got wrong.

    Boosting stops early at a member that is perfect, or that gets half of the weight wrong.

    Parameters
    ----------
    %(member)s
    n_estimators : int, default=50
        The largest number of rounds.
    learning_rate : float, default=1.0
        %(learning_rate)s
    max_depth : int, None or "auto", default="auto"
        The depth of the native trees, with None for no limit. "auto" is 1 for two classes. For k
        classes, which a stump cannot get half right, it is twice log2(k) rounded up.
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    %(attributes)s

    See Also
    --------
    RUSBoostClassifier : Boosting for rare classes.

    References
    ----------
    Freund and Schapire (1996), "Experiments with a New Boosting Algorithm".

    Examples
    --------
    >>> model = sl.AdaBoostM1Classifier().fit([[0], [1], [2], [3], [4]], [0, 0, 1, 1, 0])
    >>> model.predict([[0], [2], [4]]).tolist()
    [0, 1, 0]
    """

    _votes_hard = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        max_depth: int | str | None = "auto",
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state
        self.verbose = verbose

    def _depth(self) -> int | None:
        if not (isinstance(self.max_depth, str) and self.max_depth == "auto"):
            return super()._depth()
        return 1 if self.n_classes_ == 2 else 2 * math.ceil(math.log2(self.n_classes_))

    def _rounds(
        self, trainer: Trainer, codes: Codes, weights: Floats, seeds: list[int]
    ) -> Iterator[Round]:
        rows = np.arange(len(codes), dtype=np.uint32)
        own_cells = np.arange(len(codes)) * self.n_classes_ + codes
        # Without a floor, a high rate leaves most rows no weight, and a bad member looks perfect.
        floor = np.minimum(weights / weights.sum(), np.finfo(np.float64).eps)
        total_vote = 0.0
        for seed in seeds:
            weights = np.maximum(weights / weights.sum(), floor)
            member, output = trainer.fit(rows, weights, seed)
            is_right = output.take(own_cells)
            wrong_weights = weights * (1 - is_right)
            error = float(wrong_weights.sum())
            if error >= CHANCE:
                if total_vote:
                    return
                raise ValueError(
                    f"The first member's weighted error is {error:.3f}, and AdaBoost.M1 needs "
                    "less than one half. Raise max_depth, or use RUSBoostClassifier."
                )
            if error < 1e-300:
                # The formula's vote is infinite. Outvoting all the others does the same.
                yield Round(member, total_vote + 1.0, error)
                return
            vote = self.learning_rate * math.log((1 - error) / error)
            total_vote += vote
            yield Round(member, vote, error)
            weights = wrong_weights + weights * is_right * math.exp(-vote)

    def __native_trees__(self) -> NativeTrees | None:
        if self._forest is None:
            return None
        return NativeTrees(
            self, self._forest, probabilities=self._probabilities, margins=self._margins
        )

    def _probabilities(self, shares: Floats) -> Floats:
        return softmax(shares * self.n_classes_ / (self.n_classes_ - 1) ** 2, axis=1)
