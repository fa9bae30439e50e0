import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, brier_score_loss, log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import spanlearn as sl
from tests.strategies import random_walk
from tests.validation.spy import Spy, numbered

MODELS = {
    "linear": LogisticRegression(),
    "lightgbm": LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1),
    "adaboost": AdaBoostClassifier(n_estimators=5, random_state=0),
    "bagging": BaggingClassifier(n_estimators=3, random_state=0),
    "scw": sl.SCWClassifier(),
}


@pytest.mark.parametrize("wrapper", ["bare", "pipeline", "search"])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_fit_and_score_are_both_weighted(model, wrapper, data, any_routing):
    X, y, spans = data
    X, weights = X.to_numpy(), np.random.default_rng(0).exponential(size=len(y))
    wrapped = model if wrapper == "bare" else make_pipeline(FunctionTransformer(), model)
    wrapped = GridSearchCV(wrapped, {}, cv=sl.PurgedKFold(2)) if wrapper == "search" else wrapped
    found = sl.purged_cross_val_score(
        wrapped, X, y, spans=spans, sample_weight=weights, cv=3, scoring="neg_log_loss"
    )
    with sklearn.config_context(enable_metadata_routing=False):
        for score, (train, test) in zip(
            found, sl.PurgedKFold(3).split(X, spans=spans), strict=True
        ):
            fitted = clone(model).fit(X[train], y[train], sample_weight=weights[train])
            assert -score == pytest.approx(
                log_loss(y[test], fitted.predict_proba(X[test]), sample_weight=weights[test])
            )


def test_weights_reach_a_search_its_candidates_and_its_scorer(data, any_routing):
    X, y, spans = data

    def needs_weights(truth, predicted, sample_weight=None):
        assert len(sample_weight) == len(truth)
        return accuracy_score(truth, predicted)

    pipeline = make_pipeline(StandardScaler(with_mean=False, with_std=False), Spy(weighted=True))
    grid = {"spy": [Spy(C, weighted=True) for C in (0.1, 1)]}
    search = GridSearchCV(
        pipeline,
        grid,
        cv=sl.PurgedKFold(2),
        scoring=make_scorer(needs_weights),
        error_score="raise",
    )
    weights = np.arange(len(y)) + 1.0
    assert (
        sl.purged_cross_val_score(search, numbered(X), y, spans=spans, sample_weight=weights).mean()
        > 0.7
    )


def test_the_weighted_score_of_a_known_fold():
    model, spans = DummyClassifier(strategy="constant", constant=0), sl.Spans(range(4), range(4))
    scores = sl.purged_cross_val_score(
        model, np.zeros((4, 1)), [0, 1, 0, 1], spans=spans, sample_weight=[9, 1, 9, 1], cv=2
    )
    assert_allclose(scores, 0.9)


def test_purging_removes_the_skill_that_shuffling_invents():
    X, y, spans = random_walk(0)
    forest = sl.SequentialForestClassifier(30, max_samples=1.0, random_state=0)
    assert (
        sl.purged_cross_val_score(
            forest, X, y, spans=spans, cv=KFold(shuffle=True, random_state=0)
        ).mean()
        > 0.75
    )
    assert sl.purged_cross_val_score(forest, X, y, spans=spans).mean() < 0.58


@pytest.mark.parametrize(
    "scoring", ["neg_log_loss", "accuracy", sl.geometric_mean_scorer, "neg_brier_score"]
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_class_that_lives_in_one_fold(scoring, n_classes, data):
    X, y, spans = data
    y = np.where(np.arange(len(y)) < 20, 9, y * (n_classes - 2))
    if scoring == "neg_brier_score":
        y = (y == 9).astype(int)
    assert np.isfinite(
        sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans, scoring=scoring)
    ).all()


def test_a_missing_class_gets_probability_zero(data):
    X, y, spans = data
    y = np.where(np.arange(len(y)) < 20, "crash", np.where(y, "up", "down"))
    chances = sl.purged_cross_val_predict(
        LogisticRegression(), X, y, spans=spans, method="predict_proba"
    )
    assert (chances[:120, 0] == 0).all()
    assert (chances[120:, 0] > 0).all()
    assert_allclose(chances.sum(axis=1), 1)


def test_each_backtest_path_takes_its_folds(data):
    X, y, spans = data
    cv = sl.CombinatorialPurgedKFold(4, 2, spans=spans)
    found = sl.purged_cross_val_predict(
        LogisticRegression(), X, y, spans=spans, cv=cv, method="predict_proba"
    )
    models = [LogisticRegression().fit(X.iloc[train], y[train]) for train, _ in cv.split(X)]
    assert found.shape == (600, cv.n_paths, 2)
    for (path, group), fold in np.ndenumerate(cv.backtest_paths()):
        rows = slice(150 * group, 150 * (group + 1))
        assert_allclose(found[rows, path], models[fold].predict_proba(X[rows]))


@pytest.mark.parametrize("labels", [[0, 1], ["down", "up"]])
def test_walk_forward_leaves_untested_rows_missing(labels, data):
    X, y, spans = data
    found = sl.purged_cross_val_predict(
        LogisticRegression(), X, np.take(labels, y), spans=spans, cv=sl.PurgedWalkForward(5)
    )
    assert_array_equal(pd.isna(found), np.arange(600) < 100)


def test_data_in_any_form_or_order_scores_alike(data):
    X, y, spans = data
    expected = sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans)
    order = np.random.default_rng(0).permutation(len(y))
    for other_X, other_y, other_spans in (
        (pl.from_pandas(X), pl.Series(y.astype(str)), spans),
        (X.astype("Float64"), y.astype("Int8"), pd.Series(spans.end, spans.start)),
        (X.iloc[order], y.astype("category").iloc[order], spans[order]),
    ):
        assert_allclose(
            sl.purged_cross_val_score(LogisticRegression(), other_X, other_y, spans=other_spans),
            expected,
        )


@pytest.mark.filterwarnings("ignore:Only one class")
def test_failures_are_raised_and_never_scored(data):
    X, y, spans = data
    with pytest.raises(ValueError, match="NaN"):
        sl.purged_cross_val_score(LogisticRegression(), X.mask(X > 2), y, spans=spans)
    with pytest.raises(ValueError, match="undefined on a fold"):
        sl.purged_cross_val_score(
            LogisticRegression(), X, y * (y.index > 200), spans=spans, scoring="roc_auc"
        )
    with pytest.raises(TypeError, match="takes no sample_weight"):
        sl.purged_cross_val_score(KNeighborsClassifier(), X, y, spans=spans, sample_weight=y + 1)
    with pytest.raises(ValueError, match="spans="):
        sl.purged_cross_val_score(LogisticRegression(), X, y)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_rows_that_stand_in_for_a_missing_class_count_for_nothing(weighted, data):
    X, y, spans = data
    y = y * (y.index >= 120)
    weights = np.linspace(1, 2, len(y)) if weighted else None
    options = {"spans": spans, "sample_weight": weights}
    model = LogisticRegression()
    chances = sl.purged_cross_val_predict(model, X, y, method="predict_proba", **options)
    expected = brier_score_loss(
        y[:120], chances[:120, 1], sample_weight=weights[:120] if weighted else None
    )
    found = sl.purged_cross_val_score(model, X, y, scoring="neg_brier_score", **options)
    assert -found[0] == pytest.approx(expected)


def test_a_function_is_called_whatever_its_name(data):
    X, y, spans = data

    def neg_log_loss(model, X, y):
        return 7

    found = sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans, scoring=neg_log_loss)
    assert found.tolist() == [7] * 5


@pytest.mark.parametrize("scoring", ["roc_auc_ovr", "roc_auc_ovo_weighted"])
def test_an_auc_of_many_classes_names_the_fold_that_lacks_one(scoring, data):
    X, y, spans = data
    options = {"spans": spans, "scoring": scoring}
    assert (
        sl.purged_cross_val_score(
            LogisticRegression(), X, y.mask(y.index % 9 == 0, 2), **options
        ).min()
        > 0.6
    )
    with pytest.raises(ValueError, match="may lack a class"):
        sl.purged_cross_val_score(LogisticRegression(), X, y.mask(y.index < 20, 2), **options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_multiprocessing_backend_serves(data):
    X, y, spans = data
    expected = sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans)
    with joblib.parallel_config(backend="multiprocessing"):
        found = sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans, n_jobs=2)
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    "call",
    [
        sl.purged_cross_val_score,
        sl.purged_cross_val_predict,
        sl.skill_test,
        sl.mean_decrease_accuracy,
        sl.single_feature_importance,
        lambda model, X, y, **options: sl.study(X, y, estimator=model, **options),
    ],
)
def test_params_are_cut_by_fold(call, data, any_routing):
    X, y, spans = data
    seen = []

    class Recorded(LogisticRegression):
        def fit(self, X, y, rows=None, note=None):
            seen.append(list(rows) == X.index.tolist() and note == [1, 2])
            return super().fit(X, y)

    call(Recorded(), X, y, spans=spans, params={"rows": list(range(len(y))), "note": [1, 2]})
    assert len(seen) >= 5
    assert all(seen)
    with pytest.raises(ValueError, match="by itself"):
        call(Recorded(), X, y, spans=spans, params={"sample_weight": y})
