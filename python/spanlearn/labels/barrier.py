"""Triple-barrier labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.prices import Prices, check_prices
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.scalars import check_choice, check_integer, check_number, is_integer
from spanlearn._inputs.times import is_dated, is_duration, nanoseconds_in, read_duration, ticks
from spanlearn._storage.stored import Stored
from spanlearn._types import Floats, Ints
from spanlearn.spans.spans import Spans, between_bars

# In the order of the core's outcome codes.
_BARRIERS = pd.CategoricalDtype(["timeout", "take_profit", "stop_loss", "both"])
_TIMEOUT, _TAKE_PROFIT = 0, 1


@dataclass(frozen=True, eq=False, repr=False)
class Labels(Stored):
    """What `triple_barrier` returns. Index it with a slice, a mask or row positions.

    Attributes
    ----------
    y : Series
        The labels, indexed by event time or by (time, asset), in order of time.
    returns : Series
        The position's simple return at its exit.
    barrier : Series
        "take_profit", "stop_loss", "timeout", or "both" for a bar that touched the two.
    spans : Spans
        With their bars and assets.
    """

    y: pd.Series
    returns: pd.Series
    barrier: pd.Series
    spans: Spans

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Labels":
        if (
            isinstance(rows, pd.Series)
            and rows.dtype.kind == "b"
            and not rows.index.equals(self.y.index)
        ):
            rows = rows.loc[self.y.index]
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows)
        spans = self.spans[rows]
        return Labels(self.y.iloc[rows], self.returns.iloc[rows], self.barrier.iloc[rows], spans)

    def __repr__(self) -> str:
        return f"Labels({self.y.value_counts().sort_index().to_dict()}, {self.spans!r})"


def triple_barrier(
    close: Any,
    *,
    horizon: Any,
    width: Any = None,
    take_profit: float | None = 1.0,
    stop_loss: float | None = 1.0,
    events: Any = None,
    side: Any = None,
    high: Any = None,
    low: Any = None,
    timeout: str = "sign",
) -> Labels:
    """Label each event by the barrier that its price touches first.

    Entry is at the event bar's close. An event is left out if the data ends before it resolves,
    or if its price, width or side is missing or zero.

    Parameters
    ----------
    close : Series, or a frame with a column for each asset
        A missing price is a bar on which the asset did not trade.
    horizon : int or duration
        The asset's own bars, or a time such as "5D", which ends on the first bar that late.
    width : float, Series or frame, optional
        The barriers' unit, as a simple return. Without it the labels have a fixed horizon.
    take_profit, stop_loss : float or None
        Each barrier's distance in widths. None or 0 removes the barrier.
    events : times, (time, asset) pairs or a boolean mask, optional
        The default is every bar.
    side : float, Series or frame, optional
        Positive for long and negative for short. Labels are then 1 for a gain, and otherwise 0.
    high, low : shaped like `close`, optional
        Touches are read from them. A bar that touches both barriers counts as the stop.
    timeout : "sign" or "zero"
        The label of an event that touches neither barrier.

    Examples
    --------
    >>> labels = sl.triple_barrier([100, 98.5, 100, 103], horizon=3, width=0.01, take_profit=2)
    >>> labels.y.tolist(), labels.spans.end.tolist()
    ([-1, 1, 1], [1, 3, 3])
    """
    prices = Prices(close)
    if check_choice(timeout, "timeout", "sign", "zero") == "zero" and width is None:
        raise ValueError('With no width, timeout="zero" would make every label 0. Pass a width.')
    widths = prices.align(np.inf if width is None else width, "width")
    refuse_rows(widths < 0, "width is negative", "Use side= to go short.")
    sides = prices.align(1.0 if side is None else side, "side")
    if events is not None:
        sides = np.where(prices.mark(events), sides, 0.0)
    first, last, codes, returns, outcome = _core.triple_barrier(
        prices.values,
        *_read_range(prices, low, high),
        widths,
        sides,
        _read_multiple(take_profit, "take_profit"),
        _read_multiple(stop_loss, "stop_loss"),
        *_read_horizon(prices, horizon),
    )
    if not len(first):
        raise ValueError(
            "No event resolves before the data ends with a width and a side that are not zero. "
            "Pass more prices or a shorter horizon."
        )
    timed_out = outcome == _TIMEOUT
    gains, losses = outcome == _TAKE_PROFIT, outcome > _TAKE_PROFIT
    if timeout == "sign":
        gains, losses = gains | (timed_out & (returns > 0)), losses | (timed_out & (returns < 0))
    y = gains.view(np.int8) if side is not None else gains.view(np.int8) - losses
    index = prices.cells(first, codes)
    return Labels(
        pd.Series(y.astype(np.int64), index, name="y", copy=False),
        pd.Series(returns, index, name="returns", copy=False),
        pd.Series(pd.Categorical.from_codes(outcome, dtype=_BARRIERS), index, name="barrier"),
        between_bars(first, last, prices.times, codes, prices.assets),
    )


def _read_multiple(value: float | None, name: str) -> float:
    return np.inf if value is None else check_number(value, name, 0, np.inf) or np.inf


def _read_range(prices: Prices, low: Any, high: Any) -> tuple[Floats, Floats]:
    if low is None and high is None:
        return prices.values, prices.values
    if low is None or high is None:
        raise ValueError("Pass high and low together: one alone would favour its barrier.")
    lows, highs = prices.align(low, "low"), prices.align(high, "high")
    check_prices(lows, "low")
    check_prices(highs, "high")
    refuse_rows(highs < lows, "high is below low", "Check that the two are not swapped.")
    return lows, highs


def _read_horizon(prices: Prices, horizon: Any) -> tuple[int, Ints | None]:
    if is_integer(horizon):
        return check_integer(horizon, "horizon", 1), None
    if not (is_duration(horizon) and is_dated(prices.times)):
        raise TypeError(
            "horizon must be a whole number of bars, or a duration such as '5D' if close is "
            f"indexed by time, not {horizon!r}."
        )
    nanoseconds = read_duration(horizon, "horizon")
    if not nanoseconds:
        raise ValueError("horizon must be longer than zero.")
    return min(-(-nanoseconds // nanoseconds_in(prices.times.unit)), 2**64 - 1), ticks(prices.times)
