"""Price tables in any form, and other tables aligned to them."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.grid import Grid, match_rows, read_grid, time_level, time_level_beside
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.price_checks import LONG_FORM, check_columns, check_size, check_ties
from spanlearn._inputs.rows import as_floats, from_polars, is_polars, refuse_rows
from spanlearn._inputs.scalars import check_choice
from spanlearn._inputs.times import read_times
from spanlearn._types import Array, Floats


class Prices:
    """The closing prices that exist, as `values`, with their bars and assets in `grid`.

    `returns` is the caller's argument of that name, if it has one.
    """

    def __init__(self, close: Any, returns: str | None = None) -> None:
        self.returns = returns
        self.is_difference = returns == "difference"
        close = with_time_index(close)
        try:
            values = as_floats(close, "close")
        except TypeError as error:
            raise TypeError(f"{error} {LONG_FORM}") from error
        if values.ndim not in (1, 2) or not values.size:
            raise ValueError(
                "close must be a Series of prices, or a frame with a column for each asset, "
                f"and not empty. Its shape is {values.shape}."
            )
        if not isinstance(close, pd.Series | pd.DataFrame):
            close = (pd.Series if values.ndim == 1 else pd.DataFrame)(values, copy=False)
        self._close = close
        self.is_long = close.index.nlevels > 1
        self.time_level = _read_level(close) if self.is_long else 0
        grid = read_grid(close.index, "close", self.time_level) if self.is_long else _wide(close)
        values = grid.gather(values.ravel("F"))
        check_columns(grid, values)
        if np.isnan(values.min()):
            is_traded = ~np.isnan(values)
            grid, values = grid.keep(is_traded), values[is_traded]
        self.grid: Grid = grid
        self.values: Floats = values
        check_size(grid, values, "close", returns)
        check_ties(grid, values)

    @classmethod
    def measured_by(cls, close: Any, returns: Any) -> "Prices":
        return cls(close, check_choice(returns, "returns", "simple", "difference"))

    @property
    def index(self) -> pd.Index:
        """The bars, as the user labelled them."""
        return self.grid.index

    def align(self, table: Any, name: str, *, whole: bool = False) -> Floats:
        """A value for each price, from a number, a Series or a frame. What it lacks is NaN.

        With `whole`, a table that has a tied time must have all of its bars.
        """
        table, grid = with_time_index(table), self.grid
        is_labelled = isinstance(table, pd.Series | pd.DataFrame)
        if isinstance(table, pd.DataFrame) and grid.assets is not None:
            if table.index.nlevels > 1:
                raise ValueError(f"{name} has pairs as its index. Pass one column of it.")
            if not table.columns.equals(grid.assets):
                table = table.iloc[:, self._columns_in(table.columns, name)]
        values = as_floats(table, name)
        if not values.ndim:
            return np.broadcast_to(values, self.values.shape)
        if not is_labelled or table.index.equals(self._close.index):
            return self._by_position(values, name)
        if table.ndim == 1 and self._is_by_asset(table.index):
            return values[self._columns_in(table.index, name)].repeat(np.diff(grid.offsets))
        if table.ndim == 2 and values.shape[1] != grid.n_assets:
            return self._by_position(values, name)
        rows = self._rows_in(table.index, name, whole)
        if (rows < 0).all():
            shared = "time" if table.index.nlevels == 1 else "pair of a time and an asset"
            raise ValueError(f"{name} shares no {shared} with close. Index it like close.")
        found = values.take(rows) if values.ndim == 1 else values[rows, grid.cell_assets()]
        found[rows < 0] = np.nan
        return found

    def _by_position(self, values: Floats, name: str) -> Floats:
        n_rows = len(self._close)
        shape = (n_rows, 1 if self.is_long else self.grid.n_assets)
        if values.shape == shape or (values.shape == (n_rows,) and shape[1] == 1):
            return self.grid.gather(values.ravel("F"))
        if values.shape in ((n_rows,), (n_rows, 1)):
            return values.take(self.grid.cell_bars())
        raise ValueError(
            f"{name} has shape {values.shape} and close has {self._close.shape}. "
            "Pass a number, or a Series or frame indexed like close."
        )

    def _is_by_asset(self, index: pd.Index) -> bool:
        assets = self.grid.assets
        if assets is None or index.nlevels > 1 or isinstance(index, pd.DatetimeIndex):
            return False
        # Integers may be bars as well as assets, so they must be the assets and nothing more.
        may_be_bars = index.dtype.kind in "iu" and self.grid.times.dtype.kind == "i"
        return not (may_be_bars and len(index) != len(assets)) and bool(assets.isin(index).all())

    def _columns_in(self, columns: pd.Index, name: str) -> Array:
        assets: Any = self.grid.assets
        if not (columns.is_unique and assets.isin(columns).all()):
            raise ValueError(f"{name} must have each asset of close exactly once.")
        return columns.get_indexer(assets)

    def _rows_in(self, index: pd.Index, name: str, whole: bool) -> Array:
        grid, level, codes = self.grid, 0, None
        if isinstance(index, pd.MultiIndex):
            if grid.assets is None:
                raise ValueError(f"{name} names assets, and close has only one. Index it by time.")
            level = time_level_beside(index, name, grid.times, grid.assets)
        table = read_grid(index, name, level)
        if table.assets is not None:
            codes = table.assets.get_indexer(grid.assets).repeat(np.diff(grid.offsets))
        return match_rows(table, name, grid.times, bars=grid.cell_bars(), codes=codes, whole=whole)

    def like(self, values: Floats) -> pd.Series | pd.DataFrame:
        """A value for each price, in the form of `close`, with NaN where it has no price."""
        close, flat = self._close, values
        if self.grid.rows is not None:
            flat = (
                np.empty(close.size) if len(values) == close.size else np.full(close.size, np.nan)
            )
            flat[self.grid.rows] = values
        if close.ndim == 1:
            return pd.Series(flat, close.index, name=close.name, copy=False)
        return pd.DataFrame(
            flat.reshape(close.shape, order="F"), close.index, close.columns, copy=False
        )


def _read_level(close: pd.Series | pd.DataFrame) -> int:
    if close.ndim == 2:
        raise ValueError(
            "close is a frame whose index has several levels. Pass its column of closing prices, "
            'as in table["close"].'
        )
    level = time_level(close.index, "close")
    if level is None:
        raise ValueError(
            "Which level of the index of close holds the times is unclear. Give it timestamps, or "
            'name the levels "time" and "asset" with rename_axis.'
        )
    return level


def _wide(close: pd.Series | pd.DataFrame) -> Grid:
    times = read_times(close.index, "The index of close")
    if not times.is_monotonic_increasing:
        fix = "Use close.sort_index()." + ("" if with_room(times).is_unique else f" {LONG_FORM}")
        refuse_rows(
            np.r_[False, times[1:] < times[:-1]], "close is not sorted: time goes back", fix
        )
    assets = close.columns if close.ndim == 2 else None
    if assets is not None and (assets.nlevels > 1 or not assets.is_unique):
        raise ValueError("close must have one level of columns, with each asset once.")
    return Grid.full(times, close.index, assets)


def with_time_index(table: Any) -> Any:
    """A polars frame has no index, so its column of times becomes one."""
    if not is_polars(table):
        return table
    if not hasattr(table, "get_columns"):
        return table.to_numpy()
    times = [name for name, dtype in table.schema.items() if dtype.is_temporal()]
    if not times:
        return from_polars(table)
    return from_polars(table.drop(times[0])).set_index(from_polars(table[times[0]]))
