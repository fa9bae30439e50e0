"""Splitters that follow the calendar."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import spanlearn as sl
from tests.strategies import span_arrays, spans_from
from tests.validation.test_splitters import assert_splits, folds

DAYS = pd.bdate_range("2015-06-01", "2016-12-30", tz="America/New_York")
SPANS = sl.Spans(DAYS[:-5], DAYS[5:], bars=DAYS)


def first_tested(spans=SPANS, **options):
    splits = folds(sl.PurgedWalkForward(**options), spans)
    return [str(spans.start[test[0]].date()) for _, test in splits]


@given(
    span_arrays(6), st.floats(0.3, 1), st.sampled_from([1, 3, 5000]), st.sampled_from([None, 30])
)
def test_each_step_tests_its_labels_on_what_has_ended(arrays, share, step, window):
    (start, end, _), spans = arrays, spans_from(arrays)
    origin = int(share * start.max())
    assume(origin > start.min())
    expected, steps = [], (start - origin) // step
    for number in np.unique(steps[steps >= 0]):
        now = start[steps == number].min()
        trains = (end < now) & (start >= now - (window or np.inf))
        expected.append((np.flatnonzero(trains).tolist(), np.flatnonzero(steps == number).tolist()))
    cv = sl.PurgedWalkForward(start=origin, step=step, window=window)
    assert cv.get_n_splits(spans=spans) == len(expected)
    assert_splits(cv, spans, expected)


def test_steps_keep_to_the_calendar_across_changes_of_the_clock():
    expected = pd.date_range("2016-01-01", "2016-12-23", freq="21D").strftime("%Y-%m-%d")
    assert first_tested(start="2016", step="21D") == list(expected)
    months = pd.date_range("2016", periods=12, freq="BMS").strftime("%Y-%m-%d")
    assert first_tested(start="2016", step="1 month") == list(months)
    assert first_tested(start="2015-12-31", step="1 month")[2:4] == ["2016-02-29", "2016-03-31"]


def test_steps_may_count_bars():
    expected = list(DAYS[200:-5:50].strftime("%Y-%m-%d"))
    for start in (200, DAYS[200], DAYS[200].tz_convert("UTC"), DAYS[200].date()):
        assert first_tested(start=start, step=50) == expected


def test_steps_without_labels_are_skipped():
    spans = SPANS[~SPANS.start.month.isin([3, 4])]
    assert first_tested(spans, start="2016", step="1 month")[:3] == [
        "2016-01-01",
        "2016-02-01",
        "2016-05-02",
    ]
    assert len(first_tested(start="2016-12-19", step="1ns")) == 5


def test_start_and_step_each_work_alone():
    tests = [test for _, test in folds(sl.PurgedWalkForward(4, start="2016"), SPANS)]
    assert [len(test) for test in tests] == [64] * 4
    assert SPANS.start[tests[0][0]] == pd.Timestamp("2016", tz=DAYS.tz)
    assert first_tested(n_splits=2, step=50)[0] == first_tested(n_splits=2)[0]


def test_searches_get_the_number_of_steps():
    X, y = np.random.default_rng(0).normal(size=(2, len(SPANS)))
    cv = sl.PurgedWalkForward(start="2016", step="3 months")
    with sklearn.config_context(enable_metadata_routing=True):
        assert GridSearchCV(Ridge(), {}, cv=cv).fit(X[:, None], y, spans=SPANS).n_splits_ == 4
    scores = sl.purged_cross_val_score(Ridge(), X[:, None], y, spans=SPANS, cv=cv)
    assert len(scores) == 4
    with pytest.raises(ValueError, match="spans"):
        cv.get_n_splits()


def test_embargoes_and_windows_count_calendar_days():
    days = pd.date_range("2024-10-27", periods=12, tz="America/New_York")
    t1 = pd.Series(days, days)
    assert sl.PurgedKFold(2, embargo="3D").summary(t1)["embargoed"][0] == 3
    assert sl.PurgedKFold(2, embargo="72h").summary(t1)["embargoed"][0] == 2
    assert sl.PurgedWalkForward(1, start="2024-11-05", window="3D").summary(t1)["train"][0] == 3


def test_a_share_of_integer_dates_is_a_share_of_days():
    days = pd.date_range("2023-11-12", periods=101)
    dates = days.strftime("%Y%m%d").astype(int)
    for cv in (sl.PurgedKFold(4, embargo=0.1), sl.PurgedWalkForward(window=0.1, step=0.2)):
        assert folds(cv, pd.Series(dates, dates)) == folds(cv, pd.Series(days, days))


def test_the_released_walk_forward_gains_the_new_parameters():
    path = Path(__file__).parents[1] / "package/pickles/format_1/PurgedWalkForward.pickle"
    cv = pickle.loads(path.read_bytes())
    assert (cv.start, cv.step, cv.get_n_splits()) == (None, None, cv.n_splits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "2030"}, "labels from it on to test"),
        ({"start": "2015"}, "labels before it"),
        ({"start": "2015-06-02"}, "later start"),
        ({"start": 2016}, "bar position"),
        ({"start": "soon"}, "a bar or a time"),
        ({"start": 0.5}, "a bar or a time"),
        ({"step": 0}, "longer than zero"),
        ({"step": "0D"}, "longer than zero"),
        ({"step": "1MS"}, "3 months"),
    ],
)
def test_bad_calendars_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        folds(sl.PurgedWalkForward(**options), SPANS)


def test_too_many_steps_are_refused():
    with pytest.raises(ValueError, match="limit is 10,000"):
        sl.PurgedWalkForward(start=5, step=1).get_n_splits(
            spans=sl.Spans(range(20_000), range(20_000))
        )
