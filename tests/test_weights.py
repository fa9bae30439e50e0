import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.reference import overlap as reference
from tests.strategies import prices, randoms, span_arrays, spans_from


@given(span_arrays(), randoms)
def test_attribution_equals_the_formula(arrays, random):
    start, end, asset = arrays
    assume((end > start).any())
    close = np.exp(random.normal(0, 0.01, (end.max() + 1, 3)).cumsum(axis=0))
    expected = reference.return_attribution(
        start, end, 0 * start if asset is None else asset, close
    )
    found = sl.return_attribution(spans_from(arrays), close[:, 0] if asset is None else close)
    assert_allclose(found, expected / expected.mean(), rtol=1e-9, atol=1e-11)


@given(span_arrays(), st.floats(-0.99, 1))
def test_decay_equals_the_formula(arrays, oldest):
    expected = reference.time_decay(
        arrays[0], reference.uniqueness(reference.indicator(*arrays)), oldest
    )
    assert_allclose(sl.time_decay(spans_from(arrays), oldest), expected, atol=1e-12)


def test_the_return_into_the_entry_bar_is_not_earned():
    close = [100, 150, 151.5, 151.5, 151.5, 153.015]
    assert_allclose(sl.return_attribution(sl.Spans([1, 4], [2, 5]), close), [1, 1])


def test_prices_are_matched_by_time_and_asset():
    close = prices(np.random.default_rng(0), (200, 3), gaps=0.1)
    labels = sl.triple_barrier(close[50:], horizon=5)
    expected = sl.return_attribution(labels.spans, close[50:])
    t1 = pd.Series(labels.spans.end, labels.y.index)
    assert_allclose(sl.return_attribution(labels.spans, close.iloc[:, ::-1]), expected)
    assert_allclose(sl.return_attribution(t1, close.ffill()), expected)
    with pytest.raises(ValueError, match="reaches outside close"):
        sl.return_attribution(labels.spans, close[:-1])
    with pytest.raises(ValueError, match="asset is not in close"):
        sl.return_attribution(labels.spans, close.iloc[:, :2])


def test_bad_weights_are_refused():
    spans = sl.Spans([0], [1])
    with pytest.raises(ValueError, match="No label earns"):
        sl.return_attribution(spans, [5.0, 5.0])
    with pytest.raises(ValueError, match="before its first price"):
        sl.return_attribution(spans, [np.nan, 5.0])
    with pytest.raises(ValueError, match="oldest"):
        sl.time_decay(spans, -1)
