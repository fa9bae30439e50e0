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


@given(span_arrays(), randoms)
def test_differences_are_attributed_as_log_returns_are(arrays, random):
    assume((arrays[1] > arrays[0]).any())
    spread = random.normal(0, 0.01, (arrays[1].max() + 1, 3)).cumsum(axis=0)
    spans, spread = spans_from(arrays), spread[:, 0] if arrays[2] is None else spread
    assert_allclose(
        sl.return_attribution(spans, spread, returns="difference"),
        sl.return_attribution(spans, np.exp(spread)),
        rtol=1e-7,
        atol=1e-9,
    )


def test_tied_bars_are_told_apart_in_longer_prices():
    close = prices(np.random.default_rng(0), 60)
    close.index = pd.Timestamp("2024") + pd.to_timedelta(np.arange(60) // 3, "s")
    spans = sl.triple_barrier(close.iloc[30:], horizon=2).spans
    assert_allclose(
        sl.return_attribution(spans, close), sl.return_attribution(spans, close.iloc[30:])
    )


def test_dates_are_not_matched_to_closes_at_another_hour():
    close = prices(np.random.default_rng(0), 30)
    t1 = pd.Series(close.index[8:25], close.index[3:20])
    with pytest.raises(ValueError, match="different times of day"):
        sl.return_attribution(t1, close.shift(freq="16h"))


def test_integer_dates_are_looked_up_in_the_prices():
    close = prices(np.random.default_rng(0), 40)
    expected = sl.return_attribution(pd.Series(close.index[5:], close.index[:-5]), close)
    close.index = close.index.strftime("%Y%m%d").astype(int)
    t1 = pd.Series(close.index[5:], close.index[:-5])
    assert_allclose(sl.return_attribution(t1, close), expected)


def test_bad_weights_are_refused():
    spans = sl.Spans([0], [1])
    with pytest.raises(ValueError, match="No label earns"):
        sl.return_attribution(spans, [5.0, 5.0])
    with pytest.raises(ValueError, match="before its first price"):
        sl.return_attribution(spans, [np.nan, 5.0])
    with pytest.raises(ValueError, match="oldest"):
        sl.time_decay(spans, -1)
