"""Places spans on bars, and refuses bars on which they would be counted wrongly."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._core import locate
from spanlearn._inputs.grid import read_grid, time_level
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.times import (
    from_ticks,
    is_dated,
    looks_like_times,
    nanoseconds_in,
    read_times,
    ticks,
)
from spanlearn._types import Ints

_DAY = 86_400 * 10**9
# Whether times keep to one time of day shows in this many of them.
_SAMPLE = 1000


def start_level(t1: pd.Series) -> int:
    """Which of the two levels of a t1's index holds the starts."""
    level = time_level(t1.index, "t1")
    if level is not None or t1.empty or any(v.dtype.kind not in "iuf" for v in t1.index.levels):
        return level or 0
    # Both are plain numbers. The first is the start, unless the ends clearly follow the second.
    ends = ticks(read_times(t1, "end"))
    first, second = (ends - t1.index.get_level_values(at).to_numpy(np.float64) for at in (0, 1))
    is_closer = len(t1) >= 10 and second.mean() < first.mean() and 2 * second.std() < first.std()
    return int(second.min() >= 0 and (first.min() < 0 or is_closer))


def read_bars(bars: Any, starts: pd.Index, *, is_panel: bool) -> pd.Index:
    """The bars in order, from an index of times or of (time, asset) pairs."""
    if isinstance(bars, pd.MultiIndex):
        level = time_level(bars, "bars")
        if level is None:
            raise ValueError("Which level of bars holds the times is unclear. Pass that one alone.")
        return read_grid(bars, "bars", level).times
    given = read_times(bars, "bars")
    if given.empty:
        raise ValueError("bars is empty. Pass the index of the prices.")
    bars = given if given.is_monotonic_increasing else given.sort_values()
    if not with_room(bars).is_unique and _repeats_for_assets(given, bars, starts, is_panel):
        raise ValueError(
            "bars repeats its times, as if once for each asset, which would shrink whatever is "
            "counted in bars. Pass each time once, as in bars.unique()."
        )
    return bars


def _repeats_for_assets(given: pd.Index, bars: pd.Index, starts: pd.Index, is_panel: bool) -> bool:
    """Ticks tie too, but unevenly, within the day, and in order."""
    times = ticks(bars)
    firsts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    counts = np.diff(firsts, append=len(times))
    if np.count_nonzero(counts > 1) < max(3, 0.05 * len(counts)):
        return False
    is_even = (counts == counts[0]).all() and not with_room(starts).is_unique
    is_daily = is_dated(bars) and _are_daily(times[firsts], bars.unit)
    is_sorted = given.is_monotonic_increasing or given.is_monotonic_decreasing
    return bool(is_even or is_daily or not is_sorted or (is_panel and np.mean(counts > 1) > 0.5))


def _are_daily(bars: Ints, unit: str) -> bool:
    """Whether bars are a day or more apart, allowing for a change of the clocks."""
    return bool(np.median(np.diff(bars)) >= _DAY * 23 // 24 // nanoseconds_in(unit))


def check_positions(starts: Ints, ends: Ints, bars: pd.Index | None) -> bool:
    """Whether integers are bar positions, and not times that need bars to be counted."""
    refuse_rows(starts < 0, "A bar position is negative", "Count bars from 0.")
    if bars is not None:
        refuse_rows(ends >= len(bars), "A span ends after the last bar", "Pass all the bars.")
        return True
    return not (looks_like_times(starts) and looks_like_times(ends))


def locate_times(
    starts: Ints, ends: Ints, bars: Ints, clock: tuple[str, Any] | None, *, name: str, fix: str
) -> tuple[Ints, Ints]:
    """Each span's first and last bar, where all are ticks of one clock. `name` names the bars."""
    first, last = locate(starts, ends, bars)
    is_on_bars = first[0] <= last[0] and (bars[first[0]], bars[last[0]]) == (starts[0], ends[0])
    if clock is not None and not is_on_bars and len(bars) > 1:
        _check_time_of_day(starts[:_SAMPLE], ends[:_SAMPLE], bars, clock)
    refuse_rows((starts < bars[0]) | (ends > bars[-1]), f"A span reaches outside {name}", fix)
    refuse_rows(last < first, "A span covers no bar", fix)
    return first, last


def _check_time_of_day(starts: Ints, ends: Ints, bars: Ints, clock: tuple[str, Any]) -> None:
    """Dates that are stamped at another hour than their bars would each miss by one bar."""
    day = _DAY // nanoseconds_in(clock[0])

    def time_of_day(times: Ints) -> Ints:
        return ticks(from_ticks(times, clock).tz_localize(None)) % day

    both, bar_hours = np.append(starts, ends), time_of_day(bars[:_SAMPLE])
    is_daily = _are_daily(bars[:_SAMPLE], clock[0])
    # Among bars within the day, an end at midnight may well mean the end of that day.
    for times in (both, starts, ends) if is_daily else (both,):
        hours, (first, last) = time_of_day(times), locate(times, times, bars)
        if (first <= last).any() or hours[0] in bar_hours:
            continue
        # One hour for all may be fixed on the spans' own clock, or in UTC.
        is_fixed = is_daily and times is both and not (np.ptp(hours) and np.ptp(times % day))
        if is_fixed or not hours.any():
            span, bar = from_ticks(np.array([times[0], bars[min(first[0], len(bars) - 1)]]), clock)
            raise ValueError(
                f"The spans and the bars are stamped at different times of day, such as {span} "
                f"and {bar}, so each span would miss by a bar. Stamp them alike: for daily bars, "
                "use normalize() on both."
            )
