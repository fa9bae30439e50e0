"""Splitters whose training labels never overlap the tested ones."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from spanlearn._inputs.scalars import check_integer
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Ints
from spanlearn.spans.spans import Spans, as_spans, spans_of
from spanlearn.validation.purging import Blocks, Ruler, check_extent, cut_groups, purge

MAX_SPLITS = 10_000
ROLES = ("train", "test", "purged", "embargoed", "unused")


class PurgedSplitter(Stored, BaseCrossValidator):
    """What the splitters share. Each says only which blocks it tests."""

    __metadata_request__split: ClassVar = {"spans": True}

    n_splits: int
    spans: Any
    embargo: Any = 0

    def _blocks(self, spans: Spans) -> list[Blocks]:
        raise NotImplementedError

    def _usable(self, spans: Spans, blocks: Blocks, rows: Ints) -> Ints:
        """Those of the rows that this kind of splitter may train on, overlap aside."""
        return rows

    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, spans: Any = None
    ) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None, spans: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Yield the positions of each fold's training rows and test rows.

        Spans given here take the place of the constructor's.
        """
        spans = self.spans if spans is None else spans
        spans = as_spans(spans) if X is None else spans_of(X, spans)
        embargo = Ruler(spans, self.embargo, "embargo")
        folds = enumerate(self._blocks(spans))
        return (self._split_one(spans, fold, blocks, embargo) for fold, blocks in folds)

    def _split_one(
        self, spans: Spans, fold: int, blocks: Blocks, embargo: Ruler
    ) -> tuple[Ints, Ints]:
        clear, test = purge(spans, blocks, embargo)
        train = self._usable(spans, blocks, clear)
        if not len(train):
            raise ValueError(
                f"Fold {fold} has nothing left to train on once the labels that overlap it are "
                "purged. Use more data, shorter labels, a smaller embargo or another n_splits."
            )
        return train, test

    def roles(self, spans: Spans) -> Iterator[Array]:
        """For each fold, each row's position in `ROLES`."""
        embargo, no_embargo = Ruler(spans, self.embargo, "embargo"), Ruler(spans, 0, "embargo")
        for blocks in self._blocks(spans):
            clear, test = purge(spans, blocks, no_embargo)
            roles = np.full(len(spans), ROLES.index("unused"), dtype=np.int8)
            # Each set of rows lies within the one before.
            survivors = np.arange(len(spans)), clear, purge(spans, blocks, embargo)[0]
            for role, rows in zip(("purged", "embargoed", "train"), survivors, strict=True):
                roles[self._usable(spans, blocks, rows)] = ROLES.index(role)
            roles[test] = ROLES.index("test")
            yield roles

    def summary(self, spans: Any = None) -> pd.DataFrame:
        """For each fold, how many rows train, are tested, purged, embargoed or unused."""
        spans = as_spans(self.spans if spans is None else spans)
        counts = [np.bincount(roles, minlength=len(ROLES)) for roles in self.roles(spans)]
        return pd.DataFrame(counts, columns=ROLES).rename_axis("fold")


class PurgedKFold(PurgedSplitter):
    """K folds in order of start, without the training labels that overlap the tested ones.

    Parameters
    ----------
    n_splits : int
    embargo : int, float or duration
        How long after a fold's latest end nothing trains: bars, a fraction of the range from
        first start to last end, or a time such as "5D".
    spans : Spans or t1 Series, optional
        Give them here, or to `split`, which metadata routing does by itself.

    Examples
    --------
    >>> spans = sl.Spans(range(10), range(2, 12))
    >>> [train.tolist() for train, _ in sl.PurgedKFold(2, embargo=0).split(spans, spans=spans)]
    [[7, 8, 9], [0, 1, 2]]
    """

    def __init__(self, n_splits: int = 5, *, embargo: Any = 0.01, spans: Any = None) -> None:
        check_extent(embargo, "embargo")
        self.n_splits = check_integer(n_splits, "n_splits", 2, MAX_SPLITS)
        self.embargo = embargo
        self.spans = spans

    def _blocks(self, spans: Spans) -> list[Blocks]:
        return [[group] for group in cut_groups(spans, self.n_splits)]


class CombinatorialPurgedKFold(PurgedSplitter):
    """Test every choice of `n_test_splits` among `n_splits` groups, purged as in `PurgedKFold`.

    Each group is tested `n_paths` times, which makes as many whole backtests.

    Examples
    --------
    >>> cv = sl.CombinatorialPurgedKFold(4, 2)
    >>> cv.get_n_splits(), cv.backtest_paths().tolist()
    (6, [[0, 0, 1, 2], [1, 3, 3, 4], [2, 4, 5, 5]])
    """

    def __init__(
        self, n_splits: int = 6, n_test_splits: int = 2, *, embargo: Any = 0.01, spans: Any = None
    ) -> None:
        check_extent(embargo, "embargo")
        self.n_splits = check_integer(n_splits, "n_splits", 2, MAX_SPLITS)
        self.n_test_splits = check_integer(n_test_splits, "n_test_splits", 1, n_splits - 1)
        self.embargo = embargo
        self.spans = spans
        if self.get_n_splits() > MAX_SPLITS:
            raise ValueError(
                f"Choosing {n_test_splits} of {n_splits} groups gives more combinations than the "
                f"limit of {MAX_SPLITS:,}. Lower n_splits or n_test_splits."
            )

    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, spans: Any = None
    ) -> int:
        """The number of combinations."""
        return math.comb(self.n_splits, self.n_test_splits)

    @property
    def n_paths(self) -> int:
        """The number of backtest paths."""
        return math.comb(self.n_splits - 1, self.n_test_splits - 1)

    def backtest_paths(self) -> Ints:
        """Paths by groups: the fold whose predictions each path takes for each group."""
        groups = np.array(list(itertools.combinations(range(self.n_splits), self.n_test_splits)))
        folds = np.argsort(groups, axis=None, kind="stable") // self.n_test_splits
        return folds.reshape(self.n_splits, self.n_paths).T

    def _blocks(self, spans: Spans) -> list[Blocks]:
        groups = cut_groups(spans, self.n_splits)
        return [list(chosen) for chosen in itertools.combinations(groups, self.n_test_splits)]


class PurgedWalkForward(PurgedSplitter):
    """Cut `n_splits + 1` groups, and test each but the first on labels that ended before it.

    Parameters
    ----------
    n_splits : int
    window : int, float or duration, optional
        Train only on labels that start at most this long before the tested group, in the units
        of an embargo. The default is an expanding window.
    spans : Spans or t1 Series, optional

    Examples
    --------
    >>> spans = sl.Spans(range(9), range(1, 10))
    >>> [train.tolist() for train, _ in sl.PurgedWalkForward(2).split(spans, spans=spans)]
    [[0, 1], [0, 1, 2, 3, 4]]
    """

    def __init__(self, n_splits: int = 5, *, window: Any = None, spans: Any = None) -> None:
        if window is not None:
            check_extent(window, "window")
        self.n_splits = check_integer(n_splits, "n_splits", 1, MAX_SPLITS)
        self.window = window
        self.spans = spans

    def _blocks(self, spans: Spans) -> list[Blocks]:
        return [[group] for group in cut_groups(spans, self.n_splits + 1)[1:]]

    def _usable(self, spans: Spans, blocks: Blocks, rows: Ints) -> Ints:
        now, starts = blocks[0][0], spans.arrays.start.take(rows)
        is_usable = starts < now
        if self.window is not None:
            is_usable &= starts >= Ruler(spans, self.window, "window").before(now)
        return rows[is_usable]
