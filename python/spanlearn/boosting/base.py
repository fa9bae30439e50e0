"""What boosted classifiers share: the loop over rounds, and the weighted vote."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from spanlearn._inputs.features import read_features
from spanlearn._inputs.scalars import (
    MAX_ESTIMATORS,
    check_depth,
    check_estimator,
    check_integer,
    check_number,
    draw_seeds,
)
from spanlearn._inputs.targets import read_classes, read_weights
from spanlearn._parallel import progress
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._trees import mean_importance
from spanlearn._types import Array, Codes, Floats
from spanlearn.boosting.learners import (
    EstimatorCommittee,
    EstimatorLearners,
    Learners,
    TreeLearners,
)

# Reweighting puts the last learner's error at one half, give or take rounding.
CHANCE = 0.5 - 1e-12


class Round(NamedTuple):
    member: Any
    # Zero for a round that is dropped.
    weight: float
    error: float


class Booster(Stored, ClassifierMixin, BaseEstimator):
    """A subclass supplies the boosting rule, once for both kinds of learner."""

    _votes_hard: ClassVar[bool]

    estimator: Any
    n_estimators: int
    learning_rate: float
    max_depth: Any
    random_state: Any
    verbose: int

    def _rounds(
        self, learners: Learners, codes: Codes, weights: Floats, seeds: list[int]
    ) -> Iterator[Round]:
        raise NotImplementedError

    def _depth(self) -> int | None:
        return check_depth(self.max_depth)

    def _probabilities(self, shares: Floats) -> Floats:
        return shares

    @property
    def _is_native(self) -> bool:
        return self.estimator is None

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost for at most `n_estimators` rounds."""
        n_rounds = check_integer(self.n_estimators, "n_estimators", 1, MAX_ESTIMATORS)
        check_number(self.learning_rate, "learning_rate", 1e-100, 10)
        X = read_features(self, X, reset=True)
        self.classes_, codes = read_classes(y, len(X))
        self.n_classes_ = len(self.classes_)
        weights = read_weights(sample_weight, len(X))
        weights = np.ones(len(X)) if weights is None else weights / weights.max()
        if np.count_nonzero(np.bincount(codes, weights)) < 2:
            raise ValueError("Boosting needs two classes or more, and only one class has weight.")
        learners: Learners
        if self.estimator is None:
            learners = TreeLearners(X, codes, self.n_classes_, self._depth(), self._votes_hard)
        else:
            learners = EstimatorLearners(self.estimator, X, codes, self.classes_, self._votes_hard)
        seeds, kept = draw_seeds(self.random_state, n_rounds).tolist(), []
        with progress(self.verbose, n_rounds, "round") as report:
            for done, last in enumerate(self._rounds(learners, codes, weights, seeds), 1):
                if last.weight > 0:
                    kept.append(last)
                report(done)
        # If no round beat chance, the features tell nothing, and any one learner says as much.
        members, votes, errors = map(list, zip(*kept or [last._replace(weight=1.0)], strict=True))
        self._committee = learners.committee(members, votes)
        self.estimator_weights_, self.estimator_errors_ = np.array(votes), np.array(errors)
        return self

    @property
    def estimators_(self) -> list[Any]:
        """The fitted clones of `estimator`. Native trees are not Python objects."""
        check_is_fitted(self)
        if not isinstance(self._committee, EstimatorCommittee):
            raise AttributeError("estimators_ exists only with estimator=.")
        return self._committee.members

    def _decreases(self) -> Floats:
        return self._committee.decreases()

    @property
    def feature_importances_(self) -> Floats:
        """The learners' normalised impurity decreases, averaged by their weights."""
        check_is_fitted(self)
        return mean_importance(self._decreases(), self.estimator_weights_)

    def _shares(self, X: Any) -> Floats:
        """Each class's share of the weighted vote."""
        X = read_features(self, X, reset=False)
        return self._committee.shares(X)

    def _staged_shares(self, X: Any) -> Iterator[Floats]:
        X = read_features(self, X, reset=False)
        sums, total = np.zeros((len(X), self.n_classes_)), 0.0
        for weight, output in zip(self.estimator_weights_, self._committee.outputs(X), strict=True):
            sums, total = sums + weight * output, total + weight
            yield sums / total

    def _margins(self, shares: Floats) -> Floats:
        if self.n_classes_ == 2:
            return 2 * (shares[:, 1] - shares[:, 0])
        return (self.n_classes_ * shares - 1) / (self.n_classes_ - 1)

    def _winners(self, shares: Floats) -> Array:
        return self.classes_[shares.argmax(axis=1)]

    def predict(self, X: Any) -> Array:
        """The class with the most weighted votes."""
        return self._winners(self._shares(X))

    def predict_proba(self, X: Any) -> Floats:
        """Scores that sum to 1 and rank the classes as the vote does. They are not calibrated."""
        return self._probabilities(self._shares(X))

    def decision_function(self, X: Any) -> Floats:
        """The vote's margins, on the scale of scikit-learn's AdaBoost."""
        return self._margins(self._shares(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Yield `predict` after each round."""
        return map(self._winners, self._staged_shares(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Yield `predict_proba` after each round."""
        return map(self._probabilities, self._staged_shares(X))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Yield `decision_function` after each round."""
        return map(self._margins, self._staged_shares(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = (
            self.estimator is None or get_tags(check_estimator(self.estimator)).input_tags.allow_nan
        )
        return tags
