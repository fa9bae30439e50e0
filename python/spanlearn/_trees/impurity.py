"""Impurity decreases per tree, which forests, boosting and MDI all read."""

from typing import Any

import numpy as np

from spanlearn._types import Floats


def normalise(decreases: Floats) -> Floats:
    """Scale along the last axis to sum to 1. Zeros stay zeros."""
    totals = decreases.sum(axis=-1, keepdims=True)
    return decreases / np.where(totals > 0, totals, 1.0)


def mean_importance(decreases: Floats, votes: Any = None) -> Floats:
    return normalise(np.average(normalise(decreases), axis=0, weights=votes))


def member_decreases(members: Any, n_features: int, subsets: Any = None) -> Floats:
    """Members by features, from the members' own `feature_importances_`."""
    decreases = np.zeros((len(members), n_features))
    for index, member in enumerate(members):
        if type(member).__module__ == "sklearn.dummy":
            continue
        tree = member[-1] if hasattr(member, "steps") else member
        columns = np.arange(n_features) if subsets is None else subsets[index]
        importances = getattr(tree, "feature_importances_", None)
        if importances is None or len(importances) != len(columns):
            raise AttributeError(
                f"{type(tree).__name__} has no impurity decrease for each feature. "
                "Use mean_decrease_accuracy, which serves any estimator."
            )
        np.add.at(decreases[index], columns, importances)
    return decreases
