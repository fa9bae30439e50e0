"""The adapter for models made of native trees."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import spanlearn as sl
from spanlearn._trees import native_trees
from tests.strategies import randoms


class Renamed(sl.SequentialForestClassifier):
    def describe(self):
        return "the same predictions"


class Flipped(sl.SequentialForestClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


def test_only_models_that_predict_by_their_trees_alone_have_an_adapter(data):
    X, y, _ = data
    plain, renamed, flipped = (
        Model(2, bootstrap="uniform") for Model in (sl.SequentialForestClassifier, Renamed, Flipped)
    )
    skipping = Pipeline([("skip", "passthrough"), ("trees", make_pipeline(plain))])
    for model in (plain, renamed, make_pipeline(renamed), skipping):
        assert native_trees(model.fit(X, y)).decreases().shape == (2, X.shape[1])
    for model in (flipped, make_pipeline(StandardScaler(), plain), LogisticRegression()):
        assert native_trees(model.fit(X, y)) is None
    renamed.predict_proba = flipped.predict_proba
    assert native_trees(renamed) is None


@given(randoms, st.sampled_from([0, 2, 3, 20]), st.sampled_from([1, 4, 70]), st.booleans())
def test_shuffled_outputs_are_the_predictions_for_shuffled_rows(random, n_classes, width, overlap):
    n_rows = random.choice([1, 9, 700])
    X = random.standard_normal((200 + n_rows, width)).round(random.choice([0, 5]))
    X[random.random(X.shape) < 0.1] = np.nan
    Model = sl.SequentialForestClassifier if n_classes else sl.SequentialForestRegressor
    model = Model(
        3, bootstrap="uniform", min_samples_leaf=random.choice([1, 5, 200]), random_state=0
    )
    model.fit(X[:200], random.integers(n_classes or 50, size=200))
    predict, X = model.predict_proba if n_classes else model.predict, X[200:]
    donors = random.integers(n_rows, size=n_rows)
    groups = np.array_split(random.permutation(width), random.choice([2, width]))
    groups = [[], *groups, *([np.arange(width), [0]] * overlap), []]
    outputs = native_trees(model).shuffled_outputs(X, donors, groups)
    for columns, output in zip(groups, outputs, strict=True):
        shuffled = np.where(np.isin(np.arange(width), columns), X[donors], X)
        assert_array_equal(output, predict(shuffled), strict=True)


def test_donors_outside_the_rows_are_refused(data):
    X, y, spans = data
    trees = native_trees(sl.SequentialForestClassifier(1).fit(X, y, spans=spans))
    with pytest.raises(ValueError, match="donor"):
        next(trees.shuffled_outputs(X, np.arange(600) + 1, [[0]]))
