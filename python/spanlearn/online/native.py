"""What goes into the core's online model, and what is made of its scores."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtri

from spanlearn import _core
from spanlearn._inputs.scalars import check_choice, check_number
from spanlearn._inputs.targets import weigh_classes
from spanlearn._types import Array, Codes, Floats, Ints

# As an array it needs no converting, which counts when predicting one row.
_ZERO = np.zeros(())


class SparseRows(NamedTuple):
    """Compressed sparse rows, with no column twice in a row."""

    starts: Ints
    columns: Array
    values: Floats
    n_features: int


def as_rows(X: Any) -> Array | SparseRows:
    """Checked features, in the form that the core takes."""
    if isinstance(X, np.ndarray):
        return X
    if not X.has_canonical_format:
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    return SparseRows(
        starts=np.require(X.indptr, np.int64, ["C", "A"]),
        columns=np.require(X.indices, np.int32, ["C", "A"]),
        values=np.require(X.data, np.float64, ["C", "A"]),
        n_features=X.shape[1],
    )


@functools.lru_cache
def one_code(code: int) -> Codes:
    """The classes of a batch of one row. Making an array would add a tenth to learning it."""
    return np.array([code], dtype=np.uint32)


def blank_model(estimator: Any, X: Any, classes: Array) -> _core.OnlineModel:
    """A model with the estimator's settings that has learned nothing. X is its first batch."""
    if len(classes) < 2:
        raise ValueError("SCWClassifier needs two classes or more, and there is only one class.")
    full = check_choice(estimator.covariance, "covariance", "full", "diagonal") == "full"
    intercept = bool(check_choice(estimator.fit_intercept, "fit_intercept", False, True))
    return _core.OnlineModel.blank(
        n_features=X.shape[1],
        n_classes=len(classes),
        full=full,
        intercept=intercept,
        scale=bool(check_choice(estimator.scale, "scale", False, True)),
        # Centring adds a constant to the scores, and fills in zeros that only the diagonal skips.
        centre=intercept and (full or not sparse.issparse(X)),
    )


def rule_of(estimator: Any) -> _core.OnlineRule:
    return _read_rule(estimator.variant, estimator.C, estimator.eta, estimator.forgetting)


@functools.lru_cache(typed=True)
def _read_rule(variant: str, C: float, eta: float, forgetting: float) -> _core.OnlineRule:
    return _core.OnlineRule(
        squared_loss=check_choice(variant, "variant", "I", "II") == "II",
        aggressiveness=check_number(C, "C", 0, math.inf, "(]"),
        phi=float(ndtri(check_number(eta, "eta", 0.5, 1, "()"))),
        forgetting=check_number(forgetting, "forgetting", 0, 1, "[)"),
    )


def weigh_stream(
    class_weight: Any, classes: Array, codes: Codes, weights: Floats | None
) -> Floats | None:
    if isinstance(class_weight, str):
        raise ValueError(
            "A stream's class frequencies lie in its future. Make class_weight a dict."
        )
    return weigh_classes(class_weight, classes, codes, weights)


def respond(method: str, classes: Array, scores: Floats, sharpness: Any) -> Array:
    """Turn the learners' scores into the output of a public method."""
    is_binary = scores.shape[1] == 1
    if method == "decision_function":
        return scores[:, 0] if is_binary else scores
    best = np.greater(scores, _ZERO).ravel() if is_binary else scores.argmax(axis=1)
    if method == "predict":
        return classes.take(best)
    return _probabilities(scores * sharpness, best)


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
