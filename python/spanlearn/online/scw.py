"""Soft confidence-weighted learning."""

import functools
import math
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._inputs.features import read_features
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.scalars import check_choice, check_number
from spanlearn._inputs.targets import read_classes, read_target, read_weights, weigh_classes
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Codes, Floats

# As an array it needs no converting, which counts when predicting one row.
_ZERO = np.zeros(())


class SCWClassifier(Stored, ClassifierMixin, BaseEstimator):
    """An online linear classifier that keeps a Gaussian over its weights (Wang et al., 2012).

    `fit` is one pass in the given order, and `partial_fit` in any chunking gives the same model.
    More than two classes go one against the rest. A row's weight scales its C.

    Parameters
    ----------
    variant : "I" or "II"
    C : float
        How far one row may move the weights. `inf` gives plain confidence-weighted learning.
    eta : float in (0.5, 1)
        The confidence that each update aims for.
    covariance : "full" or "diagonal"
        The diagonal one takes sparse rows at a cost proportional to their non-zeros.
    scale : bool
        Divide each feature by its largest magnitude so far, so that units do not matter.
        False is the paper's algorithm exactly.
    forgetting : float in [0, 1)
        Inflate the covariance by 1 / (1 - forgetting) a row, each variance up to its first value.
    class_weight : dict or "balanced", optional
        "balanced" needs all the rows at once, so it serves `fit` only.

    Attributes
    ----------
    coef_, intercept_ : in the features' own units, with one row for two classes.
    covariance_ : one matrix, or one diagonal, for each row of `coef_`. The intercept comes last.
    n_updates_, n_mistakes_ : the rows that moved the model, and those it first misclassified.

    Examples
    --------
    >>> model = sl.SCWClassifier().partial_fit([[1.0], [-1.0]], ["up", "down"], ["down", "up"])
    >>> model.predict([[2.0]]).tolist()
    ['up']
    """

    _is_native: ClassVar = True

    variant: str
    C: float
    eta: float
    covariance: str
    fit_intercept: bool
    scale: bool
    forgetting: float
    class_weight: Any

    def __init__(
        self,
        variant: str = "II",
        *,
        C: float = 1.0,
        eta: float = 0.75,
        covariance: str = "full",
        fit_intercept: bool = True,
        scale: bool = True,
        forgetting: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.variant = variant
        self.C = C
        self.eta = eta
        self.covariance = covariance
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.forgetting = forgetting
        self.class_weight = class_weight

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget everything, and learn the rows once, in order."""
        X = read_features(self, X, reset=True, accept_sparse=True)
        classes, codes = read_classes(y, X.shape[0])
        self._begin(classes)
        weights = weigh_classes(
            self.class_weight, classes, codes, read_weights(sample_weight, len(codes))
        )
        self._model.learn(self._rule(), (as_rows(X), codes, weights))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. The first call needs `classes`. A bad batch is refused whole."""
        if "classes_" not in vars(self):
            return self._first_partial_fit(X, y, classes, sample_weight)
        if classes is not None and set(np.asarray(classes).tolist()) != self._codes.keys():
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_}.")
        if (self.covariance, self.fit_intercept, self.scale) != self._layout:
            raise ValueError(
                "covariance, fit_intercept and scale cannot change in mid-stream. Call fit."
            )
        X = read_features(self, X, reset=False, accept_sparse=True)
        self._model.learn(self._rule(), self._batch(X, y, sample_weight))
        return self

    @all_or_nothing
    def _first_partial_fit(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        X = read_features(self, X, reset=True, accept_sparse=True)
        self._begin(read_classes(classes, None, "classes")[0])
        self._model.learn(self._rule(), self._batch(X, y, sample_weight))
        return self

    def _begin(self, classes: Array) -> None:
        if len(classes) < 2:
            raise ValueError(
                "SCWClassifier needs two classes or more, and there is only one class."
            )
        is_full = check_choice(self.covariance, "covariance", "full", "diagonal") == "full"
        flags = (
            bool(check_choice(getattr(self, name), name, False, True))
            for name in ("fit_intercept", "scale")
        )
        self._model = _core.OnlineModel(
            (self.n_features_in_, len(classes), is_full, next(flags), next(flags))
        )
        self._layout = (self.covariance, self.fit_intercept, self.scale)
        self._codes = {label: code for code, label in enumerate(classes.tolist())}
        self.classes_ = classes

    def _rule(self) -> tuple[bool, float, float, float]:
        return _read_rule(self.variant, self.C, self.eta, self.forgetting)

    def _batch(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Codes, Floats | None]:
        codes = self._encode(y, X.shape[0])
        if sample_weight is None and self.class_weight is None:
            return as_rows(X), codes, None
        if isinstance(self.class_weight, str):
            raise ValueError(
                "A stream's class frequencies lie in its future. Make class_weight a dict."
            )
        weights = read_weights(sample_weight, len(codes), may_vanish=True)
        return as_rows(X), codes, weigh_classes(self.class_weight, self.classes_, codes, weights)

    def _encode(self, y: Any, n_rows: int) -> Codes:
        if n_rows == 1 and isinstance(y, list | np.ndarray):
            label = np.asarray(y)
            if label.shape == (1,) and label.dtype != object and label.item() in self._codes:
                return np.array([self._codes[label.item()]], dtype=np.uint32)
        labels = read_target(y, n_rows)
        if (labels.dtype.kind in "biuf") == (self.classes_.dtype.kind in "biuf"):
            codes = np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)
        else:
            codes = np.zeros(n_rows, dtype=np.intp)
        fix = f"The classes are {self.classes_.tolist()}. The model is unchanged."
        refuse_rows(self.classes_[codes] != labels, "y has an unknown class", fix)
        return codes.astype(np.uint32)

    def _respond(self, method: str, scores: Floats, sharpness: Any) -> Array:
        """Turn the learners' scores into the output of a public method."""
        is_binary = scores.shape[1] == 1
        if method == "decision_function":
            return scores[:, 0] if is_binary else scores
        best = np.greater(scores, _ZERO).ravel() if is_binary else scores.argmax(axis=1)
        if method == "predict":
            return self.classes_.take(best)
        return _probabilities(scores * sharpness, best)

    def _scores(self, X: Any) -> tuple[Floats, float]:
        rows = as_rows(read_features(self, X, reset=False, accept_sparse=True))
        return self._model.scores(rows)

    def decision_function(self, X: Any) -> Floats:
        """`X @ coef_.T + intercept_`, with one dimension for two classes."""
        return self._respond("decision_function", *self._scores(X))

    def predict(self, X: Any) -> Array:
        """The class with the best score."""
        return self._respond("predict", *self._scores(X))

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities, calibrated online on each row's score before it was learned."""
        return self._respond("predict_proba", *self._scores(X))

    def _fitted(self) -> _core.OnlineModel:
        check_is_fitted(self)
        return self._model

    @property
    def coef_(self) -> Floats:
        means, units = self._fitted().weights()
        return (means / units)[:, : self.n_features_in_]

    @property
    def intercept_(self) -> Floats:
        return self._fitted().weights()[0][:, self.n_features_in_ :].sum(axis=1)

    @property
    def covariance_(self) -> Floats:
        means, units = self._fitted().weights()
        spreads = [self._model.spread(learner) for learner in range(len(means))]
        if self._layout[0] == "diagonal":
            return np.concatenate(spreads) / units**2
        return np.stack([root @ root.T for root in spreads]) / np.outer(units, units)

    @property
    def n_updates_(self) -> int:
        return self._fitted().counts()[0]

    @property
    def n_mistakes_(self) -> int:
        return self._fitted().counts()[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@functools.lru_cache(typed=True)
def _read_rule(
    variant: str, C: float, eta: float, forgetting: float
) -> tuple[bool, float, float, float]:
    return (
        check_choice(variant, "variant", "I", "II") == "II",
        check_number(C, "C", 0, math.inf, "(]"),
        float(ndtri(check_number(eta, "eta", 0.5, 1, "()"))),
        check_number(forgetting, "forgetting", 0, 1, "[)"),
    )


def as_rows(X: Any) -> Any:
    """Checked features, in the form that the core takes."""
    if isinstance(X, np.ndarray):
        return X
    if not X.has_canonical_format:
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    parts = (X.indptr, np.int64), (X.indices, np.int32), (X.data, np.float64)
    return (*(np.require(part, dtype, ["C", "A"]) for part, dtype in parts), X.shape[1])


def _probabilities(logits: Floats, best: Array) -> Floats:
    if logits.shape[1] == 1:
        # Rounding must not make a tie of a positive score.
        chances = expit(logits * [-1.0, 1.0])
        chances[:, 1] = np.maximum(chances[:, 1], np.where(best, 0.5 + 2**-53, 0.0))
        return chances
    rows = np.arange(len(best))
    odds = np.exp(logits - logits[rows, best, np.newaxis])
    odds[rows, best] = 1 + 2**-50
    return odds / odds.sum(axis=1, keepdims=True)
