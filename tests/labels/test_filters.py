import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.reference import labels as reference
from tests.strategies import prices, randoms


@given(randoms, st.floats(1.5, 500))
def test_volatility_equals_the_formula(random, span):
    close = prices(random, 40, gaps=0.2)
    traded = close.dropna()
    found = sl.volatility(close, span=span)
    assert_allclose(found[traded.index], reference.volatility(traded.to_numpy(), span), rtol=1e-9)
    assert found[close.isna()].isna().all()


def test_volatility_is_that_of_one_bar():
    assert sl.volatility(prices(np.random.default_rng(0), 5000)).mean() == pytest.approx(
        0.01, rel=0.03
    )


@given(randoms, st.floats(0.001, 0.1))
def test_cusum_equals_the_formula(random, threshold):
    close = prices(random, 200, gaps=0.2)
    traded = close.dropna()
    expected = traded.index[reference.cusum_events(traded.to_numpy(), threshold)]
    assert list(sl.cusum_events(close, threshold)) == list(expected)
