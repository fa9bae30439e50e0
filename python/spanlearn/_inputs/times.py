"""Points in time: bar positions, or timestamps of any unit and zone."""

import contextlib
import datetime
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._core import MAX_LABELS
from spanlearn._inputs.rows import from_polars, in_native_order, refuse_rows
from spanlearn._types import Ints

_UNITS = ("s", "ms", "us", "ns")
_LARGEST_INTEGER = 2**62
# Integers are taken for times only if they fall in these years: 1980 to 2100 as seconds, and
# 1800 to 2100 as digits.
_EPOCH_FROM, _EPOCH_TO = 315_532_800, 4_102_444_800
_EARLIEST_MONTH, _LATEST_MONTH = 1800_01, 2101_01
_ZONE_SUFFIX = r"[T ][\d:.,]+ ?(?:Z|[+-][\d:]+)$"


def read_times(values: Any, name: str) -> pd.Index:
    """An int64 Index or a DatetimeIndex, with nothing missing."""
    values = in_native_order(from_polars(values))
    if not pd.api.types.is_list_like(values) or getattr(values, "ndim", 1) != 1:
        raise TypeError(f"{name} must be one column of integers or timestamps.")
    if len(values) > MAX_LABELS:
        raise ValueError(f"{name} may have at most {MAX_LABELS:,} rows. Split the data.")
    index = values if isinstance(values, pd.Index) else _as_index(values)
    if isinstance(index, pd.MultiIndex):
        raise TypeError(f"{name} has several levels. Pass the times alone.")
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index))
    if index.hasnans:
        refuse_rows(index.isna(), f"{name} is missing", "Drop those rows, or fill them in.")
    if index.dtype == object and index.inferred_type != "string":
        index = index.infer_objects()
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.dtype.kind in "iuf" or index.empty:
        return _read_integers(index, name)
    return index if isinstance(index, pd.DatetimeIndex) else _read_timestamps(index, name)


def _as_index(values: Any) -> pd.Index:
    # pandas would copy text into a string type of its own, and back again to parse it.
    is_text = isinstance(values, list | np.ndarray) and len(values) and isinstance(values[0], str)
    return pd.Index(values, dtype=object if is_text else None, copy=False, tupleize_cols=False)


def _read_integers(index: pd.Index, name: str) -> pd.Index:
    values = np.asarray(index)
    if index.empty:
        return pd.Index([], dtype=np.int64)
    if values.dtype.kind == "f":
        is_whole = (values == np.floor(values)) & (np.abs(values) <= 2**53)
        refuse_rows(~is_whole, f"{name} is not a whole number", "Pass bar positions or timestamps.")
    if max(int(values.max()), -int(values.min())) >= _LARGEST_INTEGER:
        raise ValueError(f"{name} must be below 2**62. Pass bar positions or timestamps.")
    return index.astype(np.int64) if index.dtype != np.int64 else index


def _read_timestamps(index: pd.Index, name: str) -> pd.DatetimeIndex:
    if index.dtype.kind == "M":
        return pd.DatetimeIndex(pd.to_datetime(index))
    # Whatever cannot be read all at once is read one by one below, which names the fault.
    with contextlib.suppress(ValueError):
        if (parsed := _parse_at_once(index)) is not None:
            return parsed
    if not all(isinstance(value, str | datetime.date | np.datetime64) for value in index):
        raise TypeError(f"{name} must hold integers below 2**62 or timestamps, and not a mix.")
    try:
        stamps = [
            pd.Timestamp(datetime.datetime.fromisoformat(v) if isinstance(v, str) else v)
            for v in index
        ]
    except ValueError as error:
        raise ValueError(f"{name} has text that is no ISO date. Use pandas.to_datetime.") from error
    zoned = {stamp.tzinfo is not None for stamp in stamps}
    if len(zoned) > 1:
        raise ValueError(f"{name} mixes naive and zoned timestamps. Localize the naive ones.")
    return pd.to_datetime(stamps, utc=zoned.pop())


def _parse_at_once(index: pd.Index) -> pd.DatetimeIndex | None:
    kind = index.inferred_type
    if kind == "date":
        is_zoned, parsed = False, pd.to_datetime(index)
    elif kind == "string":
        is_zoned = datetime.datetime.fromisoformat(index[0]).tzinfo is not None
        if is_zoned and not index.str.contains(_ZONE_SUFFIX).all():
            return None
        parsed = pd.to_datetime(index, format="ISO8601", utc=is_zoned)
    else:
        return None
    is_sound = is_dated(parsed) and not parsed.hasnans and is_zoned == (parsed.tz is not None)
    return parsed if is_sound else None


def is_dated(index: pd.Index) -> bool:
    return isinstance(index, pd.DatetimeIndex)


def on_one_clock(**indexes: pd.Index) -> list[pd.Index]:
    """Bring the indexes to the finest of their units and the zone of the first."""
    names, given = " and ".join(indexes), list(indexes.values())
    dated = {is_dated(index) for index in given}
    if dated == {False}:
        return given
    if len(dated) > 1:
        raise TypeError(f"{names} mix integers and timestamps. Use one kind for all.")
    if len({index.tz is None for index in given}) > 1:
        raise ValueError(f"{names} mix naive and zoned timestamps. Use tz_localize on the naive.")
    unit, zone = max((index.unit for index in given), key=_UNITS.index), given[0].tz
    given = [index if index.unit == unit else index.as_unit(unit) for index in given]
    return [index if index.tz is zone else index.tz_convert(zone) for index in given]


def ticks(index: pd.Index) -> Ints:
    return np.require(index.asi8 if is_dated(index) else index.to_numpy(), np.int64, ["C", "A"])


def clock_of(index: pd.Index) -> tuple[str, Any] | None:
    """The unit and zone of timestamps."""
    return (index.unit, index.tz) if is_dated(index) else None


def from_ticks(values: Ints, clock: tuple[str, Any] | None) -> pd.Index:
    if clock is None:
        return pd.Index(values, copy=False)
    unit, zone = clock
    index = pd.DatetimeIndex(values.view(f"M8[{unit}]"), copy=False)
    return index if zone is None else index.tz_localize("UTC").tz_convert(zone)


def looks_like_times(values: Ints) -> bool:
    """Whether integers are dates such as 20240131, or seconds or their parts since 1970."""
    if not len(values) or values[0] < _EARLIEST_MONTH:
        return False
    low, high = int(values.min()), int(values.max())
    if any(_EPOCH_FROM * 1000**k <= low and high < _EPOCH_TO * 1000**k for k in range(4)):
        return True
    if high < 100 * _EARLIEST_MONTH:
        return low // 100 < high // 100 and are_compact_dates(100 * values + 1)
    # Hours, minutes and seconds may follow the date.
    return are_compact_dates(values // 10 ** (len(str(high)) - 8)) and len(str(high)) in (8, 12, 14)


def are_compact_dates(values: Ints) -> bool:
    """Whether integers are all dates such as 20240131."""
    if not 100 * _EARLIEST_MONTH < values.min() <= values.max() < 100 * _LATEST_MONTH:
        return False
    month, day = np.divmod(values % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def nanoseconds_in(unit: str) -> int:
    return 1000 ** (3 - _UNITS.index(unit))
