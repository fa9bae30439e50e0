import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import linregress

import spanlearn as sl
from tests.reference import labels as reference
from tests.strategies import prices, randoms


@given(randoms, st.integers(2, 6), st.integers(0, 12), st.sampled_from([0.2, 1]), st.booleans())
def test_t_values_equal_the_formula(random, shortest, more, share, difference):
    close = (prices(random, (60, 2)) / 100) ** random.choice([1, 20]) - difference
    close.iloc[:-1] = close.iloc[:-1].mask(random.random((59, 2)) < 0.1)
    events = random.random(close.shape) < share
    events[:5] = True
    longest = shortest + more
    labels = sl.trend_scanning(
        close,
        min_horizon=shortest,
        max_horizon=longest,
        events=events,
        returns="difference" if difference else "simple",
    )
    for (asset, column), chosen in zip(close.items(), events.T, strict=True):
        own, traded = labels[labels.spans.asset == asset], column.dropna()
        rows = np.flatnonzero(chosen[column.notna()][:-longest])
        values = traded.to_numpy()
        expected = [
            reference.trend_scanning(values, r, shortest, longest, difference) for r in rows
        ]
        assert_allclose(own.t_values, expected, rtol=1e-7)
        assert own.y.tolist() == np.sign(expected).tolist()
        assert list(own.spans) == list(
            zip(traded.index[rows], traded.index[rows + longest], strict=True)
        )
        moves = values[rows + longest] - values[rows]
        assert_allclose(own.returns, moves if difference else moves / values[rows])


def test_the_t_value_is_that_of_a_regression_on_log_prices():
    close = prices(np.random.default_rng(0), 11)
    fit = linregress(np.arange(11), np.log(close))
    labels = sl.trend_scanning(close, min_horizon=10, max_horizon=10)
    assert_allclose(labels.to_frame()["t_values"], [fit.slope / fit.stderr])


@pytest.mark.parametrize(
    ("level", "noise", "drift"),
    [(1e-140, 1e-2, 0), (1e140, 1e-2, 0), (1e9, 1e-12, 0), (1, 1e-8, 1e-2)],
)
def test_any_level_and_any_steepness_is_accurate(level, noise, drift):
    close = level * np.exp(np.random.default_rng(0).normal(drift, noise, 60).cumsum())
    labels = sl.trend_scanning(close, min_horizon=5, max_horizon=30)
    expected = [reference.trend_scanning(close, event, 5, 30) for event in range(30)]
    assert_allclose(labels.t_values, expected, rtol=1e-6)


def test_flat_prices_have_no_trend_and_a_perfect_line_a_finite_one():
    flat = sl.trend_scanning(np.full(6, 5.0), min_horizon=2, max_horizon=4)
    assert flat.y.tolist() == flat.t_values.tolist() == [0, 0]
    line = sl.trend_scanning(-np.arange(6), min_horizon=2, max_horizon=4, returns="difference")
    assert line.t_values.between(-1e20, -1e10).all()


def test_a_delisted_asset_is_scanned_to_its_last_price():
    falling = np.array([100, 101, 97, 90, 50, 10.0])
    close = pd.DataFrame({"A": np.r_[falling, [np.nan] * 6], "B": np.arange(12) % 3 + 50})
    labels = sl.trend_scanning(close, min_horizon=3, max_horizon=4)
    own = labels[labels.spans.asset == "A"]
    expected = [
        reference.trend_scanning(falling, *e) for e in [(0, 3, 4), (1, 3, 4), (2, 3, 3), (3, 2, 2)]
    ]
    assert_allclose(own.t_values, [*expected, 0])
    assert own.y.tolist() == [-1] * 5
    assert own.barrier.tolist() == ["timeout"] * 2 + ["delisted"] * 3
    assert own.spans.end.tolist() == [4, 5, 5, 5, 5]


@pytest.mark.parametrize(
    ("shortest", "longest", "message"),
    [(1, 5, "min_horizon"), (5, 4, "max_horizon"), (2, "5D", "integer"), (2, 2**62, "No event")],
)
def test_bad_horizons_are_refused(shortest, longest, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sl.trend_scanning(np.arange(1, 20), min_horizon=shortest, max_horizon=longest)
