"""Weighted scores that survive a class missing from a fold."""

import copy
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.metrics import get_scorer, make_scorer, r2_score

from spanlearn._types import Array
from spanlearn.evaluation.dates import Dates
from spanlearn.evaluation.forecasts import Answer, contrasts_of, log_losses, perfect_output
from spanlearn.evaluation.responses import KnownProbabilities, KnownValues, Padded, private_copy
from spanlearn.evaluation.sample import Sample
from spanlearn.spans.spans import as_spans

Score = Callable[[Answer], float]
_STANDARD_SCORER = type(make_scorer(r2_score))
# These read the classes off the test rows, and fail if one is absent.
_NEED_EVERY_CLASS = ("neg_brier_score", "d2_brier_score", "d2_log_loss_score", "top_k_accuracy")


class Scorer:
    """Any scikit-learn scorer, or "rank_ic", bound to the classes of the whole data."""

    def __init__(self, scoring: Any, classes: Array | None) -> None:
        if not (isinstance(scoring, str) or callable(scoring)):
            raise TypeError(f"scoring must be one scorer or its name, not {scoring!r}.")
        # A function is called whatever its name, so only text picks one of our own measures.
        self._key = scoring if isinstance(scoring, str) else ""
        self.name = self._key or getattr(scoring, "__name__", repr(scoring))
        self.needs_spans = self._key == "rank_ic"
        self._scorer: Any = None if self.needs_spans else get_scorer(scoring)
        self._classes = classes
        self.is_lenient = False

    def lenient(self) -> Self:
        """A scorer that gives NaN where this one fails, as many do on constant forecasts."""
        other = copy.copy(self)
        other.is_lenient = True
        return other

    def needs_only_output(self, model: Any) -> bool:
        """Whether the model's probabilities or values settle the score, without the model."""
        is_standard = isinstance(self._scorer, _STANDARD_SCORER)
        return bool(self._key) or (is_standard and not hasattr(model, "decision_function"))

    def on(self, test: Sample) -> Score:
        """The score of any answer for the test rows."""
        if test.weights is not None and not test.weights.any():
            raise ValueError("All the test rows of a fold have zero weight. Drop such rows first.")
        measure = self._measure(test)

        def score(answer: Answer) -> float:
            value = float(measure(answer))
            if math.isnan(value):
                raise ValueError(
                    f"The score {self.name} is undefined on a fold, which may lack a class, hold "
                    "a single row or have constant forecasts. Use fewer folds or another scoring."
                )
            return value

        def score_or_nan(answer: Answer) -> float:
            try:
                return score(answer)
            except (ValueError, AttributeError, ZeroDivisionError):
                return math.nan

        return score_or_nan if self.is_lenient else score

    def _measure(self, test: Sample) -> Callable[[Answer], Any]:
        classes, y, weights = self._classes, test.y, test.weights
        if self._key == "rank_ic":
            return _rank_ic(test, classes)
        if classes is None and isinstance(self._scorer, _STANDARD_SCORER):
            return lambda answer: self._call(KnownValues(answer.output[:, 0]), test.X, y, weights)
        if classes is None:
            return lambda answer: self._call(answer.model, answer.X, y, weights)
        if self._key == "neg_log_loss":
            codes = np.searchsorted(classes, y)
            return lambda answer: -np.average(log_losses(answer.probabilities, codes), 0, weights)
        lacks_a_class = len(np.unique(y)) < len(classes)
        if lacks_a_class and self._key.startswith("roc_auc_ov"):
            return lambda _: math.nan
        if lacks_a_class and self._key in _NEED_EVERY_CLASS:
            padding = np.zeros(len(classes))
            weights = np.r_[np.ones(len(y)) if weights is None else weights, padding]

            def with_weightless_rows(answer: Answer) -> Any:
                rows = np.r_[answer.probabilities, np.eye(len(classes))]
                model = KnownProbabilities(rows, classes)
                return self._call(model, answer.X, np.r_[y, classes], weights)

            return with_weightless_rows

        def with_all_classes(answer: Answer) -> Any:
            model = answer.model
            is_whole = len(getattr(model, "classes_", classes)) == len(classes)
            return self._call(model if is_whole else Padded(model, classes), answer.X, y, weights)

        return with_all_classes

    def _call(self, model: Any, X: Any, y: Array, weights: Array | None) -> Any:
        X = private_copy(X, model)
        if weights is None:
            return self._scorer(model, X, y)
        with sklearn.config_context(enable_metadata_routing=False):
            return self._scorer(model, X, y, sample_weight=weights)

    def best(self, test: Sample) -> float:
        """The score of perfect predictions."""
        perfect = perfect_output(test.y, self._classes)
        return self.on(test)(Answer.known(perfect, test.X, self._classes))


def _rank_ic(test: Sample, classes: Array | None) -> Callable[[Answer], Any]:
    """The mean over dates of the rank correlation, which is 0 for forecasts that rank nothing."""
    dates = Dates.require(as_spans(test.spans), test.weights)
    contrasts = contrasts_of(classes)
    if classes is not None and contrasts.shape[1] > 1:
        if classes.dtype.kind not in "biuf":
            raise TypeError("rank_ic needs classes that have an order. Give them as numbers.")
        contrasts = classes[:, np.newaxis].astype(np.float64)
    outcome = perfect_output(test.y, classes) @ contrasts[:, 0]
    weights = np.ones(len(outcome)) if test.weights is None else test.weights
    date_weights = dates.weigh(weights)

    def rank_ic(answer: Answer) -> Any:
        if np.isnan(answer.output).any():
            return math.nan
        by_date = dates.correlations(answer.output @ contrasts[:, 0], outcome, weights)
        ranked = ~np.isnan(by_date)
        return np.average(by_date[ranked], 0, date_weights[ranked]) if ranked.any() else 0.0

    return rank_ic
