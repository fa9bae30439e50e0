"""Barrier widths and event times. Each value depends on its own bar and earlier ones only."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.scalars import check_integer, check_number


def volatility(close: Any, *, span: float = 100, min_periods: int = 2) -> pd.Series | pd.DataFrame:
    """The exponentially weighted deviation of one-bar simple returns, shaped like `close`.

    Parameters
    ----------
    close : Series, or a frame with a column for each asset
        A missing price is a bar on which the asset did not trade. Its result is NaN.
    span : float
        As in pandas' `ewm`.
    min_periods : int
        The result is NaN until there are this many returns.

    Examples
    --------
    >>> sl.volatility([100, 101, 100, 101]).round(3).tolist()
    [nan, nan, 0.014, 0.011]
    """
    prices = Prices(close)
    span = check_number(span, "span", 1, np.inf, "()")
    return prices.like(
        _core.volatility(prices.values, span, check_integer(min_periods, "min_periods", 2))
    )


def cusum_events(close: Any, threshold: Any) -> pd.Index:
    """The bars on which log returns have added up, either way, to more than the threshold.

    Parameters
    ----------
    close : Series, or a frame with a column for each asset
    threshold : float, Series or frame
        On a bar where it is missing, the sums start over.

    Returns
    -------
    Times, or (time, asset) pairs for a frame: the `events` of `triple_barrier`.

    Examples
    --------
    >>> sl.cusum_events([100, 101, 103, 102, 99], 0.025).tolist()
    [2, 4]
    """
    prices = Prices(close)
    if np.isscalar(threshold):
        check_number(threshold, "threshold", 0, np.inf, "()")
    limits = prices.align(threshold, "threshold")
    refuse_rows(limits < 0, "threshold is negative", "Pass the size of a move.")
    events = _core.cusum_events(prices.values, limits)
    return prices.cells(*np.divmod(np.flatnonzero(events), events.shape[1]))
