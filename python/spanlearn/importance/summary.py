"""Means and their standard errors."""

import numpy as np
import pandas as pd

from spanlearn._types import Floats


def summarise(values: Floats, names: pd.Index, weights: Floats | None = None) -> pd.DataFrame:
    """Over the rows of `values`. A weight of zero leaves a value out.

    One value alone says nothing of its spread, so its standard error is infinite.
    """
    weights = np.broadcast_to(1.0 if weights is None else weights, values.shape)
    totals, counts = weights.sum(axis=0), np.count_nonzero(weights, axis=0)
    shares = weights / np.where(totals > 0, totals, 1.0)
    mean = (shares * values).sum(axis=0)
    variance = ((shares * (values - mean)) ** 2).sum(axis=0) * counts / np.maximum(counts - 1, 1)
    return pd.DataFrame(
        {"mean": mean, "stderr": np.where(counts == 1, np.inf, np.sqrt(variance))}, names
    )
