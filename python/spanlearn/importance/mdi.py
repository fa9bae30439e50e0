"""Mean decrease in impurity."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from spanlearn._inputs.scalars import is_integer
from spanlearn._trees import member_decreases, normalise
from spanlearn._types import Floats, Ints
from spanlearn.importance.clusters import read_groups
from spanlearn.importance.summary import summarise


class Decreases(NamedTuple):
    """Trees by features, and the weight of each entry in its feature's mean."""

    values: Floats
    votes: Floats
    offers_one_feature: bool
    names: pd.Index


def mean_decrease_impurity(fitted: Any, *, clusters: Any = None) -> pd.DataFrame:
    """Each feature's share of the impurity that the trees removed, in sample.

    With `max_features=1`, which stops features from masking each other, a zero means that a tree
    was never offered the feature, and is left out. Boosted trees count by their votes.

    Parameters
    ----------
    fitted : a tree ensemble of spanlearn or scikit-learn, bare or in a Pipeline or a search
    clusters : dict of lists of features, optional
        Measure each cluster as one, with a row for each.

    Returns
    -------
    `mean`, which sums to 1, and `stderr` over the trees, with a row for each feature.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> forest = sl.SequentialForestClassifier(max_features=1).fit(X, y, spans=spans)
    >>> round(float(sl.mean_decrease_impurity(forest)["mean"].sum()), 9)
    1.0
    """
    try:
        decreases = read_decreases(fitted)
    except AttributeError as error:
        check_is_fitted(fitted)
        raise TypeError(f"MDI needs an ensemble of trees. {error}") from error
    return summarise_decreases([decreases], *read_groups(clusters, decreases.names))


def read_decreases(model: Any) -> Decreases:
    """Raises AttributeError for a model without trees."""
    names = None
    while hasattr(model, "best_estimator_") or hasattr(model, "steps"):
        if not hasattr(model, "steps"):
            model = model.best_estimator_
            continue
        if len(model) > 1 and all(hasattr(step, "get_feature_names_out") for step in model[:-1]):
            names = (
                model[:-1].get_feature_names_out(names)
                if hasattr(model, "feature_names_in_")
                else None
            )
        model = model[-1]
    n_features = model.n_features_in_
    if hasattr(model, "_decreases"):
        values = model._decreases()
    else:
        members = getattr(model, "estimators_", [model])
        members = members.ravel() if isinstance(members, np.ndarray) else members
        values = member_decreases(members, n_features, getattr(model, "estimators_features_", None))
    votes = getattr(model, "estimator_weights_", np.ones(len(values)))[: len(values)]
    tree = model.estimator if hasattr(model, "estimators_features_") else model
    offered = getattr(tree, "max_features", None)
    names = getattr(model, "feature_names_in_", range(n_features)) if names is None else names
    return Decreases(values, votes, is_integer(offered) and offered == 1, pd.Index(names))


def summarise_decreases(
    models: list[Decreases], names: pd.Index, groups: list[Ints]
) -> pd.DataFrame:
    """Pools the trees of several models."""
    shares = normalise(np.concatenate([model.values for model in models]))
    shares = np.column_stack([shares[:, columns].sum(axis=1) for columns in groups])
    counted = shares > 0 if models[0].offers_one_feature else shares.any(axis=1, keepdims=True)
    votes = np.concatenate([model.votes for model in models])[:, np.newaxis]
    table = summarise(shares, names, counted * votes)
    return table / (table["mean"].sum() or 1.0)
