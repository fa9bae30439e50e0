import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import spanlearn as sl
from tests.validation.spy import Spy, numbered


@pytest.mark.parametrize("member", [SVC(), LogisticRegression(), KNeighborsClassifier(1)])
@pytest.mark.parametrize("max_samples", [2, 10])
def test_a_class_missing_from_a_bag_does_no_harm(member, max_samples):
    X, y = np.arange(10.0)[:, None], list("aaaaabbbbc")
    model = sl.SequentialBaggingClassifier(member, 30, max_samples=max_samples, random_state=0)
    chances = model.fit(X, y, spans=sl.Spans(range(10), range(10))).predict_proba(X)
    assert chances.shape == (10, 3)
    assert_allclose(chances.sum(axis=1), 1)
    assert chances[0].argmax() == 0


def test_members_fit_their_bags_and_features(data):
    X, y, spans = data
    X, weights = X.to_numpy(), np.linspace(1, 5, len(y))
    model = sl.SequentialBaggingRegressor(LinearRegression(), 4, max_features=3).fit(
        X, y, weights, spans
    )
    expected = [
        LinearRegression().fit(X[rows][:, columns], y[rows]).predict(X[:, columns])
        for rows, columns in zip(model.estimators_samples_, model.estimators_features_, strict=True)
    ]
    assert_allclose(model.predict(X), np.mean(expected, axis=0))
    assert {len(columns) for columns in model.estimators_features_} == {3}


def test_members_that_take_spans_get_those_of_their_bag(data):
    X, y, spans = data
    model = sl.SequentialBaggingClassifier(Spy(), 3)
    assert model.fit(numbered(X), y, np.arange(len(y)) + 1.0, spans).score(numbered(X), y) > 0.7


def test_tuning_the_default_tree_behind_a_scaler(data):
    X, y, spans = data
    step = "sequentialbaggingclassifier"
    pipeline = make_pipeline(StandardScaler(), sl.SequentialBaggingClassifier())
    search = GridSearchCV(
        pipeline, {f"{step}__estimator__max_depth": [1, 2]}, cv=sl.PurgedKFold(spans=spans)
    )
    search.fit(X, y, **{f"{step}__spans": spans})
    assert {tree.max_depth for tree in search.best_estimator_[-1].estimators_} == set(
        search.best_params_.values()
    )


def test_a_member_of_the_wrong_kind_is_refused(data):
    X, y, spans = data
    with pytest.raises(TypeError, match="must be a classifier"):
        sl.SequentialBaggingClassifier(DummyRegressor()).fit(X, y, spans=spans)


def test_a_member_without_weights_gets_repeats_and_the_draws_follow_the_weights(data):
    X, y, spans = data
    weights = np.arange(len(y)) >= 300
    model = sl.SequentialBaggingClassifier(KNeighborsClassifier(), 2, max_samples=900)
    model.fit(X, y, weights, spans)
    assert [member.n_samples_fit_ for member in model.estimators_] == [900, 900]
    assert np.min(model.estimators_samples_) >= 300


def test_balancing_each_bag_is_exact_for_a_member_that_takes_weights(data):
    X, y, spans = data
    model = sl.SequentialBaggingClassifier(DummyClassifier(), class_weight="balanced_subsample")
    assert_allclose(model.fit(X, y, spans=spans).predict_proba(X), 0.5)


def test_early_stopping_inside_a_member_sees_no_copy_of_a_training_row():
    random = np.random.default_rng(0)
    X, y = random.standard_normal((2000, 5)), random.integers(2, size=2000)
    member = HistGradientBoostingClassifier(max_iter=200, early_stopping=True)
    model = sl.SequentialBaggingClassifier(member, 2, bootstrap="uniform", random_state=0)
    with threadpool_limits(1):
        assert max(member.n_iter_ for member in model.fit(X, y).estimators_) < 30


def test_xgboost_serves_though_a_bag_lacks_a_class():
    X, y = np.arange(60.0)[:, None], np.r_[[-1] * 30, 0, [1] * 29]
    model = sl.SequentialBaggingClassifier(
        XGBClassifier(n_estimators=3, n_jobs=1), 6, bootstrap="uniform", random_state=0
    )
    stored = pickle.dumps(model.fit(X, y))
    assert {len(member.classes_) for member in model.estimators_} == {2, 3}
    assert pickle.loads(stored).predict([[0], [59]]).tolist() == [-1, 1]
    assert b"spanlearn.evaluation.stand_ins" in stored
    assert model.feature_importances_.tolist() == [1]


@pytest.mark.parametrize(
    ("Model", "last"),
    [
        (sl.SequentialBaggingClassifier, LogisticRegression()),
        (sl.SequentialBaggingRegressor, LinearRegression()),
    ],
)
def test_a_member_cannot_write_to_x(Model, last, data):
    X, y, spans = data[0].to_numpy() + 5, *data[1:]
    intact = X.copy()
    found, expected = (
        Model(make_pipeline(StandardScaler(copy=copy), last), 3, random_state=0)
        .fit(X, y, spans=spans)
        .predict(X)
        for copy in (False, True)
    )
    assert_array_equal(X, intact)
    assert_allclose(found, expected)


@pytest.mark.parametrize("fitted_on", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("asked_on", [np.asarray, sparse.csr_array])
def test_the_default_member_splits_on_a_tiny_scale(fitted_on, asked_on):
    X, y = np.linspace(0, 1e-9, 200)[:, None], np.arange(200) >= 100
    model = sl.SequentialBaggingClassifier(bootstrap="uniform", random_state=0)
    assert model.fit(fitted_on(X), y).score(asked_on(X), y) >= 0.99
    assert model.feature_importances_.tolist() == [1]


@pytest.mark.parametrize(
    ("Model", "method"),
    [(sl.SequentialBaggingClassifier, "predict_proba"), (sl.SequentialBaggingRegressor, "predict")],
)
def test_native_members_see_only_their_features_and_add_up_to_the_model(Model, method, data):
    X, y, spans = data[0].to_numpy(), *data[1:]
    model = Model(n_estimators=4, max_features=2, random_state=0).fit(X, y, spans=spans)
    members = list(zip(model.estimators_, model.estimators_features_, strict=True))
    expected, shares = getattr(model, method)(X), np.zeros(X.shape[1])
    assert_allclose(np.mean([getattr(m, method)(X[:, own]) for m, own in members], 0), expected)
    assert_allclose(model.expected_value_ + model.shap_values(X).sum(axis=1), expected, atol=1e-12)
    for (member, own), rows in zip(members, model.estimators_samples_, strict=True):
        shares[own] += member.feature_importances_ / 4
        assert (member.predict(X[rows][:, own]) == y.to_numpy()[rows]).mean() > 0.95
    assert_allclose(model.feature_importances_, shares)
    with pytest.raises(ValueError, match="estimators_features_"):
        model.estimators_[0].predict(X)


def test_a_refit_with_another_kind_of_member_leaves_nothing_of_the_first(data):
    X, y, spans = data
    model = sl.SequentialBaggingClassifier(random_state=0).fit(X, y, spans=spans)
    model.set_params(estimator=DummyClassifier()).fit(X, y, spans=spans)
    assert np.ptp(model.predict_proba(X), axis=0).max() == 0
    with pytest.raises(AttributeError, match="needs native trees"):
        model.to_shap()
