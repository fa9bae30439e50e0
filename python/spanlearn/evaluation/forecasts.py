"""What a fitted model forecasts, in one form for classifiers and regressors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from spanlearn._types import Array, Floats
from spanlearn.evaluation.responses import KnownProbabilities, KnownValues, respond, votes

_EPSILON = float(np.finfo(np.float64).eps)


def contrasts_of(classes: Array | None) -> Floats:
    """Classes by directions: how to turn outputs into the forecasts that are tested.

    Labels -1, 0 and 1 have the one direction P(1) - P(-1), because stale prices make class 0
    easy to predict and worth nothing. Any other three classes or more go one by one.
    """
    if classes is None:
        return np.ones((1, 1))
    if len(classes) == 2:
        return np.array([[0.0], [1.0]])
    if classes.tolist() == [-1, 0, 1]:
        return np.array([[-1.0], [0.0], [1.0]])
    return np.eye(len(classes))


def perfect_output(y: Array, classes: Array | None) -> Floats:
    """The output of a model that knows y."""
    column = y[:, np.newaxis]
    return (column if classes is None else column == classes).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Answer:
    """A model's answer for some rows. Its output is computed once, however many read it."""

    model: Any
    X: Any
    classes: Array | None
    _known: Floats | None = None

    @classmethod
    def known(cls, values: Floats, X: Any, classes: Array | None, seen: Any = None) -> Self:
        """From values or probabilities that are computed already, for the classes `seen`."""
        output = values.reshape(len(values), -1)
        if classes is None:
            return cls(KnownValues(output[:, 0]), X, classes, output)
        if output.shape[1] < len(classes):
            output = np.zeros((len(values), len(classes)))
            output[:, np.searchsorted(classes, seen)] = values
        return cls(KnownProbabilities(output, classes), X, classes, output)

    @cached_property
    def output(self) -> Floats:
        """One column of values, or for each class its probability, else its margin or vote."""
        model, X, classes = self.model, self.X, self.classes
        if self._known is not None:
            return self._known
        if classes is None:
            return respond(model, "predict", X, None).astype(np.float64, copy=False).reshape(-1, 1)
        if hasattr(model, "predict_proba") or not hasattr(model, "decision_function"):
            return votes(model, X, classes)
        margins = respond(model, "decision_function", X, classes).astype(np.float64)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins

    @property
    def probabilities(self) -> Floats:
        if self.classes is None or not hasattr(self.model, "predict_proba"):
            raise TypeError(
                f"This score needs probabilities, and {type(self.model).__name__} gives none. "
                'Choose another, such as scoring="accuracy" or "r2".'
            )
        return self.output


def log_losses(probabilities: Floats, codes: Array) -> Floats:
    own = probabilities[np.arange(len(codes)), codes]
    return -np.log(own.clip(_EPSILON, 1 - _EPSILON))
