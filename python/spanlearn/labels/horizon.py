"""How long a label may last: a number of bars, a duration, or an end time for each event."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.durations import is_duration, read_duration
from spanlearn._inputs.price_checks import refuse_cells
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import from_polars, in_native_order, is_polars
from spanlearn._inputs.scalars import check_integer, is_integer
from spanlearn._inputs.times import clock_of, on_one_clock, read_times, ticks
from spanlearn._types import Floats, Ints, Mask


class Horizon(NamedTuple):
    """As the core takes it. One field applies, and a bar after the last means a later time."""

    n_bars: int = 0
    # For each bar, the bar from which its events end at the asset's next price.
    first_from: Ints | None = None
    # For each price, the bar by which its event ends. Its own bar leaves the event out.
    last_by: Ints | None = None


def read_horizon(prices: Prices, horizon: Any, is_event: Mask) -> Horizon:
    if is_integer(horizon):
        return Horizon(n_bars=check_integer(horizon, "horizon", 1))
    if is_polars(horizon) or isinstance(horizon, list) or getattr(horizon, "ndim", 0) in (1, 2):
        return Horizon(last_by=_read_ends(prices, horizon, is_event))
    clock = clock_of(prices.grid.times)
    if not is_duration(horizon) or clock is None:
        raise TypeError(
            "horizon must be a whole number of bars, a Series of end times, or a duration such as "
            f"'5D' if close is indexed by time, not {horizon!r}."
        )
    duration, times = read_duration(horizon, "horizon"), ticks(prices.grid.times)
    if not duration:
        raise ValueError("horizon must be longer than zero.")
    due = duration.shift(times, clock, round_up=True)
    return Horizon(first_from=_core.locate(due, due, times)[0])


def _read_ends(prices: Prices, ends: Any, is_event: Mask) -> Ints:
    if isinstance(ends, pd.DataFrame):
        column = pd.concat([column for _, column in ends.items()], ignore_index=True)
        bars = _last_bars(prices, column).reshape(ends.shape, order="F")
        table = pd.DataFrame(bars, ends.index, ends.columns)
    elif len(np.shape(ends)) != 1:
        raise TypeError("horizon must hold its end times in a Series, or in a pandas frame.")
    else:
        table = _last_bars(prices, pd.Series(in_native_order(from_polars(ends)), copy=False))
        if isinstance(ends, pd.Series):
            table = pd.Series(table, ends.index, copy=False)
    due, own = prices.align(table, "horizon"), prices.grid.cell_bars()
    fix = "Give each event the time at which it ends, and not a length."
    refuse_cells(prices.grid, is_event & (due < own), "horizon ends before its event", fix)
    return np.fmax(due, own).astype(np.int64)


def _last_bars(prices: Prices, ends: pd.Series) -> Floats:
    """The last bar at or before each end, one more if the prices stop first, or NaN for no end."""
    is_given, bars = ends.notna().to_numpy(), np.full(len(ends), np.nan)
    if is_given.any():
        given = read_times(ends.array[is_given], "horizon")
        times, due = map(ticks, on_one_clock(close=prices.grid.times, horizon=given))
        bars[is_given] = _core.locate(due, due, times)[1] + (due > times[-1])
    return bars
