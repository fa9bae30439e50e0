"""The longest that Ctrl-C would wait, at any moment of a large call. Needs POSIX signals."""

import signal
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

import spanlearn as sl
from benches.harness import duration, print_header, print_row

LIMIT = 1.0


def heard_at(call: Callable[[], object]) -> list[float]:
    """The call's start and end, and between them each moment at which a signal got through."""
    moments = [time.perf_counter()]
    previous = signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return [*moments, time.perf_counter()]


def report(_: Namespace) -> None:
    random, n = np.random.default_rng(0), 10**7
    start, weights = random.integers(n, size=n), random.random(n).round(1)
    spans, far_apart = sl.Spans(start, start + 10), sl.Spans(start * 10**6, (start + 10) * 10**6)
    X, y = random.standard_normal((5000, 2000)), random.random(5000) < 0.5
    calls = {
        "1e8 draws from 40,000 labels": partial(sl.sequential_bootstrap, spans[:40_000], 10**8),
        "1e7 weighted draws": partial(sl.sequential_bootstrap, spans, sample_weight=weights),
        "uniqueness of 1e7 labels": partial(sl.average_uniqueness, spans),
        "time decay of 1e7 labels on 1e13 bars": partial(sl.time_decay, far_apart, 0.5),
        "SCW on 2,000 features": partial(sl.SCWClassifier().fit, X, y),
    }
    print_header("Call", "Its time", "Longest wait for Ctrl-C", "Limit")
    for name, call in calls.items():
        moments = heard_at(call)
        wait = np.diff(moments).max()
        limit = duration(LIMIT) + " (missed)" * bool(wait > LIMIT)
        print_row(name, duration(moments[-1] - moments[0]), duration(wait), limit)
