import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

import spanlearn as sl
from spanlearn.datasets import make_overlapping_classification, make_overlapping_regression

TAKES_ROWS = has_fit_parameter(HistGradientBoostingClassifier(), "X_val")
MOST_ROUNDS = 150
LIBRARIES = [
    "lightgbm",
    "xgboost",
    "catboost",
    pytest.param("sklearn", marks=pytest.mark.skipif(not TAKES_ROWS, reason="Needs 1.7.")),
]
each_library = pytest.mark.parametrize("library", LIBRARIES)


def booster(library, classifies=True, **params):
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1, "border_count": 16}
    kinds, settings = {
        "lightgbm": ((LGBMRegressor, LGBMClassifier), {"verbose": -1, "n_jobs": 1}),
        "xgboost": ((XGBRegressor, XGBClassifier), {"n_jobs": 1, "max_bin": 16}),
        "catboost": ((CatBoostRegressor, CatBoostClassifier), quiet),
        "sklearn": ((HistGradientBoostingRegressor, HistGradientBoostingClassifier), {}),
    }[library]
    rounds = {"max_iter" if library == "sklearn" else "n_estimators": MOST_ROUNDS}
    shared = {"max_depth": 3, "learning_rate": 0.2, "random_state": 0}
    return kinds[classifies](**shared | rounds | settings | params)


def losses(model):
    """The validation loss after each round, as the library recorded it."""
    fitted = model.estimator_
    if hasattr(fitted, "validation_score_"):
        return -fitted.validation_score_[1:]
    record = fitted.evals_result_
    by_metric = next(value for name, value in record.items() if name.startswith("valid"))
    return np.array(next(iter(by_metric.values())))


@pytest.fixture(scope="module")
def data():
    return make_overlapping_regression(600, n_noise=1, n_redundant=0, random_state=0)


@pytest.mark.skipif(not TAKES_ROWS, reason="Needs scikit-learn 1.7.")
def test_on_a_random_walk_plain_boosting_never_stops_and_wrapped_it_does():
    price = pd.Series(np.random.default_rng(0).standard_normal(2200).cumsum())
    X = pd.DataFrame({f"change_{n}": price.diff(n) for n in (20, 60, 120)} | {"level": price})
    X, y = X[120:-50], (price.shift(-50) > price)[120:-50]
    spans = sl.Spans(X.index, X.index + 50)
    plain = HistGradientBoostingClassifier(max_iter=40, early_stopping=True, random_state=0)
    assert clone(plain).fit(X, y).n_iter_ == 40
    assert sl.PurgedEarlyStopping(plain).fit(X, y, spans=spans).estimator_.n_iter_ <= 15


@each_library
@pytest.mark.parametrize("classifies", [True, False])
def test_it_learns_a_signal_and_stops_on_noise(library, classifies):
    make = make_overlapping_classification if classifies else make_overlapping_regression
    model = sl.PurgedEarlyStopping(booster(library, classifies))
    assert (is_classifier(model), is_regressor(model)) == (classifies, not classifies)
    assert hasattr(model, "predict_proba") == classifies
    X, y, spans = make(1200, signal=0, random_state=0)
    assert len(losses(model.fit(X, y, spans=spans))) < 50
    X, y, spans = make(1200, signal=3, random_state=0)
    model.fit(X[:900], y[:900], spans=spans[:900])
    assert model.score(X[920:], y[920:]) > 0.7
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@each_library
@pytest.mark.parametrize(
    "names", [[-1, 1], [False, True], [1.0, 2.0], ["down", "up"], [-1, 0, 1], ["a", "b", "c"]]
)
def test_the_library_sees_the_weighted_loss_of_the_held_labels(library, names, data):
    X, value, spans = data
    y = np.array(names)[np.digitize(value, [0] if len(names) == 2 else [-1, 1])]
    weights = np.random.default_rng(0).exponential(size=len(y)) ** 2
    model = sl.PurgedEarlyStopping(booster(library)).fit(X, y, weights, spans)
    assert model.classes_.tolist() == names
    assert model.predict(X).dtype.kind in ("OU" if y.dtype.kind == "U" else y.dtype.kind)
    chances = model.predict_proba(X[480:]).astype(float)
    chances /= chances.sum(axis=1, keepdims=True)
    found = log_loss(y[480:], chances, sample_weight=weights[480:])
    # scikit-learn keeps the rounds that it waited for, and the others go back to the best.
    recorded = losses(model)[-1] if library == "sklearn" else losses(model).min()
    assert found == pytest.approx(recorded, rel=1e-4)


@each_library
def test_weights_reach_the_training_rows(library):
    x = np.random.default_rng(0).standard_normal(900)
    is_light = np.arange(900) % 3 > 0
    spans = sl.Spans(np.arange(900), np.arange(900) + 1)
    model = sl.PurgedEarlyStopping(booster(library, classifies=False))
    model.fit(x[:, None], np.where(is_light, -x, x), np.where(is_light, 0.01, 1), spans)
    assert model.score(x[:, None], x) > 0.8


@pytest.mark.parametrize(
    ("library", "params"),
    [
        ("lightgbm", {"class_weight": {1: 9}}),
        ("lightgbm", {"scale_pos_weight": 9}),
        ("xgboost", {"scale_pos_weight": 9}),
        *[("sklearn", {"class_weight": {0: 1, 1: 9}})] * TAKES_ROWS,
    ],
)
def test_class_weights_count_in_the_held_loss(library, params, data):
    X, value, spans = data
    y = np.where(value > 1.5, 1, 0 if library == "sklearn" else -1)
    model = sl.PurgedEarlyStopping(booster(library, **params)).fit(X, y, spans=spans)
    chances, weights = model.predict_proba(X[480:])[:, 1], np.where(y[480:] == 1, 9, 1)
    recorded = losses(model)[-1] if library == "sklearn" else losses(model).min()
    assert log_loss(y[480:], chances, sample_weight=weights) == pytest.approx(recorded, rel=1e-4)


def test_the_latest_dates_are_held_out_and_the_rest_purged_across_assets():
    random = np.random.default_rng(0)
    start = random.permutation(np.arange(100).repeat(3))
    end = start + random.integers(10, size=300)
    weights = (start < 90).astype(float)
    model = sl.PurgedEarlyStopping(booster("lightgbm", False), validation_fraction=0.25)
    model.fit(random.random((300, 2)), random.random(300), weights, sl.Spans(start, end))
    assert model.validation_rows_.tolist() == np.flatnonzero((start >= 67) & (start < 90)).tolist()
    assert model.train_rows_.tolist() == np.flatnonzero(end < 67).tolist()


@each_library
def test_a_class_that_only_the_held_labels_have_gets_no_probability(library, data):
    X, value, spans = data
    y = np.where(value > 0, 1, -1)
    y[-5:] = 0
    chances = sl.PurgedEarlyStopping(booster(library)).fit(X, y, spans=spans).predict_proba(X)
    assert not chances[:, 1].any()
    assert ((chances[:, 2] > 0.5) == (value > 0)).mean() > 0.7


@pytest.mark.parametrize(
    ("library", "name"),
    [
        ("lightgbm", "early_stopping_rounds"),
        ("xgboost", "early_stopping_rounds"),
        ("catboost", "early_stopping_rounds"),
        ("catboost", "od_wait"),
    ],
)
def test_the_estimators_own_patience_holds(library, name, data):
    X, y, spans = data
    for params, patience in (({}, 20), ({name: 4}, 4)):
        original = booster(library, False, **params)
        before = original.get_params()
        record = losses(sl.PurgedEarlyStopping(original).fit(X, y, spans=spans))
        assert len(record) - 1 - record.argmin() == patience
        assert repr(original.get_params()) == repr(before)


@each_library
def test_categories_and_polars_frames(library, data):
    X, value, spans = data
    model = sl.PurgedEarlyStopping(booster(library))
    expected = model.fit(X, value > 0, spans=spans).predict_proba(X)
    frame = pl.DataFrame({name: X[name].to_numpy() for name in X})
    assert np.array_equal(model.fit(frame, value > 0, spans=spans).predict_proba(frame), expected)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[X.columns[::-1]])
    told = {"xgboost": {"enable_categorical": True}, "catboost": {"cat_features": ("side",)}}
    X = X.assign(side=pd.Categorical(np.where(value > 0, "up", "down")))
    model = sl.PurgedEarlyStopping(booster(library, **told.get(library, {})))
    assert model.fit(X, value > 0, spans=spans).score(X, value > 0) == 1


@each_library
def test_it_works_in_pipelines_searches_and_our_functions(library, data):
    X, value, spans = data
    y, weights = np.where(value > 0, 1, -1), np.linspace(1, 2, len(X))
    pipeline = make_pipeline(StandardScaler(), sl.PurgedEarlyStopping(booster(library)))
    grid = {"purgedearlystopping__estimator__max_depth": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=sl.PurgedKFold(2), error_score="raise")
    scores = sl.purged_cross_val_score(
        search, X, y, spans=spans, sample_weight=weights, cv=2, scoring="roc_auc"
    )
    assert scores.min() > 0.6
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(X, y, spans=spans).best_score_ > 0.6


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(),
        GradientBoostingClassifier(n_iter_no_change=3),
        XGBRFClassifier(),
        LGBMClassifier(boosting_type="dart"),
        LGBMRanker(),
        make_pipeline(LGBMClassifier()),
        *[HistGradientBoostingClassifier()] * (not TAKES_ROWS),
    ],
)
def test_an_estimator_that_cannot_stop_early_is_refused(estimator, data):
    X, value, spans = data
    with pytest.raises(TypeError, match="cannot stop early"):
        sl.PurgedEarlyStopping(estimator).fit(X, value > 0, spans=spans)


def test_bad_input_is_refused_and_leaves_the_model_as_it_was(data):
    X, value, spans = data
    y = value > 0
    model = sl.PurgedEarlyStopping(booster("lightgbm")).fit(X, y, spans=spans)
    before, rows = model.predict_proba(X), np.arange(len(X))
    for message, changes in {
        "spans": {"spans": None},
        "too few to learn": {"spans": sl.Spans(rows, rows + 500)},
        "only one class": {"y": rows > 550},
        "line up": {"y": y.sample(frac=1, random_state=0), "X": X.set_axis(rows + 1000)},
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            model.fit(**{"X": X, "y": y, "spans": spans} | changes)
    for fraction in (0, 1, np.nan):
        with pytest.raises(ValueError, match="validation_fraction"):
            model.set_params(validation_fraction=fraction).fit(X, y, spans=spans)
    assert np.array_equal(model.predict_proba(X), before)
