"""Reading returns: a row for each bar, and a column for each strategy."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from spanlearn._inputs.rows import as_floats, refuse_rows
from spanlearn._inputs.scalars import check_number
from spanlearn._inputs.times import is_dated, read_times
from spanlearn._types import Array, Floats

TEXTS = {
    "returns": """
        returns : Series, DataFrame or array of shape (n_bars,) or (n_bars, n_strategies)
            The return on each bar, such as `Backtest.returns`. NaN marks a bar on which the
            strategy was not tested, and is left out.
    """,
    "benchmark": """
        benchmark : float, default=0
            The annual Sharpe ratio to beat.
    """,
    "bars_per_year": """
        bars_per_year : float, optional
            The number of bars in a year, such as 252 for trading days. The default is the mean
            number in an index of dates. With 1, every annual figure is a figure for one bar.
    """,
}
_LARGEST_RETURN = 1e50
_YEAR = pd.Timedelta(days=365.25)


def read_returns(returns: Any, name: str) -> Floats:
    """A table with NaN where a strategy was not tested."""
    values = as_floats(returns, name)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"{name} must have a row for each bar, and one column or a column for each strategy. "
            f"Its shape is {values.shape}."
        )
    values = values.reshape(len(values), -1)
    refuse_rows(np.abs(values) > _LARGEST_RETURN, f"{name} is not finite", "Check for zero prices.")
    return values


def read_trials(trials: Any) -> Floats:
    values = read_returns(trials, "trials")
    if values.shape[1] < 2:
        raise ValueError(
            "trials has a single column, so there was no choice to correct for. Give a column of "
            "returns for every strategy tried, or use probabilistic_sharpe_ratio."
        )
    return values


class Moments(NamedTuple):
    """Of each column, over its tested bars. The deviations of the other bars are 0."""

    n_bars: Array
    mean: Floats
    variance: Floats
    deviations: Floats


def measure(values: Floats, name: str) -> Moments:
    is_missing = np.isnan(values)
    n_bars = np.full(values.shape[1], len(values))
    if has_gaps := is_missing.any():
        n_bars, values = (n_bars - is_missing.sum(axis=0)).clip(1), np.where(is_missing, 0, values)
    mean = np.einsum("ij->j", values) / n_bars
    deviations = np.where(is_missing, 0, values - mean) if has_gaps else values - mean
    variance = np.einsum("ij,ij->j", deviations, deviations) / n_bars
    constant = np.flatnonzero(is_constant(mean, np.sqrt(variance)))
    if len(constant):
        where = f" in column {constant[0]}, counting from 0" if values.shape[1] > 1 else ""
        raise ValueError(
            f"{name} has no variance{where}, and so no Sharpe ratio. Pass the returns of a "
            "strategy that trades, over two bars or more."
        )
    return Moments(n_bars, mean, variance, deviations)


def is_constant(mean: Any, deviation: Any) -> Any:
    """Whether the values differ by no more than rounding."""
    return deviation <= 1e-9 * np.abs(mean) + 1 / _LARGEST_RETURN


def bars_in_a_year(index: pd.Index) -> float | None:
    """The mean number over the whole index, or None if it holds no dates."""
    try:
        times = read_times(index, "The index")
    except (TypeError, ValueError):
        return None
    if not is_dated(times) or times.min() == times.max():
        return None
    return (len(times) - 1) / ((times.max() - times.min()) / _YEAR)


def read_bars_per_year(given: Any, found: float | None) -> float:
    if given is not None:
        return check_number(given, "bars_per_year", 0, 1e18, "(]")
    if found is None:
        raise ValueError(
            "An annual figure needs the number of bars in a year, and the index has no dates to "
            "tell it. Pass bars_per_year=252 for daily bars, or 1 to count by the bar."
        )
    return found
