"""How much labels overlap."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._types import Floats
from spanlearn.spans.spans import Spans, as_spans


@documented()
def indicator_matrix(spans: Any) -> sparse.csc_array:
    """Make the sparse matrix that has a 1 wherever a label covers a bar.

    Nothing else in spanlearn needs it, and its size is the sum of the spans' lengths.

    Parameters
    ----------
    %(spans)s

    Returns
    -------
    csc_array of shape (n_bars, n_labels)
        The matrix. If there are several assets, they share its rows.

    See Also
    --------
    concurrency : Counts the labels on each bar without this matrix.

    Examples
    --------
    >>> sl.indicator_matrix(sl.Spans([0, 1], [1, 2])).toarray().tolist()
    [[1, 0], [1, 1], [0, 1]]
    """
    spans = as_spans(spans)
    intervals = spans.arrays.on_bars()
    rows = _core.covered_bars(intervals)
    columns = np.r_[0, np.cumsum(intervals.last - intervals.first + 1)]
    ones = np.ones(len(rows), dtype=np.int32)
    return sparse.csc_array((ones, rows, columns), shape=(_n_bars(spans), len(spans)))


@documented()
def concurrency(spans: Any) -> pd.Series | pd.DataFrame:
    """Count the labels that cover each bar.

    Parameters
    ----------
    %(spans)s

    Returns
    -------
    Series of shape (n_bars,) or DataFrame of shape (n_bars, n_assets)
        The counts, indexed by bar. If the spans name their assets, each asset has a column.

    See Also
    --------
    average_uniqueness : Turns these counts into a number for each label.

    Examples
    --------
    >>> sl.concurrency(sl.Spans([0, 2, 4], [2, 3, 5])).tolist()
    [1, 1, 2, 1, 1, 1]
    """
    spans = as_spans(spans)
    assets = spans.arrays.assets
    counts = _core.concurrency(
        spans.arrays.on_bars(), _n_bars(spans), 1 if assets is None else len(assets)
    )
    if assets is None:
        return pd.Series(counts[:, 0], spans.bars, name="concurrency", copy=False)
    return pd.DataFrame(counts, spans.bars, assets.copy(), copy=False)


@documented()
def average_uniqueness(spans: Any) -> Floats:
    """Find the share of its bars that each label has to itself: its mean of 1 / concurrency.

    Parameters
    ----------
    %(spans)s

    Returns
    -------
    ndarray of shape (n_labels,)
        Numbers above 0 and up to 1, which is the value of a label that overlaps no other label of
        its asset. They can serve as sample weights.

    See Also
    --------
    sequential_bootstrap : Draws rows by their uniqueness.

    References
    ----------
    M. López de Prado, Advances in Financial Machine Learning, 2018, chapter 4.

    Examples
    --------
    >>> sl.average_uniqueness(sl.Spans([0, 2, 4], [2, 3, 5])).round(3).tolist()
    [0.833, 0.75, 1.0]
    """
    return _core.average_uniqueness(as_spans(spans).arrays.on_bars())


def _n_bars(spans: Spans) -> int:
    bars = spans.arrays.bars
    return int(spans.arrays.on_bars().last.max()) + 1 if bars is None else len(bars)
