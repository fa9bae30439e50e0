import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_score

import spanlearn as sl


@pytest.mark.parametrize(
    ("load", "scoring"),
    [
        (datasets.load_breast_cancer, "roc_auc"),
        (datasets.load_digits, "accuracy"),
        (datasets.load_diabetes, "r2"),
    ],
)
def test_real_sets_score_as_with_scikit_learn(load, scoring):
    ours, peer = (
        (sl.SequentialForestRegressor, RandomForestRegressor)
        if scoring == "r2"
        else (sl.SequentialForestClassifier, RandomForestClassifier)
    )
    models = ours(300, bootstrap="uniform", random_state=0), peer(300, random_state=0)
    cv = KFold(shuffle=True, random_state=0)
    our_score, peer_score = (
        cross_val_score(m, *load(return_X_y=True), scoring=scoring, cv=cv).mean() for m in models
    )
    assert our_score > peer_score - 0.005


def test_columns_in_any_form_give_one_model(data):
    X, y, spans = data
    X = X.astype(np.float32).astype(np.float64).mask(X > 1.5)
    forest = sl.SequentialForestClassifier(10, random_state=0)
    expected = forest.fit(X, y, spans=spans).predict_proba(X)
    array = X.to_numpy()
    forms = (
        X.astype(np.float32),
        X.astype("Float64"),
        pl.from_pandas(X),
        np.ascontiguousarray(array),
        np.repeat(array, 2, axis=1)[:, ::2],
        array.astype(">f8"),
    )
    for form in forms:
        assert_array_equal(
            forest.fit(form, y.map({0: "a", 1: "b"}), spans=spans).predict_proba(form), expected
        )


@pytest.mark.parametrize("missing_class", [0, 1])
def test_missing_values_learn_their_direction(missing_class):
    x = np.r_[np.arange(100.0), np.full(20, np.nan)][:, None]
    y = np.r_[np.arange(100) >= 50, np.full(20, missing_class)]
    forest = sl.SequentialForestClassifier(9, bootstrap="uniform", max_depth=1, random_state=0).fit(
        x, y
    )
    assert forest.predict([[0], [99], [np.nan]]).tolist() == [0, 1, missing_class]


def test_column_labels_that_are_not_text_are_kept_until_the_next_fit(data):
    X, y, spans = data
    forest = sl.SequentialForestClassifier(2).fit(
        X.iloc[:, :3].set_axis([5, 1, 20], axis=1), y, None, spans
    )
    assert sl.mean_decrease_impurity(forest).index.tolist() == [5, 1, 20]
    forest.fit(X.to_numpy()[:, :3], y, spans=spans)
    assert sl.mean_decrease_impurity(forest).index.tolist() == [0, 1, 2]


def test_changed_columns_are_refused(data):
    X, y, spans = data
    forest = sl.SequentialForestClassifier(2).fit(X, y, spans=spans)
    for changed in (X.iloc[:, ::-1], X.iloc[:, 1:], pl.from_pandas(X.iloc[:, ::-1])):
        with pytest.raises(ValueError, match="feature names"):
            forest.predict(changed)
    with pytest.raises(ValueError, match="Column 0 of X contains infinity"):
        forest.predict(pd.DataFrame(np.inf, [0], X.columns))
