"""Where spans lie in a table of prices."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spanlearn._inputs.grid import Grid, match_bars
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.times import clock_of, from_ticks, is_dated, on_one_clock, ticks
from spanlearn._types import Codes, Ints
from spanlearn.spans.arrays import SpanArrays
from spanlearn.spans.bars import locate_times
from spanlearn.spans.spans import Spans

_FIX = "Pass the prices that the labels were made from."


class SpansOnPrices(NamedTuple):
    """Each span's first bar, last bar and asset, as positions in the grid of the prices."""

    first: Ints
    last: Ints
    asset: Codes


def locate_spans(spans: Spans, prices: Prices) -> SpansOnPrices:
    first, last = _bars_of(spans.arrays, prices.grid)
    return SpansOnPrices(first=first, last=last, asset=_assets_of(spans.arrays, prices.grid))


def _bars_of(spans: SpanArrays, grid: Grid) -> tuple[Ints, Ints]:
    if spans.first is not None and spans.last is not None and _counts_these_bars(spans, grid):
        refuse_rows(spans.last >= grid.n_bars, "A span reaches outside close", _FIX)
        return spans.first, spans.last
    start, end, clock = spans.start, spans.end, spans.clock
    if spans.bars is not None and spans.clock is None and spans.bar_clock is not None:
        start, end, clock = spans.bars[start], spans.bars[end], spans.bar_clock
    times = on_one_clock(
        spans=from_ticks(start, clock), ends=from_ticks(end, clock), close=grid.times
    )
    starts, ends, bars = map(ticks, times)
    first, last = locate_times(starts, ends, bars, clock_of(times[0]), name="close", fix=_FIX)
    if spans.bars is None or with_room(grid.times).is_unique:
        return first, last
    # The spans' own bars tell which of several bars with one time they start and end on.
    match = match_bars(from_ticks(spans.bars, spans.bar_clock), grid.times, "close")
    own_first, own_last = match.bars[spans.first], match.bars[spans.last]
    is_exact = (own_first >= first) & (own_last >= own_first) & (own_last <= last)
    is_exact &= (bars[own_first] == bars[first]) & (bars[own_last] == bars[last])
    is_exact &= ~match.has_extra[spans.first] & ~match.has_extra[spans.last]
    return np.where(is_exact, own_first, first), np.where(is_exact, own_last, last)


def _counts_these_bars(spans: SpanArrays, grid: Grid) -> bool:
    """Whether the spans' bar positions are positions in these prices."""
    if spans.bars is None:
        return True
    if isinstance(grid.index, pd.RangeIndex) and not is_dated(grid.times) and spans.bar_clock:
        return grid.n_bars == len(spans.bars)
    return spans.bar_clock == clock_of(grid.times) and np.array_equal(spans.bars, ticks(grid.times))


def _assets_of(spans: SpanArrays, grid: Grid) -> Codes:
    if spans.assets is None or spans.codes is None:
        if grid.n_assets > 1:
            raise ValueError("close has several assets, so the spans need asset= to pick one.")
    elif grid.assets is not None:
        codes = grid.assets.get_indexer(spans.assets).take(spans.codes)
        refuse_rows(codes < 0, "A span's asset is not in close", "Pass the prices of every asset.")
        return codes.astype(np.uint32)
    elif np.ptp(spans.codes):
        raise ValueError("The spans have several assets, so close needs the prices of each.")
    return np.zeros(len(spans.start), dtype=np.uint32)
