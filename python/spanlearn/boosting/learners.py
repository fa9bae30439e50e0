"""The weak learners of a boosting rule: native trees, or any scikit-learn classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanlearn import _core
from spanlearn._storage.stored import Stored
from spanlearn._trees import member_decreases
from spanlearn._types import Array, Codes, Floats
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import votes
from spanlearn.evaluation.sample import Sample


@dataclass(frozen=True, eq=False)
class TreeCommittee(Stored):
    forest: _core.Forest

    def shares(self, X: Array) -> Floats:
        return self.forest.predict(X, 1)

    def outputs(self, X: Array) -> Iterator[Floats]:
        bins = self.forest.bin(X)
        return (self.forest.tree_values(tree, bins) for tree in range(len(self.forest)))

    def decreases(self) -> Floats:
        return self.forest.decreases()


class TreeLearners:
    """Trees on data that is binned once. With `hard`, each casts a whole vote."""

    def __init__(
        self, X: Array, codes: Codes, n_classes: int, max_depth: int | None, hard: bool
    ) -> None:
        self._learner = _core.Learner(
            X, (codes, n_classes), max_features=X.shape[1], max_depth=max_depth
        )
        self._hard = hard

    def fit(self, rows: Codes, weights: Floats, seed: int) -> tuple[Any, Floats]:
        """A member fitted on some rows, and its output for all of them."""
        return self._learner.grow_tree(rows, weights, self._hard, seed)

    def committee(self, members: list[Any], weights: list[float]) -> TreeCommittee:
        return TreeCommittee(self._learner.assemble(members, weights))


@dataclass(frozen=True, eq=False)
class EstimatorCommittee(Stored):
    members: list[Any]
    weights: list[float]
    classes: Array
    n_features: int
    hard: bool

    def shares(self, X: Array) -> Floats:
        weighted = (w * output for w, output in zip(self.weights, self.outputs(X), strict=True))
        return np.asarray(sum(weighted)) / np.cumsum(self.weights)[-1]

    def outputs(self, X: Array) -> Iterator[Floats]:
        return (votes(member, X, self.classes, hard=self.hard) for member in self.members)

    def decreases(self) -> Floats:
        return member_decreases(self.members, self.n_features)


class EstimatorLearners:
    """Clones of a classifier, behind the same two methods."""

    def __init__(self, estimator: Any, X: Array, codes: Codes, classes: Array, hard: bool) -> None:
        self._fitter = Fitter(estimator, weighted=True, has_spans=False)
        if not self._fitter.is_classifier:
            raise TypeError(f"estimator must be a classifier, and {estimator!r} is not.")
        self._X, self._y, self._classes, self._hard = X, classes[codes], classes, hard

    def fit(self, rows: Codes, weights: Floats, seed: int) -> tuple[Any, Floats]:
        member = self._fitter.fit(Sample(self._X[rows], self._y[rows], weights, None), seed)
        return member, votes(member, self._X, self._classes, hard=self._hard)

    def committee(self, members: list[Any], weights: list[float]) -> EstimatorCommittee:
        return EstimatorCommittee(members, weights, self._classes, self._X.shape[1], self._hard)


Learners = TreeLearners | EstimatorLearners
