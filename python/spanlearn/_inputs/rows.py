"""Anything that has rows: arrays, lists, sparse matrices, and pandas or polars objects."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spanlearn._inputs.hashing import factorize_few, with_room
from spanlearn._types import Array, Mask

_ROWS_NAMED = 5


def is_polars(data: Any) -> bool:
    return type(data).__module__.startswith("polars.")


def is_arrow(data: Any) -> bool:
    return type(data).__module__.startswith("pyarrow.")


def from_polars(data: Any) -> Any:
    """The pandas equivalent of a polars or pyarrow object. Anything else passes through."""
    if is_arrow(data):
        return data.to_pandas()
    if not is_polars(data):
        return data
    # Column by column, since polars' own conversion needs pyarrow.
    if hasattr(data, "get_columns"):
        if len(set(data.dtypes)) == 1 and data.dtypes[0].is_numeric():
            # One block, because a wide table of prices has hundreds of columns.
            return pd.DataFrame(data.to_numpy(), columns=data.columns, copy=False)
        return pd.DataFrame(
            {part.name: from_polars(part) for part in data.get_columns()}, copy=False
        )
    series = pd.Series(data.to_numpy(), name=data.name, copy=False)
    zone = getattr(data.dtype, "time_zone", None)
    return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series


def as_indexable(data: Any, name: str) -> Any:
    """Something that `take_rows` accepts. Frames stay frames."""
    if sparse.issparse(data):
        return data.tocsr()
    if is_arrow(data):
        return from_polars(data)
    if not (isinstance(data, pd.DataFrame | pd.Series) or is_polars(data)):
        data = np.asarray(data)
    if not data.shape:
        raise TypeError(f"{name} must have rows: pass an array or a frame, not {data!r}.")
    return data


def count_rows(X: Any) -> int:
    return X.shape[0] if getattr(X, "shape", None) else len(as_indexable(X, "X"))


def take_rows(data: Any, rows: Array) -> Any:
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.take(rows)
    if isinstance(data, np.ndarray) and data.flags.c_contiguous:
        return data.take(rows, axis=0)
    return data[rows]


def check_length(found: int, name: str, n_rows: int, other: str = "X") -> None:
    if found != n_rows:
        raise ValueError(
            f"Inconsistent numbers of samples: {name} has {found:,} rows and {other} has "
            f"{n_rows:,}. Select the same rows from both."
        )


def refuse_rows(bad: Mask, fault: str, fix: str) -> None:
    """Raise if any row is bad, naming the first few and the count."""
    if bad.any():
        rows = np.flatnonzero(bad if bad.ndim == 1 else bad.any(axis=1))
        named = ", ".join(map(str, rows[:_ROWS_NAMED])) + (
            ", ..." if len(rows) > _ROWS_NAMED else ""
        )
        count = "1 row (row" if len(rows) == 1 else f"{len(rows):,} rows (rows"
        raise ValueError(f"{fault} in {count} {named}). {fix}")


def in_native_order(values: Any) -> Any:
    """pandas cannot hash an array whose bytes are swapped."""
    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        return values.astype(values.dtype.newbyteorder())
    return values


def factorize(column: Any) -> tuple[Array, Any]:
    """Each row's code, or -1 if it is missing, and the values in order of first appearance."""
    if is_polars(column) and not column.is_empty() and not column.has_nulls():
        # In polars itself: making a Python string for each row would cost far more.
        values = column.unique(maintain_order=True)
        codes = column.replace_strict(values, np.arange(len(values)))
        return codes.to_numpy().astype(np.int64), values.to_numpy()
    series = pd.Series(in_native_order(from_polars(column)), copy=False)
    if isinstance(series.dtype, np.dtype):
        return factorize_few(series.to_numpy())
    return pd.factorize(with_room(series))


def as_floats(data: Any, name: str) -> Array:
    """Aligned float64, with NaN for every kind of missing value."""
    data = from_polars(data)
    try:
        if isinstance(data, pd.DataFrame | pd.Series):
            kinds = {
                dtype.kind for dtype in (data.dtypes.unique() if data.ndim == 2 else [data.dtype])
            }
        else:
            data = np.asarray(data)
            kinds = {data.dtype.kind}
        if not kinds <= set("biufO"):
            raise TypeError("found text, times or complex numbers")
        if not isinstance(data, np.ndarray):
            data = data.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.require(data, np.float64, ["ALIGNED", "ENSUREARRAY"])
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must hold real numbers only: {error}.") from error
