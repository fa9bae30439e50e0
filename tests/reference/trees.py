import itertools
import math

import numpy as np


def impurity(targets, weights, criterion):
    """Weighted. `targets` is one-hot for classes, and one column for regression."""
    mean = np.average(targets, axis=0, weights=weights)
    if criterion == "entropy":
        return -weights.sum() * (mean[mean > 0] * np.log(mean[mean > 0])).sum()
    return weights @ ((targets - mean) ** 2).sum(axis=1)


def splits(X):
    """Every way of parting the rows by one feature, as the rows that go left."""
    for column in X.T:
        missing = np.isnan(column)
        for value in np.unique(column[~missing]):
            yield column <= value
            yield (column <= value) | missing


def best_splits(X, targets, weights, criterion, min_rows, min_weight):
    """All the allowed splits that tie for the least impurity."""

    def cost(left):
        return sum(impurity(targets[side], weights[side], criterion) for side in (left, ~left))

    def is_allowed(left):
        return all(
            side.sum() >= min_rows and weights[side].sum() >= min_weight for side in (left, ~left)
        )

    options = [(cost(left), left) for left in splits(X) if is_allowed(left)]
    least = min((value for value, _ in options), default=0)
    return [left for value, left in options if value <= least + 1e-9]


def goes_left(tree, node, X):
    column = X[:, tree["features"][node]]
    missing_left = tree["children_default"][node] == tree["children_left"][node]
    return np.where(np.isnan(column), missing_left, column <= tree["thresholds"][node])


def predict(tree, X, node=0):
    """Walks a tree of `to_shap()`."""
    if tree["children_left"][node] < 0:
        return np.tile(tree["values"][node], (len(X), 1))
    left, right = (
        predict(tree, X, tree[side][node]) for side in ("children_left", "children_right")
    )
    return np.where(goes_left(tree, node, X)[:, None], left, right)


def expectation(tree, X, known, node=0):
    """The tree's output when only the known features are read, and covers decide the rest."""
    if tree["children_left"][node] < 0:
        return np.tile(tree["values"][node], (len(X), 1))
    children = tree["children_left"][node], tree["children_right"][node]
    left, right = (expectation(tree, X, known, child) for child in children)
    if tree["features"][node] in known:
        return np.where(goes_left(tree, node, X)[:, None], left, right)
    return np.average([left, right], axis=0, weights=tree["node_sample_weight"][list(children)])


def shapley_values(tree, X):
    """Rows by features by outputs, from the definition: every subset of the other features."""
    n = X.shape[1]
    subsets = [s for size in range(n + 1) for s in itertools.combinations(range(n), size)]
    worth = {frozenset(known): expectation(tree, X, known) for known in subsets}
    values = [
        sum(
            (worth[known | {feature}] - worth[known]) / (n * math.comb(n - 1, len(known)))
            for known in worth
            if feature not in known
        )
        for feature in range(n)
    ]
    return np.stack(values, axis=1)
