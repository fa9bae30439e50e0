"""Sample weights that follow from the spans."""

from typing import Any

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.prices import Prices
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.scalars import check_number
from spanlearn._types import Floats
from spanlearn.labels.parameters import RETURNS
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.on_prices import locate_spans
from spanlearn.spans.spans import as_spans


@documented(returns=RETURNS)
def return_attribution(spans: Any, close: Any, *, returns: str = "simple") -> Floats:
    """Weigh each label by the size of its share of the log returns that it earns.

    A label earns the returns into the bars after its start, up to its end, and shares each
    equally with the other labels of its asset that earn it. Across a gap, the last price stands.

    Parameters
    ----------
    %(spans)s
    %(close)s
    %(returns)s

    Returns
    -------
    ndarray of shape (n_labels,)
        The weights, with mean 1. They depend on the outcomes, so they must never be a feature.

    See Also
    --------
    time_decay : Weights that favour recent labels. Multiply the two to use both.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, section 4.6.

    Examples
    --------
    >>> sl.return_attribution(sl.Spans([0, 1], [1, 2]), [100, 110, 133.1]).round(3).tolist()
    [0.667, 1.333]
    """
    spans, prices = as_spans(spans), Prices.measured_by(close, returns)
    where = locate_spans(spans, prices)
    entries = prices.grid.find(where.first, where.asset)
    refuse_rows(entries < 0, "A span starts before its first price", "Drop those rows.")
    weights = _core.return_attribution(
        Intervals(where.first, where.last, spans.arrays.codes),
        prices.values.take(entries),
        prices.values.take(prices.grid.find(where.last, where.asset)),
        difference=prices.is_difference,
    )
    if not weights.any():
        raise ValueError("No label earns any return, so there is nothing to weigh them by.")
    weights /= weights.mean()
    return weights


@documented()
def time_decay(spans: Any, oldest: float) -> Floats:
    """Weigh recent labels more, along a line in cumulative uniqueness.

    Age is measured in uniqueness, not in time, so a crowd of overlapping labels ages the earlier
    ones no more than the few outcomes that it holds.

    Parameters
    ----------
    %(spans)s
    oldest : float in (-1, 1]
        The weight at zero cumulative uniqueness. If negative, that oldest share weighs nothing.

    Returns
    -------
    ndarray of shape (n_labels,)
        The weights, which reach 1 for the newest label. Labels that start on the same bar weigh
        the same, whatever their asset.

    See Also
    --------
    average_uniqueness : How much of its span each label has to itself.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, section 4.7.

    Examples
    --------
    >>> sl.time_decay(sl.Spans([0, 1, 2, 3], [0, 1, 2, 3]), 0.0).tolist()
    [0.25, 0.5, 0.75, 1.0]
    """
    intervals = as_spans(spans).arrays.on_bars()
    return _core.time_decay(intervals, check_number(oldest, "oldest", -1, 1, "(]"))
