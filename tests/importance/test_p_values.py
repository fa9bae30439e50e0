import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold

import spanlearn as sl
from benches.worlds import make_world
from spanlearn.datasets import make_overlapping_regression
from tests.evidence.test_skill import SPLITTERS, Slope, centred_forecasts
from tests.reference import evidence as reference

MEASURES = [sl.mean_decrease_accuracy, sl.single_feature_importance]
each_measure = pytest.mark.parametrize("measure", MEASURES, ids=["MDA", "SFI"])


def p_value(x, centred_y, spans, weights, inflation=2):
    return reference.mean_test(
        x * centred_y, spans.arrays.start, spans.arrays.end, weights, inflation
    )[2]


@pytest.mark.parametrize("cv", SPLITTERS.values(), ids=SPLITTERS)
def test_sfi_tests_the_forecast_of_each_feature_alone(cv):
    X, y, spans = make_overlapping_regression(800, n_noise=1, signal=0.5, random_state=0)
    X, y, given = X.to_numpy(), y.to_numpy(), np.random.default_rng(0).exponential(size=800)
    found = sl.single_feature_importance(
        LinearRegression(), X, y, spans=spans, sample_weight=given, cv=cv
    )
    expected = []
    for column in X.T:
        x, weights = centred_forecasts(
            LinearRegression(), LinearRegression.predict, column[:, None], y, spans, given, cv
        )
        inflation = 1 if isinstance(cv, sl.PurgedWalkForward) else 2
        expected.append(p_value(x, y - np.average(y, weights=weights), spans, weights, inflation))
    assert_allclose(found["p_value"], expected, rtol=1e-6)
    assert_allclose(found["p_adjusted"], reference.holm(expected), rtol=1e-6)


def test_mda_tests_what_the_shuffle_takes_away_overall_and_within_dates():
    world, forecasts = make_world(0, n_assets=4, n_bars=200, horizon=3, beta=0.3), []

    class Recorded(LinearRegression):
        def predict(self, X):
            forecasts.append(super().predict(X))
            return forecasts[-1]

    y, spans = world.returns, world.spans
    found = sl.mean_decrease_accuracy(Recorded(), world.X, y, spans=spans)
    intact, *shuffled = np.concatenate(np.reshape(forecasts, (5, 9, -1)), axis=1)
    views = [(y - mean).to_numpy() for mean in (y.mean(), y.groupby("time").transform("mean"))]
    expected = [
        min(1, 2 * min(p_value(intact - x, view, spans, None) for view in views)) for x in shuffled
    ]
    assert_allclose(found["p_value"], expected, rtol=1e-6)


@each_measure
def test_error_rates_with_no_effect_and_a_planted_one(measure):
    def passes(seed, beta):
        world = make_world(seed, n_assets=1, n_bars=3000, horizon=5, beta=beta)
        table = measure(
            Slope(), world.X.to_numpy(), world.returns, spans=world.spans, scoring=lambda *_: 0
        )
        return table["p_adjusted"].to_numpy() < 0.05

    assert np.mean([passes(seed, 0).any() for seed in range(60)]) <= 0.05
    assert np.mean([passes(seed, 0.15)[-1] for seed in range(20)]) >= 0.8


@each_measure
def test_clusters_and_many_classes_are_tested_too(measure):
    X, y, spans = make_overlapping_regression(
        2000, n_informative=1, n_redundant=1, n_noise=2, random_state=0
    )
    y = np.array(["a", "b", "c", "d"])[np.digitize(y, [-1, 0, 1])]
    found = measure(LogisticRegression(), X, y, spans=spans, clusters=sl.cluster_features(X))
    assert found.index[found["p_adjusted"] < 0.05].tolist() == ["informative_0 + redundant_0"]


@each_measure
def test_folds_that_leak_prove_nothing(measure, data):
    X, y, spans = data
    found = measure(LogisticRegression(), X, y, spans=spans, cv=KFold(shuffle=True))
    assert (found[["p_value", "p_adjusted"]] == 1).all(axis=None)
