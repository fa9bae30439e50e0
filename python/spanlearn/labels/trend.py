"""Trend-scanning labels."""

from typing import Any

import numpy as np

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.events import read_events
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.scalars import check_integer
from spanlearn.labels.parameters import EVENTS, RETURNS
from spanlearn.labels.result import DELISTED, Labels, make_labels, signs


@documented(events=EVENTS, returns=RETURNS)
def trend_scanning(
    close: Any,
    *,
    min_horizon: int,
    max_horizon: int,
    events: Any = None,
    returns: str = "simple",
) -> Labels:
    """Label each event by the direction of the clearest trend that follows it.

    For each horizon, a line is fitted to the log prices from the event's bar to that many bars
    later. The slope whose t-value is largest in size gives the label its sign. Choosing it reads
    every horizon, so the span ends at the longest. An event is left out if the table ends first.
    If only its asset's prices do, the horizons are cut to the bars that are left.

    Parameters
    ----------
    %(close)s
    min_horizon : int
        The shortest horizon, in the asset's own bars. It is at least 2, which is three prices.
    max_horizon : int
        The longest horizon.
    %(events)s
    %(returns)s

    Returns
    -------
    Labels
        `y` is 1 or -1, or 0 for flat prices, and `t_values` holds the chosen t-values. `returns`
        runs over the whole span.

    See Also
    --------
    triple_barrier : Labels from a profit barrier, a stop and a horizon.

    References
    ----------
    M. López de Prado, *Machine Learning for Asset Managers*, Cambridge, 2020, section 5.4.

    Examples
    --------
    >>> labels = sl.trend_scanning([100, 101, 103, 102, 99, 97], min_horizon=2, max_horizon=3)
    >>> labels.y.tolist(), labels.t_values.round(1).tolist(), labels.spans.end.tolist()
    ([1, -1, -1], [5.3, -0.9, -7.8], [3, 4, 5])
    """
    prices = Prices.measured_by(close, returns)
    shortest = check_integer(min_horizon, "min_horizon", 2)
    found = _core.trend_scanning(
        prices,
        is_event=read_events(prices, events),
        min_horizon=shortest,
        max_horizon=check_integer(max_horizon, "max_horizon", shortest),
    )
    if not len(found["first"]):
        raise ValueError(
            "No event has max_horizon bars after it. Pass more prices or a shorter max_horizon."
        )
    y = signs(np.asarray(found["t_values"]))
    # With one price left before a delisting there is no t-value, but there is a direction.
    last_steps = np.flatnonzero((found["outcome"] == DELISTED) & (y == 0))
    y[last_steps] = signs(found["returns"][last_steps])
    return make_labels(prices.grid, found, y)
