"""The purged forest beside its twin."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanlearn as sl
from spanlearn import _core
from spanlearn._inputs.scalars import draw_seeds
from spanlearn.ensemble.shrinkage import SCALES, weigh_scales
from tests.reference import purged as twin


def draw_data(seed, n_classes, missing, n=200):
    """A slow feature, a fast one and noise, each with few values so that each value has a bin."""
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [random.integers(6, size=n // 20).repeat(20), *random.integers(6, size=(4, n))]
    ).astype(float)
    luck = random.standard_normal(n // 10).repeat(10)
    y = random.choice([0, 0.5, 5]) * X[:, 1] + luck + random.standard_normal(n)
    X[random.random(X.shape) < missing] = np.nan
    if n_classes is None:
        return X, y, y[:, None]
    y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes))
    return X, y, np.eye(n_classes)[y]


@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [1]], ids=["five", "lone"])
@settings(max_examples=12)
@given(
    seed=st.integers(0, 10_000),
    n_classes=st.sampled_from([None, 2, 3, 18]),
    missing=st.sampled_from([0, 0.1]),
    horizon=st.sampled_from([0, 4, 19]),
    weighted=st.booleans(),
)
def test_the_whole_forest_matches_the_twin(columns, seed, n_classes, missing, horizon, weighted):
    X, y, Y = draw_data(seed, n_classes, missing)
    X = X[:, columns]
    n, time, n_trees, depth = len(y), np.arange(len(y)), 7, 3
    weights = np.random.default_rng(seed).uniform(0.2, 1, n) if weighted else np.ones(n)
    weights /= weights.max()
    kind = sl.PurgedForestRegressor if n_classes is None else sl.PurgedForestClassifier
    model = kind(n_trees, max_features=None, max_depth=depth, random_state=seed)
    model.fit(X, y, weights, sl.Spans(time, time + horizon))

    groups, period = time // 40, time // (2 * horizon + 2)
    blocks, trees = period * 5 + groups, []
    for index, (shape, tree_seed) in enumerate(
        zip(model.to_shap()["trees"], draw_seeds(seed, n_trees).tolist(), strict=True)
    ):
        first = 40 * (index % 5)
        is_clear = (time + horizon < first) | (time > first + 39 + horizon)
        bag = _core.Bags.uniform(n, n, weights * is_clear).draw(tree_seed)
        splits = twin.splits_of(shape, X[bag], Y[bag], blocks[bag])
        trees.append((shape, splits, Y[bag].mean(axis=0)))
        depths = {0: 0}
        for node, mask in sorted(twin.members(shape, X[bag]).items()):
            rows = bag[mask]
            is_open = depths[node] < depth and np.ptp(y[rows]) > 0
            best = twin.best_score(X[rows], Y[rows], blocks[rows], 5) if is_open else None
            assert (node in splits) == (best is not None)
            if best is not None:
                assert splits[node]["discounted"] / splits[node]["D"] >= best * (1 - 1e-7) - 1e-12
                depths |= dict.fromkeys(splits[node]["steps"], depths[node] + 1)

    relevances = [twin.relevance([tree[1] for tree in trees[g::5]], len(columns)) for g in range(5)]

    def mean_of(indices, mix):
        outputs = [
            twin.predict(*trees[i], relevances[i % 5], mix, X, n_classes is not None)
            for i in indices
        ]
        return np.mean(outputs, axis=0)

    by_scale = np.empty((n, len(SCALES), Y.shape[1]))
    for g in range(5):
        for column, scale in enumerate(SCALES):
            by_scale[groups == g, column] = mean_of(range(g, n_trees, 5), {scale: 1})[groups == g]
    losses = ((by_scale - Y[:, None]) ** 2).sum(axis=2)
    mix = twin.scale_weights(losses, weights, blocks)
    np.testing.assert_allclose(model.shrinkage_, mix, atol=1e-4)
    mix = dict(zip(SCALES, model.shrinkage_, strict=True))
    predicted = model.predict(X)[:, None] if n_classes is None else model.predict_proba(X)
    np.testing.assert_allclose(predicted, mean_of(range(n_trees), mix), atol=1e-5)

    expected = np.empty_like(Y)
    for g in range(5):
        rest = groups != g
        echo = weights[~rest] @ (losses - losses[:, :1])[~rest] / weights[rest].sum()
        others = twin.scale_weights(losses[rest] - echo / 2, weights[rest], blocks[rest])
        expected[~rest] = others @ by_scale[~rest]
    found = model.oob_prediction_[:, None] if n_classes is None else model.oob_decision_function_
    np.testing.assert_allclose(found, expected, atol=1e-3)
    left = weights @ ((expected - Y) ** 2).sum(axis=1)
    assert model.oob_r2_ == pytest.approx(1 - left / (weights @ losses[:, 0]), abs=1e-4)

    removed = np.zeros((n_trees, len(columns)))
    for index, (_, splits, _) in enumerate(trees):
        for split in splits.values():
            k = twin.kept(split, relevances[index % 5], mix)
            removed[index, split["feature"]] += k * (2 - k) * split["gain"]
    shares = (removed / removed.sum(axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(model.feature_importances_, shares, atol=1e-5)


def test_the_twin_on_two_splits_of_equal_gain():
    residuals = np.array([1, 1, -1, -1] * 4, dtype=float)[:, None]
    blocks = np.arange(16) // 8
    steady = np.array([1, 1, 1, 0, 1, 0, 0, 0] * 2, dtype=bool)
    lucky = np.array([1, 1, 0, 0] * 2 + [1, 0, 1, 0] * 2, dtype=bool)
    for left, expected in ((steady, [4, 1, 0.25, 4]), (lucky, [4, 4, 1, 1])):
        split = twin.judge(residuals, left, blocks)
        assert [split[name] for name in ("gain", "D", "noise", "strength")] == expected


def test_a_scale_loses_weight_for_each_standard_error():
    losses = np.zeros((2, len(SCALES)))
    losses[:, 0], losses[:, 2:] = [3, 1], 100
    # The constant's excess is 4, and its blocks lie 1 to either side of their mean.
    odds = 0.5 * np.exp(-1.5 * 4 / np.sqrt(2))
    expected = np.r_[odds, 1, np.zeros(len(SCALES) - 2)] / (1 + odds)
    np.testing.assert_allclose(weigh_scales(losses, np.ones(2)), expected)
