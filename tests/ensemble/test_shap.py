"""Native SHAP values, and the export to `shap`."""

import numpy as np
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import has_fit_parameter

import spanlearn as sl
from tests.ensemble.test_trees import one_tree
from tests.reference import trees as reference
from tests.strategies import randoms


def forest_of(n_classes, n_trees, **options):
    Model = sl.SequentialForestClassifier if n_classes else sl.SequentialForestRegressor
    return Model(n_trees, bootstrap="uniform", random_state=0, **options)


def output_of(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@given(randoms, st.sampled_from([0, 1, 2, 3, 40]), st.sampled_from([1, 9, 70, 140]))
def test_values_equal_those_of_the_definition(random, n_classes, n_rows):
    X = random.standard_normal((30 + n_rows, random.integers(1, 5))).round(random.choice([0, 5]))
    X[random.random(X.shape) < 0.1] = np.nan
    model = forest_of(n_classes, 2, min_samples_leaf=random.choice([1, 1, 3, 30]))
    model.fit(X[:30], random.integers(n_classes or 5, size=30))
    trees, X = model.to_shap()["trees"], X[30:]
    values = sum(reference.shapley_values(tree, X) for tree in trees)
    base = sum(reference.expectation(tree, X, ())[0] for tree in trees)
    assert_allclose(model.shap_values(X), values if n_classes else values[..., 0], atol=1e-12)
    assert_allclose(model.expected_value_, base if n_classes else base[0], atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_values_and_shapes_are_those_of_shap(n_classes):
    random = np.random.default_rng(0)
    X = random.standard_normal((1000, 30))
    model = forest_of(n_classes, 3).fit(
        np.where(X > 1.5, np.nan, X), random.integers(n_classes or 9, size=1000)
    )
    X = np.where(X < -1.5, np.nan, X)[:20]
    explainer = shap.TreeExplainer(model.to_shap())
    values = model.shap_values(X)
    assert values.shape == explainer.shap_values(X).shape
    assert_allclose(values, explainer.shap_values(X), atol=1e-9)
    assert_allclose(model.expected_value_, explainer.expected_value, atol=1e-12)
    assert_allclose(values.sum(axis=1) + model.expected_value_, output_of(model, X), atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("Model", "method"),
    [
        (sl.AdaBoostM1Classifier, "decision_function"),
        (sl.RUSBoostClassifier, "predict_proba"),
        (sl.SequentialBaggingClassifier, "predict_proba"),
        (sl.PurgedForestClassifier, "predict_proba"),
    ],
)
def test_every_native_model_explains_its_output_as_shap_does(Model, method, n_classes, data):
    X, y, spans = data
    model = Model(n_estimators=10, random_state=0)
    params = {"spans": spans} if has_fit_parameter(model, "spans") else {}
    model.fit(X, y + (n_classes == 3) * (X["noise_0"] > 0), **params)
    values, expected = model.shap_values(X[:20]), getattr(model, method)(X[:20])
    assert_allclose(values.sum(axis=1) + model.expected_value_, expected, atol=1e-12)
    assert_allclose(values, shap.TreeExplainer(model.to_shap()).shap_values(X[:20]), atol=1e-9)


def test_values_add_up_on_a_path_of_ninety_features():
    X, y = np.eye(91)[:, :90], np.arange(91) < 90
    model, _ = one_tree(X, y, np.where(y, 1.0, 50.0), "gini")
    assert len(set(model.to_shap()["trees"][0]["features"]) - {-1}) == 90
    X = np.vstack([X, np.random.default_rng(0).random((100, 90)) < np.linspace(0, 1, 100)[:, None]])
    totals = model.shap_values(X).sum(axis=1) + model.expected_value_
    assert_allclose(totals, model.predict_proba(X), atol=1e-12)


def test_threads_change_nothing_and_progress_is_shown(data, capsys):
    X, y, _ = data
    model = forest_of(2, 20).fit(X, y)
    expected = model.shap_values(X)
    assert_array_equal(model.set_params(n_jobs=2, verbose=1).shap_values(X), expected)
    assert "600/600" in capsys.readouterr().err


def test_the_plots_of_shap_draw_the_values(data):
    X, y, _ = data
    model = forest_of(2, 5).fit(X, y)
    base = np.tile(model.expected_value_, (len(X), 1))
    explanation = shap.Explanation(model.shap_values(X), base, X.to_numpy(), feature_names=list(X))[
        ..., 1
    ]
    shap.plots.waterfall(explanation[0], show=False)
    plt.figure()
    ax = shap.plots.beeswarm(explanation, show=False)
    assert {label.get_text() for label in ax.get_yticklabels()} == set(X.columns)


def test_the_export_warns_of_a_tree_too_large_for_shap():
    random = np.random.default_rng(0)
    model = forest_of(0, 1).fit(random.random((30_000, 3)), random.random(30_000))
    with pytest.warns(UserWarning, match="32,767 shap can crash"):
        model.to_shap()


def test_bad_calls_are_refused(data):
    X, y, _ = data
    with pytest.raises(NotFittedError):
        forest_of(2, 1).shap_values(X)
    bagging = sl.SequentialBaggingClassifier(LogisticRegression(), 1, bootstrap="uniform")
    with pytest.raises(AttributeError, match="shap_values needs native trees"):
        bagging.fit(X, y).shap_values(X)
    model = forest_of(2, 1).fit(X, y)
    with pytest.raises(ValueError, match="feature names"):
        model.shap_values(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="infinity"):
        model.shap_values(X + np.inf)
