"""Bagging over any scikit-learn estimator."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._inputs.scalars import check_estimator, count_of_features
from spanlearn._inputs.targets import read_classes, weigh_classes
from spanlearn._parallel import run_tasks
from spanlearn._trees import mean_importance, member_decreases
from spanlearn._types import Array, Codes, Floats, Ints, RandomState
from spanlearn.ensemble.base import Ensemble, EnsembleClassifier, EnsembleRegressor
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import votes
from spanlearn.evaluation.sample import Sample


class Bagging(Ensemble):
    _accepts_sparse: ClassVar = True
    _default: ClassVar[Any]

    estimator: Any
    max_features: Any

    def _member(self) -> Any:
        return clone(self._default) if self.estimator is None else check_estimator(self.estimator)

    def set_params(self, **params: Any) -> Any:
        """As in scikit-learn. `estimator__` parameters also reach the default tree."""
        if params.get("estimator", self.estimator) is None and any("__" in name for name in params):
            params = {**params, "estimator": clone(self._default)}
        return super().set_params(**params)

    def _read(self, X: Any, *, reset: bool = False) -> Any:
        X = super()._read(X, reset=reset)
        # Here, because a member sees only the rows that its bag happens to hold.
        assert_all_finite(X, allow_nan=True, input_name="X")
        return X

    def _fit_members(self, sample: Sample, bags: _core.Bags) -> None:
        balance = self._balances_each_bag()
        fitter = Fitter(
            self._member(),
            weighted=balance or sample.weights is not None,
            has_spans=sample.spans is not None,
        )
        if fitter.is_classifier != is_classifier(self):
            kind = "classifier" if is_classifier(self) else "regressor"
            raise TypeError(f"estimator must be a {kind}, and {self.estimator!r} is not.")
        if not get_tags(self).input_tags.allow_nan:
            assert_all_finite(sample.X, input_name="X")
        if fitter.is_classifier:
            sample = replace(sample, y=self.classes_[sample.y])
        seeds, n_features = self._recipe.seeds.tolist(), self.n_features_in_
        n_chosen = count_of_features(self.max_features, n_features)
        self.estimators_features_ = [
            np.sort(np.random.default_rng(seed).permutation(n_features)[:n_chosen])
            for seed in seeds
        ]
        arguments = (
            (fitter, sample, bags.draw(seed), columns, balance, seed)
            for seed, columns in zip(seeds, self._subsets(), strict=True)
        )
        self.estimators_ = list(
            run_tasks(
                _fit_member,
                arguments,
                total=len(seeds),
                unit="member",
                n_jobs=self.n_jobs,
                verbose=self.verbose,
                threads=fitter.is_native,
            )
        )

    def _subsets(self) -> list[Ints | None]:
        """None stands for all the features, which saves a copy."""
        return [None if len(c) == self.n_features_in_ else c for c in self.estimators_features_]

    def _outputs(self, X: Any, rows: Iterator[Codes | None]) -> Iterator[tuple[Any, Floats]]:
        classes = getattr(self, "classes_", None)
        members = zip(self.estimators_, self._subsets(), rows, strict=True)
        arguments = ((member, X, chosen, columns, classes) for member, columns, chosen in members)
        total = len(self.estimators_)
        return run_tasks(
            _output,
            arguments,
            total=total,
            unit="member",
            n_jobs=self.n_jobs,
            verbose=0,
            threads=True,
        )

    def _average(self, X: Any) -> Floats:
        outputs = self._outputs(X, (None for _ in self.estimators_))
        return np.asarray(sum(output for _, output in outputs)) / len(self.estimators_)

    def _sum_out_of_bag(
        self, X: Any, bags: _core.Bags, rule: _core.OutOfBag
    ) -> tuple[Floats, Array]:
        sums = np.zeros((X.shape[0], getattr(self, "n_classes_", 1)))
        n_votes = np.zeros(X.shape[0], dtype=np.int64)
        free = (rule.rows(bags, seed) for seed in self._recipe.seeds.tolist())
        for rows, output in self._outputs(X, free):
            sums[rows] += output
            n_votes[rows] += 1
        return sums, n_votes

    def _decreases(self) -> Floats:
        return member_decreases(self.estimators_, self.n_features_in_, self.estimators_features_)

    @property
    def feature_importances_(self) -> Floats:
        """The mean of the members' importances, if they have any."""
        check_is_fitted(self)
        return mean_importance(self._decreases())

    def __sklearn_tags__(self) -> Any:
        tags, member = super().__sklearn_tags__(), self._member()
        inputs = get_tags(member).input_tags
        # A Pipeline's tags do not tell whether one of its steps imputes.
        tags.input_tags.allow_nan = inputs.allow_nan or hasattr(member, "steps")
        tags.input_tags.sparse = inputs.sparse
        return tags


def _fit_member(
    fitter: Fitter, sample: Sample, rows: Codes, columns: Ints | None, balance: bool, seed: int
) -> Any:
    bag = sample.take(np.sort(rows), columns, spans=fitter.takes_spans)
    if bag.weights is not None and not bag.weights.any():
        # The bag holds nothing to learn from, so its member predicts the overall mean.
        mean = DummyClassifier() if fitter.is_classifier else DummyRegressor()
        return mean.fit(sample.y, sample.y, sample.weights)
    if balance:
        factors: Any = weigh_classes("balanced", *read_classes(bag.y, None), None)
        bag = replace(bag, weights=factors if bag.weights is None else factors * bag.weights)
    return fitter.fit(bag, seed)


def _output(
    member: Any, X: Any, rows: Codes | None, columns: Ints | None, classes: Array | None
) -> tuple[Any, Floats]:
    X = X if rows is None else X[rows]
    X = X if columns is None else X[:, columns]
    if not X.shape[0]:
        return rows, np.zeros((0, 1))
    if classes is None:
        return rows, np.asarray(member.predict(X), dtype=np.float64).reshape(-1, 1)
    return rows, votes(member, X, classes)


class SequentialBaggingClassifier(EnsembleClassifier, Bagging):
    """Bagging of any classifier, on bags drawn by the sequential bootstrap.

    Members get their bag's rows as an array, repeats included. One that has no `predict_proba`
    casts a whole vote. `bootstrap`, `max_samples`, `oob_score` and the attributes are as in
    `SequentialForestClassifier`.

    Parameters
    ----------
    estimator : classifier, optional
        The default is scikit-learn's decision tree, with no leaf under a millionth of the weight,
        so that a class of negligible weight is not predicted.
    max_features : int, float, "sqrt" or "log2"
        The features that each member sees. `estimators_features_` lists them.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> len(sl.SequentialBaggingClassifier(LogisticRegression()).fit(X, y, spans=spans).estimators_)
    10
    """

    _default = DecisionTreeClassifier(min_weight_fraction_leaf=1e-6)

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.class_weight = class_weight
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


class SequentialBaggingRegressor(EnsembleRegressor, Bagging):
    """`SequentialBaggingClassifier` for a continuous target.

    Examples
    --------
    >>> X, y, spans = make_overlapping_regression(500, random_state=0)
    >>> sl.SequentialBaggingRegressor().fit(X, y, spans=spans).predict(X).shape
    (500,)
    """

    _default = DecisionTreeRegressor()

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = 1.0,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
