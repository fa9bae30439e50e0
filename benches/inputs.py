"""Data for the cases."""

import functools

import numpy as np
import pandas as pd
from skfolio.datasets import load_sp500_dataset
from sklearn.datasets import make_classification

import spanlearn as sl
from examples.study import make_features


@functools.cache
def panel() -> tuple[pd.DataFrame, sl.Labels, pd.DataFrame]:
    """The example's features, barrier labels of up to 20 days, and the prices."""
    close = load_sp500_dataset()
    labels = sl.triple_barrier(close, horizon=20, width=3 * sl.volatility(close, min_periods=20))
    labels = labels[labels.y != 0]
    return labels.align(make_features(close)), labels, close


def real_rows(n_rows: int = 100_000) -> tuple[np.ndarray, np.ndarray, np.ndarray, sl.Spans]:
    """The latest complete rows of the example's panel: X, classes, returns and spans."""
    X, labels, _ = panel()
    rows = np.flatnonzero(X.notna().all(axis=1))[-n_rows:]
    labels = labels[rows]
    X = np.ascontiguousarray(X.to_numpy()[rows])
    return X, labels.y.to_numpy(), labels.returns.to_numpy(), labels.spans


def synthetic_rows(
    n_rows: int, n_features: int, n_classes: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(
        n_rows, n_features, n_informative=8, n_classes=n_classes, flip_y=0.1, random_state=0
    )


def random_spans(n: int, per_bar: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorted starts, `per_bar` to a bar on average, and ends with the given mean length."""
    random = np.random.default_rng(0)
    start = np.sort(random.integers(max(1, n // per_bar), size=n))
    return start, start + random.integers(2 * length - 1, size=n)


def random_prices(n: int) -> pd.Series:
    walk = np.random.default_rng(0).normal(0, 0.001, n).cumsum()
    return pd.Series(100 * np.exp(walk), pd.date_range("2000", periods=n, freq="min", unit="ns"))
