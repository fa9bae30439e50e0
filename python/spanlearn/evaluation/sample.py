"""Rows of features with their targets, weights and spans, which are always cut together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
    # Other fit parameters. Those with an entry for each row are cut with the rows.
    params: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, X: Any, y: Any, sample_weight: Any, spans: Any, params: Any = None) -> "Sample":
        X, params = as_indexable(X, "X"), _read_params(params)
        named = {f"params[{name!r}]": value for name, value in params.items()}
        spans = spans_of(X, spans, y=y, sample_weight=sample_weight, **named)
        weights = read_weights(sample_weight, len(spans))
        return cls(X, read_target(y, len(spans)), weights, spans, params)

    def features(self, rows: Array, columns: Array | None = None) -> Any:
        X = self.X
        if columns is None:
            return take_rows(X, rows)
        if hasattr(X, "iloc"):
            return X.iloc[:, columns].take(rows)
        # The cheaper cut goes first.
        few_columns = len(columns) * X.shape[0] < len(rows) * X.shape[1]
        return take_rows(X[:, columns], rows) if few_columns else take_rows(X, rows)[:, columns]

    def take(self, rows: Array, columns: Array | None = None, *, spans: bool = True) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        params = {
            name: take_rows(as_indexable(value, name), rows) if self._has_rows(value) else value
            for name, value in self.params.items()
        }
        chosen = self.spans[rows] if spans and self.spans else None
        return Sample(self.features(rows, columns), self.y[rows], weights, chosen, params)

    def _has_rows(self, value: Any) -> bool:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return shape[:1] == self.y.shape

    def __sizeof__(self) -> int:
        # joblib sends an argument to a Dask cluster just once only if it looks large.
        return self.y.nbytes * (1 + (self.X.shape[1] if len(self.X.shape) > 1 else 1))


def _read_params(params: Any) -> dict[str, Any]:
    if params is None:
        return {}
    if not (isinstance(params, Mapping) and all(isinstance(name, str) for name in params)):
        raise TypeError(f"params must be a dict of the arguments for fit, not {params!r}.")
    for name in ("sample_weight", "spans"):
        if name in params:
            raise ValueError(f"Pass {name}= by itself and not in params, so that folds use it too.")
    return dict(params)
