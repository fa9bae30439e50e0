"""The mean of a quantity that each label has."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import as_floats, check_length, from_polars, refuse_rows
from spanlearn._inputs.targets import read_weights
from spanlearn._types import Floats
from spanlearn.evidence.inference import estimate_means, overlap_of
from spanlearn.evidence.results import TOO_FEW, MeanTest
from spanlearn.spans.spans import as_spans


@documented()
def mean_test(values: Any, *, spans: Any, sample_weight: Any = None) -> MeanTest:
    """Test whether the mean of a quantity is above zero, with an error that respects overlap.

    Two labels may be correlated in any way if their spans overlap, on the same asset or not.
    Labels that do not overlap are taken to be uncorrelated, as returns are when nothing predicts
    them. So there is no bandwidth to choose.

    Parameters
    ----------
    values : array, Series or DataFrame of shape (n_labels,) or (n_labels, n_columns)
        Anything that each label has, such as a trade's return or the difference between two
        models' losses. Each column is tested by itself.
    %(spans)s
    %(sample_weight)s

    Returns
    -------
    MeanTest
        The `estimate`, its `stderr` and the one-sided `p_value`.

    See Also
    --------
    skill_test : The test for a model's forecasts, which also allows for their being fitted.

    Examples
    --------
    >>> _, returns, spans = make_overlapping_regression(2000, signal=0, random_state=0)
    >>> sl.mean_test(returns, spans=spans).p_value < 0.05
    False
    >>> sl.mean_test(returns + 0.5, spans=spans).p_value < 0.05
    True
    """
    spans, values = as_spans(spans), from_polars(values)
    table = read_numbers(values, "values", len(spans), (1, 2))
    check_rows(spans, values=values, sample_weight=sample_weight)
    columns = np.ascontiguousarray(table.reshape(len(spans), -1).T)
    means = estimate_means(columns, overlap_of(spans), read_weights(sample_weight, len(spans)))
    if not means.degrees_of_freedom:
        raise ValueError(f"{TOO_FEW}: each overlaps all the others. Use a longer stretch of time.")
    figures: list[Any] = [means.estimates, means.stderrs, means.p_values()]
    if table.ndim == 1:
        figures = [figure.item() for figure in figures]
    elif isinstance(values, pd.DataFrame):
        figures = [pd.Series(figure, values.columns) for figure in figures]
    estimate, stderr, p_value = figures
    return MeanTest(estimate, stderr, p_value, means.degrees_of_freedom)


def read_numbers(values: Any, name: str, n_labels: int, dimensions: tuple[int, ...]) -> Floats:
    """Finite numbers with a row for each label."""
    table = as_floats(values, name)
    if table.ndim not in dimensions or not table.size:
        form = "one column" if dimensions == (1,) else "one column or a table"
        raise ValueError(f"{name} must be {form} with a row for each label, not {table.shape}.")
    check_length(len(table), name, n_labels, "spans")
    refuse_rows(
        ~np.isfinite(table),
        f"{name} is NaN or infinity",
        "Drop those rows, from the spans too. A row that no fold tested is NaN.",
    )
    return table
