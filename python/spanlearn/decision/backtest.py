"""From the sizes of bets to positions and returns."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import as_floats, check_length, from_polars
from spanlearn._inputs.scalars import check_integer, check_number
from spanlearn._types import Floats
from spanlearn.decision.result import Backtest
from spanlearn.decision.returns import bars_in_a_year
from spanlearn.spans.on_prices import locate_spans
from spanlearn.spans.spans import as_spans


@documented()
def backtest(size: Any, close: Any, *, spans: Any, cost: float, lag: int = 0) -> Backtest:
    """Hold each bet over its label's span, and work out the returns after costs.

    An asset's position is the mean of its open bets. Its return on a bar is the position held
    into that bar times the price's simple return, less `cost` times the change of position on
    that bar. The portfolio's return is the mean over the assets that are listed on the bar.

    Parameters
    ----------
    size : float, or array-like of shape (n_labels,) or (n_labels, n_paths)
        Each label's bet, such as `bet_size` gives, where 1 is fully long and -1 is fully short.
        A size of 0 is a bet to stay out. NaN marks a label that was not tested, and is no bet.
    %(close)s
    %(spans)s
    cost : float
        What a trade costs, as a share of the value traded. Five basis points are 0.0005.
    lag : int, default=0
        How many of the asset's own bars later each bet opens and closes. With 0, it trades at
        the closes on which its span starts and ends.

    Returns
    -------
    Backtest
        The `returns` and `positions`, with a `summary` and a `plot`.

    See Also
    --------
    bet_size : Sizes from predicted probabilities.
    deflated_sharpe_ratio : The correction for having run many backtests.

    References
    ----------
    López de Prado, M. (2018). Advances in Financial Machine Learning, chapters 10 and 14.

    Examples
    --------
    >>> close, spans = [100, 101, 103, 102, 99, 100], sl.Spans([0, 1, 2], [3, 4, 5])
    >>> result = sl.backtest([1, 0.5, -1], close, spans=spans, cost=0.001)
    >>> result.positions.round(2).tolist()
    [1.0, 0.75, 0.17, -0.25, -1.0, 0.0]
    """
    spans, size, prices = as_spans(spans), from_polars(size), Prices(close)
    sizes = _read_sizes(size, len(spans))
    check_rows(spans, size=size)
    cost, lag = _read_cost(cost), check_integer(lag, "lag", 0)
    where = locate_spans(spans, prices)
    if np.array_equal(where.first, where.last):
        raise ValueError(
            "Every span starts and ends on the same bar, so no bet is ever open. End each span "
            "on the bar of its outcome."
        )
    paths = [
        _core.backtest(np.ascontiguousarray(path), prices, spans=where, cost=cost, lag=lag)
        for path in np.atleast_2d(sizes.T)
    ]
    if any(path["start"] == path["stop"] for path in paths):
        raise ValueError("A column of size is all NaN, so nothing was tested. Drop that column.")
    names = (
        size.columns if isinstance(size, pd.DataFrame) else pd.RangeIndex(len(paths), name="path")
    )

    def by_bar(
        field: Literal["returns", "turnover", "later_returns"],
        stop: Literal["stop", "later_stop"] = "stop",
    ) -> pd.Series | pd.DataFrame:
        bars = slice(min(path["start"] for path in paths), max(path[stop] for path in paths))
        columns, index = [path[field][bars] for path in paths], prices.index[bars]
        if sizes.ndim == 1:
            return pd.Series(columns[0], index, name=field, copy=False)
        return pd.DataFrame(np.transpose(columns), index, names, copy=False)

    positions = [prices.like(path["positions"]) for path in paths]
    return Backtest(
        returns=by_bar("returns"),
        positions=positions[0] if sizes.ndim == 1 else pd.concat(positions, axis=1, keys=names),
        turnover=by_bar("turnover"),
        returns_one_bar_later=by_bar("later_returns", "later_stop"),
        cost=cost,
        bars_per_year=bars_in_a_year(prices.grid.times),
    )


def _read_sizes(size: Any, n_labels: int) -> Floats:
    sizes = as_floats(size, "size")
    if sizes.ndim > 2 or not sizes.size:
        raise ValueError(
            "size must have a row for each label, and one column or a column for each path. Its "
            f"shape is {sizes.shape}. Turn probabilities into sizes with bet_size."
        )
    if not sizes.ndim:
        return np.full(n_labels, sizes)
    check_length(len(sizes), "size", n_labels, "spans")
    return sizes


def _read_cost(cost: Any) -> float:
    if check_number(cost, "cost", 0, np.inf) >= 1:
        raise ValueError(
            f"cost={cost} is the whole value traded, or more. Five basis points are cost=0.0005."
        )
    return float(cost)
