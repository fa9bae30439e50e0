"""Which asset and bar each row of a table belongs to."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.times import (
    is_dated,
    looks_like_times,
    on_one_clock,
    read_times,
    ticks,
)
from spanlearn._types import Array, Codes, Ints, Mask

TIME_NAME = re.compile(r"(.*[_ ])?(time|date|datetime|timestamp|day|bar|start)|t0?|ts|dt", re.I)
ASSET_NAME = re.compile(r"(.*[_ ])?(asset|ticker|symbol|id|sid|code|permno|permco|gvkey)", re.I)
_WRITTEN_DATE = re.compile(r"\d+([/.-]\d+[/.-]|\W?[A-Za-z]{3}\W?)\d\d")


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a table, asset after asset, each asset in order of time.

    A cell is a pair of an asset and a bar that the table has. If A has bars 0, 1 and 3, and B has
    bars 2 and 3, then `bars` is 0, 1, 3, 2, 3 and `offsets` is 0, 3, 5.
    """

    # The bars' times, in order and perhaps tied, and the same bars as the user labelled them.
    times: pd.Index
    index: pd.Index
    # None for a single series.
    assets: pd.Index | None
    # Where each asset's cells begin, and then their number.
    offsets: Ints
    # Each cell's bar. None if every asset has every bar.
    bars: Ints | None = None
    # Each cell's position in the table, read column by column. None if they lie alike.
    rows: Ints | None = None

    @classmethod
    def full(cls, times: pd.Index, index: pd.Index, assets: pd.Index | None) -> Self:
        n_assets = 1 if assets is None else len(assets)
        return cls(times, index, assets, np.arange(n_assets + 1, dtype=np.int64) * len(times))

    @property
    def n_bars(self) -> int:
        return len(self.times)

    @property
    def n_assets(self) -> int:
        return len(self.offsets) - 1

    def cell_bars(self) -> Ints:
        return np.tile(np.arange(self.n_bars), self.n_assets) if self.bars is None else self.bars

    def cell_assets(self) -> Codes:
        return np.arange(self.n_assets, dtype=np.uint32).repeat(np.diff(self.offsets))

    def asset_of(self, cells: Any) -> Any:
        return np.searchsorted(self.offsets, cells, "right") - 1

    def bar_of(self, cells: Any) -> Any:
        return cells % self.n_bars if self.bars is None else self.bars[cells]

    def gather(self, flat: Array) -> Array:
        """Each cell's value, from values that lie as the table's do."""
        return flat if self.rows is None else flat.take(self.rows)

    def keep(self, is_kept: Mask) -> Self:
        cells = np.flatnonzero(is_kept)
        offsets = np.searchsorted(cells, self.offsets)
        rows = cells if self.rows is None else self.rows.take(cells)
        return replace(self, offsets=offsets, bars=self.cell_bars().take(cells), rows=rows)

    def find(self, bars: Ints, codes: Codes) -> Ints:
        """Each asset's last cell at or before the bar, or -1 if it has none yet."""
        return _core.find_cells(self, bars=bars, assets=codes)

    def rows_at(self, bars: Ints, codes: Array | None) -> Ints:
        """The table's row for each bar and asset, or -1 if it has none or either of them is -1."""
        if codes is None:
            cells, is_found = bars, bars >= 0
        else:
            cells = self.find(bars, np.maximum(codes, 0).astype(np.uint32, copy=False))
            is_found = (cells >= 0) & (codes >= 0)
            if self.bars is not None and len(self.bars):
                is_found &= self.bars.take(cells) == bars
        return np.where(is_found, cells if self.rows is None else self.rows.take(cells), -1)

    def label(self, bars: Ints, codes: Codes) -> pd.Index:
        """An index of times, or of (time, asset) for a panel."""
        if self.assets is None:
            return self.index.take(bars)
        times = self.index
        if not with_room(times).is_unique:
            positions, times = pd.factorize(times)
            bars = positions[bars]
        return pd.MultiIndex(
            levels=[times, self.assets],
            codes=[bars, codes],
            names=[self.index.name or "time", self.assets.name or "asset"],
            verify_integrity=False,
        )


def read_grid(index: pd.Index, name: str, level: int = 0) -> Grid:
    """The grid of an index in any order: of times, or of pairs whose times are in `level`."""
    if index.empty:
        raise ValueError(f"{name} is empty. Pass a table that has rows.")
    is_long = isinstance(index, pd.MultiIndex)
    if is_long:
        labels, codes = index.levels[level], index.codes[level]
        assets, asset_codes = index.levels[1 - level], index.codes[1 - level]
        if min(codes.min(), asset_codes.min()) < 0:
            is_missing = (codes < 0) | (asset_codes < 0)
            refuse_rows(is_missing, f"{name} lacks a time or an asset", "Drop those rows.")
        times = read_times(labels, f"The index of {name}")
    else:
        times = read_times(index, f"The index of {name}")
        if times.is_monotonic_increasing:
            return Grid.full(times, index, None)
        codes, times = with_room(times).factorize()
        labels, asset_codes = times, np.zeros(len(index), dtype=np.int32)
    if not times.is_monotonic_increasing:
        order = times.argsort()
        times, labels, codes = times[order], labels[order], order.argsort().take(codes)
    found = _core.arrange_rows(
        times=np.ascontiguousarray(codes, dtype=np.int32),
        assets=np.ascontiguousarray(asset_codes, dtype=np.int32),
        n_times=len(times),
        n_assets=len(assets) if is_long else 1,
    )
    if found["unordered_repeat"] is not None:
        raise ValueError(
            f"{name} repeats {index[found['unordered_repeat']]} and is not in order of time, so "
            "the repeats cannot be ordered. Drop them, or sort the rows as they happened."
        )
    if (found["repeats"] != 1).any():
        times, labels = times.repeat(found["repeats"]), labels.repeat(found["repeats"])
    if not is_long:
        return replace(Grid.full(times, labels, None), rows=found["rows"])
    # A slice of a table keeps the names of assets that it no longer has.
    is_used = np.diff(found["offsets"]) > 0
    offsets = found["offsets"][np.append(True, is_used)]
    return Grid(times, labels, assets[is_used], offsets, found["bars"], found["rows"])


def time_level(index: pd.MultiIndex, name: str) -> int | None:
    """Which of two levels holds the times, or None if both could and nothing tells them apart."""
    if index.nlevels != 2:
        raise ValueError(f"{name} has {index.nlevels} levels. Index it by time and asset alone.")
    first, second = (_time_evidence(level) for level in index.levels)
    return None if first == second else int(second > first)


def _time_evidence(level: pd.Index) -> tuple[bool, int, bool, bool]:
    """Signs that a level holds times, the strongest first."""
    name = str(level.name)
    by_name = bool(TIME_NAME.fullmatch(name)) - bool(ASSET_NAME.fullmatch(name))
    try:
        times = read_times(level, "level")
    except (TypeError, ValueError):
        # Dates that cannot be read must still be taken for the times, which then fail.
        return bool(len(level) and _WRITTEN_DATE.match(str(level[0]))), by_name, False, False
    return is_dated(times), by_name, True, is_dated(times) or looks_like_times(ticks(times))


def time_level_beside(index: pd.MultiIndex, name: str, times: pd.Index, assets: Any) -> int:
    """`time_level`, where known bars and assets settle what the index leaves open."""
    level = time_level(index, name)
    if level is not None:
        return level
    levels = index.remove_unused_levels().levels
    fits = [
        levels[at].isin(with_room(times)).mean()
        + (0 if assets is None else levels[1 - at].isin(assets).mean())
        for at in (0, 1)
    ]
    return int(fits[1] > fits[0])


@dataclass(frozen=True, eq=False)
class BarMatch:
    """How the bars of the prices appear among the times of another table."""

    # For each bar, the table's bar, or -1.
    bars: Ints
    # The bars whose time the table has more often than the prices do, and less often but once.
    has_extra: Mask
    has_fewer: Mask


def match_bars(bars: pd.Index, times: pd.Index, name: str) -> BarMatch:
    """Match two sorted indexes. Tied times are paired from the last one back.

    A time that is given once thus means the last of its bars. What was known at some moment of
    that time is certainly known by then, so no value ever moves to an earlier bar.
    """
    own, other = map(ticks, on_one_clock(**{"the prices": bars, name: times}))
    first, last = _core.locate(own, own, other)
    count, needed = last - first + 1, np.ones(1, dtype=np.int64)
    if not with_room(bars).is_unique:
        own_first, own_last = _core.locate(own, own, own)
        last, needed = last - (own_last - np.arange(len(own))), own_last - own_first + 1
    return BarMatch(
        bars=np.where(last >= first, last, -1),
        has_extra=count > needed,
        has_fewer=(count > 0) & (count < needed),
    )


def match_rows(
    table: Grid, name: str, times: pd.Index, *, bars: Ints, codes: Array | None, whole: bool = False
) -> Ints:
    """The table's row for each of `bars`, which index `times`, and of its own asset `codes`.

    A row that it lacks is -1. With `whole`, it must have all the bars of a tied time, or none.
    """
    match = match_bars(times, table.times, name)
    is_unclear = match.has_extra | (whole & match.has_fewer)
    if is_unclear.any() and is_unclear[bars].any():
        bar = bars[is_unclear[bars].argmax()]
        raise ValueError(
            f"{name} repeats the time {times[bar]} {'more' if match.has_extra[bar] else 'less'} "
            "often than the prices do. Give it one row for each bar, or for a panel index it by "
            "(time, asset)."
        )
    return table.rows_at(match.bars.take(bars), codes)
