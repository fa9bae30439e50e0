"""Synthetic data whose labels overlap and whose useful features are known."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_integer, check_number, draw_seeds
from spanlearn._types import Floats, RandomState
from spanlearn.spans.spans import Spans

__all__ = ["make_overlapping_classification", "make_overlapping_regression"]

MAX_CELLS = 200_000_000
_documented = documented(
    data="""
        X : DataFrame of shape (n_samples, n_features)
            The features.
        y : Series of shape (n_samples,)
            The labels.
        spans : Spans
            Their spans, in bars.
    """
)


@_documented
def make_overlapping_regression(
    n_samples: int = 5000,
    *,
    n_informative: int = 3,
    n_redundant: int = 2,
    n_noise: int = 5,
    horizon: int = 10,
    signal: float = 1.5,
    persistence: float = 0.9,
    random_state: RandomState = None,
) -> tuple[pd.DataFrame, pd.Series, Spans]:
    """Make a regression problem with a label on every bar that looks `horizon` bars ahead.

    The target is the move of a random walk over the span, plus the informative features. Columns
    are named ``informative_0``, ``redundant_0``, ``noise_0`` and so on.

    Parameters
    ----------
    n_samples : int, default=5000
        The number of labels.
    n_informative : int, default=3
        The number of features that foretell the target.
    n_redundant : int, default=2
        The number of noisy copies of informative features, which are taken in turn.
    n_noise : int, default=5
        The number of features that tell nothing.
    horizon : int, default=10
        How many bars each label looks ahead.
    signal : float, default=1.5
        The deviation of the predictable part, where the walk's is 1. At 0 nothing can be learned.
    persistence : float in [0, 1), default=0.9
        Every feature's autocorrelation. Slow features are what let shuffled folds leak.
    %(random_state)s

    Returns
    -------
    %(data)s

    Examples
    --------
    >>> X, y, spans = make_overlapping_regression(100, n_informative=1, n_redundant=1, n_noise=1)
    >>> X.columns.tolist()
    ['informative_0', 'redundant_0', 'noise_0']
    """
    counts = {
        "informative": check_integer(n_informative, "n_informative", 1 if n_redundant else 0),
        "redundant": check_integer(n_redundant, "n_redundant", 0),
        "noise": check_integer(n_noise, "n_noise", 0),
    }
    n_features = check_integer(sum(counts.values()), "The number of features", 1, 100_000)
    check_integer(n_samples, "n_samples", 1, MAX_CELLS // n_features)
    check_integer(horizon, "horizon", 1, MAX_CELLS)
    check_number(signal, "signal", 0, 1e100)
    check_number(persistence, "persistence", 0, 1, "[)")
    random = np.random.default_rng(draw_seeds(random_state, 1))

    shocks = random.standard_normal((n_features, n_samples))
    shocks[:, 1:] *= np.sqrt(1 - persistence**2)
    features: Floats = lfilter([1.0], [1.0, -persistence], shocks)
    for copy in range(n_redundant):
        row = n_informative + copy
        features[row] = 0.95 * features[copy % n_informative] + np.sqrt(1 - 0.95**2) * features[row]
    walk = random.standard_normal(n_samples + horizon).cumsum()
    move = (walk[horizon:] - walk[:-horizon]) / np.sqrt(horizon)
    drift = signal * features[:n_informative].sum(axis=0) / np.sqrt(max(n_informative, 1))
    names = [f"{kind}_{index}" for kind, count in counts.items() for index in range(count)]
    start = np.arange(n_samples)
    return (
        pd.DataFrame(features.T, columns=names),
        pd.Series(move + drift, name="y"),
        Spans(start, start + horizon),
    )


@_documented
def make_overlapping_classification(
    n_samples: int = 5000, **options: Any
) -> tuple[pd.DataFrame, pd.Series, Spans]:
    """Make the problem of `make_overlapping_regression`, with the label 1 for a rise, else 0.

    Parameters
    ----------
    n_samples : int, default=5000
        The number of labels.
    **options : dict
        Any other parameters of `make_overlapping_regression`.

    Returns
    -------
    %(data)s

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(random_state=0)
    >>> X.shape, sorted(set(y))
    ((5000, 10), [0, 1])
    """
    X, y, spans = make_overlapping_regression(n_samples, **options)
    return X, (y > 0).astype(np.int64), spans
