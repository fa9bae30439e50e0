"""What the purged splitters share."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from spanlearn._docstrings import documented
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Ints
from spanlearn.spans.spans import Spans, as_spans, spans_of
from spanlearn.validation.extents import Extent, read_extent
from spanlearn.validation.purging import Blocks, purge

MAX_SPLITS = 10_000
ROLES = ("train", "test", "purged", "embargoed", "unused")
_ARGUMENTS = {
    "rows": """
        X : array or DataFrame of shape (n_labels, n_features), or None
            The rows to split, which are checked against the spans.
        y : array or Series of shape (n_labels,), optional
            Checked against the spans too, and otherwise unused.
        groups : object, optional
            Unused. scikit-learn passes it to every splitter.
    """,
    "spans": """
        spans : Spans or Series, optional
            The labels' spans, in place of those given to the constructor.
    """,
}


class PurgedSplitter(Stored, BaseCrossValidator):
    """What the splitters share. Each says only which blocks it tests."""

    __metadata_request__split: ClassVar = {"spans": True}

    n_splits: int
    spans: Any
    embargo: Any = 0
    _remedy: ClassVar = "a smaller embargo or another n_splits"

    def _blocks(self, spans: Spans) -> list[Blocks]:
        raise NotImplementedError

    def _usable(self, spans: Spans, blocks: Blocks, rows: Ints) -> Ints:
        """Those of the rows that this kind of splitter may train on, overlap aside."""
        return rows

    def _count(self, spans: Any) -> int:
        return self.n_splits

    @documented(**_ARGUMENTS)
    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, spans: Any = None
    ) -> int:
        """Count the folds that `split` yields.

        Parameters
        ----------
        X, y, groups : object, optional
            Unused. scikit-learn passes them to every splitter.
        %(spans)s

        Returns
        -------
        int
            The number of folds. Only a walk-forward with a `step` needs the spans to know it.

        Examples
        --------
        >>> sl.CombinatorialPurgedKFold(6, 2).get_n_splits()
        15
        """
        return self._count(self.spans if spans is None else spans)

    @documented(**_ARGUMENTS)
    def split(
        self, X: Any, y: Any = None, groups: Any = None, spans: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield each fold's training rows and test rows.

        Parameters
        ----------
        %(rows)s
        %(spans)s

        Yields
        ------
        train : ndarray of int
            The positions of the rows to train on, none of which overlaps a tested one.
        test : ndarray of int
            The positions of the rows to test.

        Examples
        --------
        >>> spans = sl.Spans(range(6), range(1, 7))
        >>> next(sl.PurgedKFold(2).split(np.zeros((6, 1)), spans=spans))
        (array([4, 5]), array([0, 1, 2]))
        """
        spans = self.spans if spans is None else spans
        spans = as_spans(spans) if X is None else spans_of(X, spans, y=y)
        embargo = read_extent(spans, self.embargo, "embargo")
        folds = enumerate(self._blocks(spans))
        return (self._split_one(spans, fold, blocks, embargo) for fold, blocks in folds)

    def _split_one(
        self, spans: Spans, fold: int, blocks: Blocks, embargo: Extent
    ) -> tuple[Ints, Ints]:
        clear, test = purge(spans, blocks, embargo)
        train = self._usable(spans, blocks, clear)
        if not len(train):
            raise ValueError(
                f"Fold {fold} has nothing left to train on once the labels that overlap it are "
                f"purged. Use more data, shorter labels, {self._remedy}."
            )
        return train, test

    def roles(self, spans: Spans) -> Iterator[Array]:
        """Yield the part that each row plays in each fold.

        Parameters
        ----------
        spans : Spans
            The labels' spans.

        Yields
        ------
        ndarray of shape (n_labels,)
            0 for a row that trains, 1 if it is tested, 2 purged, 3 embargoed and 4 unused.

        Examples
        --------
        >>> next(sl.PurgedKFold(2, embargo=1).roles(sl.Spans(range(6), range(1, 7)))).tolist()
        [1, 1, 1, 2, 3, 0]
        """
        embargo, no_embargo = read_extent(spans, self.embargo, "embargo"), Extent(0)
        for blocks in self._blocks(spans):
            clear, test = purge(spans, blocks, no_embargo)
            roles = np.full(len(spans), ROLES.index("unused"), dtype=np.int8)
            # Each set of rows lies within the one before.
            survivors = np.arange(len(spans)), clear, purge(spans, blocks, embargo)[0]
            for role, rows in zip(("purged", "embargoed", "train"), survivors, strict=True):
                roles[self._usable(spans, blocks, rows)] = ROLES.index(role)
            roles[test] = ROLES.index("test")
            yield roles

    @documented(**_ARGUMENTS)
    def summary(self, spans: Any = None) -> pd.DataFrame:
        """Count each fold's rows by the part that they play.

        Parameters
        ----------
        %(spans)s

        Returns
        -------
        DataFrame
            A row for each fold, with the columns train, test, purged, embargoed and unused.

        Examples
        --------
        >>> sl.PurgedKFold(2, embargo=1).summary(sl.Spans(range(6), range(1, 7)))["train"].tolist()
        [1, 2]
        """
        spans = as_spans(self.spans if spans is None else spans)
        counts = [np.bincount(roles, minlength=len(ROLES)) for roles in self.roles(spans)]
        return pd.DataFrame(counts, columns=ROLES).rename_axis("fold")
