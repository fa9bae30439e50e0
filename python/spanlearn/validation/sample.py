"""Rows of features with their targets, weights and spans, which are always cut together."""

from dataclasses import dataclass
from typing import Any

from spanlearn._inputs.rows import as_indexable, take_rows
from spanlearn._inputs.targets import read_target, read_weights
from spanlearn._types import Array, Floats
from spanlearn.spans.spans import Spans, spans_of


@dataclass(frozen=True, eq=False)
class Sample:
    X: Any
    y: Array
    weights: Floats | None
    spans: Spans | None

    @classmethod
    def read(cls, X: Any, y: Any, sample_weight: Any, spans: Any) -> "Sample":
        X = as_indexable(X, "X")
        spans = spans_of(X, spans)
        return cls(X, read_target(y, len(spans)), read_weights(sample_weight, len(spans)), spans)

    def take(self, rows: Array, columns: Array | None = None, *, spans: bool = True) -> "Sample":
        X = self.X
        if columns is not None and hasattr(X, "iloc"):
            X = X.iloc[:, columns].take(rows)
        elif columns is not None:
            # The cheaper cut goes first.
            few_columns = len(columns) * X.shape[0] < len(rows) * X.shape[1]
            X = take_rows(X[:, columns], rows) if few_columns else take_rows(X, rows)[:, columns]
        else:
            X = take_rows(X, rows)
        weights = None if self.weights is None else self.weights[rows]
        return Sample(X, self.y[rows], weights, self.spans[rows] if spans and self.spans else None)

    def __sizeof__(self) -> int:
        # joblib sends an argument to a Dask cluster just once only if it looks large.
        return self.y.nbytes * (1 + (self.X.shape[1] if len(self.X.shape) > 1 else 1))
