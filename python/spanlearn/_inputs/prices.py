"""Price tables, and other tables aligned to them."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.rows import as_floats, from_polars, in_native_order, is_polars, refuse_rows
from spanlearn._inputs.times import on_one_clock, read_times
from spanlearn._types import Array, Floats, Ints, Mask


class Prices:
    """Closing prices with a row for each bar and a column for each asset."""

    def __init__(self, close: Any) -> None:
        close = _with_time_index(close)
        self.values = as_floats(close, "close")
        if self.values.ndim not in (1, 2) or not self.values.size:
            raise ValueError(
                "close must be a Series of prices, or a frame with a column for each asset, "
                f"and not empty. Its shape is {self.values.shape}."
            )
        if not isinstance(close, pd.Series | pd.DataFrame):
            close = (pd.Series if self.values.ndim == 1 else pd.DataFrame)(self.values, copy=False)
        self.index = close.index
        self.assets: Any = close.columns if close.ndim == 2 else None
        self.name = close.name if close.ndim == 1 else None
        self.values = self.values.reshape(len(close), -1)
        self.times = read_times(close.index, "The index of close")
        if not self.times.is_monotonic_increasing:
            is_early = np.r_[False, self.times[1:] < self.times[:-1]]
            refuse_rows(is_early, "close is not sorted: time goes back", "Use close.sort_index().")
        if self.assets is not None and (self.assets.nlevels > 1 or not self.assets.is_unique):
            raise ValueError("close must have one level of columns, with each asset once.")
        check_prices(self.values, "close")

    def align(self, table: Any, name: str) -> Floats:
        """A number, Series or frame, laid out like the prices. What it lacks is NaN."""
        table = _with_time_index(table)
        if isinstance(table, pd.Series) and self.assets is not None and table.index.nlevels == 2:
            table = table.unstack().reindex(columns=self.assets)
        if isinstance(table, pd.DataFrame) and self.assets is not None:
            table = table.iloc[:, self._columns_in(table.columns, name)]
        values = as_floats(table, name)
        if isinstance(table, pd.Series | pd.DataFrame) and not table.index.equals(self.index):
            if table.ndim == 1 and self._is_by_asset(table.index):
                return np.broadcast_to(
                    values[self._columns_in(table.index, name)], self.values.shape
                )
            rows = self._rows_in(table.index, name)
            values = values[rows]
            values[rows < 0] = np.nan
        if values.ndim == 1:
            values = values[:, np.newaxis]
        if values.ndim and values.shape not in (self.values.shape, (len(self.values), 1)):
            raise ValueError(
                f"{name} has shape {values.shape} and close has {self.values.shape}. "
                "Pass a number, or a Series or frame indexed like close."
            )
        return np.broadcast_to(values, self.values.shape)

    def _is_by_asset(self, index: pd.Index) -> bool:
        if self.assets is None:
            return False
        # Integers may be bars as well as assets, so they must be the assets and nothing more.
        may_be_bars = index.dtype.kind in "iu" and len(index) != len(self.assets)
        return not may_be_bars and bool(self.assets.isin(index).all())

    def _columns_in(self, columns: pd.Index, name: str) -> Ints:
        if not (columns.is_unique and self.assets.isin(columns).all()):
            raise ValueError(f"{name} must have each asset of close exactly once.")
        return columns.get_indexer(self.assets)

    def _rows_in(self, index: pd.Index, name: str) -> Ints:
        bars, times = on_one_clock(
            close=self.times, **{name: read_times(index, f"The index of {name}")}
        )
        if bars.equals(times):
            return np.arange(len(bars))
        if not times.is_unique:
            raise ValueError(f"{name} repeats a time. Give it the very index of close.")
        rows = times.get_indexer(bars)
        if (rows < 0).all():
            raise ValueError(f"{name} shares no time with close. Index it like close.")
        return rows

    def mark(self, events: Any) -> Mask:
        """The cells of the chosen times, (time, asset) pairs, or true entries."""
        events = in_native_order(from_polars(events))
        if not pd.api.types.is_list_like(events):
            raise TypeError("events must be times, (time, asset) pairs or a boolean mask.")
        if isinstance(events, list) and events and isinstance(events[0], tuple):
            events = pd.MultiIndex.from_tuples(events)
        is_pairs = isinstance(events, pd.MultiIndex)
        if not is_pairs and (np.ndim(events) == 2 or pd.Series(events).dtype.kind == "b"):
            return self.align(events, "events") == 1
        if is_pairs and (self.assets is None or events.nlevels != 2):
            raise ValueError("events may be (time, asset) pairs only if close is a frame.")
        times = read_times(events.get_level_values(0) if is_pairs else events, "events")
        if times.empty:
            raise ValueError("events is empty. Choose some, or pass None for every bar.")
        bars, times = on_one_clock(close=self.times, events=times)
        rows = bars.searchsorted(times).clip(max=len(bars) - 1)
        refuse_rows(bars[rows] != times, "events is off the index of close", "Use times of bars.")
        marks = np.zeros(self.values.shape, dtype=bool)
        if is_pairs:
            columns = self.assets.get_indexer(events.levels[1])[events.codes[1]]
            refuse_rows(columns < 0, "events names an unknown asset", "Use the columns of close.")
            marks[rows, columns] = True
        else:
            marks[rows] = True
        return marks if bars.is_unique else marks[bars.searchsorted(bars)]

    def cells(self, rows: Array, columns: Array) -> pd.Index:
        """An index of times, or of (time, asset) for a frame."""
        if self.assets is None:
            return self.index.take(rows)
        times, codes = self.index, rows
        if not times.is_unique:
            positions, times = pd.factorize(times)
            codes = positions[rows]
        return pd.MultiIndex(
            levels=[times, self.assets],
            codes=[codes, columns],
            names=[self.index.name or "time", self.assets.name or "asset"],
            verify_integrity=False,
        )

    def like(self, values: Floats) -> pd.Series | pd.DataFrame:
        if self.assets is None:
            return pd.Series(values[:, 0], self.index, name=self.name, copy=False)
        return pd.DataFrame(values, self.index, self.assets, copy=False)


def check_prices(values: Floats, name: str) -> None:
    refuse_rows(
        (values < 1e-150) | (values > 1e150),
        f"{name} is not positive, or not finite,",
        "Pass prices, not returns, with NaN where an asset did not trade.",
    )


def _with_time_index(table: Any) -> Any:
    """A polars frame has no index, so its column of times becomes one."""
    if not is_polars(table):
        return table
    if not hasattr(table, "get_columns"):
        return table.to_numpy()
    times = [name for name, dtype in table.schema.items() if dtype.is_temporal()]
    if not times:
        return from_polars(table)
    return from_polars(table.drop(times[0])).set_index(from_polars(table[times[0]]))
