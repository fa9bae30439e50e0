"""Splitters whose training labels never overlap the tested ones."""

import itertools
import math
from typing import Any, ClassVar

import numpy as np

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_integer
from spanlearn._types import Ints
from spanlearn.spans.spans import Spans, as_spans
from spanlearn.validation.base import MAX_SPLITS, PurgedSplitter
from spanlearn.validation.extents import check_extent, check_moment, read_extent, read_moment
from spanlearn.validation.purging import Blocks, cut_groups, cut_steps

_PARAMETERS = {
    "embargo": """
        embargo : int, float or duration, default=0.01
            How long after a tested group's latest end nothing trains: a number of bars, a
            fraction of the range from the first start to the last end, or a time such as "5D".
    """,
    "spans": """
        spans : Spans or Series, optional
            The labels' spans. Give them here, or to `split`, as metadata routing does by itself.
    """,
}


@documented(**_PARAMETERS)
class PurgedKFold(PurgedSplitter):
    """K folds in order of start, without the training labels that overlap the tested ones.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds. They are as equal in size as they can be with tied starts together.
    %(embargo)s
    %(spans)s

    See Also
    --------
    CombinatorialPurgedKFold : Tests several groups at a time, for several backtests.
    PurgedWalkForward : Trains on the past alone.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, chapter 7.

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


@documented(**_PARAMETERS)
class CombinatorialPurgedKFold(PurgedSplitter):
    """Test every choice of `n_test_splits` among `n_splits` groups, purged as in `PurgedKFold`.

    Each group is tested `n_paths` times, which makes as many whole backtests.

    Parameters
    ----------
    n_splits : int, default=6
        The number of groups.
    n_test_splits : int, default=2
        How many of the groups each fold tests.
    %(embargo)s
    %(spans)s

    See Also
    --------
    PurgedKFold : Tests one group at a time.

    References
    ----------
    M. López de Prado, *Advances in Financial Machine Learning*, Wiley, 2018, chapter 12.

    Examples
    --------
    >>> cv = sl.CombinatorialPurgedKFold(4, 2)
    >>> cv.get_n_splits(), cv.n_paths
    (6, 3)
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

    def _count(self, spans: Any) -> int:
        return math.comb(self.n_splits, self.n_test_splits)

    @property
    def n_paths(self) -> int:
        """The number of backtest paths."""
        return math.comb(self.n_splits - 1, self.n_test_splits - 1)

    def backtest_paths(self) -> Ints:
        """Tell which folds make up each backtest path.

        Returns
        -------
        ndarray of shape (n_paths, n_splits)
            The fold whose predictions each path takes for each group.

        Examples
        --------
        >>> sl.CombinatorialPurgedKFold(4, 2).backtest_paths().tolist()
        [[0, 0, 1, 2], [1, 3, 3, 4], [2, 4, 5, 5]]
        """
        groups = np.array(list(itertools.combinations(range(self.n_splits), self.n_test_splits)))
        folds = np.argsort(groups, axis=None, kind="stable") // self.n_test_splits
        return folds.reshape(self.n_splits, self.n_paths).T

    def _blocks(self, spans: Spans) -> list[Blocks]:
        groups = cut_groups(spans, self.n_splits)
        return [list(chosen) for chosen in itertools.combinations(groups, self.n_test_splits)]


@documented(**_PARAMETERS)
class PurgedWalkForward(PurgedSplitter):
    """Test one group of labels after another, each on the labels that ended before it.

    Parameters
    ----------
    n_splits : int, default=5
        The number of tested groups, which are of equal size. With a `step`, it only sets the
        default `start`.
    window : int, float or duration, optional
        Train only on labels that start at most this long before the tested group: a number of
        bars, a fraction of the range from the first start to the last end, or a time such as
        "3 years". The default is an expanding window.
    start : int or time, optional
        When testing begins, such as "2016". An int is a bar position, or for integer spans one of
        their own values. The default leaves the first of `n_splits + 1` equal groups to train on.
    step : int, float or duration, optional
        How often to retrain, in the units of `window`, such as 21, "21D" or "1 month". Each step
        from `start` on tests the labels that start within it, and is skipped if there are none.
    %(spans)s

    See Also
    --------
    PurgedKFold : Tests every label, by training on later ones too.

    Examples
    --------
    >>> spans = sl.Spans(range(9), range(1, 10))
    >>> [train.tolist() for train, _ in sl.PurgedWalkForward(2).split(spans, spans=spans)]
    [[0, 1], [0, 1, 2, 3, 4]]
    >>> cv = sl.PurgedWalkForward(start=4, step=2, spans=spans)
    >>> [test.tolist() for _, test in cv.split(spans)]
    [[4, 5], [6, 7], [8]]
    """

    _remedy: ClassVar = "a longer window, a later start or a smaller n_splits"

    def __init__(
        self,
        n_splits: int = 5,
        *,
        window: Any = None,
        start: Any = None,
        step: Any = None,
        spans: Any = None,
    ) -> None:
        if window is not None:
            check_extent(window, "window")
        if start is not None:
            check_moment(start, "start")
        if step is not None and not check_extent(step, "step"):
            raise ValueError("step must be longer than zero.")
        self.n_splits = check_integer(n_splits, "n_splits", 1, MAX_SPLITS)
        self.window = window
        self.start = start
        self.step = step
        self.spans = spans

    def _count(self, spans: Any) -> int:
        return self.n_splits if self.step is None else len(self._blocks(as_spans(spans)))

    def _blocks(self, spans: Spans) -> list[Blocks]:
        if self.start is None:
            groups = cut_groups(spans, self.n_splits + 1)[1:]
            origin = groups[0][0]
        else:
            origin = read_moment(spans, self.start, "start")
            if not spans.arrays.start.min() < origin <= spans.arrays.start.max():
                raise ValueError(
                    f"start={self.start!r} must leave labels before it to train on, and labels "
                    f"from it on to test. These are {spans!r}."
                )
        if self.step is not None:
            groups = cut_steps(spans, origin, read_extent(spans, self.step, "step"), MAX_SPLITS)
        elif self.start is not None:
            groups = cut_groups(spans[spans.arrays.start >= origin], self.n_splits)
        return [[group] for group in groups]

    def _usable(self, spans: Spans, blocks: Blocks, rows: Ints) -> Ints:
        now, starts = blocks[0][0], spans.arrays.start.take(rows)
        is_usable = starts < now
        if self.window is not None:
            is_usable &= starts >= read_extent(spans, self.window, "window").before(now)
        return rows[is_usable]
