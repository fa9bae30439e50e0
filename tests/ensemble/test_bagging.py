import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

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


def test_members_fit_their_bags_features_and_weights(data):
    X, y, spans = data
    X, weights = X.to_numpy(), np.linspace(1, 5, len(y))
    model = sl.SequentialBaggingRegressor(LinearRegression(), 4, max_features=3).fit(
        X, y, weights, spans
    )
    expected = [
        LinearRegression().fit(X[rows][:, columns], y[rows], weights[rows]).predict(X[:, columns])
        for rows, columns in zip(model.estimators_samples_, model.estimators_features_, strict=True)
    ]
    assert_allclose(model.predict(X), np.mean(expected, axis=0))
    assert {len(columns) for columns in model.estimators_features_} == {3}


def test_members_that_take_spans_get_those_of_their_bag(data):
    X, y, spans = data
    model = sl.SequentialBaggingClassifier(Spy(weighted=True), 3)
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
