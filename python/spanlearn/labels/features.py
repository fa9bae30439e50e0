"""Each label's row of a table of features."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.grid import ASSET_NAME, TIME_NAME, match_rows, read_grid, time_level_beside
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.rows import factorize, from_polars, in_native_order, is_polars
from spanlearn._inputs.times import from_ticks, is_dated, read_times
from spanlearn._types import Ints
from spanlearn.spans.arrays import SpanArrays

_SET_INDEX = 'Index it by time, or with set_index(["time", "asset"]) for several assets.'


def align_features(features: Any, name: str, index: pd.Index, spans: SpanArrays) -> Any:
    """The rows of `features` for the labels that have this index and these spans."""
    if isinstance(features, np.ndarray | list) and np.ndim(features) in (1, 2):
        table, has_index = pd.DataFrame(in_native_order(features)), False
    elif isinstance(features, pd.DataFrame | pd.Series):
        table, has_index = features, True
    elif is_polars(features) and hasattr(features, "shape"):
        table, has_index = features, False
    else:
        raise TypeError(f"{name} must be a pandas or polars table, not {type(features).__name__}.")
    if spans.bars is None:
        raise ValueError("These labels' spans have no bars. Build them with Spans(..., bars=...).")
    times = from_ticks(spans.bars, spans.bar_clock)
    keys, table = _split_keys(table, name, index, spans, has_index)
    if keys is None:
        if len(table) != len(times):
            raise ValueError(
                f"{name} has no times, and its {len(table):,} rows are not one for each of the "
                f"{len(times):,} bars. {_SET_INDEX}"
            )
        rows = spans.on_bars().first
    elif keys.equals(index) and (keys.nlevels == 1 or keys.names != index.names[::-1]):
        return table.set_axis(index)
    else:
        rows = _rows_of(keys, name, times, spans)
    if len(rows) and rows.min() < 0:
        raise ValueError(
            f"{name} has no row for {(rows < 0).sum():,} of the {len(rows):,} labels, first for "
            f"{index[int(rows.argmin())]}. Keep those rows, with NaN for what is unknown, or "
            "make labels only where there are features, with events=features.index."
        )
    if (keys is None or keys.nlevels == 1) and table.ndim == 2 and spans.assets is not None:
        level = _asset_level(table.columns, name, spans) if has_index or keys is not None else None
        if level is not None:
            return _take_own_columns(table, level, rows, index, spans)
    # Taking from a fresh index is quicker than taking an index that is then replaced.
    chosen = table.set_axis(pd.RangeIndex(len(table))).take(rows)
    chosen.index = index
    return chosen


def _asset_level(columns: pd.Index, name: str, spans: SpanArrays) -> int | None:
    """The level of the columns that names the labels' assets, if the table is laid out by asset."""
    assets = pd.Index(spans.assets)
    for level in reversed(range(columns.nlevels)):
        names = columns.get_level_values(level).unique()
        is_named = assets.isin(names)
        if not (is_named.any() and is_named.take(spans.codes).all()):
            continue
        if columns.nlevels > 1 or names.isin(assets).all():
            return level
        if not isinstance(columns, pd.RangeIndex):
            raise ValueError(
                f"{name} has a column for each asset, and others too. Select the assets' columns "
                "to give each label its own, or rename them with add_prefix to share them all."
            )
    return None


def _take_own_columns(
    table: pd.DataFrame, level: int, rows: Ints, index: pd.Index, spans: SpanArrays
) -> Any:
    if table.columns.nlevels > 1:
        names = table.columns.droplevel(level)
        parts = (table.loc[:, names.isin([name])] for name in names.unique())
        parts = (part.set_axis(part.columns.get_level_values(level), axis=1) for part in parts)
        columns = [_take_own_columns(part, 0, rows, index, spans) for part in parts]
        return pd.concat(columns, axis=1, ignore_index=True).set_axis(names.unique(), axis=1)
    if not table.columns.is_unique:
        raise ValueError("A feature has several columns for one asset. Keep one of them.")
    columns = table.columns.get_indexer(spans.assets).take(spans.codes)
    values = pd.Series(table.to_numpy()[rows, columns], index, copy=False)
    if table.dtypes.nunique() == 1:
        # Nullable columns come out of NumPy as objects.
        values = values.astype(table.dtypes.iloc[0])
    return values if (columns >= 0).all() else values.where(columns >= 0)


def _rows_of(keys: pd.Index, name: str, times: pd.Index, spans: SpanArrays) -> Ints:
    level, codes = 0, None
    if isinstance(keys, pd.MultiIndex):
        level = time_level_beside(keys, name, times, spans.assets)
    grid, bars = read_grid(keys, name, level), spans.on_bars().first
    if grid.assets is not None and spans.assets is not None:
        codes = grid.assets.get_indexer(spans.assets).take(spans.codes)
    elif grid.n_assets > 1:
        raise ValueError(f"{name} has several assets, and the labels name none. Select one asset.")
    return match_rows(grid, name, times, bars=bars, codes=codes)


def _split_keys(
    table: Any, name: str, index: pd.Index, spans: SpanArrays, has_index: bool
) -> tuple[pd.Index | None, Any]:
    """The times or (time, asset) pairs of a table, if it has any, and the rest of it in pandas."""
    if has_index and table.index.nlevels > 1:
        return table.index, table
    columns = list(table.columns) if len(table.shape) == 2 else []
    is_row_numbers = not has_index or (
        table.index.dtype.kind in "iu" and (spans.clock is not None or index.names[0] in columns)
    )
    time = _time_column(table, name, columns, index.names[0], spans) if is_row_numbers else None
    if time is None and is_row_numbers:
        is_fresh = not has_index or table.index.equals(pd.RangeIndex(len(table)))
        return None if is_fresh else table.index, from_polars(table)
    keys = table.index if time is None else read_times(table[time], f"The column {time}")
    asset = _asset_column(table, columns, index.names[-1], spans, keys)
    if asset is not None:
        (time_codes, times), (asset_codes, assets) = (
            with_room(keys).factorize(),
            factorize(table[asset]),
        )
        keys = pd.MultiIndex(
            [times, assets],
            [time_codes, asset_codes],
            names=["time", "asset"],
            verify_integrity=False,
        )
    used = [column for column in (time, asset) if column is not None]
    if used:
        table = table.drop(used) if is_polars(table) else table.drop(columns=used)
    return keys, from_polars(table)


def _time_column(table: Any, name: str, columns: list[Any], level: Any, spans: SpanArrays) -> Any:
    if level in columns:
        return level
    if spans.clock is None:
        return "time" if "time" in columns else None
    found = [
        column
        for column, values in _first_rows(table, columns).items()
        if values.dtype.kind == "M"
        or (TIME_NAME.fullmatch(str(column)) and values.dtype.kind == "O" and _is_dates(values))
    ]
    if len(found) > 1:
        raise ValueError(f"{name} has several columns of times: {found}. {_SET_INDEX}")
    return found[0] if found else None


def _first_rows(table: Any, columns: list[Any]) -> pd.DataFrame:
    return from_polars(table.head(1)) if columns else pd.DataFrame()


def _is_dates(values: pd.Series) -> bool:
    try:
        return is_dated(read_times(values, "column"))
    except (TypeError, ValueError):
        return False


def _asset_column(
    table: Any, columns: list[Any], level: Any, spans: SpanArrays, times: pd.Index
) -> Any:
    if spans.assets is None:
        return None
    if level in columns:
        return level
    if with_room(times).is_unique:
        return None
    for column, values in _first_rows(table, columns).items():
        may_be_assets = values.dtype.kind == "O" or ASSET_NAME.fullmatch(str(column))
        if may_be_assets and pd.Index(factorize(table[column])[1]).isin(spans.assets).any():
            return column
    return None
