import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import spanlearn as sl
from spanlearn.datasets import make_overlapping_classification
from spanlearn.evaluation import forecasts
from tests.strategies import random_walk, randoms

FOREST = sl.SequentialForestClassifier(50, min_samples_leaf=5, random_state=0)


class GeneralClassifier(sl.SequentialForestClassifier):
    """A subclass that predicts in its own way takes the path of any other estimator."""

    def predict_proba(self, X):
        return super().predict_proba(X)


class GeneralRegressor(sl.SequentialForestRegressor):
    def predict(self, X):
        return super().predict(X)


@settings(max_examples=12)
@given(
    randoms,
    st.sampled_from([None, "accuracy", "roc_auc", "r2"]),
    st.sampled_from([3, 70]),
    st.booleans(),
)
def test_the_rust_path_equals_the_general_one_to_the_bit(random, scoring, n_features, clustered):
    X = random.standard_normal((n := 1100 if n_features == 3 else 100, n_features))
    y = np.digitize(X[:, 0] + random.standard_normal(n), [0] if scoring == "roc_auc" else [-1, 1])
    X[random.random(X.shape) < 0.1] = np.nan
    pair = (
        (sl.SequentialForestRegressor, GeneralRegressor)
        if scoring == "r2"
        else (sl.SequentialForestClassifier, GeneralClassifier)
    )
    options = {
        "spans": sl.Spans(range(n), range(n)),
        "sample_weight": random.random(n),
        "clusters": [[2, 0]] if clustered else None,
    }
    fast, general = (
        sl.mean_decrease_accuracy(
            Model(5, random_state=0),
            X,
            y,
            cv=2,
            scoring=scoring,
            n_repeats=2,
            random_state=0,
            **options,
        )
        for Model in pair
    )
    assert_array_equal(fast, general)


@pytest.mark.parametrize("relative", [False, True])
def test_every_fold_counts_with_its_weights(relative, data):
    X, y, spans = data
    weights, seen = np.linspace(1, 9, len(y)), []

    def scoring(model, X, y, sample_weight):
        score = accuracy_score(y, model.predict(X), sample_weight=sample_weight)
        seen.extend([score] * isinstance(model, LogisticRegression))
        return score

    found = sl.mean_decrease_accuracy(
        LogisticRegression(),
        X,
        y,
        spans=spans,
        sample_weight=weights,
        scoring=scoring,
        relative=relative,
    )
    intact, shuffled = np.hsplit(np.reshape(seen, (5, -1)), [1])
    drops = (intact - shuffled) / (1 - shuffled if relative else 1)
    assert_allclose(
        intact[:, 0],
        sl.purged_cross_val_score(LogisticRegression(), X, y, spans=spans, sample_weight=weights),
    )
    assert_allclose(
        found[["mean", "stderr"]],
        np.c_[drops.mean(axis=0), drops.std(axis=0, ddof=1) / np.sqrt(5)],
        atol=1e-12,
    )


def test_zero_over_zero_is_zero():
    y = np.arange(100) % 2
    found = sl.mean_decrease_accuracy(
        LogisticRegression(),
        np.c_[y, 0 * y],
        y,
        spans=sl.Spans(range(100), range(100)),
        scoring="accuracy",
        relative=True,
    )
    assert_allclose(found["mean"], [1, 0])


def test_nothing_is_found_on_random_walks():
    found = pd.concat(
        sl.mean_decrease_accuracy(FOREST, X, y, spans=spans, random_state=0)
        for X, y, spans in map(random_walk, range(6))
    )
    assert abs(found["mean"].mean()) < 0.01
    assert (found["mean"] > 4 * found["stderr"]).sum() == 0


def test_a_slow_feature_is_found():
    X, y, spans = make_overlapping_classification(
        10_000, n_informative=1, n_redundant=0, persistence=0.99, random_state=0
    )
    found = sl.mean_decrease_accuracy(FOREST, X, y, spans=spans, random_state=0)["mean"]
    assert found.iloc[0] > 10 * found.iloc[1:].abs().max()


def test_frames_keep_their_columns_and_the_callers_is_untouched(data):
    X, y, spans = data
    X = X.assign(sector=np.where(y, "up", "down"))
    before = X.copy()
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["sector"])), LogisticRegression()
    )
    found, from_polars = (
        sl.mean_decrease_accuracy(model, form, y, spans=spans, random_state=0)
        for form in (X, pl.from_pandas(X))
    )
    assert_array_equal(found["mean"] > 0, X.columns == "sector")
    assert_frame_equal(found, from_polars)
    assert_frame_equal(X, before)


def test_spans_are_required(data):
    with pytest.raises(ValueError, match="spans="):
        sl.mean_decrease_accuracy(FOREST, *data[:2])


class Renamed(sl.SequentialForestClassifier):
    pass


@pytest.mark.parametrize(
    ("model", "is_fast"),
    [
        (FOREST, True),
        (Renamed(5), True),
        (make_pipeline(FOREST), True),
        (sl.PurgedForestClassifier(10), True),
        (sl.AdaBoostM1Classifier(n_estimators=5), True),
        (sl.RUSBoostClassifier(n_estimators=5), True),
        (GeneralClassifier(5), False),
    ],
)
def test_native_trees_are_never_asked_to_predict_a_shuffle(model, is_fast, data, monkeypatch):
    X, y, spans = data
    asked, votes = [], forecasts.votes
    monkeypatch.setattr(forecasts, "votes", lambda *given: asked.append(1) or votes(*given))
    assert sl.mean_decrease_accuracy(model, X, y, spans=spans)["mean"].max() > 0
    assert len(asked) == (0 if is_fast else 5 * (1 + X.shape[1]))


def test_repeats_are_averaged(data):
    X, y, spans = data
    once, often = (
        sl.mean_decrease_accuracy(FOREST, X, y, spans=spans, n_repeats=n, random_state=0)["mean"]
        for n in (1, 6)
    )
    assert (often != once).all()
    assert often.sum() == pytest.approx(once.sum(), rel=0.2)


@pytest.mark.parametrize("scoring", [None, "accuracy", lambda model, X, y: model.score(X, y)])
def test_a_model_that_writes_to_its_input_spoils_nothing(scoring, data):
    X, y, spans = data
    X = X.to_numpy() * 3 + 1
    before = X.copy()
    careless, careful = (
        sl.mean_decrease_accuracy(
            make_pipeline(StandardScaler(copy=copy), LogisticRegression()),
            X,
            y,
            spans=spans,
            scoring=scoring,
            random_state=0,
        )
        for copy in (False, True)
    )
    assert_frame_equal(careless, careful)
    assert_array_equal(X, before)
