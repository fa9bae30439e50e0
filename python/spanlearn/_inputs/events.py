"""The bars on which labels start, in any of the forms that users give them."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.grid import Grid, time_level_beside
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import from_polars, in_native_order, is_polars, refuse_rows
from spanlearn._inputs.times import on_one_clock, read_times, ticks
from spanlearn._types import Array, Ints, Mask


def read_events(prices: Prices, events: Any) -> Mask:
    """Whether each price is an event, from times, (time, asset) pairs, a mask, or None for all."""
    if events is None:
        return np.broadcast_to(True, prices.values.shape)
    if is_polars(events) and len(events.shape) == 1:
        events = from_polars(events).array
    if not (is_polars(events) or pd.api.types.is_list_like(events)):
        raise TypeError("events must be times, (time, asset) pairs or a boolean mask.")
    if isinstance(events, list) and events and isinstance(events[0], tuple):
        events = pd.MultiIndex.from_tuples(events)
    if not isinstance(events, pd.MultiIndex) and _is_mask(events := in_native_order(events)):
        marks = events if is_polars(events) or hasattr(events, "loc") else np.asarray(events)
        return np.abs(prices.align(marks, "events")) > 0
    if not len(events):
        raise ValueError("events is empty. Choose some, or pass None for every bar.")
    grid = prices.grid
    if not isinstance(events, pd.MultiIndex):
        is_chosen = np.zeros(grid.n_bars, dtype=bool)
        is_chosen[_bars_of(grid, read_times(events, "events"), 0)] = True
        return is_chosen.take(grid.cell_bars())
    return _mark_pairs(grid, events)


def _is_mask(events: Any) -> bool:
    """Whether these are flags, such as a signal of -1, 0 and 1, and not times or positions."""
    if len(np.shape(events)) != 1:
        return len(np.shape(events)) == 2
    column = pd.Series(events, copy=False).infer_objects()
    if pd.api.types.infer_dtype(column) == "boolean":
        return True
    if column.dtype.kind not in "iuf" or column.empty:
        return False
    # Positions seldom repeat and are never negative, and a Series of them has no index to keep.
    has_index = not isinstance(column.index, pd.RangeIndex) and column.index.dtype.kind != "i"
    if column.abs().max() <= 1:
        return (
            has_index or not with_room(column).is_unique or bool(column.hasnans or column.min() < 0)
        )
    return bool((column == 0).sum() > 1)


def _mark_pairs(grid: Grid, events: pd.MultiIndex) -> Mask:
    if grid.assets is None:
        raise ValueError("events may be (time, asset) pairs only if close has several assets.")
    level = time_level_beside(events, "events", grid.times, grid.assets)
    codes = np.append(grid.assets.get_indexer(events.levels[1 - level]), -1)[
        events.codes[1 - level]
    ]
    refuse_rows(codes < 0, "events names an unknown asset", "Use the assets of close.")
    codes = codes.astype(np.uint32)
    bars = _bars_of(grid, read_times(events.get_level_values(level), "events"), codes)
    cells = grid.find(bars, codes)
    cells, bars = cells[cells >= 0], bars[cells >= 0]
    times = ticks(grid.times)
    is_chosen = np.zeros(grid.offsets[-1], dtype=bool)
    is_chosen[cells[times[grid.bar_of(cells)] == times[bars]]] = True
    return is_chosen


def _bars_of(grid: Grid, times: pd.Index, codes: Array | int) -> Ints:
    """Each event's bar. A time that several bars share means the last, and its repeats go back.

    An event that was chosen on one of those bars then never enters before it.
    """
    bars, wanted = map(ticks, on_one_clock(close=grid.times, events=times))
    first, last = _core.locate(wanted, wanted, bars)
    refuse_rows(last < first, "events is off the index of close", "Use times of bars.")
    if (last == first).all():
        return last
    keys = pd.Series(last * grid.n_assets + codes)
    return np.maximum(last - with_room(keys).groupby(keys, sort=False).cumcount().to_numpy(), first)
