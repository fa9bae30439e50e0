"""Bet sizes, backtests bar by bar, and overfitting choice by choice."""

from itertools import combinations

import numpy as np
from scipy.stats import norm, rankdata


def bet_size(chances, classes):
    mean = chances @ classes
    return 2 * norm.cdf(mean / np.sqrt(chances @ classes**2 - mean**2)) - 1


def backtest(size, first, last, asset, close, cost, lag):
    """Positions, with NaN where there is no price, and the net return on every bar."""
    positions, earned = np.full(close.shape, np.nan), np.full(close.shape, np.nan)
    for column, prices in enumerate(close.T):
        own, held, paid, paid_on, wanted = asset == column, 0.0, np.nan, -1, [0.0] * lag
        for bar, price in enumerate(prices):
            if not np.isnan(price):
                bets = size[own & (first <= bar) & (bar < last) & ~np.isnan(size)]
                wanted.append(bets.mean() if len(bets) else 0.0)
                position = wanted.pop(0)
                gain = 0.0 if np.isnan(paid) else held * (price / paid - 1)
                earned[bar, column] = gain - cost * abs(position - held)
                positions[bar, column], held, paid, paid_on = position, position, price, bar
            elif (own & (first <= paid_on) & (bar <= last)).any():
                earned[bar, column] = 0.0
    listed = (~np.isnan(earned)).sum(axis=1)
    return positions, np.nansum(earned, axis=1) / listed.clip(min=1)


def overfitting_ranks(trials, n_groups):
    bars = np.arange(len(trials))
    groups = np.split(bars, np.arange(1, n_groups) * len(bars) // n_groups)

    def sharpe(rows):
        deviation = trials[rows].std(axis=0)
        return trials[rows].mean(axis=0) / np.where(deviation > 0, deviation, 1)

    ranks = []
    for choice in combinations(groups, n_groups // 2):
        chosen = np.concatenate(choice)
        ranks.append(rankdata(sharpe(np.setdiff1d(bars, chosen)))[sharpe(chosen).argmax()])
    return np.array(ranks)
