"""How much labels overlap."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spanlearn import _core
from spanlearn._types import Floats
from spanlearn.spans.spans import Spans, as_spans


def indicator_matrix(spans: Any) -> sparse.csc_array:
    """A sparse bars-by-labels matrix with a 1 where a label covers a bar.

    Nothing else in spanlearn needs it. In a panel, all assets share its rows.

    Examples
    --------
    >>> sl.indicator_matrix(sl.Spans([0, 1], [1, 2])).toarray().tolist()
    [[1, 0], [1, 1], [0, 1]]
    """
    spans = as_spans(spans)
    first, last, _ = arrays = spans.arrays.on_bars()
    rows = _core.covered_bars(arrays)
    columns = np.r_[0, np.cumsum(last - first + 1)]
    ones = np.ones(len(rows), dtype=np.int32)
    return sparse.csc_array((ones, rows, columns), shape=(_n_bars(spans), len(spans)))


def concurrency(spans: Any) -> pd.Series | pd.DataFrame:
    """The number of labels on each bar: a Series, or for a panel a column for each asset.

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


def average_uniqueness(spans: Any) -> Floats:
    """Each label's mean of 1 / concurrency over its bars. The sum is the effective sample size.

    Examples
    --------
    >>> sl.average_uniqueness(sl.Spans([0, 2, 4], [2, 3, 5])).round(3).tolist()
    [0.833, 0.75, 1.0]
    """
    return _core.average_uniqueness(as_spans(spans).arrays.on_bars())


def _n_bars(spans: Spans) -> int:
    return (
        int(spans.arrays.on_bars()[1].max()) + 1
        if spans.arrays.bars is None
        else len(spans.arrays.bars)
    )
