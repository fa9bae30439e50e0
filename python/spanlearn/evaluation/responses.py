"""A model's outputs over all the classes, also those that its training rows lacked."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from spanlearn._types import Array, Floats
from spanlearn.evaluation.parts import is_native

METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")
# Finite, because scorers refuse infinities.
_NEVER = float(np.finfo(np.float32).min)


def private_copy(data: Any, model: Any) -> Any:
    """Data that the model may write to, as a scaler with `copy=False` does."""
    is_harmless = is_native(model) or isinstance(model, KnownProbabilities | KnownValues)
    # Tables without `copy`, such as those of polars, cannot be changed in place.
    if is_harmless or not hasattr(data, "copy"):
        return data
    return data.copy(order="K") if isinstance(data, np.ndarray) else data.copy()


def respond(model: Any, method: str, X: Any, classes: Array | None) -> Array:
    """The output of a method, with a column for each of `classes` where it has class columns.

    The model never gets to write to X.
    """
    X = private_copy(X, model)
    if method == "predict":
        values = np.asarray(model.predict(X))
        # CatBoost gives a column when there are three classes or more.
        return values[:, 0] if values.shape[1:] == (1,) else values
    if classes is None or len(model.classes_) == len(classes):
        return np.asarray(getattr(model, method)(X))
    fill = {"predict_proba": 0.0, "predict_log_proba": -np.inf, "decision_function": _NEVER}[method]
    padded = np.full((X.shape[0], len(classes)), fill)
    if len(model.classes_) == 1:
        known = np.array([0.0 if method == "predict_log_proba" else 1.0])
    else:
        known = getattr(model, method)(X)
        known = np.column_stack([-known, known]) if known.ndim == 1 else known
    padded[:, np.searchsorted(classes, model.classes_)] = known
    if method == "decision_function" and len(classes) == 2:
        return np.sign(padded[:, 1])
    return padded


def votes(model: Any, X: Any, classes: Array, *, hard: bool = False) -> Floats:
    """Class probabilities, or a whole vote for the predicted class if hard or there are none."""
    if not hard and hasattr(model, "predict_proba"):
        return respond(model, "predict_proba", X, classes).astype(np.float64, copy=False)
    return (respond(model, "predict", X, classes)[:, np.newaxis] == classes).astype(np.float64)


def with_gaps(values: Array, shape: tuple[int, ...]) -> Array:
    """An array of missing values that can also hold `values`: NaN for numbers, else None."""
    if values.dtype.kind in "biuf":
        return np.full(shape, np.nan)
    return np.full(shape, None, dtype=object)


def model_has(method: str) -> Any:
    """Makes a method exist only if `self.model` has it."""
    return available_if(lambda self: hasattr(self.model, method))


class Padded(ClassifierMixin, BaseEstimator):
    """Shows a scorer a classifier that knows every class."""

    def __init__(self, model: Any, classes: Array) -> None:
        self.model = model
        self.classes = self.classes_ = classes

    def predict(self, X: Any) -> Array:
        return respond(self.model, "predict", X, self.classes)

    @model_has("predict_proba")
    def predict_proba(self, X: Any) -> Array:
        return respond(self.model, "predict_proba", X, self.classes)

    @model_has("decision_function")
    def decision_function(self, X: Any) -> Array:
        return respond(self.model, "decision_function", X, self.classes)


class KnownProbabilities(ClassifierMixin, BaseEstimator):
    """Shows a scorer probabilities that are computed already."""

    def __init__(self, probabilities: Floats, classes: Array) -> None:
        self.probabilities = probabilities
        self.classes = self.classes_ = classes

    def predict(self, X: Any) -> Array:
        return self.classes[self.probabilities.argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        return self.probabilities


class KnownValues(RegressorMixin, BaseEstimator):
    """Shows a scorer predictions that are computed already."""

    def __init__(self, values: Array) -> None:
        self.values = values

    def predict(self, X: Any) -> Array:
        return self.values
