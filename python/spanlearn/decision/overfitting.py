"""Whether choosing the best backtest finds a strategy that stays good."""

import math
import textwrap
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_integer
from spanlearn._storage.stored import Stored
from spanlearn._types import Floats
from spanlearn.decision.returns import measure, read_trials

_MAX_SCORES = 500_000_000
_MAX_GROUPS = 24
# Small enough to stay in the processor's cache.
_CELLS_AT_A_TIME = 30_000
# Scores that are this close count as tied.
_TIE = 1e-12
_MOST_BINS = 25


@dataclass(frozen=True, eq=False, repr=False)
class Overfitting(Stored):
    """The result of `probability_of_overfitting`. It prints as a sentence.

    Parameters
    ----------
    ranks : ndarray of shape (n_choices,)
        For each choice of half the groups, the rank in the other half of the trial that was best
        in the chosen half. The worst has rank 1, and tied trials share their mean rank.
    n_trials : int
        The number of strategies, which is also the best rank.

    Examples
    --------
    >>> trials = np.random.default_rng(0).normal([0, 0, 0.01], 0.01, (400, 3))
    >>> sl.probability_of_overfitting(trials, n_groups=4).ranks.tolist()
    [3.0, 3.0, 3.0, 3.0, 3.0, 3.0]
    """

    ranks: Floats
    n_trials: int

    @property
    def probability(self) -> float:
        """The share of choices in which the best trial falls to the median or below it.

        It is near 0 if the best trial stays good, and near one half if it was picked by luck.

        Examples
        --------
        >>> sl.Overfitting(np.array([1.0, 3.0, 4.0, 4.0]), n_trials=4).probability
        0.25
        """
        return float(np.mean(self.ranks <= (self.n_trials + 1) / 2))

    def __repr__(self) -> str:
        sentence = (
            f"The probability of overfitting is {self.probability:.2f}: in that share of "
            f"{len(self.ranks):,} ways to halve the history, the best of {self.n_trials:,} trials "
            "in one half is no better than the median in the other."
        )
        return textwrap.fill(sentence, 88)

    @documented()
    def plot(self, ax: Any = None) -> Any:
        """Draw a histogram of the ranks, with those that count as overfitting in orange.

        Parameters
        ----------
        %(ax)s

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.

        Examples
        --------
        >>> trials = np.random.default_rng(0).normal(0, 0.01, (400, 10))
        >>> sl.probability_of_overfitting(trials, n_groups=8).plot().get_ylabel()
        'share of choices'
        """
        import matplotlib.pyplot as plt  # matplotlib is optional

        ax = ax or plt.subplots(figsize=(7, 3.2), layout="constrained")[1]
        median, width = (self.n_trials + 1) / 2, math.ceil(self.n_trials / _MOST_BINS)
        # Every bin holds equally many whole ranks, and one edge lies just above the median.
        edges = self.n_trials - self.n_trials // 2 + 0.5 + width * np.arange(-13, 14)
        is_low = self.ranks <= median
        for chosen, colour, label in (
            (is_low, "#e69f00", f"median or below: {self.probability:.0%}"),
            (~is_low, "#56b4e9", "above the median"),
        ):
            shares = np.histogram(self.ranks[chosen] - 0.25, edges)[0] / len(self.ranks)
            ax.bar(edges[1:] - width / 2, shares, 0.9 * width, color=colour, label=label)
        ax.set_xlim(0.5, self.n_trials + 0.5)
        ax.locator_params(axis="x", integer=True)
        ax.set(xlabel="rank out of sample of the best trial in sample", ylabel="share of choices")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
        return ax


def probability_of_overfitting(trials: Any, *, n_groups: int = 16) -> Overfitting:
    """Estimate how often the best of several backtests is no better than the median afterwards.

    Time is cut into groups. For every choice of half of them, the trial with the highest Sharpe
    ratio in that half is ranked among all trials in the other half.

    Parameters
    ----------
    trials : array-like of shape (n_bars, n_trials)
        The returns of every strategy that was tried. Rows are in order of time, unless they have
        an index of dates. A bar on which any trial is NaN is left out, so that all are compared
        on the same bars.
    n_groups : int, default=16
        An even number from 2 to 24. Sixteen groups make 12,870 choices.

    Returns
    -------
    Overfitting
        The `probability`, and the `ranks` behind it.

    See Also
    --------
    deflated_sharpe_ratio : Whether the best trial beats what luck would give.

    References
    ----------
    Bailey, D. H., Borwein, J. M., López de Prado, M. and Zhu, Q. J. (2017). The probability of
    backtest overfitting. Journal of Computational Finance, 20(4).

    Examples
    --------
    >>> trials = np.random.default_rng(0).normal(0, 0.01, (1600, 20))
    >>> sl.probability_of_overfitting(trials).probability > 0.25
    True
    >>> trials[:, 0] += 0.003
    >>> sl.probability_of_overfitting(trials).probability
    0.0
    """
    values = read_trials(trials)
    if isinstance(trials, pd.DataFrame) and trials.index.dtype.kind == "M":
        values = values[trials.index.argsort(kind="stable")]
    values = values[~np.isnan(values).any(axis=1)]
    n_bars, n_trials = values.shape
    n_choices = _count_choices(n_groups, n_bars, n_trials)
    measure(values, "trials")  # It refuses a trial that has no variance.
    starts = np.arange(n_groups) * n_bars // n_groups
    sums, squares = np.add.reduceat(values, starts), np.add.reduceat(values * values, starts)

    def scores(halves: Floats) -> Floats:
        # Σr / √Σr² orders the trials as the Sharpe ratio does, and is 0 for one that sits out.
        return (halves @ sums) / np.sqrt(halves @ squares + np.finfo(float).tiny)

    # In lexicographic order, the choice that is i-th from the end is the complement of the i-th.
    choices, ranks = combinations(range(n_groups), n_groups // 2), np.empty(n_choices)
    batch = max(1, _CELLS_AT_A_TIME // n_trials)
    for done in range(0, n_choices // 2, batch):
        rows = np.arange(done, min(done + batch, n_choices // 2))
        groups = np.fromiter(chain.from_iterable(islice(choices, len(rows))), np.intp)
        halves = np.zeros((len(rows), n_groups))
        np.put_along_axis(halves, groups.reshape(len(rows), -1), 1.0, axis=1)
        chosen, other = scores(halves), scores(1 - halves)
        ranks[rows], ranks[-1 - rows] = _rank_of_best(chosen, other), _rank_of_best(other, chosen)
    return Overfitting(ranks, n_trials)


def _rank_of_best(in_sample: Floats, out_of_sample: Floats) -> Floats:
    best = np.take_along_axis(out_of_sample, in_sample.argmax(axis=1, keepdims=True), axis=1)
    below = np.count_nonzero(out_of_sample < best - _TIE, axis=1)
    above = np.count_nonzero(out_of_sample > best + _TIE, axis=1)
    return (out_of_sample.shape[1] + 1 + below - above) / 2


def _count_choices(n_groups: Any, n_bars: int, n_trials: int) -> int:
    if check_integer(n_groups, "n_groups", 2) % 2:
        raise ValueError(f"n_groups must be even, so that it can be halved, not {n_groups}.")
    n_choices = math.comb(n_groups, n_groups // 2) if n_groups <= _MAX_GROUPS else None
    if n_choices is None or n_choices * n_trials > _MAX_SCORES:
        raise ValueError(
            f"n_groups={n_groups} makes too many combinations for {n_trials:,} trials. The limits "
            f"are {_MAX_GROUPS} groups, and {_MAX_SCORES:,} combinations times trials. "
            "Use fewer groups."
        )
    if n_bars < 2 * n_groups:
        raise ValueError(
            f"trials has {n_bars:,} bars on which no trial is NaN, and {n_groups} groups need "
            f"{2 * n_groups}. Pass a row for each bar, drop the short trials, or use fewer groups."
        )
    return n_choices
