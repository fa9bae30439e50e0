import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import spanlearn as sl
from spanlearn.evidence.inference import holm
from tests.reference import evidence as reference
from tests.strategies import randoms, span_arrays, spans_from

START = np.arange(400)
SPANS = sl.Spans(START, START + 4)
VALUES = np.random.default_rng(0).standard_normal((400, 3)) + np.array([0, 0.5, -0.5])


def figures(test):
    return np.array([test.estimate, test.stderr, test.p_value])


@given(span_arrays(min_size=2), randoms, st.booleans())
def test_the_kernel_equals_the_sum_over_all_pairs(arrays, random, weighted):
    start, end, _ = arrays
    weights = random.integers(4, size=len(start)) if weighted else np.ones(len(start))
    assume(weights.any() and start[weights > 0].max() > end[weights > 0].min())
    values = random.standard_normal((len(start), 3))
    found = sl.mean_test(
        values, spans=spans_from(arrays), sample_weight=weights if weighted else None
    )
    expected = [reference.mean_test(column, start, end, weights) for column in values.T]
    assert_allclose(figures(found).T, expected, rtol=1e-7)


def test_a_worked_example():
    # V = 18 / 9 and f = 5 / 9.
    found = sl.mean_test([1, 2, -3], spans=sl.Spans([0, 2, 4], [2, 3, 5]))
    assert_allclose([found.stderr**2, found.degrees_of_freedom], [4.5, 0.8])
    assert "only a rough guide" in str(found)


def test_without_overlap_it_is_students_test():
    from scipy.stats import ttest_1samp

    found = sl.mean_test(VALUES[:, 0], spans=sl.Spans(START, START))
    assert found.p_value == pytest.approx(
        ttest_1samp(VALUES[:, 0], 0, alternative="greater").pvalue
    )


def test_copies_of_an_asset_add_nothing():
    returns = np.convolve(VALUES[:, 0], np.ones(5), "same")
    rows = START.repeat(20)
    panel = sl.Spans(rows, rows + 4, asset=np.tile(np.arange(20), 400))
    assert_allclose(
        figures(sl.mean_test(returns[rows], spans=panel)),
        figures(sl.mean_test(returns, spans=SPANS)),
    )


def test_error_rates_hold_where_a_plain_test_fails():
    steps = np.random.default_rng(0).standard_t(5, (2020, 1000)).cumsum(axis=0)
    returns, start = steps[20:] - steps[:-20], np.arange(2000)
    spans = sl.Spans(start, start + 20)
    assert 0.03 < (sl.mean_test(returns, spans=spans).p_value < 0.05).mean() < 0.07
    assert (sl.mean_test(returns + 2, spans=spans).p_value < 0.05).mean() > 0.9
    assert (sl.mean_test(returns, spans=sl.Spans(start, start)).p_value < 0.05).mean() > 0.3


def test_any_form_of_the_data_gives_the_same_answer():
    expected = figures(sl.mean_test(VALUES, spans=SPANS))
    bars = pd.date_range("2020", periods=404, tz="Asia/Tokyo", unit="s")
    late = bars + pd.Timedelta("1h")
    order = np.random.default_rng(0).permutation(400)
    for values, spans in (
        (VALUES, sl.Spans(bars[START], bars[START + 4], bars=bars)),
        (VALUES, sl.Spans(late[START], late[START + 4], bars=bars.append(late[-1:]))),
        (pd.DataFrame(VALUES, bars[START]).astype("Float64"), pd.Series(bars[4:], bars[START])),
        (pl.DataFrame(VALUES[order]), SPANS[order]),
    ):
        assert_allclose(figures(sl.mean_test(values, spans=spans)), expected)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_units_do_not_matter(scale):
    found = figures(sl.mean_test(VALUES * scale, spans=SPANS))
    assert_allclose(found / [[scale], [scale], [1]], figures(sl.mean_test(VALUES, spans=SPANS)))


def test_a_frame_keeps_its_names_and_prints_a_sentence_for_each():
    found = sl.mean_test(pd.DataFrame(VALUES, columns=["flat", "gain", "loss"]), spans=SPANS)
    assert found.p_value.index[found.p_value < 0.05].tolist() == ["gain"]
    assert [", is above zero" in line for line in str(found).splitlines()] == [False, True, False]


def test_constants_have_no_error():
    assert figures(sl.mean_test(np.zeros(400), spans=SPANS)).tolist() == [0, 0, 1]
    assert figures(sl.mean_test(np.full(400, 0.1), spans=SPANS)).tolist() == [0.1, 0, 0]


@pytest.mark.parametrize(
    ("values", "spans", "message"),
    [
        (np.r_[np.nan, VALUES[1:, 0]], SPANS, "NaN or infinity in 1 row"),
        (VALUES[1:], SPANS, "399 rows"),
        (VALUES[:, :, None], SPANS, "one column or a table"),
        (pd.Series(VALUES[:, 0])[::-1], SPANS, "do not line up"),
        (VALUES, sl.Spans(START, START + 400), "too few independent"),
        (VALUES, None, "spans="),
    ],
)
def test_bad_input_is_refused(values, spans, message):
    with pytest.raises(ValueError, match=message):
        sl.mean_test(values, spans=spans)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction(p_values):
    assert_allclose(holm(np.array(p_values)), reference.holm(p_values))
