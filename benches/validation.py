"""Labels, weights and splitters."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import pandas as pd
from finmlkit.label.tbm import triple_barrier
from finmlkit.sampling.filters import cusum_filter
from pymlfinance.labeling import trend_scanning_label_series
from sklearn.model_selection import KFold

import spanlearn as sl
from benches.harness import Case
from benches.inputs import random_prices, random_spans

N = 10**6


def split_all(cv: Any, X: np.ndarray) -> None:
    deque(cv.split(X), maxlen=0)


@numba.njit(fastmath=True)
def scan_trends(log_prices: np.ndarray, shortest: int, longest: int) -> np.ndarray:
    """One pass of running sums for each event."""
    found = np.empty(len(log_prices) - longest)
    for event in range(len(found)):
        total = moment = squares = best = sign = 0.0
        for horizon in range(1, longest + 1):
            move = log_prices[event + horizon] - log_prices[event]
            total, moment, squares = total + move, moment + horizon * move, squares + move * move
            if horizon >= shortest:
                n = horizon + 1.0
                cross = moment - total * horizon / 2
                explained = 12 * cross * cross / (n * n * n - n)
                t_squared = (n - 2) * explained / (squares - total * total / n - explained)
                if t_squared > best:
                    best, sign = t_squared, cross
        found[event] = np.sign(sign) * np.sqrt(best)
    return found


def listed_panel(n_assets: int = 600, n_bars: int = 2500) -> pd.DataFrame:
    """About a million prices, of assets that list and leave."""
    random, bars = np.random.default_rng(1), np.arange(n_bars)[:, np.newaxis]
    prices = 50 * np.exp(random.normal(0, 0.015, (n_bars, n_assets)).cumsum(axis=0))
    listed, left = random.integers(-n_bars // 3, n_bars // 2, (2, n_assets))
    prices[(bars < listed) | (bars > n_bars - left)] = np.nan
    return pd.DataFrame(prices, pd.bdate_range("2010", periods=n_bars)).add_prefix("asset_")


def label_cases(close: pd.Series) -> Iterator[Case]:
    times, prices = close.index.asi8, close.to_numpy()
    for width in (0.001, 0.003, 0.01, 0.03):
        arguments = np.arange(N), np.full(N, width), (1.0, 1.0), 6000.0, 0.0, None, 0.0
        yield Case(
            f"`triple_barrier`, 1e6 events, horizon 100, width {width}",
            partial(sl.triple_barrier, close, horizon=100, width=width),
            "finmlkit's kernel",
            partial(triple_barrier, times, prices, *arguments),
            3,
        )
    for longest in (20, 60):
        name = f"`trend_scanning`, 1e6 events, horizons 5 to {longest}"
        ours = partial(sl.trend_scanning, close, min_horizon=5, max_horizon=longest)
        peer = partial(trend_scanning_label_series, np.log(prices[: N // 10]), longest)
        yield Case(f"{name}, for each", ours, "pymlfinance", peer, 20, N, N // 10)
        yield Case(
            name, ours, "a numba loop", lambda h=longest: scan_trends(np.log(prices), 5, h), 2
        )
    yield Case(
        "`volatility`, 1e6 bars",
        partial(sl.volatility, close),
        "pandas",
        lambda: close.pct_change().ewm(span=100).std(),
        2,
    )
    moving = 10 * sl.volatility(close).bfill()
    for kind, threshold in (("fixed", 0.01), ("moving", moving)):
        yield Case(
            f"`cusum_events`, 1e6 bars, {kind} threshold",
            partial(sl.cusum_events, close, threshold),
            "finmlkit's kernel",
            partial(cusum_filter, prices, np.array(threshold, ndmin=1)),
            2,
        )


def long_cases() -> Iterator[Case]:
    wide = listed_panel()
    long = wide.stack().dropna()
    shuffled = long.sample(frac=1, random_state=0)
    barrier = partial(sl.triple_barrier, horizon=20, width=0.04)
    for name, call, close in (
        ("`triple_barrier`, a long Series of 1e6 prices", barrier, long),
        ("`triple_barrier`, the same shuffled", barrier, shuffled),
        ("`volatility`, a long Series", sl.volatility, long),
        ("`cusum_events`, a long Series", partial(sl.cusum_events, threshold=0.05), long),
    ):
        yield Case(name, partial(call, close), "ours on a frame", partial(call, wide), 1 / 2)
    labels = barrier(wide)
    features = pd.DataFrame(np.ones((len(long), 5)), long.swaplevel().sort_index().index)
    yield Case(
        "`Labels.align`, 1e6 rows sorted by asset",
        partial(labels.align, features),
        "`swaplevel` and `loc`",
        lambda: features.swaplevel().loc[labels.y.index],
    )


def cases() -> Iterator[Case]:
    spans, X = sl.Spans(*random_spans(N, 1, 20)), np.empty((N, 1))
    shuffled = spans[np.random.default_rng(0).permutation(N)]
    for order, rows in (("sorted", spans), ("shuffled", shuffled)):
        yield Case(
            f"10 purged folds of 1e6 {order} rows",
            partial(split_all, sl.PurgedKFold(10, spans=rows), X),
            "plain `KFold`",
            partial(split_all, KFold(10), X),
            1 / 4,
        )

    close = random_prices(N + 100)
    yield from label_cases(close)
    yield from long_cases()

    text = np.datetime_as_string(close.index.to_numpy(), "s").tolist()
    start, end = text[:N], text[100:]
    yield Case(
        "`Spans` from 1e6 pairs of date strings",
        partial(sl.Spans, start, end),
        "`pd.to_datetime` of both",
        lambda: (pd.to_datetime(start), pd.to_datetime(end)),
        1 / 2,
    )

    peer = partial(sl.average_uniqueness, spans)
    for name, ours in (
        ("return_attribution", partial(sl.return_attribution, spans, close)),
        ("time_decay", partial(sl.time_decay, spans, 0.5)),
    ):
        yield Case(f"`{name}`, 1e6 labels", ours, "our uniqueness", peer, 1 / 3)
