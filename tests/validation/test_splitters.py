import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import spanlearn as sl
from tests.reference.overlap import purged_training_rows
from tests.strategies import span_arrays, spans_from

TEN = sl.Spans(range(10), range(2, 12))


def folds(cv, spans):
    return [
        (train.tolist(), test.tolist())
        for train, test in cv.split(np.empty(len(spans)), spans=spans)
    ]


def groups_of(spans, n):
    """The test rows of k-fold, read from the roles, which exist even if nothing trains."""
    return [np.flatnonzero(roles == 1) for roles in sl.PurgedKFold(n).roles(spans)]


def assert_splits(cv, spans, expected):
    if all(train for train, _ in expected):
        assert folds(cv, spans) == expected
    else:
        with pytest.raises(ValueError, match="nothing left to train on"):
            folds(cv, spans)


@given(span_arrays(6), st.integers(2, 5), st.integers(1, 3), st.sampled_from([0, 1, 5, 0.1]))
def test_every_split_equals_the_brute_force_rule(arrays, n_groups, n_tested, embargo):
    (start, end, _), spans = arrays, spans_from(arrays)
    assume(len(set(start)) >= n_groups > n_tested)
    groups = groups_of(spans, n_groups)
    assert sorted(np.concatenate(groups)) == list(range(len(start)))
    assert all(start[a].max() < start[b].min() for a, b in itertools.pairwise(groups))
    bars = (end.max() - start.min()) / 10 if embargo == 0.1 else embargo
    expected = []
    for chosen in itertools.combinations(range(n_groups), n_tested):
        runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)
        blocks = [np.concatenate([groups[group] for group in run]) for run in runs]
        expected.append(
            (purged_training_rows(start, end, blocks, bars), sorted(np.concatenate(blocks)))
        )
    assert_splits(sl.CombinatorialPurgedKFold(n_groups, n_tested, embargo=embargo), spans, expected)
    if n_tested == 1:
        assert_splits(sl.PurgedKFold(n_groups, embargo=embargo), spans, expected)


@given(span_arrays(6), st.integers(1, 3), st.sampled_from([None, 3, 30]))
def test_walk_forward_trains_on_just_what_has_ended(arrays, n_splits, window):
    (start, end, _), spans = arrays, spans_from(arrays)
    assume(len(set(start)) > n_splits)
    expected = []
    for test in groups_of(spans, n_splits + 1)[1:]:
        now = start[test].min()
        trains = (end < now) & (start >= now - (window or np.inf))
        expected.append((np.flatnonzero(trains).tolist(), test.tolist()))
    assert_splits(sl.PurgedWalkForward(n_splits, window=window), spans, expected)


@pytest.mark.parametrize(
    ("spans", "embargo", "trains"),
    [
        (TEN, 0, [[7, 8, 9], [0, 1, 2]]),
        (TEN, 2, [[9], [0, 1, 2]]),
        (sl.Spans(range(4), range(4)), 0, [[2, 3], [0, 1]]),
        (sl.Spans(np.arange(8) // 2, np.arange(8) // 2 + 1), 0, [[6, 7], [0, 1]]),
    ],
)
def test_known_folds(spans, embargo, trains):
    assert [train for train, _ in folds(sl.PurgedKFold(2, embargo=embargo), spans)] == trains


def test_the_window_runs_to_the_latest_end():
    with pytest.raises(ValueError, match="nothing left to train on"):
        folds(sl.PurgedKFold(2, embargo=0), sl.Spans([0, 1, 2, 3], [5, 1, 3, 4]))


def test_rows_between_separate_blocks_train():
    splits = folds(sl.CombinatorialPurgedKFold(6, 2, embargo=0), sl.Spans(range(12), range(12)))
    assert ([0, 1, 4, 5, 6, 7, 10, 11], [2, 3, 8, 9]) in splits


@pytest.mark.parametrize(
    ("ties", "n", "sizes"),
    [
        ([1] * 11, 3, [4, 4, 3]),
        ([1, 1, 50, 1], 4, [1, 1, 50, 1]),
        ([4, 1, 1, 4, 2], 2, [6, 6]),
        ([50, 1, 1, 1, 1], 3, [50, 2, 2]),
        ([1, 1, 1, 1, 50], 3, [2, 2, 50]),
    ],
)
def test_folds_are_as_equal_as_ties_allow(ties, n, sizes):
    start = np.repeat(np.arange(len(ties)), ties)
    assert [len(rows) for rows in groups_of(sl.Spans(start, start), n)] == sizes


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_embargo_in_bars_and_in_time(unit):
    bars = pd.bdate_range("2021-01-04", periods=10, unit=unit, tz="Asia/Tokyo")
    t1 = pd.Series(bars, bars)
    assert folds(sl.PurgedKFold(2, embargo=2), sl.Spans.from_t1(t1, bars=bars))[0][0] == [7, 8, 9]
    assert folds(sl.PurgedKFold(2, embargo="3D"), t1)[0][0] == [6, 7, 8, 9]
    assert folds(sl.PurgedKFold(2, embargo=0.4), t1)[0][0] == [7, 8, 9]
    with pytest.raises(ValueError, match="bars="):
        folds(sl.PurgedKFold(2, embargo=2), t1)


def test_summaries_account_for_every_row():
    assert sl.PurgedKFold(2, embargo=2, spans=TEN).summary().to_numpy().tolist() == [
        [1, 5, 2, 2, 0],
        [3, 5, 2, 0, 0],
    ]
    assert sl.PurgedWalkForward(2).summary(TEN).to_numpy().tolist() == [
        [2, 3, 2, 0, 3],
        [5, 3, 2, 0, 0],
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.PurgedKFold().split(np.empty(10)), "spans="),
        (lambda: sl.PurgedKFold(spans=TEN).split(np.empty(9)), "spans has 10 rows"),
        (lambda: sl.PurgedKFold(11).split(TEN, spans=TEN), "distinct starts"),
        (lambda: sl.PurgedKFold(embargo=2.0), "embargo"),
        (lambda: sl.PurgedKFold(embargo="1D").split(TEN, spans=TEN), "integers"),
        (lambda: sl.CombinatorialPurgedKFold(100, 50), "combinations"),
    ],
)
def test_bad_splits_are_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
