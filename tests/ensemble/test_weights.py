"""In forests and bagging, weights set the chance of being drawn."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

import spanlearn as sl
from tests.ensemble.test_base import classifiers, regressors

bootstraps = pytest.mark.parametrize("bootstrap", ["sequential", "uniform"])


def overlapping(n, length=3):
    return sl.Spans(np.arange(n), np.arange(n) + length)


@bootstraps
@pytest.mark.parametrize(("length", "n_features"), [(0, 2), (0, 10), (1, 3), (10, 2)])
def test_heavy_rows_set_the_rule(bootstrap, length, n_features):
    X = np.random.default_rng(0).standard_normal((8000, n_features))
    is_old = np.arange(6000) < 4000
    y = (X[:6000, 0] > 0) != is_old
    forest = sl.SequentialForestClassifier(bootstrap=bootstrap, random_state=0)
    forest.fit(X[:6000], y, np.where(is_old, 0.05, 1), overlapping(6000, length))
    assert forest.score(X[6000:], X[6000:, 0] > 0) > 0.9


@classifiers
@bootstraps
@pytest.mark.parametrize("class_weight", [{0: 1, 1: 20}, "balanced", "balanced_subsample"])
def test_a_heavier_class_becomes_likelier_in_full_trees(Model, bootstrap, class_weight):
    random = np.random.default_rng(0)
    X, y = random.standard_normal((3000, 3)), (random.random(2000) < 0.2).astype(int)
    model = Model(n_estimators=20, bootstrap=bootstrap, class_weight=class_weight, random_state=0)
    chance = model.fit(X[:2000], y, spans=overlapping(2000)).predict_proba(X[2000:])[:, 1].mean()
    assert chance > (0.55 if isinstance(class_weight, dict) else 0.35)


@classifiers
@pytest.mark.parametrize(
    ("class_weight", "share"),
    [(None, 0.1), ("balanced", 0.5), ("balanced_subsample", 0.5), ({"rare": 3}, 0.25)],
)
def test_class_weights_shift_the_probabilities(Model, class_weight, share):
    X, y = np.zeros((2000, 1)), np.where(np.arange(2000) < 200, "rare", "common")
    model = Model(n_estimators=20, bootstrap="uniform", class_weight=class_weight, random_state=0)
    assert model.fit(X, y).predict_proba(X[:1])[0, 1] == pytest.approx(share, abs=0.015)


@classifiers
def test_balanced_subsample_evens_out_the_classes_in_every_sequential_bag(Model):
    X, y = np.zeros((1000, 1)), np.arange(1000) % 10 == 0
    model = Model(n_estimators=1, class_weight="balanced_subsample", random_state=0)
    assert_allclose(model.fit(X, y, spans=overlapping(1000, 0)).predict_proba(X[:1]), 0.5)


@classifiers
def test_balanced_subsample_keeps_the_sample_weights(Model):
    # Each class has half its rows at either x, and nine tenths of its weight at x = y.
    x, y = np.arange(4000) % 2, (np.arange(4000) < 1000).astype(int)
    model = Model(
        n_estimators=10, bootstrap="uniform", class_weight="balanced_subsample", random_state=0
    )
    model.fit(x[:, None], y, np.where(x == y, 9, 1))
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.1, 0.9], atol=0.015)


def test_a_weightless_row_places_no_bin_edge():
    x, y = np.r_[np.zeros(10), np.full(10, 10), 1], np.r_[np.zeros(10), np.ones(10), 0]
    forest = sl.SequentialForestClassifier(random_state=0)
    forest.fit(x[:, None], y, x != 1, overlapping(21, 0))
    assert forest.predict([[2], [4], [6], [8]]).tolist() == [0, 0, 1, 1]


@regressors
@bootstraps
@pytest.mark.parametrize("max_samples", ["uniqueness", 0.5, None])
@pytest.mark.parametrize("spread", [0, 1])
def test_weightless_rows_leave_no_trace(Model, bootstrap, max_samples, spread, data):
    X, _, spans = data
    X, random = X.to_numpy(), np.random.default_rng(0)
    kept = random.random(600) < 0.6
    y = np.where(kept, X[:, 0] + random.standard_normal(600), 1e250)
    weights = kept * (1 + spread * random.random(600))
    model = Model(n_estimators=3, bootstrap=bootstrap, max_samples=max_samples, random_state=0)
    expected = model.fit(X[kept], y[kept], weights[kept], spans[kept]).predict(X)
    assert_array_equal(model.fit(X, y, weights, spans).predict(X), expected)


@classifiers
@bootstraps
@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample", {0: 3}])
def test_equal_weights_change_nothing(Model, bootstrap, class_weight, data):
    X, y, spans = data
    model = Model(n_estimators=3, bootstrap=bootstrap, class_weight=class_weight, random_state=0)
    expected = model.fit(X, y, spans=spans).predict_proba(X)
    assert_array_equal(model.fit(X, y, np.full(600, 0.3), spans).predict_proba(X), expected)


@regressors
def test_members_are_fitted_on_their_draw_counts_alone(Model):
    y = np.arange(50.0)
    model = Model(n_estimators=1, bootstrap="uniform", random_state=0).fit(0 * y[:, None], y, y**2)
    assert_allclose(model.predict([[0]]), y[model.estimators_samples_[0]].mean())


@regressors
def test_the_out_of_bag_score_is_weighted(Model, data):
    X, y, _ = data
    weights = np.where(np.arange(600) % 3, 1 + 4 * y, 0)
    model = Model(n_estimators=20, bootstrap="uniform", max_samples=0.2, oob_score=True)
    predicted = model.fit(X, y, weights).oob_prediction_
    assert model.oob_score_ == pytest.approx(r2_score(y, predicted, sample_weight=weights))
    assert abs(model.oob_score_ - r2_score(y[weights > 0], predicted[weights > 0])) > 0.01


@classifiers
def test_bags_are_drawn_again_as_they_were_fitted(Model, data):
    X, y, spans = data
    weights = np.linspace(0, 1, 600)
    model = Model(n_estimators=2).fit(X, y, weights, spans)
    bags = model.estimators_samples_
    weights[300:] = 0
    assert_array_equal(pickle.loads(pickle.dumps(model)).estimators_samples_, bags)


@classifiers
def test_weights_that_cancel_every_row_are_refused(Model, data):
    X, y, spans = data
    with pytest.raises(ValueError, match="class_weight is zero for every row"):
        Model(class_weight={1: 0}).fit(X, y, y, spans)
