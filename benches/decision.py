"""Bets, backtests and the corrections for many trials."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import purgedcv
from RiskLabAI.backtest import bet_sizing

import spanlearn as sl
from benches.harness import Case
from benches.inputs import random_prices, random_spans


def their_deflated_ratio(returns: np.ndarray, trials: np.ndarray) -> float:
    """purgedcv takes the variance of the trials' Sharpe ratios, which the user must work out."""
    ratios = trials.mean(axis=0) / trials.std(axis=0)
    return purgedcv.deflated_sharpe_ratio(returns, len(ratios), ratios.var(ddof=1))


def backtests() -> Iterator[Case]:
    random = np.random.default_rng(0)
    for n_assets in (1, 500):
        walks = random.normal(0, 0.001, (10**6 // n_assets + 20, n_assets)).cumsum(axis=0)
        close = pd.DataFrame(100 * np.exp(walks), random_prices(len(walks)).index).squeeze()
        spans = sl.triple_barrier(close, horizon=20, width=0.004).spans[: 10**6]
        ours = partial(sl.backtest, random.uniform(-1, 1, 10**6), close, spans=spans, cost=0.001)
        name = f"`backtest`, 1e6 labels on {n_assets} asset{'s' * (n_assets > 1)}"
        peer = partial(sl.average_uniqueness, spans)
        yield Case(name, ours, "our `average_uniqueness`", peer, 1 / 3)

    for n in (10**3, 3 * 10**4, 10**6):
        start, end = random_spans(n, 1, 20)
        close, size = random_prices(end.max() + 1), random.uniform(-1, 1, n)
        bars = close.index
        spans = sl.Spans(bars[start], bars[end], bars=bars)
        ours = partial(sl.backtest, size, close, spans=spans, cost=0.001)
        name, target = f"`backtest`, {n:,} labels", 100 if n > 10**3 else None
        signals = pd.DataFrame({"t1": bars[end], "signal": size}, bars[start])
        peer = partial(bet_sizing.avg_active_signals, signals, 1)
        yield Case(name, ours, "RiskLabAI's `avg_active_signals`, positions only", peer, target)
        if n == 3 * 10**4:
            peer = partial(bet_sizing.average_bet_sizes, np.arange(len(bars)), start, end, size)
            yield Case(name, ours, "RiskLabAI's `average_bet_sizes`, positions only", peer, target)


def cases() -> Iterator[Case]:
    yield from backtests()
    random = np.random.default_rng(0)
    chances = random.uniform(0.3, 0.7, 10**6)
    peer = partial(bet_sizing.probability_bet_size, chances, np.ones(10**6))
    yield Case("`bet_size`, 1e6 labels", partial(sl.bet_size, chances), "RiskLabAI", peer, 2)

    for n in (2500, 10**6):
        returns = random.normal(0.0005, 0.01, n)
        ours = partial(sl.probabilistic_sharpe_ratio, returns)
        peer = partial(purgedcv.probabilistic_sharpe_ratio, returns, 0.0)
        yield Case(f"PSR, {n:,} bars", ours, "purgedcv", peer, 2)
    trials = random.normal(0, 0.01, (1600, 50))
    ours = partial(sl.deflated_sharpe_ratio, trials[:, 0], trials=trials)
    peer = partial(their_deflated_ratio, trials[:, 0], trials)
    yield Case("DSR, 1,600 bars × 50 trials", ours, "purgedcv", peer, 2)
    ours = partial(sl.probability_of_overfitting, trials)
    peer = partial(purgedcv.probability_of_backtest_overfitting, trials.T, 16)
    yield Case("Overfitting, 1,600 bars × 50 trials, 16 groups", ours, "purgedcv", peer, 200)
