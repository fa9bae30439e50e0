"""Labels that a trader could have earned."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.strategies import prices

GAP = {"close": [100, 95], "open": [100, 90], "high": [100, 99], "low": [100, 89]}


def test_a_gap_exits_at_the_open():
    labels = sl.triple_barrier(**GAP, horizon=1, width=0.02)
    assert (labels.returns[0], labels.barrier[0]) == (pytest.approx(-0.1), "stop_loss")


def test_the_open_comes_before_the_rest_of_its_bar():
    bars = {"close": [100, 95], "open": [100, 104], "high": [100, 105], "low": [100, 94]}
    labels = sl.triple_barrier(**bars, horizon=1, width=0.02)
    assert (labels.y[0], labels.barrier[0]) == (1, "take_profit")
    assert labels.returns[0] == pytest.approx(0.04)


def test_a_fair_game_with_gaps_earns_nothing():
    random, n_bars, n_steps = np.random.default_rng(0), 60_000, 64
    moves = random.normal(0, 0.001, (n_bars, n_steps))
    moves[:, 0] = random.normal(0, 0.008, n_bars)
    path = moves.cumsum().reshape(moves.shape)
    bars = {"close": path[:, -1], "high": path.max(axis=1), "low": path.min(axis=1)}

    def score(**more):
        options = {"horizon": 3, "width": 0.005, "take_profit": 8, "returns": "difference"}
        gains = sl.triple_barrier(**bars, **options, **more, events=np.arange(0, n_bars, 3)).returns
        return gains.mean() / gains.sem()

    # What is left is the overshoot of the last small step, about 0.58 of its deviation.
    assert abs(score(open=path[:, 0])) < 4.5
    assert score() > 8


def test_entry_at_the_next_open_keeps_the_span_on_the_event():
    close = pd.Series([100, 111, 121, 120], pd.bdate_range("2024", periods=4))
    labels = sl.triple_barrier(close, open=[99, 110, 112, 120], horizon=2, entry="next_open")
    assert_allclose(labels.returns, [121 / 110 - 1, 120 / 112 - 1])
    assert list(labels.y.index) == list(labels.spans.start) == list(close.index[:2])
    assert list(labels.spans.end) == list(close.index[2:])


@pytest.mark.parametrize("horizon", [3, "3D", "ends"])
@pytest.mark.parametrize("is_long", [False, True])
def test_a_delisted_asset_keeps_its_last_labels(horizon, is_long):
    days = pd.date_range("2024", periods=10)
    close = pd.DataFrame({"A": 100.0, "B": [100, 100, 100, 50, 10] + 5 * [np.nan]}, days)
    horizon = days.to_series() + pd.Timedelta(days=3) if horizon == "ends" else horizon
    table = sl.triple_barrier(
        close.stack().dropna() if is_long else close, horizon=horizon
    ).to_frame()
    b = table.xs("B", level="asset")
    assert b.barrier.tolist() == ["timeout", "timeout", "delisted", "delisted"]
    assert list(b.end) == list(days[[3, 4, 4, 4]])
    assert_allclose(b.returns, [-0.5, -0.9, -0.9, -0.8])
    assert b.y.tolist() == [-1] * 4
    assert list(table.xs("A", level="asset").index) == list(days[:7])


def test_a_usual_gap_at_the_tables_end_is_no_delisting():
    close = pd.DataFrame({"A": 100.0, "B": [100, np.nan, 101, 102, 103, 104, np.nan]})
    # B has missed one bar before, so it may well trade again before these horizons end.
    assert sl.triple_barrier(close, horizon=4).spans.start.tolist() == [0, 0, 1, 2, 2]
    close.loc[1, "B"] = 100
    assert (sl.triple_barrier(close, horizon=100).barrier == "delisted").sum() == 5


TICKS = pd.Series(
    [100, 100.1, 100.2, 104, 103.9, 103.8], pd.to_datetime([0, 1, 1, 1, 2, 3], unit="s")
)


@pytest.mark.parametrize("argument", ["events", "side", "width"])
@pytest.mark.parametrize("is_panel", [False, True])
def test_no_event_enters_before_the_tick_that_chose_it(argument, is_panel):
    close = TICKS.to_frame("A") if is_panel else TICKS
    events = sl.cusum_events(close, 0.03)
    chosen = events if argument == "events" else pd.Series(0.02, events)
    labels = sl.triple_barrier(close, **{"horizon": 2, "width": 0.02, argument: chosen})
    assert_allclose(labels.returns, [103.8 / 104 - 1])
    assert labels.y.tolist() == [0 if argument == "side" else -1]


def test_a_repeated_event_takes_as_many_tied_bars():
    assert len(sl.triple_barrier(TICKS, horizon=1, events=TICKS.index)) == 5
    labels = sl.triple_barrier(TICKS, horizon=1, events=TICKS.index[[1, 1]])
    assert labels.spans.arrays.first.tolist() == [2, 3]


@pytest.mark.parametrize("closing", ["15h", "16h"])
def test_intraday_labels_stop_at_the_days_close(closing):
    hours = pd.date_range("2024-03-07", periods=120, freq="h", tz="America/New_York")
    hours = hours[(hours.hour >= 10) & (hours.hour <= 15)]
    close = prices(np.random.default_rng(0), len(hours)).set_axis(hours)
    ends = (hours.tz_localize(None).normalize() + pd.Timedelta(closing)).tz_localize(hours.tz)
    labels = sl.triple_barrier(close, horizon=pd.Series(ends.tz_convert("UTC"), hours))
    assert set(labels.spans.end.hour) == {15}
    assert list(labels.spans.end.date) == list(labels.spans.start.date)
    # On the last day, the prices stop before 16:00 is known to have no bar.
    assert len(labels) == (25 if closing == "15h" else 20)


def test_end_times_choose_their_events_and_may_differ_by_asset():
    close = prices(np.random.default_rng(0), (10, 2))
    days = close.index
    ends = pd.Series(days[[4, 2]], pd.MultiIndex.from_arrays([close.columns, days[:2]]))
    for horizon in (ends, ends.unstack(0)):
        assert list(sl.triple_barrier(close, horizon=horizon).spans) == [
            (days[0], days[4]),
            (days[1], days[2]),
        ]


@pytest.mark.parametrize(
    ("horizon", "end"),
    [
        *((week, "2024-03-11") for week in ("7D", "1W", "7 days", "P7D", pd.Timedelta(days=7))),
        (pd.offsets.Day(7), "2024-03-11"),
        ("168h", "2024-03-12"),
        ("7D1h", "2024-03-12"),
        *((month, "2024-04-04") for month in ("P1M", "1 month", "1mo", pd.DateOffset(months=1))),
        ("P1M1D", "2024-04-05"),
        ("1 year", "2025-03-04"),
    ],
)
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_days_and_months_follow_the_calendar(horizon, end, unit):
    days = pd.bdate_range("2024-03-04", periods=300, tz="America/New_York", unit=unit)
    labels = sl.triple_barrier(pd.Series(100.0, days), horizon=horizon)
    assert labels.spans.end[0] == pd.Timestamp(end, tz=days.tz)


@pytest.mark.parametrize("zone", [None, "Europe/London", "Australia/Lord_Howe"])
@pytest.mark.parametrize("offset", [pd.DateOffset(days=3), pd.DateOffset(months=1)])
def test_every_label_follows_the_calendar_as_pandas_does(zone, offset):
    days = pd.date_range("2023-01-01 09:30", periods=500, tz=zone)
    spans = sl.triple_barrier(pd.Series(100.0, days), horizon=offset).spans
    assert list(spans.end) == [start + offset for start in spans.start]


def test_a_day_of_minutes_is_a_calendar_day():
    minutes = pd.date_range("2024-03-09 10:00", periods=3000, freq="min", tz="America/New_York")
    spans = sl.triple_barrier(pd.Series(100.0, minutes), horizon="1D").spans
    assert (spans.end - spans.start)[:800].unique().tolist() == [pd.Timedelta("23h")]
    assert spans.end[-1] - spans.start[-1] == pd.Timedelta("24h")


@pytest.mark.parametrize("horizon", ["3MS", "1M", "2ME", "1Q", "5B", "1,5D", pd.offsets.MonthEnd()])
def test_durations_that_would_be_misread_are_refused(horizon):
    with pytest.raises(ValueError, match="3 months"):
        sl.triple_barrier(TICKS, horizon=horizon)


def test_a_spread_is_labelled_in_its_own_units():
    labels = sl.triple_barrier([1.1, -0.1, -1.4, 0.0], horizon=3, width=2.5, returns="difference")
    assert (labels.y.tolist(), labels.spans[0]) == ([-1], (0, 2))
    assert_allclose(labels.returns, [-2.5])
