"""Long, noisy and badly scaled streams."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit

import spanlearn as sl


def awkward(random, n):
    """Scales from 1e-4 to 1e8, and constant, duplicate, offset and all-zero entries."""
    z = random.standard_normal((n, 4))
    X = np.c_[
        z[:, 0] * 1e-4, z[:, 1] * 1e8, z[:, 1] * 1e8, np.full(n, 7.0), 1e9 + z[:, 2:], np.zeros(n)
    ]
    X[::1000] = 0
    return X, (z[:, 1] > 0) ^ (random.random(n) < 0.48)


@pytest.mark.parametrize(
    ("options", "n_chunks"),
    [
        ({}, 100),
        ({"scale": False}, 100),
        ({"covariance": "diagonal"}, 100),
        ({"variant": "I"}, 20),
        ({"variant": "I", "eta": 0.95, "fit_intercept": False}, 20),
        ({"C": np.inf}, 20),
        ({"C": np.inf, "scale": False}, 20),
        ({"C": np.inf, "covariance": "diagonal"}, 20),
        ({"forgetting": 1e-3}, 20),
        ({"forgetting": 1e-3, "scale": False}, 20),
    ],
    ids=str,
)
def test_learning_never_stops_and_nothing_is_nan(options, n_chunks):
    random, model, sizes = np.random.default_rng(0), sl.SCWClassifier(**options), set()
    X, y = awkward(random, 100_000)
    for chunk in range(n_chunks):
        before = (model.n_updates_, model.coef_) if chunk else (0, 0)
        model.partial_fit(X, np.roll(y, chunk % 2), [False, True])
        assert model.n_updates_ > before[0] + 10_000
        assert (model.coef_ != before[1]).any()
        sizes.add(len(pickle.dumps(model)) // 100)
    assert np.isfinite(model.predict_proba(X)).all()
    assert np.isfinite(model.covariance_).all()
    assert max(sizes) - min(sizes) <= 1


def test_a_shared_offset_does_not_stop_learning():
    z = np.random.default_rng(0).standard_normal((5000, 2))
    y = z[:, 0] > z[:, 1]
    assert sl.SCWClassifier(scale=False).fit(z + 1e9, y).score(z + 1e9, y) > 0.97


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_units_change_no_prediction(covariance, data):
    X, y, _ = data
    model, scaled = sl.SCWClassifier(covariance=covariance), X * np.logspace(-4, 8, X.shape[1])
    assert_array_equal(model.fit(scaled, y).predict(scaled), model.fit(X, y).predict(X))


@pytest.mark.parametrize("variant", ["I", "II"])
@pytest.mark.parametrize("strength", [0, 1, 3])
def test_probabilities_are_calibrated(variant, strength):
    random = np.random.default_rng(0)
    X = random.standard_normal((100_000, 5))
    y = random.random(len(X)) < expit(strength * X[:, 0])
    chances = sl.SCWClassifier(variant).fit(X[:50_000], y[:50_000]).predict_proba(X[50_000:])[:, 1]
    for rows in np.split(np.argsort(chances), 5):
        assert chances[rows].mean() == pytest.approx(y[50_000:][rows].mean(), abs=0.025)
    assert strength or np.abs(chances - 0.5).max() < 0.05


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_forgetting_follows_a_flip_and_caps_the_variances(covariance):
    random = np.random.default_rng(0)
    X = random.standard_normal((110_000, 3))[:, [0, 0, 1, 2]]
    y = (X[:, 0] + random.standard_normal(len(X)) > 0) ^ (np.arange(len(X)) > 100_000)
    steady, forgetful = (
        sl.SCWClassifier(covariance=covariance, scale=False, forgetting=q).fit(X, y)
        for q in (0, 1e-3)
    )
    assert forgetful.score(X[-5000:], y[-5000:]) > 0.68
    assert forgetful.covariance_.max() > steady.covariance_.max()
    if covariance == "full":
        assert steady.score(X[-5000:], y[-5000:]) < 0.5
    assert forgetful.covariance_.max() <= 1 + 1e-12
