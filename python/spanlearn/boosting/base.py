"""What boosted classifiers share: the loop over rounds, and the members that it leaves."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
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
from spanlearn._trees import NativeTrees, TreeModel, mean_importance, member_decreases
from spanlearn._types import Array, Codes, Floats
from spanlearn.boosting.trainers import EstimatorTrainer, Trainer, TreeTrainer
from spanlearn.boosting.vote import WeightedVote
from spanlearn.evaluation.responses import votes

# Reweighting puts the last member's error at one half, give or take rounding.
CHANCE = 0.5 - 1e-12
# From this rate on, a step is so long that it raises the loss, and any round may undo the rest.
_OVERSHOOTING_RATE = 2

TEXTS = {
    "member": """
        estimator : classifier, optional
            The member that each round clones and fits. It must take `sample_weight`, and gets
            weights that average 1. The default is a native tree, on data that is binned once.
    """,
    "learning_rate": """
            Scales each member's vote, log((1 - error) / error), and the reweighting with it. It
            may be at most 10. At 2 or more boosting no longer converges, so the model is cut back
            to the round with the least training error.
    """,
    "attributes": """
        classes_ : array of shape (n_classes,)
            The sorted classes of the rows that have weight.
        n_classes_ : int
            The number of classes.
        estimator_weights_ : array of shape (n_members,)
            The vote of each member that was kept.
        estimator_errors_ : array of shape (n_members,)
            Each member's weighted error in its own round.
        n_features_in_ : int
            The number of features.
        feature_names_in_ : array of shape (n_features,)
            The features' names, if X was a frame whose columns are all text.
    """,
}


class Round(NamedTuple):
    member: Any
    # Zero for a round that is dropped.
    vote: float
    error: float


class Booster(Stored, TreeModel, WeightedVote, BaseEstimator):
    """A subclass supplies the boosting rule, once for both kinds of member."""

    _helpers: ClassVar = {"_forest": _core.Forest}
    _votes_hard: ClassVar[bool]

    estimator: Any
    n_estimators: int
    learning_rate: float
    max_depth: Any
    random_state: Any
    verbose: int
    # A fitted model has one of these, and the other is None.
    _forest: Any
    _members: Any

    def _rounds(
        self, trainer: Trainer, codes: Codes, weights: Floats, seeds: list[int]
    ) -> Iterator[Round]:
        """The weights are all positive."""
        raise NotImplementedError

    def _starting_weights(self, codes: Codes, weights: Floats) -> Floats:
        return weights

    def _depth(self) -> int | None:
        return check_depth(self.max_depth)

    @property
    def _is_native(self) -> bool:
        return self.estimator is None

    @all_or_nothing
    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost for at most `n_estimators` rounds.

        Parameters
        ----------
        %(X)s
        y : Series or array of shape (n_labels,)
            Each label's class. Two classes or more must have weight.
        sample_weight : array of shape (n_labels,), optional
            The weights that boosting starts from. A label of zero weight is left out.

        Returns
        -------
        self
            The fitted model. If the fit fails, the model stays as it was.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> model = sl.AdaBoostM1Classifier(n_estimators=5)
        >>> model.fit(X, y, sample_weight=sl.average_uniqueness(spans)).estimator_weights_.shape
        (5,)
        """
        n_rounds = check_integer(self.n_estimators, "n_estimators", 1, MAX_ESTIMATORS)
        check_number(self.learning_rate, "learning_rate", 1e-100, 10)
        X, codes, weights = self._read_rows(X, y, sample_weight)
        weights = self._starting_weights(codes, weights)
        trainer, seeds = self._trainer(X, codes), draw_seeds(self.random_state, n_rounds).tolist()
        kept = []
        with progress(self.verbose, n_rounds, "round") as report:
            for done, last in enumerate(self._rounds(trainer, codes, weights, seeds), 1):
                if last.vote > 0:
                    kept.append(last)
                report(done)
        # If no round beat chance, the features tell nothing, and any one member says as much.
        kept = kept or [last._replace(vote=1.0)]
        self._keep(kept, trainer)
        if self.learning_rate >= _OVERSHOOTING_RATE:
            errors = [weights[s.argmax(axis=1) != codes].sum() for s in self._stages(X)]
            self._keep(kept[: 1 + np.argmin(errors)], trainer)
        return self

    def _keep(self, rounds: list[Round], trainer: Trainer) -> None:
        members, shares, errors = map(list, zip(*rounds, strict=True))
        if isinstance(trainer, TreeTrainer):
            self._forest, self._members = trainer.assemble(members, shares), None
        else:
            self._forest, self._members = None, members
        self.estimator_weights_, self.estimator_errors_ = np.array(shares), np.array(errors)

    def _read_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Codes, Floats]:
        """Set `classes_`, and return the features, codes and weights of the rows that count."""
        features = read_features(self, X, reset=True)
        self.classes_, codes = read_classes(y, len(features))
        weights = read_weights(sample_weight, len(features))
        check_rows(None, X=X, y=y, sample_weight=sample_weight)
        weights = np.ones(len(features)) if weights is None else weights / weights.max()
        if not weights.all():
            counts = weights > 0
            features, weights = features[counts], weights[counts]
            self.classes_, codes = read_classes(self.classes_[codes[counts]], None)
        self.n_classes_ = len(self.classes_)
        if self.n_classes_ < 2:
            raise ValueError("Boosting needs two classes or more, and only one class has weight.")
        return features, codes, weights

    def _trainer(self, X: Array, codes: Codes) -> Trainer:
        hard = self._votes_hard
        if self.estimator is not None:
            return EstimatorTrainer(self.estimator, X, codes, classes=self.classes_, hard=hard)
        return TreeTrainer(X, codes, n_classes=self.n_classes_, max_depth=self._depth(), hard=hard)

    @property
    def estimators_(self) -> list[Any]:
        """The fitted clones of `estimator`. Native trees are not Python objects, and have none."""
        check_is_fitted(self)
        if self._members is None:
            raise AttributeError("estimators_ exists only with estimator=.")
        return self._members

    def __native_trees__(self) -> NativeTrees | None:
        return None if self._forest is None else NativeTrees(self, self._forest)

    def _importances_of_members(self) -> Floats:
        decreases = member_decreases(self._members, self.n_features_in_)
        return mean_importance(decreases, self.estimator_weights_)

    def _outputs(self, X: Array) -> Iterator[Floats]:
        if self._forest is None:
            return (votes(m, X, self.classes_, hard=self._votes_hard) for m in self._members)
        bins = self._forest.bin(X)
        return (self._forest.tree_values(tree, bins) for tree in range(len(self._forest)))

    def _shares(self, X: Any) -> Floats:
        X = read_features(self, X, reset=False)
        if self._forest is not None:
            return self._forest.predict(X, 1)
        outputs = zip(self.estimator_weights_, self._outputs(X), strict=True)
        total = np.cumsum(self.estimator_weights_)[-1]
        return np.asarray(sum(vote * output for vote, output in outputs)) / total

    def _staged_shares(self, X: Any) -> Iterator[Floats]:
        return self._stages(read_features(self, X, reset=False))

    def _stages(self, X: Array) -> Iterator[Floats]:
        sums, total = np.zeros((len(X), self.n_classes_)), 0.0
        for vote, output in zip(self.estimator_weights_, self._outputs(X), strict=True):
            sums, total = sums + vote * output, total + vote
            yield sums / total

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = (
            self.estimator is None or get_tags(check_estimator(self.estimator)).input_tags.allow_nan
        )
        return tags
