"""Groups of features that can stand in for each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from spanlearn._inputs.rows import as_floats, as_indexable, from_polars
from spanlearn._inputs.scalars import check_integer, check_number
from spanlearn._types import Ints

MAX_CLUSTERED_FEATURES = 10_000


def read_table(X: Any) -> tuple[Any, pd.Index]:
    """X as a pandas frame or a dense array, and its features' names."""
    X = as_indexable(from_polars(X), "X")
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2 or not X.shape[1]:
        raise TypeError("X must be a frame or a dense array with a column for each feature.")
    return X, X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[1])


def cluster_features(
    X: Any, *, min_correlation: float = 0.7, n_clusters: int | None = None
) -> dict[str, list[Any]]:
    """Group features by average linkage on the magnitude of their rank correlation.

    Parameters
    ----------
    min_correlation : float
        Clusters merge while the mean correlation between them is at least this.
    n_clusters : int, optional
        Merge down to this many instead.

    Returns
    -------
    Each cluster's name and its features, in the order of X: the `clusters` of the importances.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 4, 1, 3], "c": [-1, -4, -9, -16]})
    >>> sl.cluster_features(X)
    {'a + c': ['a', 'c'], 'b': ['b']}
    """
    X, names = read_table(X)
    if len(X) < 2 or len(names) > MAX_CLUSTERED_FEATURES or not names.is_unique:
        raise ValueError(
            f"X needs two rows or more, and at most {MAX_CLUSTERED_FEATURES:,} distinct columns."
        )
    height = 1 - check_number(min_correlation, "min_correlation", 0, 1) + 1e-12
    if n_clusters is not None:
        check_integer(n_clusters, "n_clusters", 1, len(names))
    if len(names) == 1:
        return _named([list(names)])
    scores = np.array([_rank_scores(column) for column in as_floats(X, "X").T])
    distances = (1 - np.abs(scores @ scores.T)).clip(min=0)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    if n_clusters is None:
        labels = hierarchy.fcluster(tree, height, "distance")
    else:
        labels = hierarchy.fcluster(tree, n_clusters, "maxclust")
    return _named([names[labels == label].tolist() for label in pd.unique(labels)])


def _rank_scores(column: Any) -> Any:
    """Centred ranks of unit length. A missing value takes the middle rank."""
    present = np.flatnonzero(~np.isnan(column))
    _, places, ties = np.unique(column[present], return_inverse=True, return_counts=True)
    scores = np.zeros(len(column))
    scores[present] = (np.cumsum(ties) - (ties + len(present)) / 2)[places]
    return scores / (np.linalg.norm(scores) or 1.0)


def _named(clusters: list[list[Any]]) -> dict[str, list[Any]]:
    named = {}
    for features in clusters:
        shown = features if len(features) <= 3 else [features[0], f"{len(features) - 1} more"]
        name = " + ".join(map(str, shown))
        while name in named:
            name += "'"
        named[name] = features
    return named


def read_groups(clusters: Any, names: pd.Index) -> tuple[pd.Index, list[Ints]]:
    """The name and the columns of each thing to measure. A feature in no cluster stands alone."""
    if clusters is None:
        return names, list(np.arange(len(names))[:, np.newaxis])
    if isinstance(clusters, pd.Series):
        clusters = {
            label: list(part.index)
            for label, part in clusters.groupby(clusters, sort=False, observed=True)
        }
    members = clusters.values() if isinstance(clusters, Mapping) else clusters
    if not (
        pd.api.types.is_list_like(members)
        and all(pd.api.types.is_list_like(m) and len(m) for m in members)
    ):
        raise TypeError(
            "clusters must map names to lists of features, as cluster_features returns."
        )
    if not isinstance(clusters, Mapping):
        clusters = _named([list(features) for features in members])
    listed = pd.Index(
        [feature for features in clusters.values() for feature in features], tupleize_cols=False
    )
    if not (names.is_unique and listed.is_unique and listed.isin(names).all()):
        faulty = listed[listed.duplicated() | ~listed.isin(names)].tolist()
        raise ValueError(f"clusters must name distinct columns of X, each once at most: {faulty}.")
    alone = np.flatnonzero(~names.isin(listed))
    groups = [names.get_indexer(list(features)) for features in clusters.values()]
    return pd.Index([*clusters, *names[alone]], tupleize_cols=False), [
        *groups,
        *alone[:, np.newaxis],
    ]
