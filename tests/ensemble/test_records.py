"""Forests of very many classes, and forests that are stored."""

import io
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from spanlearn import _core
from tests.ensemble.test_shap import forest_of

X = np.random.default_rng(0).standard_normal((10_000, 3))
Y = X[:, 0].argsort().argsort() // 5


@pytest.mark.parametrize("min_samples_leaf", [1, 5])
def test_a_tree_grows_with_its_rows_and_not_with_the_classes(min_samples_leaf):
    forest = forest_of(2000, 2, min_samples_leaf=min_samples_leaf).fit(X, Y)
    assert len(pickle.dumps(forest)) < 2 * 40 * len(X)


def test_predicting_many_classes_never_holds_all_their_probabilities():
    forest = forest_of(2000, 1).fit(X, Y)
    sizes, predict_proba = [], forest.predict_proba
    forest.predict_proba = lambda rows: sizes.append(len(rows)) or predict_proba(rows)
    predicted = forest.predict(X)
    assert max(sizes) < len(X) / 2
    assert_array_equal(predicted[::50], predict_proba(X[::50]).argmax(axis=1))


@pytest.mark.parametrize("n_classes", [0, 2, 40])
def test_a_pickle_holds_plain_data_and_gives_the_same_forest(n_classes):
    rows = np.where(X[:500] > 1, np.nan, X[:500])
    forest = forest_of(n_classes, 3, min_samples_leaf=2).fit(rows, Y[:500] % (n_classes or 99))
    named = []

    class Watcher(pickle.Unpickler):
        def find_class(self, module, name):
            named.extend([name] if module.startswith("spanlearn") else [])
            return super().find_class(module, name)

    loaded = Watcher(io.BytesIO(pickle.dumps(forest))).load()
    assert named == [type(forest).__name__]
    assert_array_equal(loaded.predict(rows), forest.predict(rows))
    assert_array_equal(loaded.shap_values(rows), forest.shap_values(rows))
    assert_array_equal(loaded.feature_importances_, forest.feature_importances_)


def test_a_weighted_forest_of_format_1_keeps_its_bags_and_trees():
    # It has 20 classes and missing values, and a quarter of its rows were weightless.
    path = Path(__file__).with_name("pickles") / "weighted_format_1.pickle"
    old, expected = pickle.loads(path.read_bytes())
    rows = np.array(expected["X"])
    for forest in (old, pickle.loads(pickle.dumps(old))):
        assert_array_equal(forest.estimators_samples_, expected["bags"])
        assert_array_equal(forest.predict_proba(rows), expected["probabilities"])
        assert_allclose(forest.feature_importances_, expected["importances"])
        totals = forest.shap_values(rows).sum(axis=1) + forest.expected_value_
        assert_allclose(totals, expected["probabilities"], atol=1e-12)
    assert clone(old).set_params(bootstrap="uniform").fit(rows, Y[:60]).predict(rows).shape == (60,)


RECORDS = [
    forest_of(n, 2).fit(X[:40, :width], np.arange(40) % n)._forest.to_record()
    for n, width in ((2, 3), (20, 3), (3, 1))
]


@settings(max_examples=1000)
@given(st.integers(0, 2), st.floats(0, 1), st.integers(0, 255))
def test_a_changed_record_is_refused_or_safe_to_use(index, place, byte):
    fields = bytearray(RECORDS[index][:-4])
    fields[int(place * (len(fields) - 1))] = byte
    rows = X[:300, : 1 if index == 2 else 3]
    try:
        forest = _core.Forest.from_record(bytes(fields) + zlib.crc32(fields).to_bytes(4, "little"))
        outputs = forest.predict(rows, 1), forest.shap_values(rows[:9], 1, None)
    except ValueError:
        return
    assert [len(output) for output in outputs] == [300, 9]
