"""What a backtest found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._inputs.times import is_dated, read_times
from spanlearn._storage.stored import Stored
from spanlearn._types import Floats
from spanlearn.decision.returns import TEXTS, is_constant, read_bars_per_year
from spanlearn.decision.sharpe import probabilistic_sharpe_ratio

# Each figure of the summary: its name in print, and its format.
_ROWS = {
    "sharpe": ("Sharpe ratio", "{:z.2f}"),
    "sharpe_before_costs": ("Sharpe ratio before costs", "{:z.2f}"),
    "sharpe_one_bar_later": ("Sharpe ratio one bar later", "{:z.2f}"),
    "psr": ("Confidence that it is above 0 (PSR)", "{:.3f}"),
    "annual_return": ("Mean return", "{:z.2%}"),
    "max_drawdown": ("Largest drawdown", "{:.2%}"),
    "annual_turnover": ("Turnover", "{:,.2f}"),
    "break_even_cost": ("Break-even cost", "{:z.3%}"),
    "bars": ("Bars", "{:,.0f}"),
}
_MOST_PATHS_SHOWN = 6
_COLOURS = ("#0b3d66", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_AFTER_COSTS = {"color": _COLOURS[0], "linewidth": 0.9}
_BEFORE_COSTS = _AFTER_COSTS | {"alpha": 0.3}


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Stored):
    """The result of `backtest`. It prints its summary, and renders it in a notebook.

    Each field but `positions` runs from the first tested span to the last, with NaN on untested
    bars in between. It is a Series, or a frame with a column for each path.

    Parameters
    ----------
    returns : Series or DataFrame
        The portfolio's return on each bar, after costs.
    positions : Series or DataFrame
        Each asset's position from the close of each bar, laid out like the prices, and NaN where
        there is no price. Paths add an outer level of columns.
    turnover : Series or DataFrame
        The value traded on each bar, as a share of the capital.
    returns_one_bar_later : Series or DataFrame
        The returns that one more bar of lag would give.
    cost : float
        The cost that was charged on each unit of turnover.
    bars_per_year : float or None
        The mean number of bars in a year of the prices, or None if they have no dates.

    Examples
    --------
    >>> result = sl.backtest([1, -1], [100, 110, 99], spans=sl.Spans([0, 1], [1, 2]), cost=0.01)
    >>> result.returns.round(2).tolist(), result.turnover.tolist()
    ([-0.01, 0.08, 0.09], [1.0, 2.0, 1.0])
    """

    returns: pd.Series | pd.DataFrame
    positions: pd.Series | pd.DataFrame
    turnover: pd.Series | pd.DataFrame
    returns_one_bar_later: pd.Series | pd.DataFrame
    cost: float
    bars_per_year: float | None

    @documented(**TEXTS)
    def summary(self, bars_per_year: float | None = None) -> pd.Series | pd.DataFrame:
        """Measure the return, the risk and the trading of each path.

        Parameters
        ----------
        %(bars_per_year)s

        Returns
        -------
        Series, or DataFrame with a column for each path
            The annual `sharpe` after costs, `sharpe_before_costs` and `sharpe_one_bar_later`;
            the probabilistic Sharpe ratio `psr`; the mean `annual_return`; the `max_drawdown` of
            compounded wealth; the `annual_turnover`; the `break_even_cost` at which the mean
            return is zero; and the number of tested `bars`. A path that never takes a position
            has 0 for all but `bars`.

        Examples
        --------
        >>> result = sl.backtest([1, -1], [100, 110, 99], spans=sl.Spans([0, 1], [1, 2]), cost=0.01)
        >>> print(round(result.summary(bars_per_year=252)["break_even_cost"], 3))
        0.05
        """
        year = read_bars_per_year(bars_per_year, self.bars_per_year)
        tables = (self.returns, self.turnover, self.returns_one_bar_later)
        paths = zip(*(np.atleast_2d(table.to_numpy().T) for table in tables), strict=True)
        figures = [self._measure(year, *(row[~np.isnan(row)] for row in path)) for path in paths]
        if self.returns.ndim == 1:
            return pd.Series(figures[0], dtype=float)
        return pd.DataFrame(figures, self.returns.columns, dtype=float).T

    def _measure(self, year: float, net: Floats, traded: Floats, later: Floats) -> dict[str, Any]:
        gross = net + self.cost * traded
        # Where the cost was the whole return, only rounding is left.
        gross[np.abs(gross) < 1e-12 * np.abs(net)] = 0
        # In logarithms, because compounding a long record can overflow.
        with np.errstate(divide="ignore"):
            wealth = np.r_[0, np.log1p(np.maximum(net, -1)).cumsum()]
        return {
            "sharpe": _sharpe_ratio(net, year),
            "sharpe_before_costs": _sharpe_ratio(gross, year),
            "sharpe_one_bar_later": _sharpe_ratio(later, year),
            "psr": probabilistic_sharpe_ratio(net) if _varies(net) else float(net[0] > 0),
            "annual_return": net.mean() * year,
            "max_drawdown": 1 - np.exp((wealth - np.maximum.accumulate(wealth)).min()),
            "annual_turnover": traded.mean() * year,
            "break_even_cost": gross.sum() / traded.sum() if traded.any() else 0.0,
            "bars": len(net),
        }

    def _heading(self) -> str:
        heading = f"Backtest at a cost of {100 * self.cost:.6g}% of the value traded."
        if self.bars_per_year is None:
            return f"{heading} With no dates, the figures are for one bar."
        return f"{heading} Figures are for a year of {self.bars_per_year:,.0f} bars."

    def _table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.summary(self.bars_per_year or 1))
        if table.shape[1] > _MOST_PATHS_SHOWN:
            names = ["lowest", f"median of {table.shape[1]} paths", "highest"]
            table = table.quantile([0, 0.5, 1], axis=1).T.set_axis(names, axis=1)
        rows = {name: table.loc[key].map(style.format) for key, (name, style) in _ROWS.items()}
        return pd.DataFrame(rows).T

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._table().to_string(header=self.returns.ndim > 1)}"

    def _repr_html_(self) -> str:
        table = self._table().to_html(header=self.returns.ndim > 1, border=0)
        # These classes keep a notebook's MathJax away from dollar signs in the paths' names.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._heading()}</p>{table}</div>'

    @documented()
    def plot(self, ax: Any = None) -> Any:
        """Draw the growth of one unit of capital on each path, before and after costs.

        Parameters
        ----------
        %(ax)s

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.

        Examples
        --------
        >>> result = sl.backtest([1, -1], [100, 110, 99], spans=sl.Spans([0, 1], [1, 2]), cost=0.01)
        >>> result.plot().get_ylabel()
        'growth of 1'
        """
        import matplotlib.pyplot as plt  # matplotlib is optional

        ax = ax or plt.subplots(figsize=(9, 3.5), layout="constrained")[1]
        times = read_times(self.returns.index, "The index of close")
        net = pd.DataFrame(self.returns)
        gross = net + self.cost * self.turnover.to_numpy().reshape(net.shape)
        before, after = (
            ax.plot(times, (1 + returns).clip(lower=0).cumprod().to_numpy(), **style)
            for returns, style in ((gross, _BEFORE_COSTS), (net, _AFTER_COSTS))
        )
        lines, names = [before[0], after[0]], ["before costs", "after costs"]
        # Numbered paths are alike, but named ones are strategies to tell apart.
        if 1 < len(after) <= len(_COLOURS) and not isinstance(net.columns, pd.RangeIndex):
            for faint, line, colour in zip(before, after, _COLOURS, strict=False):
                faint.set_color(colour)
                line.set_color(colour)
            lines, names = [*after, before[0]], [*map(str, net.columns), "faint: before costs"]
        ax.axhline(1, color="black", linewidth=0.6)
        ax.set(xlabel="time" if is_dated(times) else "bar", ylabel="growth of 1")
        key = ax.legend(
            lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False
        )
        plt.setp(key.get_texts(), parse_math=False, usetex=False)
        return ax


def _varies(returns: Floats) -> bool:
    return not is_constant(returns.mean(), returns.std())


def _sharpe_ratio(returns: Floats, year: float) -> float:
    if _varies(returns):
        return float(returns.mean() / returns.std(ddof=1) * np.sqrt(year))
    return float(np.copysign(np.inf, returns[0])) if abs(returns[0]) > 1e-15 else 0.0
