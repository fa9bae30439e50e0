"""Embargoes, windows and steps: lengths in bars, in time, or as a share of the whole range."""

import datetime
import math
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.durations import Duration, is_duration, read_duration
from spanlearn._inputs.scalars import check_integer, check_number, is_integer
from spanlearn._inputs.times import are_compact_dates, nanoseconds_in
from spanlearn._types import Array, Ints
from spanlearn.spans.spans import Spans


def check_extent(extent: Any, name: str) -> bool:
    """Raise unless this is an extent, and tell whether it is longer than zero."""
    if is_integer(extent):
        return bool(check_integer(extent, name, 0))
    if is_duration(extent):
        return bool(read_duration(extent, name))
    return bool(check_number(extent, f"{name}, as a fraction of the whole range,", 0, 1, "[)"))


class Extent:
    """A length on the spans' own axis, whose ticks are bar positions or units of their clock."""

    def __init__(self, ticks: int) -> None:
        self._ticks = ticks

    def after(self, time: int) -> int:
        return min(time + self._ticks, 2**63 - 1)

    def before(self, time: int) -> int:
        return max(time - self._ticks, 1 - 2**63)

    def count(self, origin: int, times: Ints) -> Array:
        """How many whole extents fit between the origin and each of these later, sorted times."""
        # The difference of two times may need all 64 bits.
        return (times - origin).view(np.uint64) // np.uint64(min(max(self._ticks, 1), 2**64 - 1))


class _BarExtent(Extent):
    """A number of bars, for spans that are times."""

    def __init__(self, n_bars: int, bars: Ints) -> None:
        self._n_bars = n_bars
        self._bars = bars

    def after(self, time: int) -> int:
        bar = int(np.searchsorted(self._bars, time, "right")) - 1 + self._n_bars
        return max(time, int(self._bars[min(bar, len(self._bars) - 1)]))

    def before(self, time: int) -> int:
        bar = int(np.searchsorted(self._bars, time)) - self._n_bars
        return min(time, int(self._bars[max(bar, 0)]))

    def count(self, origin: int, times: Ints) -> Array:
        return (self._bars.searchsorted(times) - self._bars.searchsorted(origin)) // self._n_bars


class _CalendarExtent(Extent):
    """Days or months, whose lengths vary."""

    def __init__(self, duration: Duration, clock: tuple[str, Any]) -> None:
        self._duration = duration
        self._clock = clock

    def after(self, time: int) -> int:
        return int(self._duration.shift(np.array([time]), self._clock)[0])

    def before(self, time: int) -> int:
        return int(self._duration.shift(np.array([time]), self._clock, -1)[0])

    def count(self, origin: int, times: Ints) -> Array:
        most = (int(times[-1]) - origin) // self._duration.least_ticks(self._clock[0]) + 1
        # Each edge is counted from the origin, so that the 31st does not drift to the 28th.
        edges = self._duration.shift(np.array([origin]), self._clock, np.arange(1, most + 1))
        return edges.searchsorted(times, "right")


class _CompactDateExtent(Extent):
    """A number of days, for spans that are integers such as 20240131."""

    def __init__(self, share: Fraction, first: int, last: int) -> None:
        first_day, last_day = _days_of([first, last])
        self._days = math.floor(share * int(last_day - first_day))

    def after(self, time: int) -> int:
        return _compact_date(_days_of([time])[0] + self._days)

    def before(self, time: int) -> int:
        return _compact_date(_days_of([time])[0] - self._days)

    def count(self, origin: int, times: Ints) -> Array:
        return (_days_of(times) - _days_of([origin])) // max(self._days, 1)


def _days_of(dates: Any) -> Ints:
    year, rest = np.divmod(dates, 10_000)
    month, day = np.divmod(rest, 100)
    return (12 * (year - 1970) + month - 1).astype("M8[M]").astype("M8[D]").view(np.int64) + day - 1


def _compact_date(day: int) -> int:
    return int(str(np.datetime64(int(day), "D")).replace("-", ""))


def read_extent(spans: Spans, extent: Any, name: str) -> Extent:
    arrays = spans.arrays
    if is_integer(extent):
        if not extent:
            return Extent(0)
        arrays.on_bars()  # Raises for times without bars.
        if arrays.bars is not None and (arrays.clock is None) == (arrays.bar_clock is None):
            return _BarExtent(int(extent), arrays.bars)
        return Extent(int(extent))
    if is_duration(extent):
        if arrays.clock is None:
            raise TypeError(f"{name} is a duration, and the spans are integers. Count bars.")
        duration = read_duration(extent, name)
        if duration.months or duration.days:
            return _CalendarExtent(duration, arrays.clock)
        return Extent(duration.nanoseconds // nanoseconds_in(arrays.clock[0]))
    # The decimal that the user wrote: 0.29 of 100 bars is 29, not 28.999...
    share = Fraction(str(float(extent)))
    first, last = int(arrays.start.min()), int(arrays.end.max())
    if (
        arrays.clock is None
        and are_compact_dates(np.array([first, last]))
        and are_compact_dates(arrays.start)
    ):
        return _CompactDateExtent(share, first, last)
    return Extent(math.floor(share * (last - first)))


def check_moment(moment: Any, name: str) -> int | pd.Timestamp:
    """A bar or a time."""
    if is_integer(moment):
        return check_integer(moment, name, 0)
    is_text = isinstance(moment, str)
    if not (moment[:4].isdigit() if is_text else isinstance(moment, datetime.date | np.datetime64)):
        raise TypeError(f"{name} must be a bar or a time, such as '2016-01-31', not {moment!r}.")
    if pd.isna(stamp := pd.Timestamp(moment)):
        raise ValueError(f"{name} is missing. Pass a time, or None.")
    return stamp


def read_moment(spans: Spans, moment: Any, name: str) -> int:
    """A bar or a time, on the spans' own axis."""
    arrays, moment = spans.arrays, check_moment(moment, name)
    if arrays.clock is None:
        if not isinstance(moment, int):
            raise TypeError(f"{name} is a time, and the spans are integers. Pass an integer.")
        return moment
    if isinstance(moment, int):
        if arrays.bars is None or moment >= len(arrays.bars):
            raise ValueError(
                f"{name}={moment} is a bar position, and the spans have no such bar. Build them "
                f"with bars=, or write a time as text, such as '2016'."
            )
        return int(arrays.bars[moment])
    unit, zone = arrays.clock
    if moment.tz is None:
        moment = moment.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    elif zone is None:
        raise ValueError(f"{name} has a time zone, and the spans have none. Leave it out.")
    return int(moment.as_unit(unit).asm8.view(np.int64))
