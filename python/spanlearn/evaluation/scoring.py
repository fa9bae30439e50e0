"""Weighted scores that survive a class missing from a fold."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn.metrics import get_scorer, make_scorer, r2_score

from spanlearn._types import Array
from spanlearn.evaluation.responses import KnownProbabilities, KnownValues, Padded, respond
from spanlearn.evaluation.sample import Sample

_EPSILON = float(np.finfo(np.float64).eps)
_STANDARD_SCORER = type(make_scorer(r2_score))
# These read the classes off the test rows, and fail if one is absent.
_NEED_EVERY_CLASS = ("neg_brier_score", "d2_brier_score", "d2_log_loss_score", "top_k_accuracy")


class Scorer:
    """Any scikit-learn scorer, bound to the classes of the whole data."""

    def __init__(self, scoring: Any, classes: Array | None) -> None:
        if not (isinstance(scoring, str) or callable(scoring)):
            raise TypeError(f"scoring must be one scorer or its name, not {scoring!r}.")
        self.name = (
            scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
        )
        self._scorer = get_scorer(scoring)
        self._classes = classes
        # Such a scorer looks at the predictions only, never at the model or at X.
        self.is_standard = isinstance(self._scorer, _STANDARD_SCORER)

    def on(self, test: Sample) -> Callable[[Any, Any], float]:
        """A function of a model and of features for the test rows."""
        if test.weights is not None and not test.weights.any():
            raise ValueError("All the test rows of a fold have zero weight. Drop such rows first.")
        measure = self._measure(test)

        def score(model: Any, X: Any) -> float:
            value = float(measure(model, X))
            if math.isnan(value):
                raise ValueError(
                    f"The score {self.name} is undefined on a fold, which may hold a single class "
                    "or a single row. Use fewer folds or another scoring."
                )
            return value

        return score

    def _measure(self, test: Sample) -> Callable[[Any, Any], Any]:
        classes = self._classes
        if classes is None:
            return lambda model, X: self._call(model, X, test.y, test.weights)
        if self.name == "neg_log_loss":
            cells = np.arange(len(test.y)), np.searchsorted(classes, test.y)

            def neg_log_loss(model: Any, X: Any) -> Any:
                own = respond(model, "predict_proba", X, classes)[cells].astype(np.float64)
                return np.average(np.log(own.clip(_EPSILON, 1 - _EPSILON)), weights=test.weights)

            return neg_log_loss
        if self.name in _NEED_EVERY_CLASS and len(np.unique(test.y)) < len(classes):
            y = np.r_[test.y, classes]
            weights = np.ones(len(test.y)) if test.weights is None else test.weights
            weights = np.r_[weights, np.zeros(len(classes))]

            def with_weightless_rows(model: Any, X: Any) -> Any:
                rows = np.r_[respond(model, "predict_proba", X, classes), np.eye(len(classes))]
                return self._call(KnownProbabilities(rows, classes), X, y, weights)

            return with_weightless_rows

        def with_all_classes(model: Any, X: Any) -> Any:
            is_whole = len(getattr(model, "classes_", classes)) == len(classes)
            return self._call(
                model if is_whole else Padded(model, classes), X, test.y, test.weights
            )

        return with_all_classes

    def _call(self, model: Any, X: Any, y: Array, weights: Array | None) -> Any:
        if weights is None:
            return self._scorer(model, X, y)
        with sklearn.config_context(enable_metadata_routing=False):
            return self._scorer(model, X, y, sample_weight=weights)

    def best(self, test: Sample) -> float:
        """The score of perfect predictions."""
        if self._classes is None:
            return self.on(test)(KnownValues(test.y), test.X)
        truth = (test.y[:, np.newaxis] == self._classes).astype(np.float64)
        return self.on(test)(KnownProbabilities(truth, self._classes), test.X)
