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
