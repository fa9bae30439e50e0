"""Rows are matched by position, and checked by label wherever they carry labels."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.times import from_ticks, is_dated, on_one_clock, read_times, ticks
from spanlearn._types import Array, Mask

# What is known when a span starts may be dated earlier. An outcome or a weight may not.
_MAY_BE_EARLIER = ("X", "signal", "size")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, eq=False)
class _Level:
    """One level of an index: its distinct values, and each row's position among them."""

    values: pd.Index
    codes: Array

    def is_like(self, other: "_Level") -> bool:
        return (self.values.dtype.kind in "iuf") == (other.values.dtype.kind in "iuf")

    def differs(self, other: "_Level") -> Mask:
        places = with_room(other.values).get_indexer(self.values)
        # A missing label has the code -1, which picks the entry that is appended.
        return np.append(np.where(places < 0, -2, places), -1)[self.codes] != other.codes


@dataclass(frozen=True, eq=False)
class _Rows:
    """What an input says of its rows."""

    name: str
    times: pd.Index | None
    others: list[_Level]
    # None for spans.
    index: pd.Index | None = None
    # Integer times as a level, for comparing with integers that could not be read as times.
    bars: _Level | None = None

    def describe(self, row: int) -> str:
        if self.index is not None:
            label = self.index[row]
            parts = label if isinstance(label, tuple) else (label,)
            return f"{self.name} is labelled {', '.join(map(str, parts))}"
        assert self.times is not None
        assets = "".join(f" for {level.values[level.codes[row]]}" for level in self.others)
        return f"the span starts at {self.times[row]}{assets}"


def check_rows(spans: Any, **tables: Any) -> None:
    """Raise if the indexes of the tables disagree with each other, or with the `Spans` if any.

    Inputs of different lengths are left to their own readers, which name that fault.
    """
    indexes: dict[str, pd.Index] = {}
    for name, table in tables.items():
        is_labelled = isinstance(table, pd.Series | pd.DataFrame) and not _is_fresh(table.index)
        if is_labelled and not any(_is_plainly_same(table.index, i) for i in indexes.values()):
            indexes[name] = table.index
    lengths = {len(rows) for rows in (*indexes.values(), spans) if rows is not None}
    if len(indexes) + (spans is not None) < 2 or len(lengths) > 1:
        return
    starts = None if spans is None else _read_spans(spans.arrays)
    inputs = [_read_index(name, index, spans, starts) for name, index in indexes.items()]
    for rows, other in itertools.combinations(inputs, 2):
        _compare(rows, other, rows.name in _MAY_BE_EARLIER)
    if starts is not None:
        features = [rows for rows in inputs if rows.name in _MAY_BE_EARLIER]
        for rows in inputs:
            is_dated_as_features = any(_same_times(rows, other) for other in features)
            _compare(rows, starts, is_dated_as_features)


def _is_plainly_same(index: pd.Index, other: pd.Index) -> bool:
    is_alike = index.nlevels == other.nlevels == 1 and index.dtype == other.dtype
    return index.is_(other) or (is_alike and index.equals(other))


def _is_fresh(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def _read_spans(arrays: Any) -> _Rows:
    if arrays.clock is None and arrays.bar_clock is not None:
        times = from_ticks(arrays.bars[arrays.first], arrays.bar_clock)
    else:
        times = from_ticks(arrays.start, arrays.clock)
    assets = [] if arrays.assets is None else [_Level(pd.Index(arrays.assets), arrays.codes)]
    return _Rows("spans", times, assets)


def _read_index(name: str, index: pd.Index, spans: Any, starts: _Rows | None) -> _Rows:
    if is_dated(index) and not index.hasnans:
        return _Rows(name, index, [], index)
    is_flat = not isinstance(index, pd.MultiIndex)
    parts = (
        [with_room(index).factorize()] if is_flat else zip(index.codes, index.levels, strict=True)
    )
    levels = [_Level(_plain(values), np.asarray(codes)) for codes, values in parts]
    for level in levels:
        if _holds_dates(level):
            times = read_times(level.values, f"The index of {name}").take(level.codes)
            return _Rows(name, times, [other for other in levels if other is not level], index)
    for level in levels:
        if starts is not None and _holds_bars(level, len(levels), spans.arrays, starts):
            times = level.values.take(level.codes).astype(np.int64)
            return _Rows(
                name, times, [other for other in levels if other is not level], index, level
            )
    return _Rows(name, None, levels, index)


def _plain(values: pd.Index) -> pd.Index:
    return (
        values.astype(values.categories.dtype)
        if isinstance(values, pd.CategoricalIndex)
        else values
    )


def _holds_dates(level: _Level) -> bool:
    values = level.values
    if values.empty or level.codes.min() < 0:
        return False
    if values.inferred_type == "string":
        return bool(_ISO_DATE.match(values[0])) and values.str.match(_ISO_DATE.pattern).all()
    return values.dtype.kind == "M" or values.inferred_type in ("date", "datetime", "period")


def _holds_bars(level: _Level, n_levels: int, arrays: Any, starts: _Rows) -> bool:
    """Whether integers are times on the spans' clock, and not leftover row numbers or assets."""
    if level.values.dtype.kind not in "iu" or is_dated(starts.times) or level.codes.min() < 0:
        return False
    if n_levels > 1 and any(not level.differs(assets).any() for assets in starts.others):
        return False
    values, start = level.values.to_numpy(np.int64)[level.codes], arrays.start
    if values.sum() == start.sum() and np.array_equal(np.sort(values), np.sort(start)):
        return True
    # Row numbers never run ahead of starts that increase, so only true times can fail then.
    return bool(
        arrays.bars is not None
        and arrays.bars[0] <= values.min() <= values.max() <= arrays.bars[-1]
        and (n_levels > 1 or (start[1:] > start[:-1]).all())
    )


def _same_times(rows: _Rows, other: _Rows) -> bool:
    return rows is other or (_share_a_clock(rows, other) and not _bad_times(rows, other).any())


def _share_a_clock(rows: _Rows, other: _Rows) -> bool:
    if rows.times is None or other.times is None:
        return False
    return is_dated(rows.times) == is_dated(other.times)


def _bad_times(rows: _Rows, other: _Rows, may_be_earlier: bool = False) -> Mask:
    pair: list[Any] = [rows.times, other.times]
    readings = [pair]
    if is_dated(pair[0]) and (pair[0].tz is None) != (pair[1].tz is None):
        # Naive times may be those of the local clock, or UTC.
        readings = [
            [times if times.tz is None else strip(times, None) for times in pair]
            for strip in (pd.DatetimeIndex.tz_localize, pd.DatetimeIndex.tz_convert)
        ]
    is_bad = np.greater if may_be_earlier else np.not_equal
    return min((is_bad(*map(ticks, on_one_clock(a=a, b=b))) for a, b in readings), key=np.sum)


def _compare(rows: _Rows, other: _Rows, may_be_earlier: bool) -> None:
    faults = []
    levels, other_levels = rows.others, other.others
    if _share_a_clock(rows, other):
        faults.append(_bad_times(rows, other, may_be_earlier))
    elif other.index is not None:
        levels, other_levels = ([*filter(None, [r.bars]), *r.others] for r in (rows, other))
    if _is_numbered(rows) == _is_numbered(other):
        fewer, more = sorted((levels, other_levels), key=len)
        for level in fewer:
            # Levels may come in any order, so the one that agrees best is the counterpart.
            options = [level.differs(option) for option in more if level.is_like(option)]
            faults += [min(options, key=np.sum)] if options else []
    if any(fault.any() for fault in faults):
        _refuse(rows, other, int(np.logical_or.reduce(faults).argmax()))


def _is_numbered(rows: _Rows) -> bool:
    """One level of numbers may be row numbers, which only other row numbers can contradict."""
    return rows.index is not None and rows.index.dtype.kind in "iuf"


def _refuse(rows: _Rows, other: _Rows, row: int) -> NoReturn:
    raise ValueError(
        f"The rows of {rows.name} and {other.name} do not line up: in row {row:,}, "
        f"{rows.describe(row)} and {other.describe(row)}. Take the features with "
        "labels.align(features), and sort and select the rows of every input alike. If an index "
        "means nothing, drop it with reset_index(drop=True)."
    )
