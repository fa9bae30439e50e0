import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import spanlearn as sl
from spanlearn import _core
from tests.reference import overlap as reference
from tests.strategies import randoms, span_arrays, spans_from


@given(span_arrays())
def test_overlap_equals_the_dense_matrix(arrays):
    spans, matrix = spans_from(arrays), reference.indicator(*arrays)
    assert_array_equal(sl.indicator_matrix(spans).toarray(), reference.indicator(*arrays[:2]))
    assert_array_equal(sl.concurrency(spans).to_numpy().T.ravel(), matrix.sum(axis=1))
    assert_allclose(sl.average_uniqueness(spans), reference.uniqueness(matrix), rtol=1e-12)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ([0, 2, 4], [2, 3, 5], [5 / 6, 3 / 4, 1]),
        ([1, 2], [4, 5], [5 / 8, 5 / 8]),
        ([0, 0], [1, 3], [1 / 2, 3 / 4]),
        ([0] * 70_000, [1] * 70_000, 1 / 70_000),
        ([0] + [2**61] * 7, [2**61 - 1] + [2**61] * 7, [1] + [1 / 7] * 7),
    ],
)
def test_known_uniqueness(start, end, expected):
    assert_allclose(sl.average_uniqueness(sl.Spans(start, end)), expected, rtol=1e-12)


def test_many_assets_on_a_vast_range_stay_exact():
    spans = sl.Spans(np.zeros(300, int), np.full(300, 2**62 - 1), asset=np.arange(300) // 3)
    assert_allclose(sl.average_uniqueness(spans), 1 / 3, rtol=1e-12)
    assert len(set(sl.sequential_bootstrap(spans, 5000, random_state=0))) == 300


@given(span_arrays(), randoms)
def test_attribution_of_differences_is_accurate_at_each_assets_own_scale(arrays, random):
    start, end, asset = arrays
    asset = np.zeros_like(start) if asset is None else asset
    scales = np.array([1e-200, 1.0, 1e200])
    close = random.standard_normal((end.max() + 1, 3)).cumsum(axis=0) * scales
    spans = sl.Spans(start, end, asset=asset).arrays.on_bars()
    found = _core.return_attribution(spans, close[start, asset], close[end, asset], difference=True)
    expected = reference.return_attribution(start, end, asset, close, difference=True)
    assert_allclose(found / scales[asset], expected / scales[asset], rtol=1e-10, atol=1e-11)


def test_attribution_of_differences_takes_flat_zero_and_negative_prices():
    spans = sl.Spans([0, 1, 0], [2, 2, 2], asset=["oil", "oil", "flat"]).arrays.on_bars()
    entry, exit_ = np.array([10.0, 0.0, 5.0]), np.array([-30.0, -30.0, 5.0])
    assert_allclose(_core.return_attribution(spans, entry, exit_, difference=True), [25, 15, 0])
