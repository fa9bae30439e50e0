"""Labels, weights and splitters."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from finmlkit.label.tbm import triple_barrier
from finmlkit.sampling.filters import cusum_filter
from sklearn.model_selection import KFold

import spanlearn as sl
from benches.harness import Case
from benches.inputs import random_prices, random_spans

N = 10**6


def split_all(cv: Any, X: np.ndarray) -> None:
    deque(cv.split(X), maxlen=0)


def cases() -> Iterator[Case]:
    spans, X = sl.Spans(*random_spans(N, 1, 20)), np.empty((N, 1))
    shuffled = spans[np.random.default_rng(0).permutation(N)]
    for order, rows in (("sorted", spans), ("shuffled", shuffled)):
        ours = partial(split_all, sl.PurgedKFold(10, spans=rows), X)
        yield Case(
            f"10 purged folds of 1e6 {order} rows",
            ours,
            "plain `KFold`",
            partial(split_all, KFold(10), X),
            1 / 4,
        )

    close = random_prices(N + 100)
    times, prices = close.index.asi8, close.to_numpy()
    for width in (0.003, 0.01, 0.03):
        widths = np.full(N, width)
        yield Case(
            f"`triple_barrier`, 1e6 events, horizon 100, width {width}",
            partial(sl.triple_barrier, close, horizon=100, width=width),
            "finmlkit's kernel",
            partial(
                triple_barrier,
                times,
                prices,
                np.arange(N),
                widths,
                (1.0, 1.0),
                6000.0,
                0.0,
                None,
                0.0,
            ),
            2,
        )
    yield Case(
        "`volatility`, 1e6 bars",
        partial(sl.volatility, close),
        "pandas",
        lambda: close.pct_change().ewm(span=100).std(),
        2,
    )
    peer = partial(cusum_filter, prices, np.array([0.01]))
    yield Case(
        "`cusum_events`, 1e6 bars",
        partial(sl.cusum_events, close, 0.01),
        "finmlkit's kernel",
        peer,
        2,
    )

    peer = partial(sl.average_uniqueness, spans)
    ours = partial(sl.return_attribution, spans, close)
    yield Case("`return_attribution`, 1e6 labels", ours, "our uniqueness", peer, 1 / 3)
    yield Case(
        "`time_decay`, 1e6 labels",
        partial(sl.time_decay, spans, 0.5),
        "our uniqueness",
        peer,
        1 / 3,
    )
