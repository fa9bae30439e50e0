"""The native tree learner, through forests of one tree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import spanlearn as sl
from spanlearn import _core
from tests.reference import trees as reference
from tests.strategies import randoms

CRITERIA = st.sampled_from(["gini", "entropy", "squared_error"])


def one_tree(X, y, weights, criterion, **options):
    """A tree on exactly these weights, as boosting grows one, inside a forest that can predict."""
    is_regression = criterion == "squared_error"
    forest = sl.SequentialForestRegressor if is_regression else sl.SequentialForestClassifier
    model = forest(1, bootstrap="uniform", max_depth=1).fit(X, y)
    classes, codes = np.unique(y, return_inverse=True)
    trainer = _core.Trainer(
        _core.BinnedData(X.astype(float)),
        _core.Target.values(y.astype(float))
        if is_regression
        else _core.Target.classes(codes.astype(np.uint32), len(classes)),
        _core.TreeSettings(entropy=criterion == "entropy", **options),
    )
    tree, _ = trainer.grow_tree(np.arange(len(y), dtype=np.uint32), weights, False, 0)
    model._forest = trainer.assemble([tree], [1.0])
    return model, weights


def one_bagged_tree(X, y, weights, criterion, **options):
    """A fitted forest of one tree, and the number of times that it drew each row."""
    is_regression = criterion == "squared_error"
    forest = sl.SequentialForestRegressor if is_regression else sl.SequentialForestClassifier
    model = forest(
        1, criterion=criterion, bootstrap="uniform", max_features=None, random_state=0, **options
    )
    model.fit(X, y, sample_weight=weights)
    return model, np.bincount(model.estimators_samples_[0], minlength=len(y)) * 1.0


@given(
    randoms,
    CRITERIA,
    st.sampled_from([None, 1, 3]),
    st.sampled_from([1, 1, 3]),
    st.sampled_from([0, 0, 0.11]),
    st.sampled_from([2, 7]),
)
@pytest.mark.parametrize("grow", [one_tree, one_bagged_tree])
def test_every_node_is_the_twins(
    grow, random, criterion, max_depth, min_leaf, min_fraction, min_split
):
    n = random.integers(1, 50)
    X = random.integers(random.choice([2, 6, 200]), size=(n, random.integers(1, 7))).astype(float)
    X[random.random(X.shape) < random.choice([0, 0.2])] = np.nan
    y = random.integers(random.choice([2, 3, 6, 40]), size=n)
    targets = y[:, None] if criterion == "squared_error" else y[:, None] == np.unique(y)
    options = {
        "max_depth": max_depth,
        "min_samples_leaf": min_leaf,
        "min_weight_fraction_leaf": min_fraction,
        "min_samples_split": min_split,
    }
    model, weights = grow(X, y, random.uniform(0.1, 2, n), criterion, **options)
    (tree,) = model.to_shap()["trees"]
    decreases = np.zeros(X.shape[1])

    def check(node, rows, depth):
        own = targets[rows] * 1.0, weights[rows], criterion
        assert_allclose(tree["values"][node], np.average(own[0], axis=0, weights=own[1]), atol=1e-6)
        must_stop = len(set(y[rows])) == 1 or depth == max_depth or len(rows) < min_split
        best = (
            []
            if must_stop
            else reference.best_splits(X[rows], *own, min_leaf, min_fraction * weights.sum())
        )
        assert (tree["children_left"][node] >= 0) == bool(best)
        if best:
            left = reference.goes_left(tree, node, X[rows])
            assert any((left == option).all() or (left != option).all() for option in best)
            parts = (
                check(tree["children_left"][node], rows[left], depth + 1),
                check(tree["children_right"][node], rows[~left], depth + 1),
            )
            decreases[tree["features"][node]] += reference.impurity(*own) - sum(parts)
        return reference.impurity(*own)

    check(0, np.flatnonzero(weights), 0)
    if decreases.sum() > 1e-9:
        assert_allclose(model.feature_importances_, decreases / decreases.sum(), atol=1e-7)


@given(
    randoms,
    st.sampled_from([1, 6, 7, 9, 300, 2100]),
    st.sampled_from([2, 15, 16, 255]),
    st.sampled_from([2, 3, 5, 30]),
)
def test_predictions_equal_a_plain_walk(random, n_rows, max_bins, n_classes):
    X = random.standard_cauchy((400 + n_rows, random.choice([1, 3]))).round(random.choice([0, 9]))
    X[random.random(X.shape) < 0.1] = np.nan
    forest = sl.SequentialForestClassifier(
        3, bootstrap="uniform", max_bins=max_bins, max_depth=8, random_state=0
    )
    forest.fit(X[:400], random.integers(n_classes, size=400))
    expected = sum(reference.predict(tree, X[400:]) for tree in forest.to_shap()["trees"])
    assert_allclose(forest.predict_proba(X[400:]), expected, atol=1e-12)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_a_tree_reaches_scikit_learns_impurity(criterion):
    random = np.random.default_rng(0)
    X = random.integers(255, size=(3000, 6))
    y = (X[:, 0] + X[:, 1] + random.normal(0, 80, 3000)) // 150
    model, weights = one_tree(X, y, random.uniform(0.5, 2, 3000), criterion, max_depth=5)
    peer = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    peer = peer(criterion=criterion, max_depth=5).fit(X, y, sample_weight=weights)
    method = "predict" if criterion == "squared_error" else "predict_proba"
    assert_allclose(
        getattr(model, method)(X[weights > 0]), getattr(peer, method)(X[weights > 0]), atol=1e-9
    )


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_class_in_the_far_tail_is_learned(sign):
    X = np.random.default_rng(0).standard_t(2, (400_000, 3))
    y = sign * X[:, 0] > np.quantile(sign * X[:, 0], 0.9995)
    forest = sl.SequentialForestClassifier(20, bootstrap="uniform", random_state=0).fit(
        X[::2], y[::2]
    )
    assert sl.geometric_mean_score(y[1::2], forest.predict(X[1::2])) > 0.93


def test_rare_values_beside_a_heavy_tie_keep_their_own_bins():
    random = np.random.default_rng(0)
    x = np.where(random.random(50_000) < 0.9, 0, random.standard_normal(50_000))
    forest = sl.SequentialForestClassifier(5, bootstrap="uniform", random_state=0).fit(
        x[:, None], x == 0
    )
    assert_array_equal(forest.predict(x[:, None]), x == 0)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("orders", [12, 80])
def test_very_unequal_weights_still_fit_every_row(criterion, orders):
    random = np.random.default_rng(0)
    X, y = (
        random.permuted(np.tile(np.arange(200.0), (3, 1)), axis=1).T,
        random.integers(3, size=200),
    )
    model, weights = one_tree(X, y, 10 ** random.uniform(-orders, 0, 200), criterion)
    assert_array_equal(model.predict(X)[weights > 0], y[weights > 0])


def test_light_rows_are_split_well_beside_a_heavy_one():
    x = np.arange(200.0)[:, None]
    y, weights = x[:, 0] >= 120, np.where(x[:, 0] < 10, 1e12, 1.0)
    model, weights = one_tree(x, y, weights, "gini", max_depth=1)
    assert_array_equal(model.predict(x)[weights > 0], y[weights > 0])


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e12), (2.0**-700, 0), (2.0**700, 0)])
def test_the_targets_offset_and_unit_do_not_matter(scale, offset):
    random = np.random.default_rng(0)
    X = random.standard_normal((2000, 4))
    y = np.round(64 * (X[:, 0] + random.standard_normal(2000))) / 64
    plain, moved = (
        one_tree(X, t, np.ones(2000), "squared_error", max_depth=4)[0]
        for t in (y, y * scale + offset)
    )
    assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=1e-3)
