"""Groups of features that can stand in for each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from spanlearn._docstrings import documented
from spanlearn._inputs.rows import as_floats, as_indexable, from_polars
from spanlearn._inputs.scalars import check_integer, check_number
from spanlearn._types import Floats, Ints

MAX_CLUSTERED_FEATURES = 10_000
# On fewer rows than this, unrelated features often correlate by 0.7.
_LEAST_SHARED_ROWS = 20


def read_table(X: Any) -> tuple[Any, pd.Index]:
    """X as a pandas frame or a dense array, and its features' names."""
    X = as_indexable(from_polars(X), "X")
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2 or not X.shape[1]:
        raise TypeError("X must be a frame or a dense array with a column for each feature.")
    return X, X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[1])


@documented()
def cluster_features(
    X: Any, *, min_correlation: float = 0.7, n_clusters: int | None = None
) -> dict[str, list[Any]]:
    """Group the features that can stand in for each other.

    Features are merged by average linkage on the magnitude of their rank correlation. Each pair
    is compared on the rows where both have a value, and counts as unrelated if those are fewer
    than 20 and fewer than half of all rows.

    Parameters
    ----------
    %(X)s
    min_correlation : float, default=0.7
        Clusters merge while the mean correlation between them is at least this.
    n_clusters : int, optional
        Merge down to this many clusters instead.

    Returns
    -------
    dict of lists
        Each cluster's name and its features, in the order of X. The importances and the study
        take it as `clusters`.

    See Also
    --------
    mean_decrease_accuracy : With `clusters`, it shuffles each cluster's features together.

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
    distances = (1 - np.abs(rank_correlations(as_floats(X, "X")))).clip(min=0)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    if n_clusters is None:
        labels = hierarchy.fcluster(tree, height, "distance")
    else:
        labels = hierarchy.fcluster(tree, n_clusters, "maxclust")
    return _named([names[labels == label].tolist() for label in pd.unique(labels)])


def rank_correlations(X: Floats) -> Floats:
    """The correlation of each pair of columns' ranks, over the rows where both have a value.

    A column is ranked once, over all its values. That is Spearman's correlation where two columns
    have the same gaps, and close to it elsewhere.
    """
    ranks = np.array([_centred_ranks(column) for column in X.T])
    products, is_present = ranks @ ranks.T, ~np.isnan(X.T)
    if is_present.all():
        lengths = np.sqrt(np.diag(products))
        scales = np.outer(lengths, lengths)
        return products / np.where(scales > 0, scales, np.inf)
    present = is_present.astype(np.float64)
    # Entry (i, j) of each is taken over the rows that column i shares with column j.
    counts, sums, squares = ((values @ present.T) for values in (present, ranks, ranks**2))
    means = sums / counts.clip(min=1)
    spreads = squares - sums * means
    # What is left of a constant column's spread is rounding.
    spreads[(spreads <= 1e-12 * squares) | (counts < min(_LEAST_SHARED_ROWS, len(X) / 2))] = np.inf
    return (products - sums * means.T) / np.sqrt(spreads * spreads.T)


def _centred_ranks(column: Floats) -> Floats:
    """Ties share their mean rank, and a missing value gets 0."""
    present = np.flatnonzero(~np.isnan(column))
    _, places, ties = np.unique(column[present], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(column))
    ranks[present] = (np.cumsum(ties) - (ties + len(present)) / 2)[places]
    return ranks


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
