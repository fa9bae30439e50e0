"""What forests and bagging share: the bags, the averaging and the out-of-bag score."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.features import read_features
from spanlearn._inputs.rows import as_indexable, count_rows, take_rows
from spanlearn._inputs.scalars import MAX_ESTIMATORS, check_choice, check_integer, draw_seeds
from spanlearn._inputs.targets import read_classes, read_values, read_weights, weigh_classes
from spanlearn._mixins import Classifier, Regressor
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Floats, Ints
from spanlearn.ensemble.bag_plan import BagPlan, out_of_bag_rule, unless_equal, voted_rows
from spanlearn.evaluation.sample import Sample
from spanlearn.sampling import bag_size
from spanlearn.spans.spans import spans_of

# With more classes than this, `predict` never holds the probabilities of all rows at once.
_MANY_CLASSES = 64
_CELLS_PER_BLOCK = 2**23

_NEW_ROWS = """
    X : DataFrame or array of shape (n_rows, n_features)
        The rows to predict, with the same columns as in `fit`.
"""


class Ensemble(Stored, BaseEstimator):
    """Members fitted on bags. A subclass says how to fit them and how to read the target."""

    __metadata_request__fit: ClassVar = {"spans": True}
    _accepts_sparse: ClassVar = False
    _helpers: ClassVar = {"_bag_plan": BagPlan, "_forest": _core.Forest}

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
        """Class codes or values, and the weights that the draws follow."""
        raise NotImplementedError

    def _fit_members(self, sample: Sample, bags: _core.Bags) -> None:
        """The sample has no weights, because those have had their say in the bags."""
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
    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, spans: Any = None) -> Self:
        """Draw the bags, and fit a member on each.

        Parameters
        ----------
        %(X)s
        %(y)s
        sample_weight : array of shape (n_labels,), optional
            Scales each label's chance of being drawn into a bag, and weights the out-of-bag
            score. A label of zero weight has no effect on the members.
        %(spans)s
            Only `bootstrap="uniform"` can do without them.

        Returns
        -------
        self
            The fitted model. If the fit fails, the model stays as it was.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> recent = np.arange(500) >= 400
        >>> forest = sl.SequentialForestClassifier().fit(X, y, sample_weight=recent, spans=spans)
        >>> int(np.min(forest.estimators_samples_))
        400
        """
        sample = self._plan_bags(X, y, sample_weight, spans)
        bags = self._bag_plan.bags()
        self._fit_members(replace(sample, weights=None), bags)
        if self.oob_score:
            rule = out_of_bag_rule(sample.spans, len(sample.y))
            sums, n_votes = self._sum_out_of_bag(sample.X, bags, rule)
            self._score_out_of_bag(sums, n_votes, sample.y, sample.weights)
        return self

    def _plan_bags(self, X: Any, y: Any, sample_weight: Any, spans: Any) -> Sample:
        """Set `_bag_plan`, and return the inputs as read, with codes in place of classes."""
        is_sequential = (
            check_choice(self.bootstrap, "bootstrap", "sequential", "uniform") == "sequential"
        )
        n_members = check_integer(self.n_estimators, "n_estimators", 1, MAX_ESTIMATORS)
        if not callable(self.oob_score):
            check_choice(self.oob_score, "oob_score", False, True)
        features = self._read(X, reset=True)
        n_rows = features.shape[0]
        weights = read_weights(sample_weight, n_rows)
        target, chances = self._read_target(y, unless_equal(weights), n_rows)
        if is_sequential or spans is not None:
            spans = spans_of(features, spans)
        check_rows(spans, X=X, y=y, sample_weight=sample_weight)
        if chances is not None and not chances.any():
            raise ValueError(
                "class_weight is zero for every row that has a sample_weight. Some row must "
                "have both."
            )
        self.max_samples_ = bag_size(self.max_samples, spans, n_rows, chances)
        self._bag_plan = BagPlan(
            n_rows=n_rows,
            n_draws=self.max_samples_,
            seeds=draw_seeds(self.random_state, n_members),
            spans=spans if is_sequential else None,
            weights=unless_equal(chances),
        )
        return Sample(features, target, weights, spans)

    def _score_out_of_bag(
        self, sums: Floats, n_votes: Array, target: Array, weights: Floats | None
    ) -> None:
        voted = voted_rows(n_votes, weights)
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
        """The rows in each member's bag, which are drawn again from its seed.

        Returns
        -------
        list of arrays of shape (n_draws,)
            Positions in the training rows, in the order drawn and with repeats.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> forest = sl.SequentialForestClassifier(3, max_samples=40).fit(X, y, spans=spans)
        >>> np.shape(forest.estimators_samples_)
        (3, 40)
        """
        check_is_fitted(self)
        bags = self._bag_plan.bags()
        return [bags.draw(seed).astype(np.int64) for seed in self._bag_plan.seeds.tolist()]


class EnsembleClassifier(Classifier, Ensemble):
    class_weight: Any

    def _balances_each_bag(self) -> bool:
        return isinstance(self.class_weight, str) and self.class_weight == "balanced_subsample"

    def _read_target(
        self, y: Any, weights: Floats | None, n_rows: int
    ) -> tuple[Array, Floats | None]:
        self.classes_, codes = read_classes(y, n_rows)
        self.n_classes_ = len(self.classes_)
        class_weight = "balanced" if self._balances_each_bag() else self.class_weight
        return codes, weigh_classes(class_weight, self.classes_, codes, weights)

    def _keep_out_of_bag(self, means: Floats, target: Array) -> tuple[Array, Array, Any]:
        self.oob_decision_function_ = means
        return self.classes_[target], self.classes_[means.argmax(axis=1)], accuracy_score

    @documented(X=_NEW_ROWS)
    def predict_proba(self, X: Any) -> Floats:
        """Predict each class's probability, as the mean of the members' own.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows, n_classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> sl.SequentialForestClassifier().fit(X, y, spans=spans).predict_proba(X[:3]).shape
        (3, 2)
        """
        return self._average(self._read(X))

    @documented(X=_NEW_ROWS)
    def predict(self, X: Any) -> Array:
        """Predict the likeliest class.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows,)
            One of `classes_` for each row, and the first of them on a tie.

        Examples
        --------
        >>> forest = sl.SequentialForestClassifier(bootstrap="uniform", random_state=0)
        >>> forest.fit([[0], [1], [8], [9]], ["low", "low", "high", "high"]).predict([[7]]).tolist()
        ['high']
        """
        n_classes = getattr(self, "n_classes_", 0)
        if n_classes <= _MANY_CLASSES:
            likeliest = self.predict_proba(X).argmax(axis=1)
            return self.classes_[likeliest]
        X, rows = as_indexable(X, "X"), np.arange(count_rows(X))
        blocks = np.array_split(rows, 1 + len(rows) * n_classes // _CELLS_PER_BLOCK)
        parts = [self.predict_proba(take_rows(X, block)).argmax(axis=1) for block in blocks]
        return self.classes_[np.concatenate(parts)]


class EnsembleRegressor(Regressor, Ensemble):
    def _read_target(
        self, y: Any, weights: Floats | None, n_rows: int
    ) -> tuple[Array, Floats | None]:
        return read_values(y, n_rows), weights

    def _keep_out_of_bag(self, means: Floats, target: Array) -> tuple[Array, Array, Any]:
        self.oob_prediction_ = means[:, 0]
        return target, means[:, 0], r2_score

    @documented(X=_NEW_ROWS)
    def predict(self, X: Any) -> Floats:
        """Predict the target, as the mean of the members' predictions.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows,)
            One value for each row.

        Examples
        --------
        >>> X, y, spans = make_overlapping_regression(500, random_state=0)
        >>> sl.SequentialForestRegressor().fit(X, y, spans=spans).predict(X[:3]).shape
        (3,)
        """
        return self._average(self._read(X))[:, 0]
