import numpy as np
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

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


def reorder():
    return ColumnTransformer([("last", StandardScaler(), [-1])], remainder="passthrough")


def trees(**settings):
    return sl.SequentialForestClassifier(10, bootstrap="uniform", random_state=0, **settings)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(reorder(), trees()),
        make_pipeline(FunctionTransformer(), reorder(), make_pipeline(StandardScaler(), trees())),
        make_pipeline(SelectKBest(k=2), trees()),
        sl.SequentialBaggingClassifier(make_pipeline(reorder(), trees()), 3, bootstrap="uniform"),
        sl.AdaBoostM1Classifier(make_pipeline(reorder(), DecisionTreeClassifier())),
    ],
)
def test_columns_that_a_pipeline_moves_or_drops_are_mapped_by_name(model, as_array, data):
    X, _, _ = data
    names = list(range(X.shape[1]) if as_array else X.columns)
    model.fit(X.to_numpy() if as_array else X, X.iloc[:, -1] > 0)
    found = sl.mean_decrease_impurity(model)["mean"]
    assert list(found.index) == names
    assert found.idxmax() == names[-1]


@pytest.mark.parametrize(
    ("step", "name"), [(PCA(), "pca0"), (FunctionTransformer(np.fliplr), "transformed_0")]
)
def test_new_columns_are_never_shown_as_those_of_x(step, name, data):
    X, y, spans = data
    X, model = X.to_numpy(), make_pipeline(step, trees())
    assert sl.mean_decrease_impurity(model.fit(X, y)).index[0] == name
    assert "MDI" not in sl.study(X, y, spans=spans, estimator=model, cv=2).importance
    bagged = sl.SequentialBaggingClassifier(model, 2).fit(X, y, spans=spans)
    with pytest.raises(TypeError, match="no impurity decrease"):
        sl.mean_decrease_impurity(bagged)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("model", "gain"),
    [
        (
            LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1),
            lambda model: model.booster_.feature_importance("gain"),
        ),
        (
            XGBClassifier(n_estimators=20, n_jobs=1, importance_type="total_gain"),
            lambda model: model.feature_importances_,
        ),
        (
            ensemble.GradientBoostingClassifier(n_estimators=20, max_features=1),
            lambda model: model.feature_importances_,
        ),
    ],
    ids=["lightgbm", "xgboost", "scikit-learn"],
)
def test_gradient_boosting_is_measured_by_its_gain(model, gain, as_array, data):
    X, y, _ = data
    model.fit(X.to_numpy() if as_array else X, y)
    found = sl.mean_decrease_impurity(model)
    assert_allclose(found["mean"], gain(model) / gain(model).sum(), rtol=1e-4)
    assert list(found.index) == list(range(X.shape[1]) if as_array else X.columns)
    assert np.isfinite(found["stderr"]).all()


def test_early_stopping_is_measured_by_the_gain_of_the_rounds_that_it_kept(data):
    X, y, spans = data
    model = sl.PurgedEarlyStopping(LGBMClassifier(verbose=-1, n_jobs=1)).fit(X, y, spans=spans)
    gain = model.estimator_.booster_.feature_importance("gain")
    assert_allclose(sl.mean_decrease_impurity(model)["mean"], gain / gain.sum(), rtol=1e-4)


def test_bagged_lightgbm_is_measured_by_its_gain(data):
    X, y, _ = data
    member = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    model = sl.SequentialBaggingClassifier(member, 1, bootstrap="uniform").fit(X, y)
    gain = model.estimators_[0].booster_.feature_importance("gain")
    assert_allclose(model.feature_importances_, gain / gain.sum(), rtol=1e-4)


@pytest.mark.parametrize(
    "model", [trees(), sl.AdaBoostM1Classifier(), ensemble.RandomForestClassifier(5)]
)
def test_columns_named_by_numbers_keep_their_names(model, data):
    X = data[0].iloc[:, :3].set_axis([5, 1, 20], axis=1)
    names = X.columns if isinstance(model, ensemble.RandomForestClassifier) else None
    found = sl.mean_decrease_impurity(model.fit(X, X[20] > 0), feature_names=names)["mean"]
    assert (list(found.index), found.idxmax()) == ([5, 1, 20], 20)
    with pytest.raises(ValueError, match="model's 3 features"):
        sl.mean_decrease_impurity(model, feature_names=["a"])


def test_a_study_names_mdi_as_x_does_though_lightgbm_renames_the_columns(data):
    X, _, spans = data
    X, model = (
        X.iloc[:, :2].set_axis([5, 1], axis=1),
        LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1),
    )
    found = sl.study(X, X[1] > 0, spans=spans, estimator=model, cv=2).importance["MDI"]
    assert found["mean"].idxmax() == 1
