"""Lengths of time. Days, weeks, months and years follow the calendar of the data's own zone."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.times import from_ticks, nanoseconds_in
from spanlearn._types import Ints

_SECOND, _DAY = 10**9, 86_400 * 10**9
_ONE_DAY, _ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
_LONGEST_DAYS = 365_250
_HOW = "Write it like '30min', '5D' or '3 months'."
_MONTHS = re.compile(r"(\d+) *(?:(mo|months?)|years?)", re.I)
_ISO_MONTHS = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(.*)")
# pandas would read "3MS" as milliseconds, and "1,5D" as fifteen days.
_MISREAD = re.compile(r"(?<![A-Za-z])(MS|M)(?![A-Za-z])|\d,\d")
_NAMES_DAYS = re.compile(r"(?<![a-z])(d|days?|w)(?![a-su-z])", re.I)
# Zones change their offsets only on a quarter of an hour.
_QUARTER_HOUR = 900


@dataclass(frozen=True)
class Duration:
    """So many months and days of the calendar, and then an exact time."""

    months: int = 0
    days: int = 0
    nanoseconds: int = 0

    def __bool__(self) -> bool:
        return bool(self.months or self.days or self.nanoseconds)

    def least_ticks(self, unit: str) -> int:
        """No more than its length, wherever in the calendar it starts."""
        days = 28 * self.months + self.days
        return (days * _DAY * 23 // 24 + self.nanoseconds) // nanoseconds_in(unit)

    def shift(
        self, times: Ints, clock: tuple[str, Any], count: Any = 1, *, round_up: bool = False
    ) -> Ints:
        """The ticks `count` durations later. They stop at the ends of what the clock can tell."""
        unit, zone = clock
        per_second = _SECOND // nanoseconds_in(unit)
        seconds, rest = np.divmod(times, per_second)
        if self.months or (self.days and zone is not None):
            seconds = seconds + self._calendar_seconds(seconds, zone, count)
        else:
            seconds = seconds + count * self.days * (_DAY // _SECOND)
        whole, part = divmod(self.nanoseconds, _SECOND)
        part = -(-part // nanoseconds_in(unit)) if round_up else part // nanoseconds_in(unit)
        limit = (2**63 - 1) // per_second - 2
        return (seconds + count * whole).clip(-limit, limit) * per_second + rest + count * part

    def _calendar_seconds(self, seconds: Ints, zone: Any, count: Any) -> Ints:
        quarters = seconds // _QUARTER_HOUR
        firsts = np.flatnonzero(np.append(True, quarters[1:] != quarters[:-1]))
        before = quarters[firsts] * _QUARTER_HOUR
        local = from_ticks(before, ("s", zone)).tz_localize(None).to_numpy()
        day, month = local.astype("M8[D]"), local.astype("M8[M]")
        target = month + count * self.months * _ONE_MONTH
        # The 31st of a shorter month is its last day.
        landing = np.minimum(
            target + (day - month), (target + _ONE_MONTH).astype("M8[D]") - _ONE_DAY
        )
        after = pd.DatetimeIndex(local + (landing + count * self.days * _ONE_DAY - day))
        is_summer = np.zeros(len(after), dtype=bool)
        moves = (
            after.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward").asi8 - before
        )
        return moves if np.ndim(count) else moves.repeat(np.diff(firsts, append=len(seconds)))


def is_duration(value: Any) -> bool:
    return isinstance(value, str | datetime.timedelta | np.timedelta64 | pd.offsets.BaseOffset)


def read_duration(value: Any, name: str) -> Duration:
    try:
        duration = _parse(value.strip() if isinstance(value, str) else value)
    except (ValueError, OverflowError) as error:
        is_bare = isinstance(value, str) and not re.search("[A-Za-z:]", value)
        fault = "has no unit" if is_bare else "is no clear duration"
        raise ValueError(f"{name}={value!r} {fault}. {_HOW}") from error
    if min(duration.months, duration.days, duration.nanoseconds) < 0:
        raise ValueError(f"{name} must be a duration of zero or more, not {value!r}.")
    if 30 * duration.months + duration.days + duration.nanoseconds // _DAY > _LONGEST_DAYS:
        raise ValueError(f"{name} may be at most 1,000 years, not {value!r}.")
    return duration


def _parse(value: Any) -> Duration:
    if isinstance(value, str):
        return _parse_text(value)
    if isinstance(value, pd.offsets.Day):
        return Duration(days=value.n)
    if type(value) is pd.DateOffset:
        parts = {unit: value.n * count for unit, count in (value.kwds or {"days": 1}).items()}
        months = 12 * parts.pop("years", 0) + parts.pop("months", 0)
        days = 7 * parts.pop("weeks", 0) + parts.pop("days", 0)
        return Duration(months, days, _nanoseconds(pd.Timedelta(**parts)) if parts else 0)
    length = _nanoseconds(pd.Timedelta(value))
    # A timedelta forgets how it was written, so only whole days are taken for days.
    is_days = not length % _DAY and not isinstance(value, pd.offsets.Tick)
    return Duration(days=length // _DAY) if is_days else Duration(nanoseconds=length)


def _parse_text(text: str) -> Duration:
    if found := _MONTHS.fullmatch(text):
        return Duration(months=int(found[1]) * (1 if found[2] else 12))
    months = 0
    if found := _ISO_MONTHS.fullmatch(text):
        months, text = 12 * int(found[1] or 0) + int(found[2] or 0), f"P{found[3] or '0D'}"
    elif _MISREAD.search(text) or not re.search("[A-Za-z:]", text):
        raise ValueError(text)
    length = _nanoseconds(pd.Timedelta(text))
    days = length // _DAY if _NAMES_DAYS.search(text) else 0
    return Duration(months, days, length - days * _DAY)


def _nanoseconds(length: pd.Timedelta) -> int:
    if length is pd.NaT:
        raise ValueError("NaT")
    return int(length.asm8.view(np.int64)) * nanoseconds_in(length.unit)
