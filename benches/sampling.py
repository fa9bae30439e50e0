"""The sequential bootstrap and uniqueness."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from finmlkit.label.weights import average_uniqueness

import spanlearn as sl
from benches.harness import Case
from benches.inputs import random_prices, random_spans


def quadratic_sampler(start: np.ndarray, end: np.ndarray) -> None:
    """Recomputes every label's uniqueness for each draw, by prefix sums."""
    random, counts, lengths = np.random.default_rng(0), np.ones(end.max() + 1), end - start + 1
    for _ in start:
        totals = np.r_[0, np.cumsum(1 / counts)]
        chances = np.cumsum((totals[end + 1] - totals[start]) / lengths)
        row = np.searchsorted(chances, random.random() * chances[-1])
        counts[start[row] : end[row] + 1] += 1


def uniqueness(start: object, end: object, bars: object = None) -> None:
    sl.average_uniqueness(sl.Spans(start, end, bars=bars))


def cases() -> Iterator[Case]:
    shapes = [
        (10**4, 1, 10, 1),
        (10**5, 1, 10, 1),
        (10**6, 1, 10, 1 / 0.6),
        (10**6, 10, 20, 1 / 0.6),
        (10**6, 1, 1000, 1),
        (10**7, 1, 10, None),
    ]
    for n, per_bar, length, target in shapes:
        spans = sl.Spans(*random_spans(n, per_bar, length))
        chances = np.random.default_rng(0).dirichlet(np.ones(n))
        yield Case(
            f"{n:,} draws, {per_bar * length:,} labels a bar",
            partial(sl.sequential_bootstrap, spans, random_state=0),
            "`rng.choice(n, n, p=p)`",
            partial(np.random.default_rng(0).choice, n, n, p=chances),
            target,
        )
    draw = partial(sl.sequential_bootstrap, sl.Spans(*random_spans(10**6, 1, 10)), random_state=0)
    random = np.random.default_rng(0)
    for name, weights in {
        "weights from 0 to 1": random.random(10**6),
        "weights over 20 orders of magnitude": random.lognormal(0, 5, 10**6),
        "nearly all weight on one row": np.r_[1e9, np.ones(10**6 - 1)],
    }.items():
        ours = partial(draw, sample_weight=weights)
        yield Case(f"1,000,000 draws, {name}", ours, "without weights", draw, 1 / 1.5)
    start, end = random_spans(10**4, 1, 10)
    ours = partial(sl.sequential_bootstrap, sl.Spans(start, end), random_state=0)
    yield Case("10,000 draws", ours, "O(n²) NumPy", partial(quadratic_sampler, start, end), 500)

    for length in (5, 50, 500):
        start, end = random_spans(10**6, 1, length)
        bars = random_prices(end.max() + 1).index
        peer = partial(average_uniqueness, bars.asi8, start, end)
        name = f"`Spans` + uniqueness, 1e6 spans of {length} bars"
        yield Case(name, partial(uniqueness, start, end), "finmlkit", peer, 20)
        if length == 50:
            ours = partial(uniqueness, bars[start], bars[end], bars)
            yield Case(f"{name}, from timestamps", ours, "finmlkit, from positions", peer)
