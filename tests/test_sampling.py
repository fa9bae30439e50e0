import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare, ttest_ind
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
from tests.reference import overlap as reference
from tests.strategies import randoms, span_arrays, spans_from

WORKED = sl.Spans([0, 2, 4], [2, 3, 5])


@given(span_arrays(), randoms)
def test_draw_probabilities_equal_the_dense_matrix(arrays, random):
    drawn = random.integers(len(arrays[0]), size=random.integers(10))
    expected = reference.draw_probabilities(reference.indicator(*arrays), drawn)
    assert_allclose(sl.draw_probabilities(spans_from(arrays), drawn), expected, rtol=1e-12)


def test_worked_example():
    assert_allclose(sl.draw_probabilities(WORKED, [1]), np.array([5, 3, 6]) / 14)
    assert_allclose(sl.draw_probabilities(WORKED, [1, 2]), np.array([5, 3, 3]) / 11)


def sequence_p_value(start, end, bootstrap):
    """Whole sequences of five draws against their enumeration. Most of them take new snapshots."""
    forest = sl.SequentialForestRegressor(
        60_000, bootstrap=bootstrap, max_samples=5, random_state=0
    )
    bags = forest.fit(np.zeros((3, 1)), np.zeros(3), spans=sl.Spans(start, end)).estimators_samples_
    found = np.bincount(np.array(bags) @ 3 ** np.arange(5)[::-1], minlength=3**5)
    matrix = reference.indicator(start, end)
    chances = [
        reference.sequence_probability(matrix, draws)
        for draws in itertools.product(range(3), repeat=5)
    ]
    return chisquare(found, len(bags) * np.array(chances)).pvalue


@pytest.mark.parametrize(("start", "end"), [([0, 2, 4], [2, 3, 5]), ([0, 0, 1], [5, 1, 1])])
def test_sequences_have_the_exact_distribution_and_uniform_ones_do_not(start, end):
    assert sequence_p_value(start, end, "sequential") > 0.01
    assert sequence_p_value(start, end, "uniform") < 1e-9


def test_a_long_run_follows_the_conditional_probabilities():
    random = np.random.default_rng(0)
    start = random.integers(600, size=400) ** 2 // 600
    spans = sl.Spans(start, start + random.integers(40, size=400))
    found, expected = np.zeros(400), np.zeros(400)
    for seed in range(40):
        draws = sl.sequential_bootstrap(spans, 600, random_state=seed)
        found += np.bincount(draws, minlength=400)
        expected += sum(sl.draw_probabilities(spans, draws[:n]) for n in range(600))
    assert chisquare(found, expected).pvalue > 0.01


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


def test_the_sampler_in_a_pipeline_gets_spans_and_refuses_weights(data):
    X, y, spans = data
    pipeline = make_pipeline(sl.SequentialBootstrapSampler("uniqueness"), LogisticRegression())
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline.fit(X, y, spans=spans)
    assert len(pipeline[0].sample_indices_) == round(sl.average_uniqueness(spans).sum())
    assert sl.purged_cross_val_score(pipeline, X, y, spans=spans).mean() > 0.6
    with pytest.raises(ValueError, match="not their weights"):
        sl.purged_cross_val_score(pipeline, X, y, spans=spans, sample_weight=np.ones(len(y)))
