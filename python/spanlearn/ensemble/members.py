"""One member of a bagged model: how it is fitted to its bag, and how it is asked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanlearn import _core
from spanlearn._inputs.rows import as_floats
from spanlearn._inputs.targets import read_classes, weigh_classes
from spanlearn._trees import normalise
from spanlearn._types import Array, Codes, Floats, Ints
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import respond, votes
from spanlearn.evaluation.sample import Sample


def member_fitter(estimator: Any, *, has_spans: bool) -> Fitter:
    """A weighted fitter if every part that needs weights can have them, and else a plain one."""
    try:
        fitter = Fitter(estimator, weighted=True, has_spans=has_spans)
        if fitter.takes_weights:
            return fitter
    except (TypeError, ValueError):
        # A fault that is not about weights is raised again below.
        pass
    return Fitter(estimator, weighted=False, has_spans=has_spans)


def fit_member(
    fitter: Fitter, sample: Sample, drawn: Codes, columns: Ints | None, balance: bool, seed: int
) -> Any:
    if not fitter.takes_weights:
        return fitter.fit(sample.take(np.sort(drawn), columns, spans=fitter.takes_spans), seed)
    # Copies of a row could land on both sides of a split that the member makes for itself.
    rows, counts = np.unique(drawn, return_counts=True)
    bag = sample.take(rows, columns, spans=fitter.takes_spans)
    weights: Any = counts.astype(np.float64)
    if balance:
        weights = weigh_classes("balanced", *read_classes(bag.y, None), weights)
    return fitter.fit(replace(bag, weights=weights), seed)


def member_output(
    member: Any, X: Any, rows: Codes | None, columns: Ints | None, classes: Array | None
) -> tuple[Any, Floats]:
    """The rows, and the member's output for them, with a column for each class or one column."""
    X = X if rows is None else X[rows]
    X = X if columns is None else X[:, columns]
    if not X.shape[0]:
        return rows, np.zeros((0, 1))
    if classes is None:
        return rows, respond(member, "predict", X, None).astype(np.float64).reshape(-1, 1)
    return rows, votes(member, X, classes)


@dataclass(frozen=True, eq=False, repr=False)
class TreeView:
    """One native tree of a bagged regressor. Like any member, it takes only its own columns."""

    forest: _core.Forest
    index: int
    columns: Ints
    n_all_features: int

    def __repr__(self) -> str:
        return f"<native tree {self.index}>"

    @property
    def feature_importances_(self) -> Floats:
        return normalise(self.forest.decreases()[self.index, self.columns])

    def predict(self, X: Any) -> Array:
        return self._values(X)[:, 0]

    def _values(self, X: Any) -> Floats:
        own = as_floats(X, "X")
        if own.shape[1:] != self.columns.shape:
            raise ValueError(
                f"This member takes {len(self.columns):,} columns, and X has shape {own.shape}. "
                "Select its columns with estimators_features_."
            )
        features = np.zeros((len(own), self.n_all_features))
        features[:, self.columns] = own
        return self.forest.tree_values(self.index, self.forest.bin(features))


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierTreeView(TreeView):
    classes_: Array

    def predict_proba(self, X: Any) -> Floats:
        return self._values(X)

    def predict(self, X: Any) -> Array:
        return self.classes_[self._values(X).argmax(axis=1)]
