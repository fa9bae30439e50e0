"""How far a measured Sharpe ratio can be trusted."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import check_length
from spanlearn._inputs.scalars import check_number
from spanlearn._types import Floats
from spanlearn.decision.returns import (
    TEXTS,
    bars_in_a_year,
    measure,
    read_bars_per_year,
    read_returns,
    read_trials,
)


class _Estimate(NamedTuple):
    """Each column's Sharpe ratio for one bar, whose standard error is spread / √(n_bars - 1)."""

    sharpe: Floats
    spread: Floats
    n_bars: Floats

    def chance_above(self, benchmark: float) -> Floats:
        return ndtr((self.sharpe - benchmark) * np.sqrt(self.n_bars - 1) / self.spread)


@documented(**TEXTS)
def probabilistic_sharpe_ratio(
    returns: Any, benchmark: float = 0, *, bars_per_year: float | None = None
) -> Any:
    """The confidence that a strategy's true Sharpe ratio is above a benchmark (the PSR).

    It allows for the length of the record, and for the skew and fat tails of the returns. A
    value above 0.95 passes a one-sided test at 5%.

    Parameters
    ----------
    %(returns)s
    %(benchmark)s
    %(bars_per_year)s

    Returns
    -------
    float, or Series or ndarray of shape (n_strategies,)
        A number from 0 to 1 for each column of `returns`.

    See Also
    --------
    deflated_sharpe_ratio : The same, for a strategy that was the best of several.
    minimum_track_record : The length of record that would pass the test.

    Notes
    -----
    With the Sharpe ratio `SR` for one bar, measured on `T` bars, this is the normal distribution
    function of ``(SR - benchmark) * sqrt(T - 1) / sqrt(1 - skew * SR + (kurtosis - 1) * SR**2 /
    4)``. All moments divide by `T`, and a normal distribution has a kurtosis of 3.

    References
    ----------
    Bailey, D. H. and López de Prado, M. (2012). The Sharpe ratio efficient frontier. Journal of
    Risk, 15(2).

    Examples
    --------
    >>> returns = [0.011, -0.009] * 200
    >>> round(sl.probabilistic_sharpe_ratio(returns), 3)
    0.977
    >>> round(sl.probabilistic_sharpe_ratio(returns, benchmark=1, bars_per_year=252), 3)
    0.77
    """
    estimate = _estimate(read_returns(returns, "returns"))
    return _by_column(estimate.chance_above(_per_bar(benchmark, bars_per_year, returns)), returns)


@documented(**TEXTS)
def deflated_sharpe_ratio(returns: Any, *, trials: Any) -> Any:
    """The confidence that a strategy is better than the luckiest of all that were tried (the DSR).

    This is the probabilistic Sharpe ratio, with the Sharpe ratio that the best of the trials
    would be expected to show by chance as its benchmark.

    Parameters
    ----------
    %(returns)s
    trials : array-like of shape (n_bars, n_trials)
        The returns of every strategy that was tried, the chosen one included, on the same bars
        as `returns`. NaN marks a bar on which a trial was not tested.

    Returns
    -------
    float, or Series or ndarray of shape (n_strategies,)
        A number from 0 to 1 for each column of `returns`. Above 0.95 passes a test at 5%.

    See Also
    --------
    probability_of_overfitting : Whether choosing the best trial works out of sample.

    Notes
    -----
    The benchmark is the standard deviation of the trials' Sharpe ratios, times the expected
    maximum of that many normal variables. The standard error is taken at the measured Sharpe
    ratio, as in the 2014 paper. A newer convention takes it at the benchmark, and gives other
    numbers.

    References
    ----------
    Bailey, D. H. and López de Prado, M. (2014). The deflated Sharpe ratio. Journal of Portfolio
    Management, 40(5).

    Examples
    --------
    The best of 100 strategies with no skill looks convincing until the other 99 are counted.

    >>> trials = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (1000, 100)))
    >>> best = trials[trials.mean().idxmax()]
    >>> sl.probabilistic_sharpe_ratio(best) > 0.95
    True
    >>> sl.deflated_sharpe_ratio(best, trials=trials) > 0.95
    False
    """
    chosen, tried = read_returns(returns, "returns"), read_trials(trials)
    check_length(len(chosen), "returns", len(tried), "trials")
    check_rows(None, returns=returns, trials=trials)
    n, gamma = tried.shape[1], np.euler_gamma
    expected_maximum = (1 - gamma) * ndtri(1 - 1 / n) + gamma * ndtri(1 - 1 / (n * np.e))
    moments = measure(tried, "trials")
    benchmark = (moments.mean / np.sqrt(moments.variance)).std(ddof=1) * expected_maximum
    return _by_column(_estimate(chosen).chance_above(benchmark), returns)


@documented(**TEXTS)
def minimum_track_record(
    returns: Any,
    benchmark: float = 0,
    *,
    confidence: float = 0.95,
    bars_per_year: float | None = None,
) -> Any:
    """The number of bars that returns like these need, to show a Sharpe ratio above a benchmark.

    Parameters
    ----------
    %(returns)s
    %(benchmark)s
    confidence : float in (0.5, 1), default=0.95
        The probabilistic Sharpe ratio to reach.
    %(bars_per_year)s

    Returns
    -------
    float, or Series or ndarray of shape (n_strategies,)
        A number of bars for each column of `returns`, to compare with its length. It is infinite
        if the measured Sharpe ratio is not above the benchmark.

    See Also
    --------
    probabilistic_sharpe_ratio : The confidence that the present record gives.

    References
    ----------
    Bailey, D. H. and López de Prado, M. (2012). The Sharpe ratio efficient frontier. Journal of
    Risk, 15(2).

    Examples
    --------
    >>> round(sl.minimum_track_record([0.011, -0.009] * 50))
    272
    """
    quantile = ndtri(check_number(confidence, "confidence", 0.5, 1, "()"))
    estimate = _estimate(read_returns(returns, "returns"))
    margin = np.maximum(estimate.sharpe - _per_bar(benchmark, bars_per_year, returns), 0)
    with np.errstate(divide="ignore", over="ignore"):
        return _by_column(1 + (quantile * estimate.spread / margin) ** 2, returns)


def _estimate(values: Floats) -> _Estimate:
    n_bars, mean, variance, deviations = measure(values, "returns")
    squares = deviations * deviations
    sharpe = mean / np.sqrt(variance)
    skew = np.einsum("ij,ij->j", squares, deviations) / n_bars / variance**1.5
    kurtosis = np.einsum("ij,ij->j", squares, squares) / n_bars / variance**2
    # With these moments this is at least (1 - skew * sharpe / 2)², so only rounding is clipped.
    spread = np.sqrt(np.maximum(1 - skew * sharpe + (kurtosis - 1) * sharpe**2 / 4, 1e-16))
    return _Estimate(sharpe, spread, n_bars)


def _per_bar(benchmark: Any, bars_per_year: Any, returns: Any) -> float:
    annual = check_number(benchmark, "benchmark", -np.inf, np.inf, "()")
    if annual == 0 and bars_per_year is None:
        return 0.0
    found = bars_in_a_year(returns.index) if isinstance(returns, pd.Series | pd.DataFrame) else None
    return annual / np.sqrt(read_bars_per_year(bars_per_year, found))


def _by_column(figures: Floats, returns: Any) -> Any:
    if isinstance(returns, pd.DataFrame):
        return pd.Series(figures, returns.columns)
    return float(figures[0]) if np.ndim(returns) == 1 else figures
