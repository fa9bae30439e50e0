import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.reference import labels as reference
from tests.strategies import prices, randoms

kinds = st.sampled_from(["simple", "difference"])


@given(randoms, st.floats(1.5, 500), kinds)
def test_volatility_equals_the_formula(random, span, returns):
    close = prices(random, 40, gaps=0.2) - 100 * (returns == "difference")
    traded = close.dropna()
    found = sl.volatility(close, span=span, returns=returns)
    expected = reference.volatility(traded.to_numpy(), span, returns == "difference")
    assert_allclose(found[traded.index], expected, rtol=1e-9)
    assert found[close.isna()].isna().all()


def test_volatility_is_that_of_one_bar():
    close = prices(np.random.default_rng(0), 5000)
    assert sl.volatility(close).mean() == pytest.approx(0.01, rel=0.03)


@pytest.mark.parametrize("min_periods", [2, 3, 20, 100])
def test_volatility_waits_for_each_assets_own_returns(min_periods):
    close = prices(np.random.default_rng(0), (60, 3), gaps=0.2)
    for asset, found in sl.volatility(close, span=10, min_periods=min_periods).items():
        traded = close[asset].dropna()
        expected = traded.pct_change().ewm(span=10, min_periods=min_periods).std()
        assert found.count() == max(0, len(traded) - min_periods)
        assert_allclose(found[traded.index], expected, rtol=1e-9)


@given(randoms, st.floats(0.001, 0.1), kinds, st.booleans())
def test_cusum_equals_the_formula(random, threshold, returns, varies):
    close = prices(random, 200, gaps=0.2)
    close = close / 100 - 1 if returns == "difference" else close
    limits = threshold * random.choice([np.nan, 0.5, 1, 1, 1, 2] if varies else [1], 200)
    traded = close.notna().to_numpy()
    rows = reference.cusum_events(close.to_numpy()[traded], limits[traded], returns == "difference")
    found = sl.cusum_events(close, limits if varies else threshold, returns=returns)
    assert list(found) == list(close.index[traded][rows])


def test_a_threshold_in_price_points_is_refused():
    close = prices(np.random.default_rng(0), 200)
    with pytest.raises(ValueError, match="price points"):
        sl.cusum_events(close, 2.5)
    assert len(sl.cusum_events(close, 2.5, returns="difference")) > 5
    assert sl.cusum_events([1, 2, 30], 2.5).tolist() == [2]
