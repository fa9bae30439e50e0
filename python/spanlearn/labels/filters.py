"""Barrier widths and event times. Each value depends on its own bar and earlier ones only."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.price_checks import refuse_negative, refuse_price_points
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.scalars import check_integer, check_number
from spanlearn.labels.parameters import RETURNS


@documented(returns=RETURNS)
def volatility(
    close: Any, *, span: float = 100, min_periods: int = 2, returns: str = "simple"
) -> pd.Series | pd.DataFrame:
    """Estimate the standard deviation of one-bar returns, with exponential weights.

    Parameters
    ----------
    %(close)s
    span : float, default=100
        How slowly old returns fade, as in the `ewm` of pandas.
    min_periods : int, default=2
        The result is NaN until the asset has this many returns.
    %(returns)s

    Returns
    -------
    Series or DataFrame
        The deviations, in the form of `close`, with NaN where it has no price. Each uses the
        return into its own bar and the earlier ones.

    See Also
    --------
    triple_barrier : Takes a multiple of this as its `width`.

    Examples
    --------
    >>> sl.volatility([100, 101, 100, 101]).round(3).tolist()
    [nan, nan, 0.014, 0.011]
    """
    prices = Prices.measured_by(close, returns)
    deviations = _core.volatility(
        prices,
        span=check_number(span, "span", 1, np.inf, "()"),
        min_periods=check_integer(min_periods, "min_periods", 2),
    )
    return prices.like(deviations)


@documented(returns=RETURNS)
def cusum_events(close: Any, threshold: Any, *, returns: str = "simple") -> pd.Index:
    """Find the bars on which log returns have added up, either way, to more than a threshold.

    This is the symmetric CUSUM filter. One sum follows rises and another falls. Neither crosses
    zero, and the one that passes the threshold marks an event and starts over.

    Parameters
    ----------
    %(close)s
    threshold : float, Series or DataFrame
        The size of a move, as a return. On a bar where it is missing, both sums start over.
    %(returns)s

    Returns
    -------
    Index
        The events' times in order, or (time, asset) pairs if there are several assets. If `close`
        is indexed by (asset, time), so are the pairs.

    See Also
    --------
    triple_barrier : Takes these as its `events`.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, section 2.5.2.

    Examples
    --------
    >>> sl.cusum_events([100, 101, 103, 102, 99], 0.025).tolist()
    [2, 4]
    """
    prices = Prices.measured_by(close, returns)
    if np.isscalar(threshold):
        check_number(threshold, "threshold", 0, np.inf, "()")
    limits = prices.align(threshold, "threshold", whole=True)
    refuse_negative(prices.grid, limits, "threshold", "Pass the size of a move.")
    found = _core.cusum_events(prices, threshold=limits)
    if not (len(found["bar"]) or prices.is_difference):
        refuse_price_points(limits, 1.0, "threshold")
    events = prices.grid.label(found["bar"], found["asset"])
    return events.swaplevel() if prices.time_level else events
