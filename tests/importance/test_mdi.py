import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import spanlearn as sl


@pytest.mark.parametrize("max_features", [1, 2])
def test_zeros_are_left_out_only_with_one_feature_a_split(max_features, data):
    X, y, _ = data
    forest = ensemble.RandomForestClassifier(
        40, max_depth=2, max_features=max_features, random_state=0
    ).fit(X, y)
    trees = np.array([tree.feature_importances_ for tree in forest.estimators_])
    trees = np.ma.array(trees, mask=(trees == 0) & (max_features == 1))
    expected = np.c_[trees.mean(axis=0), trees.std(axis=0, ddof=1) / np.sqrt(trees.count(axis=0))]
    found = sl.mean_decrease_impurity(forest)
    assert_allclose(found, expected / expected[:, 0].sum())
    assert list(found.index) == list(X.columns)


@pytest.mark.parametrize(
    "model",
    [
        sl.SequentialBaggingClassifier(n_estimators=40, max_features=3, bootstrap="uniform"),
        ensemble.BaggingClassifier(n_estimators=40, max_features=3, bootstrap_features=True),
        ensemble.GradientBoostingClassifier(n_estimators=5),
        ensemble.AdaBoostClassifier(),
        make_pipeline(StandardScaler(), sl.SequentialForestClassifier(bootstrap="uniform")),
    ],
)
def test_any_ensemble_credits_the_right_column(model, data):
    X, _, _ = data
    found = sl.mean_decrease_impurity(model.fit(X, X["noise_1"] > 0))["mean"]
    assert found.idxmax() == "noise_1"
    assert found.sum() == pytest.approx(1)


def test_models_without_trees_or_a_fit_are_refused(data):
    with pytest.raises(TypeError, match="mean_decrease_accuracy"):
        sl.mean_decrease_impurity(LogisticRegression().fit(*data[:2]))
    with pytest.raises(NotFittedError):
        sl.mean_decrease_impurity(sl.SequentialForestClassifier())
