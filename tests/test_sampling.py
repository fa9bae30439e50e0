import itertools
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare, ttest_ind
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
from spanlearn import _core
from tests.reference import overlap as reference
from tests.strategies import randoms, span_arrays, spans_from

WORKED = sl.Spans([0, 2, 4], [2, 3, 5])


@given(span_arrays(), randoms)
def test_draw_probabilities_equal_the_dense_matrix(arrays, random):
    drawn = random.integers(len(arrays[0]), size=random.integers(10))
    expected = reference.draw_probabilities(reference.indicator(*arrays), drawn)
    assert_allclose(sl.draw_probabilities(spans_from(arrays), drawn), expected, rtol=1e-12)
    weights = random.lognormal(0, 3, len(arrays[0]))
    expected = reference.draw_probabilities(reference.indicator(*arrays), drawn, weights)
    found = sl.draw_probabilities(spans_from(arrays), drawn, sample_weight=weights)
    assert_allclose(found, expected, rtol=1e-12)


def test_worked_example():
    assert_allclose(sl.draw_probabilities(WORKED, [1]), np.array([5, 3, 6]) / 14)
    assert_allclose(sl.draw_probabilities(WORKED, [1, 2]), np.array([5, 3, 3]) / 11)


def test_worked_example_with_weights():
    found = sl.draw_probabilities(WORKED, [1], sample_weight=[1, 3, 2])
    assert_allclose(found, np.array([5, 9, 12]) / 26)


@pytest.mark.parametrize("weights", [[1.0, 1.0, 1.0], [1.0, 3.0, 2.0]])
@pytest.mark.parametrize(("start", "end"), [([0, 2, 4], [2, 3, 5]), ([0, 0, 1], [5, 1, 1])])
def test_sequences_have_the_exact_distribution_and_uniform_ones_do_not(start, end, weights):
    """Whole sequences of five draws against their enumeration. Most of them take new snapshots."""
    matrix, weights, n_bags = reference.indicator(start, end), np.array(weights), 60_000
    sequences = np.array(list(itertools.product(range(3), repeat=5)))
    exact = np.array([reference.sequence_probability(matrix, s, weights) for s in sequences])
    independent = (weights / weights.sum())[sequences].prod(axis=1)

    def tally(bags):
        draws = np.array([bags.draw(seed) for seed in range(n_bags)])
        return np.bincount(draws @ 3 ** np.arange(5)[::-1], minlength=3**5)

    sequential = tally(_core.Bags.sequential(sl.Spans(start, end).arrays.on_bars(), 5, weights))
    uniform = tally(_core.Bags.uniform(3, 5, weights))
    assert chisquare(sequential, n_bags * exact).pvalue > 0.01
    assert chisquare(uniform, n_bags * exact).pvalue < 1e-9
    assert chisquare(uniform, n_bags * independent).pvalue > 0.01


@pytest.mark.parametrize("spread", [0, 1.5])
def test_a_long_run_follows_the_conditional_probabilities(spread):
    random = np.random.default_rng(0)
    start = random.integers(600, size=400) ** 2 // 600
    end, weights = start + random.integers(40, size=400), random.lognormal(0, spread, 400)
    spans, matrix = sl.Spans(start, end), reference.indicator(start, end)
    per_bar = matrix * weights / matrix.sum(axis=0)
    found, expected = np.zeros(400), np.zeros(400)
    for seed in range(40):
        draws = sl.sequential_bootstrap(spans, 600, sample_weight=weights, random_state=seed)
        found += np.bincount(draws, minlength=400)
        earlier = matrix.T[draws].cumsum(axis=0) - matrix.T[draws]
        chances = 1 / (1 + earlier) @ per_bar
        expected += (chances / chances.sum(axis=1, keepdims=True)).sum(axis=0)
    assert chisquare(found, expected).pvalue > 0.01


@given(span_arrays(), randoms, st.sampled_from([0, 3]))
def test_weightless_rows_leave_no_trace(arrays, random, spread):
    spans = spans_from(arrays)
    kept = np.flatnonzero(np.r_[True, random.random(len(spans) - 1) < 0.6])
    weights = np.zeros(len(spans))
    weights[kept] = 0.3 * random.lognormal(0, spread, len(kept))
    own = weights[kept] if spread else None
    for size in (None, 0.5, 200, "uniqueness"):
        sampler = sl.SequentialBootstrapSampler(size, random_state=0)
        found, _ = sampler.fit_resample(np.arange(len(spans)), None, spans, sample_weight=weights)
        assert_array_equal(found, sampler.fit_resample(kept, None, spans[kept], own)[0])
    assert len(sl.sequential_bootstrap(spans, sample_weight=weights)) == len(kept)
    found = _core.Bags.uniform(len(spans), 200, weights).draw(0)
    assert_array_equal(found, kept[_core.Bags.uniform(len(kept), 200, own).draw(0)])


@pytest.mark.parametrize(
    ("length", "weights", "expected"),
    [(0, [1] * 90 + [9] * 10, 36), (0, [1e100] * 100, 100), (10, [1] * 90 + [9] * 10, 10)],
)
def test_a_bag_of_the_summed_uniqueness_is_capped_by_uneven_weights(length, weights, expected):
    spans = sl.Spans(range(100), range(length, 100 + length))
    sampler = sl.SequentialBootstrapSampler("uniqueness").fit(np.zeros(100), None, spans, weights)
    assert len(sampler.sample_indices_) == expected


@pytest.mark.parametrize("scale", [5e-324, 2.0**-500, 2.0**300])
def test_the_scale_of_the_weights_does_not_matter(scale):
    weights = np.array([1.0, 3.0, 2.0])
    for call in (
        partial(sl.sequential_bootstrap, WORKED, 300, random_state=0),
        partial(sl.draw_probabilities, WORKED, [1]),
    ):
        assert_array_equal(call(sample_weight=scale * weights), call(sample_weight=weights))


@pytest.mark.parametrize("weights", [[0, 0, 0], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [1, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        sl.sequential_bootstrap(WORKED, sample_weight=weights)
    with pytest.raises(ValueError, match="weight"):
        _core.Bags.uniform(3, 1, np.array(weights, dtype=float))


def test_shuffled_weights_or_labels_are_refused():
    bars = pd.date_range("2020", periods=6)
    spans = sl.Spans(bars[[0, 2, 4]], bars[[2, 3, 5]], bars=bars)
    ordered = pd.Series([1, 3, 2], bars[[0, 2, 4]])
    X, shuffled, sampler = ordered.to_frame(), ordered.iloc[::-1], sl.SequentialBootstrapSampler()
    assert len(sampler.fit_resample(X, ordered, spans, ordered)[0]) == 3
    for call in (
        lambda: sl.sequential_bootstrap(spans, sample_weight=shuffled),
        lambda: sl.draw_probabilities(spans, [], sample_weight=shuffled),
        lambda: sampler.fit_resample(X, ordered, spans, shuffled),
        lambda: sampler.fit_resample(X, shuffled, spans),
    ):
        with pytest.raises(ValueError, match="do not line up"):
            call()


def test_sequential_bags_are_more_unique_than_uniform_ones():
    spans, random = sl.Spans(range(1000), range(9, 1009)), np.random.default_rng(0)
    sequential = [sl.sequential_bootstrap(spans, 100, random_state=random) for _ in range(30)]
    scores = [
        [sl.average_uniqueness(spans[bag]).mean() for bag in bags]
        for bags in (sequential, random.integers(1000, size=(30, 100)))
    ]
    assert ttest_ind(*scores, alternative="greater").pvalue < 1e-6


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_a_seed_fixes_the_draws(seed):
    first, again, other = (
        sl.sequential_bootstrap(WORKED, 50, random_state=seed(s)) for s in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("n_draws", [-1, 10**15, 2.5, True])
def test_absurd_draws_are_refused(n_draws):
    with pytest.raises((ValueError, TypeError), match="n_draws"):
        sl.sequential_bootstrap(WORKED, n_draws)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_sampler_keeps_frames(library):
    X, y = library.DataFrame({"a": [0, 1, 2]}), library.Series(["x", "y", "z"])
    sampler = sl.SequentialBootstrapSampler(8, random_state=0)
    bag, labels = sampler.fit_resample(X, y, spans=WORKED)
    assert (type(bag), type(labels)) == (type(X), type(y))
    assert list(bag["a"]) == sampler.sample_indices_.tolist()
    assert list(labels) == ["xyz"[row] for row in bag["a"]]


def test_a_pipeline_can_spend_its_weights_on_the_draws(data):
    X, y, spans = data
    weights = np.where(y == 1, 9.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        last = LogisticRegression().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(sl.SequentialBootstrapSampler(random_state=0), last)
        pipeline.fit(X, y, spans=spans, sample_weight=weights)
    rows = sl.sequential_bootstrap(spans, sample_weight=weights, random_state=0)
    assert_array_equal(pipeline[0].sample_indices_, rows)
    assert_allclose(last.coef_, LogisticRegression().fit(X.iloc[rows], y.iloc[rows]).coef_)


def test_the_sampler_in_a_pipeline_gets_spans_and_refuses_weights(data):
    X, y, spans = data
    pipeline = make_pipeline(sl.SequentialBootstrapSampler("uniqueness"), LogisticRegression())
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline.fit(X, y, spans=spans)
    assert len(pipeline[0].sample_indices_) == round(sl.average_uniqueness(spans).sum())
    assert sl.purged_cross_val_score(pipeline, X, y, spans=spans).mean() > 0.6
    with pytest.raises(ValueError, match="not their weights"):
        sl.purged_cross_val_score(pipeline, X, y, spans=spans, sample_weight=np.ones(len(y)))
