import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import spanlearn as sl
from benches.worlds import make_world
from tests.reference import evidence as reference
from tests.strategies import randoms


@pytest.fixture(scope="module")
def world():
    return make_world(0, n_assets=6, n_bars=500, horizon=5, beta=0.2)


@settings(max_examples=30)
@given(randoms, st.sampled_from([5, 90]), st.sampled_from([3, 1000]), st.booleans())
def test_the_kernel_equals_its_twin(random, n_assets, n_values, cross_fitted):
    rows = random.permutation(40 * n_assets)[: 36 * n_assets]
    start, asset = np.divmod(rows, n_assets)
    end = start + random.integers(3, size=len(rows))
    signal, y = random.integers(n_values, size=(2, len(rows)))
    spans = sl.Spans(start, end, asset=asset)
    found = sl.information_coefficient(signal, y, spans=spans, cross_fitted=cross_fitted)
    series = pd.Series(reference.rank_correlations(signal, y, start, np.ones(len(y))))
    latest = pd.Series(end).groupby(start).max()[series.index].to_numpy()
    expected = reference.mean_test(
        series.to_numpy(), series.index.to_numpy(), latest, inflation=1 + cross_fitted
    )
    assert found.series.index.tolist() == series.index.tolist()
    assert_allclose(found.series, series, atol=1e-12)
    assert_allclose([found.estimate, found.stderr], expected[:2], atol=1e-12)
    assert found.p_value == pytest.approx(expected[2] if found.degrees_of_freedom >= 6 else 1)


def test_a_planted_factor_is_found_and_the_safe_side_is_the_default(world):
    safe = sl.information_coefficient(world.X["z"], world.returns, spans=world.spans)
    raw = sl.information_coefficient(
        world.X["z"], world.returns, spans=world.spans, cross_fitted=False
    )
    assert raw.p_value < safe.p_value < 0.001
    assert safe.stderr == pytest.approx(raw.stderr * np.sqrt(2))
    assert safe.series.index.equals(world.X.index.unique("time"))
    assert "over 500 dates" in str(safe)


def test_noise_seldom_passes():
    worlds = (make_world(seed, n_assets=6, n_bars=500, horizon=5) for seed in range(100))
    tests = (
        sl.information_coefficient(w.X["z"], w.returns, spans=w.spans, cross_fitted=False)
        for w in worlds
    )
    assert sum(test.p_value < 0.05 for test in tests) <= 9


def test_a_constant_signal_ranks_nothing(world):
    found = sl.information_coefficient(np.ones(len(world.y)), world.y, spans=world.spans)
    assert (found.estimate, found.p_value) == (0, 1)
    assert "p = 1" in str(found)


def test_bad_input_is_refused(world):
    signal, y, spans = world.X["z"], world.y, world.spans
    with pytest.raises(ValueError, match="needs a panel"):
        sl.information_coefficient(signal[::6], y[::6], spans=spans[::6])
    with pytest.raises(ValueError, match="signal is NaN"):
        sl.information_coefficient(signal.mask(signal > 2), y, spans=spans)
    with pytest.raises(ValueError, match="do not line up"):
        sl.information_coefficient(signal.sort_index(level=1), y, spans=spans)
    with pytest.raises(ValueError, match="one column"):
        sl.information_coefficient(world.X, y, spans=spans)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [False, True])
def test_rank_ic_scores_each_fold(classes, weighted, world):
    X, y, spans = world.X, world.y if classes else world.returns, world.spans
    weights = np.random.default_rng(0).integers(3, size=len(y)) if weighted else np.ones(len(y))
    model = LogisticRegression() if classes else LinearRegression()
    options = {"spans": spans, "sample_weight": weights if weighted else None}
    method = "predict_proba" if classes else "predict"
    forecasts = sl.purged_cross_val_predict(model, X, y, method=method, **options)
    forecasts, dates = forecasts[:, 1] if classes else forecasts, spans.start.asi8
    series = pd.Series(reference.rank_correlations(forecasts, y.to_numpy(), dates, weights))
    by_date = pd.Series(weights)[weights > 0].groupby(dates[weights > 0]).mean()
    folds = (
        np.intersect1d(dates[test], series.index)
        for _, test in sl.PurgedKFold(spans=spans).split(X)
    )
    expected = [np.average(series[own], weights=by_date[own]) for own in folds]
    assert_allclose(sl.purged_cross_val_score(model, X, y, scoring="rank_ic", **options), expected)


def test_rank_ic_serves_importances_and_constant_forecasts(world):
    X, y, options = world.X, world.returns, {"spans": world.spans, "scoring": "rank_ic"}
    assert not sl.purged_cross_val_score(DummyRegressor(), X, y, **options).any()
    found = sl.study(X, y, random_state=0, **options)
    assert found.importance.xs("mean", axis=1, level=1).idxmax().tolist() == ["z"] * 3
    with pytest.raises(ValueError, match="needs a panel"):
        sl.purged_cross_val_score(
            DummyRegressor(), X[::6], y[::6], spans=world.spans[::6], scoring="rank_ic"
        )
