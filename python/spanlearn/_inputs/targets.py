"""Targets and the weights of rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from spanlearn._inputs.hashing import factorize_few
from spanlearn._inputs.rows import (
    as_floats,
    check_length,
    from_polars,
    in_native_order,
    refuse_rows,
)
from spanlearn._types import Array, Codes, Floats


def read_target(y: Any, n_rows: int | None, name: str = "y") -> Array:
    """One column with nothing missing, in its plainest NumPy type."""
    if y is None:
        raise ValueError(f"This requires {name} to be passed, but the target {name} is None.")
    values = in_native_order(np.asarray(from_polars(y)))
    if values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must be real.")
    if n_rows is not None:
        check_length(len(values), name, n_rows)
    if values.dtype.kind == "O":
        refuse_rows(pd.isna(values), f"{name} is missing (NaN)", "Drop those rows.")
        values = pd.Series(values, dtype=object).infer_objects().to_numpy()
    if values.dtype.kind == "f":
        refuse_rows(~np.isfinite(values), f"{name} is NaN or infinity", "Drop those rows.")
    return values


def read_values(y: Any, n_rows: int) -> Floats:
    return np.ascontiguousarray(as_floats(read_target(y, n_rows), "y"))


def read_classes(y: Any, n_rows: int | None, name: str = "y") -> tuple[Array, Codes]:
    """The sorted classes, and each row's position among them."""
    values = read_target(y, n_rows, name)
    codes, classes = factorize_few(values, sort=True)
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(
            f"Unknown label type: {name} is continuous. Pass classes, or use a regressor."
        )
    if classes.dtype.kind == "O" and not all(isinstance(label, str) for label in classes):
        raise ValueError(f"Unknown label type: {name} must be all text or all numbers.")
    return classes.astype(values.dtype), codes.astype(np.uint32)


def read_weights(sample_weight: Any, n_rows: int, *, may_vanish: bool = False) -> Floats | None:
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one dimension, not shape {weights.shape}.")
    check_length(len(weights), "sample_weight", n_rows)
    refuse_rows(
        ~((weights >= 0) & (weights <= 1e100)),
        "sample_weight is negative, NaN, infinite or beyond 1e100",
        "Give them a finite weight of zero or more.",
    )
    if not (may_vanish or weights.any()):
        raise ValueError("sample_weight is zero for every row. Some weight must be positive.")
    return np.ascontiguousarray(weights)


def weigh_classes(
    class_weight: Any, classes: Array, codes: Codes, weights: Floats | None
) -> Floats | None:
    """Multiply each row's weight by that of its class."""
    if class_weight is None:
        return weights
    if isinstance(class_weight, dict):
        labels = classes.tolist()
        unknown = [label for label in class_weight if label not in labels]
        # A fold may lack a class, so a spare key is a mistake only if some class has no key.
        if unknown and any(label not in class_weight for label in labels):
            raise ValueError(f"class_weight names {unknown}, and the classes are {labels}.")
        factors = as_floats([class_weight.get(label, 1.0) for label in labels], "class_weight")
        if not (
            factors.ndim == 1 and ((factors >= 0) & (factors <= 1e100)).all() and factors.any()
        ):
            raise ValueError("class_weight must be finite and not negative, and not all zero.")
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights, len(classes))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError(f"class_weight must be None, a dict or 'balanced', not {class_weight!r}.")
    return factors[codes] if weights is None else factors[codes] * weights
