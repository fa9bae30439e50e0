"""The adapter for models made of native trees."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import spanlearn as sl
from spanlearn._trees import native_trees
from tests.reference import trees as reference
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
    n_rows = random.choice([1, 9, 60, 2100])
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


@pytest.mark.parametrize(("n_trees", "n_draws", "n_rows"), [(60, 600, 20_000), (1, 20_000, 600)])
def test_many_trees_and_huge_ones_shuffle_as_the_twin_does(n_trees, n_draws, n_rows):
    # The first case takes several waves of the bitwise kernel, and the second goes by descent.
    random = np.random.default_rng(0)
    X = random.standard_normal((20_000, 40))
    X[:, :20][random.random((20_000, 20)) < 0.1] = np.nan
    model = sl.SequentialForestRegressor(
        n_trees, bootstrap="uniform", max_samples=n_draws, max_features=1, n_jobs=2, random_state=0
    ).fit(X, random.random(20_000))
    X, donors, checked = X[:n_rows], random.permutation(n_rows), np.r_[0:n_rows:99, -1]
    groups = [[], [0], np.arange(5, 30)]
    outputs = native_trees(model).shuffled_outputs(X, donors, groups)
    shuffled = [np.where(np.isin(np.arange(40), g), X[donors], X)[checked] for g in groups]
    trees = [model._forest.describe(index) for index in range(n_trees)]
    expected = np.mean([reference.predict(tree, np.vstack(shuffled)) for tree in trees], axis=0)
    assert_allclose(np.concatenate([output[checked] for output in outputs]), expected[:, 0])


def test_donors_outside_the_rows_are_refused(data):
    X, y, spans = data
    trees = native_trees(sl.SequentialForestClassifier(1).fit(X, y, spans=spans))
    with pytest.raises(ValueError, match="donor"):
        next(trees.shuffled_outputs(X, np.arange(600) + 1, [[0]]))
