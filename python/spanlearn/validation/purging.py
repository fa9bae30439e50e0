"""The one rule by which every splitter cuts folds and purges them."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from spanlearn._core import select_rows
from spanlearn._inputs.scalars import check_integer, check_number, is_integer
from spanlearn._inputs.times import is_duration, nanoseconds_in, read_duration
from spanlearn._types import Ints
from spanlearn.spans.spans import Spans

# The earliest and latest start of each run of labels.
Blocks = list[tuple[int, int]]
_BALANCING_SWEEPS = 1000


def cut_groups(spans: Spans, n_groups: int) -> Blocks:
    """Runs of labels in order of start, as equal in size as tied starts allow."""
    starts = spans.arrays.start
    if (starts[1:] < starts[:-1]).any():
        starts = np.sort(starts)
    options = np.flatnonzero(starts[1:] != starts[:-1]) + 1
    if len(options) + 1 < n_groups:
        raise ValueError(
            f"{n_groups:,} groups of labels need as many distinct starts, and there are "
            f"{len(options) + 1:,}. Lower n_splits."
        )
    cuts = np.arange(1, n_groups)
    size, extra = divmod(len(starts), n_groups)
    nearest = _nearest(options, 2 * (cuts * size + np.minimum(cuts, extra)))
    # Heavy ties can draw two cuts to one place, so each keeps room for its neighbours.
    slack = np.maximum.accumulate(nearest - cuts + 1).clip(0, len(options) - len(cuts))
    bounds = np.r_[0, options[slack + cuts - 1], len(starts)]
    for _ in range(_BALANCING_SWEEPS):
        # Moving a cut towards the middle of its neighbours evens out its two groups.
        before = bounds.copy()
        for moved in (cuts[::2], cuts[1::2]):
            doubled = bounds[moved - 1] + bounds[moved + 1]
            better = options[_nearest(options, doubled)]
            is_better = np.abs(2 * better - doubled) < np.abs(2 * bounds[moved] - doubled)
            bounds[moved] = np.where(is_better, better, bounds[moved])
        if (bounds == before).all():
            break
    return list(zip(starts[bounds[:-1]].tolist(), starts[bounds[1:] - 1].tolist(), strict=True))


def _nearest(options: Ints, doubled: Ints) -> Ints:
    """The position of the option nearest to each half of `doubled`, the later one on a tie."""
    above = np.searchsorted(options, (doubled + 1) // 2).clip(max=len(options) - 1)
    below = (above - 1).clip(min=0)
    return np.where(doubled < options[below] + options[above], below, above)


def check_extent(extent: Any, name: str) -> None:
    if is_integer(extent):
        check_integer(extent, name, 0)
    elif is_duration(extent):
        read_duration(extent, name)
    else:
        check_number(extent, f"{name}, as a fraction of the whole range,", 0, 1, "[)")


class Ruler:
    """Moves a time by an extent: a number of bars, a duration, or a fraction of the range."""

    def __init__(self, spans: Spans, extent: Any, name: str) -> None:
        self._bars: Ints | None = None
        if is_integer(extent):
            self._length = int(extent)
            if self._length:
                spans.arrays.on_bars()  # Raises for timestamps without bars.
                is_on_bar_times = (spans.arrays.clock is None) == (spans.arrays.bar_clock is None)
                self._bars = spans.arrays.bars if is_on_bar_times else None
        elif is_duration(extent):
            if spans.arrays.clock is None:
                raise TypeError(f"{name} is a duration, and the spans are integers. Count bars.")
            self._length = read_duration(extent, name) // nanoseconds_in(spans.arrays.clock[0])
        else:
            # The decimal that the user wrote: 0.29 of 100 bars is 29, not 28.999...
            whole = int(spans.arrays.end.max()) - int(spans.arrays.start.min())
            self._length = math.floor(Fraction(str(float(extent))) * whole)

    def after(self, time: int) -> int:
        if self._bars is None:
            return min(time + self._length, 2**63 - 1)
        bar = int(np.searchsorted(self._bars, time, "right")) - 1 + self._length
        return max(time, int(self._bars[min(bar, len(self._bars) - 1)]))

    def before(self, time: int) -> int:
        if self._bars is None:
            return max(time - self._length, 1 - 2**63)
        bar = int(np.searchsorted(self._bars, time)) - self._length
        return min(time, int(self._bars[max(bar, 0)]))


def rows_of(spans: Spans, blocks: Blocks) -> Ints:
    return select_rows(spans.arrays.start, spans.arrays.start, blocks, True)


def purge(spans: Spans, blocks: Blocks, embargo: Ruler) -> tuple[Ints, Ints]:
    """The rows whose spans miss every block's window, and the rows that the blocks test.

    A block's window runs from its earliest start to its latest end, plus the embargo.
    """
    tested = rows_of(spans, blocks)
    parts = [tested] if len(blocks) == 1 else [rows_of(spans, [block]) for block in blocks]
    ends = [embargo.after(int(spans.arrays.end.take(rows).max())) for rows in parts]
    windows = [(earliest, end) for (earliest, _), end in zip(blocks, ends, strict=True)]
    return select_rows(spans.arrays.start, spans.arrays.end, windows, False), tested
