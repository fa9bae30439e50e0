"""What forests and bagging share: the bags, the averaging and the out-of-bag score."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.features import read_features
from spanlearn._inputs.scalars import MAX_ESTIMATORS, check_choice, check_integer, draw_seeds
from spanlearn._inputs.targets import read_classes, read_values, read_weights, weigh_classes
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Floats, Ints
from spanlearn.ensemble.bags import Recipe, out_of_bag_rule
from spanlearn.evaluation.sample import Sample
from spanlearn.sampling import bag_size
from spanlearn.spans.spans import spans_of

# With fewer of the rows voted on, a score describes the odd rows that few others overlap.
_LEAST_VOTED_SHARE = 0.1


class Ensemble(Stored, BaseEstimator):
    """Members fitted on bags. A subclass says how to fit them and how to read the target."""

    __metadata_request__fit: ClassVar = {"spans": True}
    _accepts_sparse: ClassVar = False

    n_estimators: int
    bootstrap: str
    max_samples: Any
    oob_score: Any
    n_jobs: int | None
    random_state: Any
    verbose: int

    def _read_target(
        self, y: Any, weights: Floats | None, n_rows: int
    ) -> tuple[Array, Floats | None]:
        """Class codes or values, and the weights to fit with."""
        raise NotImplementedError

    def _fit_members(self, sample: Sample, bags: _core.Bags) -> None:
        raise NotImplementedError

    def _average(self, X: Any) -> Floats:
        """The members' mean output, with a column for each class, or one column."""
        raise NotImplementedError

    def _sum_out_of_bag(
        self, X: Any, bags: _core.Bags, rule: _core.OutOfBag
    ) -> tuple[Floats, Array]:
        """The summed outputs of the members that may vote on each row, and their number."""
        raise NotImplementedError

    def _keep_out_of_bag(self, means: Floats, target: Array) -> tuple[Array, Array, Any]:
        """Store the means. Return the truth, the predictions and the default metric."""
        raise NotImplementedError

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, spans: Any = None) -> Self:
        """Fit the members. Weights weight each member's fit, and never change the draws."""
        is_sequential = (
            check_choice(self.bootstrap, "bootstrap", "sequential", "uniform") == "sequential"
        )
        n_members = check_integer(self.n_estimators, "n_estimators", 1, MAX_ESTIMATORS)
        if not callable(self.oob_score):
            check_choice(self.oob_score, "oob_score", False, True)
        features = self._read(X, reset=True)
        n_rows = features.shape[0]
        weights = read_weights(sample_weight, n_rows)
        target, fit_weights = self._read_target(y, weights, n_rows)
        if is_sequential or spans is not None:
            spans = spans_of(features, spans)
        check_rows(spans, X=X, y=y, sample_weight=sample_weight)
        self.max_samples_ = bag_size(self.max_samples, spans, n_rows)
        seeds = draw_seeds(self.random_state, n_members)
        self._recipe = Recipe(n_rows, self.max_samples_, seeds, spans if is_sequential else None)
        bags = self._recipe.bags()
        self._fit_members(Sample(features, target, fit_weights, spans), bags)
        if self.oob_score:
            sums, n_votes = self._sum_out_of_bag(features, bags, out_of_bag_rule(spans, n_rows))
            self._score_out_of_bag(sums, n_votes, target, weights)
        return self

    def _score_out_of_bag(
        self, sums: Floats, n_votes: Array, target: Array, weights: Floats | None
    ) -> None:
        counted = np.ones(len(target), dtype=bool) if weights is None else weights > 0
        voted = counted & (n_votes > 0)
        if voted.sum() < max(2, _LEAST_VOTED_SHARE * counted.sum()):
            raise ValueError(
                f"Only {voted.sum():,} of {counted.sum():,} rows are clear of some bag, too few "
                "for an out-of-bag score. That is usual on a wide panel, where every bag covers "
                "every date. Use purged_cross_val_score, or lower max_samples."
            )
        self.oob_votes_ = n_votes.astype(np.int64)
        means = sums / np.where(n_votes > 0, n_votes, np.nan)[:, np.newaxis]
        truth, predicted, metric = self._keep_out_of_bag(means, target)
        metric = self.oob_score if callable(self.oob_score) else metric
        params = {} if weights is None else {"sample_weight": weights[voted]}
        self.oob_score_ = float(metric(truth[voted], predicted[voted], **params))

    def _balances_each_bag(self) -> bool:
        return False

    def _read(self, X: Any, *, reset: bool = False) -> Any:
        return read_features(self, X, reset=reset, accept_sparse=self._accepts_sparse)

    @property
    def estimators_samples_(self) -> list[Ints]:
        """The rows of each member's bag, drawn again from its seed."""
        check_is_fitted(self)
        bags = self._recipe.bags()
        return [bags.draw(seed).astype(np.int64) for seed in self._recipe.seeds.tolist()]


class EnsembleClassifier(ClassifierMixin, Ensemble):
    class_weight: Any

    def _balances_each_bag(self) -> bool:
        return isinstance(self.class_weight, str) and self.class_weight == "balanced_subsample"

    def _read_target(
        self, y: Any, weights: Floats | None, n_rows: int
    ) -> tuple[Array, Floats | None]:
        self.classes_, codes = read_classes(y, n_rows)
        self.n_classes_ = len(self.classes_)
        if not self._balances_each_bag():
            weights = weigh_classes(self.class_weight, self.classes_, codes, weights)
        return codes, weights

    def _keep_out_of_bag(self, means: Floats, target: Array) -> tuple[Array, Array, Any]:
        self.oob_decision_function_ = means
        return self.classes_[target], self.classes_[means.argmax(axis=1)], accuracy_score

    def predict_proba(self, X: Any) -> Floats:
        """The members' mean probability of each class in `classes_`."""
        return self._average(self._read(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class EnsembleRegressor(RegressorMixin, Ensemble):
    def _read_target(
        self, y: Any, weights: Floats | None, n_rows: int
    ) -> tuple[Array, Floats | None]:
        return read_values(y, n_rows), weights

    def _keep_out_of_bag(self, means: Floats, target: Array) -> tuple[Array, Array, Any]:
        self.oob_prediction_ = means[:, 0]
        return target, means[:, 0], r2_score

    def predict(self, X: Any) -> Floats:
        """The members' mean prediction."""
        return self._average(self._read(X))[:, 0]
