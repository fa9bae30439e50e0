"""Places spans on bars, and refuses bars on which they would be counted wrongly."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._core import locate
from spanlearn._inputs.grid import read_grid, time_level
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
    # Both are plain numbers. The starts are those that lie just before the ends.
    ends = ticks(read_times(t1, "end"))
    lengths = [ends - t1.index.get_level_values(at).to_numpy(np.float64) for at in (0, 1)]
    first, second = ((bool((length < 0).any()), length.mean()) for length in lengths)
    return int(second < first and not second[0])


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
    if not bars.is_unique and _repeats_for_assets(given, bars, starts, is_panel):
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
    if len(counts) < 3 or np.mean(counts > 1) <= 0.5:
        return False
    is_even = (counts == counts[0]).all() and not starts.is_unique
    is_daily = is_dated(bars) and np.median(np.diff(times[firsts])) >= _most_of_a_day(bars.unit)
    is_sorted = given.is_monotonic_increasing or given.is_monotonic_decreasing
    return bool(is_panel or is_even or is_daily or not is_sorted)


def _most_of_a_day(unit: str) -> int:
    return _DAY * 23 // 24 // nanoseconds_in(unit)


def check_positions(starts: Ints, ends: Ints, bars: pd.Index | None) -> bool:
    """Whether integers are bar positions, and not times that need bars to be counted."""
    refuse_rows(starts < 0, "A bar position is negative", "Count bars from 0.")
    if bars is not None:
        refuse_rows(ends >= len(bars), "A span ends after the last bar", "Pass all the bars.")
        return True
    return not (looks_like_times(starts) and looks_like_times(ends))


def locate_times(
    starts: Ints, ends: Ints, bars: Ints, clock: tuple[str, Any] | None
) -> tuple[Ints, Ints]:
    """Each span's first and last bar, where all are ticks of one clock."""
    first, last = locate(starts, ends, bars)
    if clock is not None and starts[0] not in bars[first[0] : first[0] + 1]:
        _check_time_of_day(np.append(starts[:_SAMPLE], ends[:_SAMPLE]), bars, clock)
    fix = "Pass the whole price index as bars."
    refuse_rows(last < first, "A span covers no bar", fix)
    refuse_rows((starts < bars[0]) | (ends > bars[-1]), "A span reaches outside the bars", fix)
    return first, last


def _check_time_of_day(times: Ints, bars: Ints, clock: tuple[str, Any]) -> None:
    """Dates that are stamped at another hour than their bars would each miss by one bar."""
    first, last = locate(times, times, bars)
    if (first <= last).any() or len(bars) < 2:
        return
    day = _DAY // nanoseconds_in(clock[0])
    # The hour may be fixed on the spans' own clock, or in UTC.
    local = ticks(from_ticks(times, clock).tz_localize(None)) % day
    is_daily = np.median(np.diff(bars[:_SAMPLE])) >= _most_of_a_day(clock[0])
    is_fixed = not np.ptp(local) or not np.ptp(times % day)
    # One span tells nothing of a habit, unless it is between dates and the bars are not.
    bar_hours = ticks(from_ticks(bars[:_SAMPLE], clock).tz_localize(None)) % day
    are_dates = not local.any() and bar_hours.all()
    if are_dates or (is_daily and is_fixed and local[0] not in bar_hours):
        span, bar = from_ticks(np.array([times[0], bars[min(first[0], len(bars) - 1)]]), clock)
        raise ValueError(
            f"The spans and the bars are stamped at different times of day, such as {span} and "
            f"{bar}, so each span would miss by a bar. Stamp them alike: for daily bars, use "
            "normalize() on both."
        )
