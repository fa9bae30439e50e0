import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, TimeSeriesSplit

import spanlearn as sl
from benches.worlds import make_world
from spanlearn.datasets import make_overlapping_classification, make_overlapping_regression
from tests.reference import evidence as reference

SPLITTERS = {
    "k-fold": sl.PurgedKFold(4),
    "combinatorial": sl.CombinatorialPurgedKFold(4, 2),
    "walk-forward": sl.PurgedWalkForward(3),
}


class Slope(RegressorMixin, BaseEstimator):
    """Least squares without scikit-learn's checks, for the tests that fit thousands."""

    def __init__(self, intercept=True):
        self.intercept = intercept

    def fit(self, X, y):
        self.centre_, self.mean_ = X.mean(axis=0), y.mean() * self.intercept
        self.coef_ = np.linalg.lstsq(X - self.centre_, y, rcond=None)[0]
        return self

    def predict(self, X):
        return (X - self.centre_) @ self.coef_ + self.mean_


def centred_forecasts(model, forecast, X, y, spans, weights, cv):
    """Each tested row's mean centred forecast, and its weight, straight from the method."""
    sums, counts, sizes = np.zeros((3, len(y)))
    for train, test in cv.split(X, spans=spans):
        fitted = clone(model).fit(X[train], y[train], sample_weight=weights[train])
        usual = np.average(forecast(fitted, X[train]), weights=weights[train])
        sums[test] += forecast(fitted, X[test]) - usual
        counts[test] += 1
        sizes[test] = len(train) if isinstance(cv, sl.PurgedWalkForward) else 1
    return sums / counts.clip(min=1), weights * sizes


def expected_test(x, y, spans, weights, cv):
    terms = reference.correlation_terms(x, y, weights)
    inflation = 1 if isinstance(cv, sl.PurgedWalkForward) else 2
    return reference.mean_test(terms, spans.arrays.start, spans.arrays.end, weights, inflation)


@pytest.mark.parametrize("cv", SPLITTERS.values(), ids=SPLITTERS)
@pytest.mark.parametrize("kind", ["values", "two classes", "direction"])
def test_the_figures_follow_the_method(kind, cv):
    X, y, spans = make_overlapping_regression(800, signal=0.4, persistence=0.99, random_state=0)
    X, y, weights = X.to_numpy(), y.to_numpy(), np.random.default_rng(0).exponential(size=800)
    model, forecast = LinearRegression(), lambda model, X: model.predict(X)
    if kind != "values":
        y = np.digitize(y, [-0.3, 0.3]) - 1 if kind == "direction" else np.where(y > 0, 1, -1)
        model, forecast = (
            LogisticRegression(),
            lambda model, X: model.predict_proba(X) @ model.classes_,
        )
    found = sl.skill_test(model, X, y, spans=spans, sample_weight=weights, cv=cv)
    x, weights = centred_forecasts(model, forecast, X, y, spans, weights, cv)
    expected = expected_test(x, y, spans, weights, cv)
    assert_allclose([found.estimate, found.stderr, found.p_value], expected, rtol=1e-6)


def test_other_classes_go_one_by_one_with_holms_correction():
    X, y, spans = make_overlapping_regression(800, signal=0.5, random_state=0)
    X, y = X.to_numpy(), np.array(["fall", "flat", "rise"])[np.digitize(y, [-0.3, 0.3])]
    cv, model, ones = sl.PurgedKFold(), LogisticRegression(), np.ones(800)
    found = sl.skill_test(model, X, y, spans=spans)
    each = []
    for column, name in enumerate(np.unique(y)):
        x, _ = centred_forecasts(
            model, lambda m, X, c=column: m.predict_proba(X)[:, c], X, y, spans, ones, cv
        )
        each.append(expected_test(x, 1.0 * (y == name), spans, ones, cv)[2])
    assert_allclose(found.tests["p_value"], each, rtol=1e-6)
    assert found.p_value == pytest.approx(3 * min(each))
    assert found.tests.index[0] == "overall for class fall"


def test_a_panel_is_also_ranked_within_dates():
    world = make_world(1, n_assets=5, n_bars=300, horizon=3, beta=0.2)
    X, y, spans, cv = world.X.to_numpy(), world.returns.to_numpy(), world.spans, sl.PurgedKFold()
    found = sl.skill_test(LinearRegression(), X, y, spans=spans)
    x, ones = centred_forecasts(
        LinearRegression(), LinearRegression.predict, X, y, spans, np.ones(1500), cv
    )
    each = [
        expected_test(x, y, spans, ones, cv)[2],
        sl.information_coefficient(x, y, spans=spans).p_value,
    ]
    assert_allclose(found.tests.loc[["overall", "within dates"], "p_value"], each, rtol=1e-6)
    assert found.p_value == pytest.approx(2 * min(each))
    assert "rank the outcomes better than chance" in str(found)


def p_values(model, n_runs, make, **options):
    return np.array(
        [
            sl.skill_test(model, *make(seed)[:2], spans=make(seed)[2], **options).p_value
            for seed in range(n_runs)
        ]
    )


def white_noise(seed, n=400):
    X = np.random.default_rng(seed).standard_normal((n, 6))
    return X[:, 1:], X[:, 0], sl.Spans(range(n), range(n))


def slow_walk(seed, n=600, horizon=5):
    walk = np.random.default_rng(seed).standard_normal(n + 100 + horizon).cumsum()
    now = np.arange(100, 100 + n)
    X = (walk[now] - walk[now - 100])[:, None]
    return X, walk[now + horizon] - walk[now], sl.Spans(now, now + horizon)


def test_noise_seldom_passes_on_folds_that_train_on_each_other():
    assert (
        p_values(Slope(), 300, white_noise, cv=sl.PurgedKFold(2, embargo=0)) < 0.05
    ).mean() < 0.07


def test_noise_seldom_passes_with_a_slow_feature():
    assert (p_values(Slope(), 300, slow_walk, cv=10) < 0.05).mean() < 0.07


def test_a_model_that_ignores_the_training_mean_gains_nothing_by_it():
    def useless(seed):
        X, y, spans = white_noise(seed)
        return X * 0, y, spans

    assert (p_values(Slope(intercept=False), 20, useless) == 1).all()


def test_a_weak_planted_effect_is_found():
    def planted(seed):
        world = make_world(seed, n_assets=1, n_bars=3000, horizon=5, beta=0.12)
        return world.X.to_numpy(), world.y.to_numpy(), world.spans

    assert (p_values(Slope(), 30, planted) < 0.05).mean() > 0.8


@pytest.mark.parametrize("cv", SPLITTERS.values(), ids=SPLITTERS)
@pytest.mark.parametrize("model", [DummyClassifier(), DummyRegressor(), LinearRegression()])
def test_constant_forecasts_give_one(model, cv):
    world = make_world(0, n_assets=3, n_bars=400, horizon=3)
    found = sl.skill_test(model, 0 * world.X + 0.1, world.y, spans=world.spans, cv=cv)
    assert (found.estimate, found.p_value) == (0, 1)


def test_a_predictable_class_zero_is_no_skill():
    X, y, spans = make_overlapping_classification(3000, signal=0, random_state=1)
    y = np.where(X["noise_0"] > 0, 0, 2 * y - 1)
    assert sl.skill_test(LogisticRegression(), X, y, spans=spans).p_value > 0.05
    assert sl.skill_test(LogisticRegression(), X, y + 5, spans=spans).p_value < 1e-6


def test_margins_serve_where_there_are_no_probabilities(data):
    X, y, spans = data
    assert sl.skill_test(RidgeClassifier(), X, y, spans=spans).p_value < 0.01


def test_weights_decide_whose_skill_counts():
    X, y, spans = make_overlapping_regression(3000, signal=0.5, random_state=0)
    is_old = np.arange(3000) % 600 < 300
    y = y.where(is_old, make_overlapping_regression(3000, signal=0, random_state=1)[1])
    old, new = (
        sl.skill_test(LinearRegression(), X, y, spans=spans, sample_weight=weights).p_value
        for weights in (is_old, ~is_old)
    )
    assert old < 0.01 < 0.05 < new


def test_the_order_of_rows_and_the_names_of_classes_do_not_matter():
    world = make_world(0, n_assets=4, n_bars=2000, horizon=5)
    X, y, spans = world.X, world.y, world.spans
    expected = sl.skill_test(LogisticRegression(tol=1e-10), X, y, spans=spans).tests
    order = np.random.default_rng(0).permutation(len(y))
    t1 = pd.Series(spans.end, y.index).iloc[order]
    names = y.map({-1: "down", 1: "up"}).iloc[order]
    found = sl.skill_test(LogisticRegression(tol=1e-10), X.iloc[order], names, spans=t1).tests
    assert_allclose(found, expected, rtol=1e-4)


def test_too_few_independent_labels_give_no_verdict():
    X, y, spans = make_overlapping_regression(600, horizon=80, signal=9, random_state=0)
    found = sl.skill_test(LinearRegression(), X, y, spans=spans)
    assert found.p_value == 1
    assert "too few independent labels" in str(found)


def test_folds_that_leak_are_refused_and_others_serve(data):
    X, y, spans = data
    for cv in (KFold(shuffle=True), TimeSeriesSplit(gap=9)):
        with pytest.raises(ValueError, match="purged splitter"):
            sl.skill_test(LogisticRegression(), X, y, spans=spans, cv=cv)
    assert (
        sl.skill_test(LogisticRegression(), X, y, spans=spans, cv=TimeSeriesSplit(gap=10)).p_value
        < 0.05
    )


def test_forecasts_of_nan_are_refused():
    X, y, spans = white_noise(0)

    class Broken(Slope):
        def predict(self, X):
            return np.full(len(X), np.nan)

    with pytest.raises(ValueError, match="forecasts NaN"):
        sl.skill_test(Broken(), X, y, spans=spans)
