"""What a weight means, in every estimator that takes one."""

import inspect

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.validation import has_fit_parameter

import spanlearn as sl
from tests.strategies import randoms

N_ROWS = 900
SEEDED = {"n_estimators": 20, "random_state": 0}
MODELS = {
    "forest": sl.SequentialForestClassifier(**SEEDED),
    "uniform forest": sl.SequentialForestClassifier(bootstrap="uniform", **SEEDED),
    "balanced forest": sl.SequentialForestClassifier(class_weight="balanced_subsample", **SEEDED),
    "forest regressor": sl.SequentialForestRegressor(**SEEDED),
    "purged forest": sl.PurgedForestClassifier(**SEEDED),
    "purged regressor": sl.PurgedForestRegressor(**SEEDED),
    "bagging": sl.SequentialBaggingClassifier(**SEEDED),
    "bagging regressor": sl.SequentialBaggingRegressor(**SEEDED),
    "bagged logits": sl.SequentialBaggingClassifier(LogisticRegression(), 3, random_state=0),
    "bagged neighbours": sl.SequentialBaggingClassifier(KNeighborsClassifier(), 3, random_state=0),
    "bagged ridges": sl.SequentialBaggingRegressor(Ridge(), 3, random_state=0),
    "adaboost": sl.AdaBoostM1Classifier(**SEEDED),
    "boosted bayes": sl.AdaBoostM1Classifier(GaussianNB(), n_estimators=3),
    "rusboost": sl.RUSBoostClassifier(**SEEDED),
    "early stopping": sl.PurgedEarlyStopping(
        LGBMClassifier(n_estimators=20, num_leaves=2, verbose=-1, n_jobs=1)
    ),
    "scw": sl.SCWClassifier(),
    "diagonal scw": sl.SCWClassifier(covariance="diagonal"),
}
models = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
few = settings(max_examples=4, phases=[Phase.generate])


def outputs(model, X, y, weights, starts, X_new):
    """The chance of class 1, or a regressor's value."""
    params = {"spans": sl.Spans(starts, starts + 2)} if has_fit_parameter(model, "spans") else {}
    fitted = clone(model).fit(X, y, sample_weight=weights, **params)
    return fitted.predict_proba(X_new)[:, 1] if is_classifier(model) else fitted.predict(X_new)


def problem(random):
    X, X_new = random.standard_normal((2, N_ROWS, 2))
    return X, (X[:, 0] + random.standard_normal(N_ROWS) > 0).astype(int), np.arange(N_ROWS), X_new


def test_every_estimator_that_takes_weights_is_listed():
    classes = [item for name in sl.__all__ if inspect.isclass(item := getattr(sl, name))]
    weighted = {kind for kind in classes if hasattr(kind, "predict")}
    assert weighted == {type(model) for model in MODELS.values()}


@models
@few
@given(randoms, st.booleans())
def test_a_heavy_subset_is_followed(model, random, heavy_rows_are_last):
    X, _, starts, X_new = problem(random)
    is_heavy = starts >= 600 if heavy_rows_are_last else random.random(N_ROWS) < 1 / 3
    y = ((X[:, 0] > 0) == is_heavy).astype(int)
    found = outputs(model, X, y, np.where(is_heavy, 1, 0.02), starts, X_new)
    assert np.mean((found > 0.5) == (X_new[:, 0] > 0)) > 0.85


@models
@few
@given(randoms)
def test_a_weightless_row_leaves_no_trace(model, random):
    X, y, starts, X_new = problem(random)
    kept = random.random(N_ROWS) < 0.7
    weights = kept * random.uniform(0.5, 2, N_ROWS)
    found = outputs(model, X, y, weights, starts, X_new)
    other_X, other_y = np.where(kept[:, None], X, 1000 * X), np.where(kept, y, 1 - y)
    assert_array_equal(outputs(model, other_X, other_y, weights, starts, X_new), found)
    without = outputs(model, X[kept], y[kept], weights[kept], starts[kept], X_new)
    assert_allclose(without, found, atol=1e-9)


@models
@few
@given(randoms, st.sampled_from([1, 1e-3, 7]))
def test_equal_weights_change_nothing(model, random, weight):
    X, y, starts, X_new = problem(random)
    # To SCW a weight is a multiple of C, since a stream has no total to compare it with.
    weights = np.full(N_ROWS, 1 if isinstance(model, sl.SCWClassifier) else weight)
    found, expected = (outputs(model, X, y, w, starts, X_new) for w in (weights, None))
    # LightGBM rounds weights to single precision.
    slack = 1e-6 if isinstance(model, sl.PurgedEarlyStopping) else 0
    assert_allclose(found, expected, rtol=0, atol=slack)
