"""Triple-barrier labels."""

from typing import Any, NamedTuple

import numpy as np

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs import price_checks
from spanlearn._inputs.events import read_events
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.scalars import check_choice, check_number
from spanlearn._types import Floats
from spanlearn.labels.horizon import read_horizon
from spanlearn.labels.parameters import EVENTS, RETURNS
from spanlearn.labels.result import DELISTED, TIMEOUT, Labels, make_labels, signs

# Pickles of format 1 look for Labels here.
__all__ = ["Labels", "triple_barrier"]


class _Candles(NamedTuple):
    open: Floats | None
    low: Floats | None
    high: Floats | None


@documented(events=EVENTS, returns=RETURNS)
def triple_barrier(
    close: Any,
    *,
    horizon: Any,
    width: Any = None,
    take_profit: float | None = 1.0,
    stop_loss: float | None = 1.0,
    events: Any = None,
    side: Any = None,
    open: Any = None,
    high: Any = None,
    low: Any = None,
    entry: str = "close",
    timeout: str = "sign",
    returns: str = "simple",
) -> Labels:
    """Label each event by the barrier that its price touches first.

    A position is entered at each event. It ends with a label of 1 when its return reaches the
    profit barrier, with -1 when it reaches the stop, and otherwise at the horizon. If the asset's
    prices stop before the table does, it ends at the last of them. An event is left out if the
    table ends before it does, or if its entry price, width or side is missing or zero.

    Parameters
    ----------
    %(close)s
    horizon : int, duration or Series of times
        An int counts the asset's own bars. A duration, such as "5D", ends on the first bar at
        least that long after the event. A Series indexed like `close` gives each event an end
        time, and the label ends on the last bar at or before it.
    width : float, Series or DataFrame, optional
        The barriers' unit, as a return: 0.02 is 2%. Without it the labels have a fixed horizon.
    take_profit : float or None, default=1.0
        The profit barrier's distance, in widths. None or 0 removes it.
    stop_loss : float or None, default=1.0
        The stop's distance, in widths. None or 0 removes it.
    %(events)s
    side : float, Series or DataFrame, optional
        Positive for a long position and negative for a short one. Labels are then 1 for a gain,
        and otherwise 0.
    open : Series or DataFrame, optional
        Opening prices, like `close`. A bar that opens past a barrier exits at its open.
    high : Series or DataFrame, optional
        Each bar's highest price, like `close`. With `low`, it shows touches within a bar.
    low : Series or DataFrame, optional
        Each bar's lowest price. A bar that touches both barriers counts as the stop.
    entry : {"close", "next_open"}, default="close"
        Whether to enter at the event bar's close, or at the next bar's open, which needs `open`.
        Either way the span starts on the event bar, and the horizon counts from it.
    timeout : {"sign", "zero"}, default="sign"
        The label of an event that touches neither barrier: the sign of its return, or 0.
    %(returns)s

    Returns
    -------
    Labels
        The classes, returns and spans, in order of time and then of asset.

    See Also
    --------
    volatility : A width that follows the market.
    cusum_events : Events on the bars that end a large move.
    trend_scanning : Labels from trends.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, chapter 3.

    Examples
    --------
    >>> labels = sl.triple_barrier([100, 98.5, 100, 103], horizon=3, width=0.01, take_profit=2)
    >>> labels.y.tolist(), labels.spans.end.tolist()
    ([-1, 1, 1], [1, 3, 3])
    """
    prices = Prices.measured_by(close, returns)
    if check_choice(timeout, "timeout", "sign", "zero") == "zero" and width is None:
        raise ValueError('With no width, timeout="zero" would make every label 0. Pass a width.')
    if check_choice(entry, "entry", "close", "next_open") == "next_open" and open is None:
        raise ValueError('entry="next_open" needs the opening prices. Pass open=.')
    profit, stop = (
        _read_multiple(take_profit, "take_profit"),
        _read_multiple(stop_loss, "stop_loss"),
    )
    widths = prices.align(np.inf if width is None else width, "width")
    price_checks.refuse_negative(prices.grid, widths, "width", "Use side= to go short.")
    sides = prices.align(1.0 if side is None else side, "side")
    is_event = read_events(prices, events)
    candles = _read_candles(prices, open=open, low=low, high=high)
    found = _core.triple_barrier(
        prices,
        open=candles.open,
        low=candles.low,
        high=candles.high,
        width=widths,
        side=sides if events is None else np.where(is_event, sides, 0.0),
        take_profit=profit,
        stop_loss=stop,
        horizon=read_horizon(prices, horizon, is_event),
        enters_at_next_open=entry == "next_open",
    )
    is_touch = (found["outcome"] != TIMEOUT) & (found["outcome"] != DELISTED)
    # A lone barrier may be far away on purpose, which shows when some event reaches it.
    if not prices.is_difference and (max(profit, stop) < np.inf or not is_touch.any()):
        price_checks.refuse_price_points(widths, min(profit, stop), "width")
    if not len(is_touch):
        raise ValueError(
            "No event resolves before the data ends with a width and a side that are not zero. "
            "Pass more prices or a shorter horizon."
        )
    y = signs(found["returns"])
    if timeout == "zero":
        y *= is_touch
    return make_labels(prices.grid, found, y if side is None else y > 0)


def _read_multiple(value: float | None, name: str) -> float:
    return np.inf if value is None else check_number(value, name, 0, np.inf) or np.inf


def _read_candles(prices: Prices, *, open: Any, low: Any, high: Any) -> _Candles:
    if (low is None) != (high is None):
        raise ValueError("Pass high and low together: one alone would favour its barrier.")
    opens, lows, highs = (
        None if table is None else _read_prices(prices, table, name)
        for name, table in (("open", open), ("low", low), ("high", high))
    )
    if lows is not None and highs is not None:
        price_checks.check_range(prices.grid, prices.values, lows, highs)
        if opens is not None:
            opens = price_checks.check_open(prices.grid, opens, lows, highs)
    elif opens is not None:
        price_checks.check_lone_open(prices.grid, opens, prices.values)
    return _Candles(open=opens, low=lows, high=highs)


def _read_prices(prices: Prices, table: Any, name: str) -> Floats:
    is_shared = len(np.shape(table)) < 2 and getattr(getattr(table, "index", 0), "nlevels", 1) < 2
    if prices.grid.n_assets > 1 and is_shared and (not prices.is_long or hasattr(table, "loc")):
        raise ValueError(
            f"{name} has one asset's prices, and close has {prices.grid.n_assets:,} assets. "
            "Give it the form of close."
        )
    values = np.ascontiguousarray(prices.align(table, name, whole=True))
    price_checks.check_size(prices.grid, values, name, prices.returns)
    return values
