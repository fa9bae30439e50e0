"""Sample weights that follow from the spans."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.scalars import check_number
from spanlearn._inputs.times import clock_of, is_dated, ticks
from spanlearn._types import Floats, Ints
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans, as_spans


def return_attribution(spans: Any, close: Any) -> Floats:
    """Weigh each label by the size of its share of the log returns it earns, with mean 1.

    A label earns the returns into the bars after its start, up to its end, and shares each with
    the other labels of its asset that earn it.

    Parameters
    ----------
    spans : Spans or t1 Series
    close : Series, or for a panel a frame with a column for each asset
        Its index serves as the bars. Across a gap, the last price stands.

    Examples
    --------
    >>> sl.return_attribution(sl.Spans([0, 1], [1, 2]), [100, 110, 133.1]).round(3).tolist()
    [0.667, 1.333]
    """
    spans, prices = as_spans(spans), Prices(close)
    first, last = _rows_of(spans, prices)
    columns = _columns_of(spans, prices)
    entry, exit_ = prices.values[first, columns], prices.values[last, columns]
    if np.isnan(entry).any() or np.isnan(exit_).any():
        filled = pd.DataFrame(prices.values).ffill().to_numpy()
        entry, exit_ = filled[first, columns], filled[last, columns]
        refuse_rows(np.isnan(entry), "A span starts before its first price", "Drop those rows.")
    weights = _core.return_attribution(Intervals(first, last, spans.arrays.codes), entry, exit_)
    if not weights.any():
        raise ValueError("No label earns any return, so there is nothing to weigh them by.")
    weights /= weights.mean()
    return weights


def _rows_of(spans: Spans, prices: Prices) -> tuple[Ints, Ints]:
    """Each span's first and last row of the prices."""
    times = prices.times
    if spans.arrays.bars is None:
        is_positional = spans.arrays.clock is None
    else:
        same_bars = spans.arrays.bar_clock == clock_of(times) and np.array_equal(
            spans.arrays.bars, ticks(times)
        )
        is_bare = isinstance(prices.index, pd.RangeIndex) and len(times) == len(spans.arrays.bars)
        is_positional = same_bars or (is_bare and spans.arrays.bar_clock is not None)
    fix = "Pass the prices that the labels were made from."
    if not is_positional:
        start, end, bars = spans.start, spans.end, spans.bars
        if bars is not None and is_dated(bars) and not is_dated(start):
            start, end = bars[start], bars[end]
        spans = Spans(start, end, bars=times)
        refuse_rows((start < times[0]) | (end > times[-1]), "A span reaches outside close", fix)
    first, last, _ = spans.arrays.on_bars()
    refuse_rows(last >= len(times), "A span reaches outside close", fix)
    return first, last


def _columns_of(spans: Spans, prices: Prices) -> Ints | int:
    if spans.arrays.assets is None or spans.arrays.codes is None:
        if prices.values.shape[1] > 1:
            raise ValueError("close has several assets, so the spans need asset= to pick one.")
        return 0
    if prices.assets is None:
        if np.ptp(spans.arrays.codes):
            raise ValueError("The spans have several assets, so close needs a column for each.")
        return 0
    columns = prices.assets.get_indexer(spans.arrays.assets)[spans.arrays.codes]
    refuse_rows(columns < 0, "A span's asset is not in close", "Give each asset a column.")
    return columns


def time_decay(spans: Any, oldest: float) -> Floats:
    """Weights that fall linearly in cumulative uniqueness, from 1 for the newest label.

    Parameters
    ----------
    spans : Spans or t1 Series
        Labels that start on the same bar weigh the same, whatever their asset.
    oldest : float in (-1, 1]
        The weight at zero cumulative uniqueness. If negative, that oldest share weighs nothing.

    Examples
    --------
    >>> sl.time_decay(sl.Spans([0, 1, 2, 3], [0, 1, 2, 3]), 0.0).tolist()
    [0.25, 0.5, 0.75, 1.0]
    """
    return _core.time_decay(
        as_spans(spans).arrays.on_bars(), check_number(oldest, "oldest", -1, 1, "(]")
    )
