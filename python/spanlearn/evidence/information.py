"""How well a signal ranks the assets of each date."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.scalars import check_choice
from spanlearn._types import Floats
from spanlearn.evaluation.dates import Dates
from spanlearn.evidence.inference import Means, estimate_means
from spanlearn.evidence.mean import read_numbers
from spanlearn.evidence.results import InformationCoefficient
from spanlearn.spans.spans import Spans, as_spans


@documented()
def information_coefficient(
    signal: Any, y: Any, *, spans: Any, cross_fitted: bool = True
) -> InformationCoefficient:
    """Test whether a signal ranks the assets of each date in the order of their outcomes.

    Each date gives one Spearman correlation. Its span runs from that date to the latest end of
    its labels, and the mean over the dates is tested as in `mean_test`.

    Parameters
    ----------
    signal : Series or array of shape (n_labels,)
        A forecast or a factor, known when each span starts. Higher means a higher outcome.
    y : Series or array of shape (n_labels,)
        Each label's outcome as a number, such as its return.
    %(spans)s
        They must name at least two assets.
    cross_fitted : bool, default=True
        Whether the signal may come from k-fold models, which trained on later rows. That doubles
        the variance, which is the safe side. Pass False for a raw factor, or for walk-forward
        forecasts.

    Returns
    -------
    InformationCoefficient
        The `estimate`, its `stderr`, the one-sided `p_value` and the `series` by date.

    See Also
    --------
    skill_test : Fits the model too, and also serves a single asset.

    Examples
    --------
    >>> X, y, _ = make_overlapping_regression(2000, persistence=0, random_state=0)
    >>> day = np.arange(2000) // 10
    >>> spans = sl.Spans(day, day + 1, asset=np.arange(2000) % 10)
    >>> sl.information_coefficient(X["informative_0"], y, spans=spans).p_value < 0.05
    True
    """
    spans = as_spans(spans)
    check_choice(cross_fitted, "cross_fitted", False, True)
    forecast = read_numbers(signal, "signal", len(spans), (1,))
    outcome = read_numbers(y, "y", len(spans), (1,))
    check_rows(spans, signal=signal, y=y)
    dates = Dates.require(spans)
    ranking = rank_dates(dates, spans, forecast, outcome, np.ones(len(spans)), cross_fitted)
    is_ranked = ranking.weights > 0
    index = spans.start[dates.first_rows[is_ranked]].rename("time")
    return InformationCoefficient(
        estimate=ranking.mean.estimates.item(),
        stderr=ranking.mean.stderrs.item(),
        p_value=ranking.mean.safe_p_values().item(),
        degrees_of_freedom=ranking.mean.degrees_of_freedom,
        series=pd.Series(ranking.correlations[is_ranked], index, name="rank_ic"),
    )


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each date's rank correlation and weight, both zero where there is none, and their mean."""

    correlations: Floats
    weights: Floats
    mean: Means


def rank_dates(
    dates: Dates, spans: Spans, signal: Floats, outcome: Floats, weights: Floats, cross_fitted: bool
) -> Ranking:
    correlations = dates.correlations(signal, outcome, weights)
    is_ranked = np.isfinite(correlations)
    correlations[~is_ranked] = 0.0
    date_weights = dates.weigh(weights) * is_ranked
    mean = estimate_means(
        correlations[np.newaxis],
        dates.intervals(spans),
        date_weights if is_ranked.any() else None,
        cross_fitted=cross_fitted,
    )
    return Ranking(correlations, date_weights, mean)
