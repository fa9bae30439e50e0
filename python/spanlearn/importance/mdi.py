"""Mean decrease in impurity."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import is_integer
from spanlearn._trees import TreeModel, member_decreases, normalise
from spanlearn._trees.impurity import boosted_gains, look_inside
from spanlearn._types import Floats, Ints
from spanlearn.importance.clusters import read_groups
from spanlearn.importance.summary import summarise


class Decreases(NamedTuple):
    """Trees by features, and the weight of each entry in its feature's mean."""

    values: Floats
    votes: Floats
    offers_one_feature: bool
    names: pd.Index


@documented()
def mean_decrease_impurity(
    fitted: Any, *, clusters: Any = None, feature_names: Any = None
) -> pd.DataFrame:
    """Measure each feature's share of the impurity that a model's trees removed (MDI).

    The measure is taken on the training rows, so noise gets a share too. Bagged trees count alike,
    AdaBoost's by their votes, and gradient-boosted trees by their gain. With `max_features=1`,
    which stops features from masking each other, a zero means that a tree was never offered the
    feature, and is left out.

    Parameters
    ----------
    fitted : tree ensemble
        A fitted model of spanlearn, scikit-learn, LightGBM or XGBoost, bare or at the end of a
        Pipeline or a search.
    %(clusters)s
    feature_names : list of shape (n_features,), optional
        The columns of X, for a model that did not keep them. That is so after a fit on an array,
        and in scikit-learn's models whenever the names are not text.

    Returns
    -------
    DataFrame
        The columns are `mean`, which sums to 1, and `stderr` over the trees. There is a row for
        each column of X, in whatever order a Pipeline passes them on. If it makes new columns, as
        PCA does, there is a row for each of those instead.

    See Also
    --------
    mean_decrease_accuracy : Importance out of sample, for any estimator.

    References
    ----------
    López de Prado (2018), "Advances in Financial Machine Learning", chapter 8.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> forest = sl.SequentialForestClassifier(max_features=1).fit(X, y, spans=spans)
    >>> round(float(sl.mean_decrease_impurity(forest)["mean"].sum()), 9)
    1.0
    """
    try:
        decreases = read_decreases(fitted, feature_names)
    except AttributeError as error:
        check_is_fitted(fitted)
        raise TypeError(f"MDI needs an ensemble of trees. {error}") from error
    return summarise_decreases([decreases], *read_groups(clusters, decreases.names))


def read_decreases(fitted: Any, feature_names: Any = None) -> Decreases:
    """Raises AttributeError for a model without trees.

    The result has the names of X's columns, unless a Pipeline made new ones.
    """
    model, names, positions = look_inside(fitted)
    values, votes = _decreases_and_votes(model)
    if positions is not None:
        values, own = np.zeros((len(values), len(names))), values
        np.add.at(values.T, positions, own.T)
        if feature_names is not None:
            if np.ndim(feature_names) == 0 or len(feature_names) != len(names):
                raise ValueError(f"feature_names must list the model's {len(names):,} features.")
            names = (
                feature_names if isinstance(feature_names, pd.Index) else pd.Index(feature_names)
            )
    tree = model.estimator if hasattr(model, "estimators_features_") else model
    offered = getattr(tree, "max_features", None)
    # The gain of boosted trees is a plain sum, in which a zero counts.
    is_summed = isinstance(getattr(model, "estimators_", None), np.ndarray)
    return Decreases(values, votes, is_integer(offered) and offered == 1 and not is_summed, names)


def _decreases_and_votes(model: Any) -> tuple[Floats, Floats]:
    trees = model.__native_trees__() if isinstance(model, TreeModel) else None
    if trees is not None:
        return trees.decreases(), trees.votes
    gains = boosted_gains(model)
    if gains is not None:
        return gains, normalise(gains.sum(axis=1))
    members = getattr(model, "estimators_", [model])
    subsets = getattr(model, "estimators_features_", None)
    votes = getattr(model, "estimator_weights_", np.ones(len(members)))[: len(members)]
    return member_decreases(members, model.n_features_in_, subsets), votes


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
