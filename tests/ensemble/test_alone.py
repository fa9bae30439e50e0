"""Forests on one group of columns at a time, with the bags and bins shared."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import spanlearn as sl
from spanlearn._trees import outputs_alone
from spanlearn.evaluation.sample import Sample
from tests.ensemble.test_native import Flipped, Renamed
from tests.ensemble.test_shap import forest_of, output_of
from tests.strategies import randoms

LIMITS = [
    {},
    {"min_samples_leaf": 5, "min_weight_fraction_leaf": 0.03},
    {"max_depth": 3, "max_bins": 20},
    {"min_samples_split": 0.2},
]


@given(randoms, st.sampled_from([0, 1, 2, 3, 20]), st.sampled_from(LIMITS), st.booleans())
def test_outputs_are_those_of_a_fit_on_each_group(random, n_classes, limits, weighted):
    X = random.standard_normal((random.choice([310, 600]), 7)).round(random.choice([0, 1, 5]))
    X[random.random(X.shape) < random.choice([0, 0.1])] = np.nan
    y, spans = random.integers(n_classes or 9, size=300), sl.Spans(range(300), range(2, 302))
    weights = random.integers(3, size=300) * 1.0 if weighted else None
    model = forest_of(n_classes, 3, **limits).set_params(
        bootstrap=random.choice(["sequential", "uniform"]),
        max_features=["sqrt", 0.5, 1][random.integers(3)],
    )
    if n_classes:
        model.class_weight = [None, "balanced", "balanced_subsample"][random.integers(3)]
        model.criterion = random.choice(["gini", "entropy"])
    groups = [np.array(group) for group in ([3], [0], [6, 1, 2, 5], [4, 0])]
    outputs = outputs_alone(model, Sample(X[:300], y, weights, spans), X[300:], groups)
    for columns, output in zip(groups, outputs, strict=True):
        fitted = clone(model).fit(X[:300, columns], y, weights, spans)
        assert_array_equal(output, output_of(fitted, X[300:, columns]), strict=True)


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_one_column_grows_the_trees_that_it_would_beside_a_constant(limits, n_classes):
    random = np.random.default_rng(0)
    x = np.where(random.random(6000) < 0.05, np.nan, random.standard_normal(6000))[:, None]
    noisy = np.nan_to_num(x[:3000, 0], nan=0.5) + random.standard_normal(3000)
    y = noisy.argsort().argsort() * n_classes // 3000 if n_classes else 1e6 + noisy
    alone, beside = (
        output_of(forest_of(n_classes, 5, **limits).fit(X[:3000], y), X[3000:])
        for X in (x, np.c_[x, np.zeros(6000)])
    )
    assert_allclose(alone, beside, rtol=0, atol=1e-7)


def test_threads_and_waves_of_bags_change_nothing():
    random = np.random.default_rng(0)
    X, y = random.standard_normal((500, 3)), random.standard_normal(500)
    model, groups = forest_of(0, 9, max_samples=200_000), [[0], [1, 2]]
    outputs = outputs_alone(clone(model).set_params(n_jobs=2), Sample(X, y, None, None), X, groups)
    for columns, output in zip(groups, outputs, strict=True):
        assert_array_equal(output, model.fit(X[:, columns], y).predict(X[:, columns]))


def test_a_count_of_features_may_exceed_a_group(data):
    X, y, spans = data
    train, groups = Sample.read(X, y, None, spans), [[0], [1, 2]]
    three, every = (
        list(outputs_alone(forest_of(2, 3, max_features=n), train, X, groups)) for n in (3, None)
    )
    assert_array_equal(three, every)


def test_only_a_forest_that_fits_and_predicts_as_ours_has_the_short_cut(data):
    X, y, spans = data
    train = Sample.read(X, y, None, spans)
    renamed = Renamed(2)
    assert next(outputs_alone(make_pipeline(renamed), train, X, [[0]])).shape == (600, 2)
    assert not hasattr(renamed, "classes_")
    with sklearn.config_context(enable_metadata_routing=True):
        unweighted = Renamed().set_fit_request(sample_weight=False)
    for estimator in (Flipped(), LogisticRegression(), unweighted):
        assert outputs_alone(estimator, train, X, [[0]]) is None
    assert outputs_alone(renamed, replace(train, params={"other": 1}), X, [[0]]) is None
