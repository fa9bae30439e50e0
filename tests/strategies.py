"""Inputs that several tests draw."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import spanlearn as sl

randoms = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def span_arrays(draw, min_size=1):
    """Starts, ends and assets: unsorted, tied, and sometimes sparse enough to be sorted in Rust."""
    reach = draw(st.sampled_from([4, 40, 20_000]))
    row = st.tuples(st.integers(0, reach), st.integers(0, reach // 2), st.integers(0, 2))
    start, length, asset = np.array(draw(st.lists(row, min_size=min_size, max_size=25))).T
    return start, start + length, asset if draw(st.booleans()) else None


def spans_from(arrays):
    start, end, asset = arrays
    return sl.Spans(start, end, asset=asset)


def random_walk(seed, n=3000, horizon=20):
    """Slow features of a walk's past, and the sign of its future, which nothing predicts."""
    walk = pd.Series(np.random.default_rng(seed).standard_normal(n + 200 + horizon).cumsum())
    X = pd.DataFrame({f"move_{lag}": walk.diff(lag) for lag in (20, 50, 100, 150, 200)})
    y = (walk.shift(-horizon) > walk).astype(int)
    start = np.arange(200, 200 + n)
    return X.iloc[start], y.iloc[start], sl.Spans(start, start + horizon)


def prices(random, shape, gaps=0.0):
    values = 100 * np.exp(random.normal(0, 0.01, shape).cumsum(axis=0))
    values[random.random(shape) < gaps] = np.nan
    index = pd.bdate_range("2020-01-01", periods=len(values))
    return (
        pd.Series(values, index)
        if values.ndim == 1
        else pd.DataFrame(values, index).add_prefix("asset_")
    )
