"""Spans whose bars would be counted wrongly."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import spanlearn as sl

DAYS = pd.bdate_range("2023-12-01", periods=60, unit="s")
EXPECTED = sl.average_uniqueness(sl.Spans(range(55), range(5, 60)))
INTEGERS = {
    "dates": DAYS.strftime("%Y%m%d").astype(int),
    "minutes": DAYS.strftime("%Y%m%d1600").astype(int),
    "months": pd.period_range("2020", periods=60, freq="M").strftime("%Y%m").astype(int),
    "seconds": pd.Index(DAYS.asi8),
    "nanoseconds": pd.Index(DAYS.as_unit("ns").asi8),
}


@pytest.mark.parametrize("bars", INTEGERS.values(), ids=INTEGERS)
@pytest.mark.parametrize("order", [1, -1])
def test_integer_times_are_counted_on_their_bars_only(bars, order):
    t1 = pd.Series(bars[5:], pd.MultiIndex.from_arrays([[10107] * 55, bars[:55]][::order]))
    spans = sl.Spans.from_t1(t1, bars=bars)
    assert (list(spans.start), set(spans.asset)) == (list(bars[:55]), {10107})
    assert_allclose(sl.average_uniqueness(spans), EXPECTED)
    with pytest.raises(ValueError, match="look like dates or epoch times"):
        sl.average_uniqueness(t1)
    with pytest.raises(ValueError, match="bars="):
        sl.PurgedKFold(embargo=2).summary(t1)
    assert sl.PurgedKFold(2, embargo=0).summary(t1)["purged"].tolist() == [5, 5]


@pytest.mark.parametrize("order", [1, -1])
def test_plain_integer_levels_are_told_apart_by_the_ends(order):
    start, asset = np.divmod(np.arange(20, 60), 2)
    t1 = pd.Series(start + 3, pd.MultiIndex.from_arrays([start, asset][::order]))
    assert sl.Spans.from_t1(t1).start.tolist() == start.tolist()


def test_the_index_of_long_prices_serves_as_bars():
    bars = pd.MultiIndex.from_product([["a", "b"], DAYS])
    assert_allclose(sl.average_uniqueness(sl.Spans(DAYS[:55], DAYS[5:], bars=bars)), EXPECTED)


HOURS = pd.date_range("2024", periods=60, freq="h")
CLOSES = DAYS + pd.Timedelta("16h")
NEW_YORK = DAYS.tz_localize("America/New_York")


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (DAYS, {"bars": DAYS.repeat(3)}, "once for each asset"),
        (DAYS, {"bars": DAYS.append(DAYS[50:]).sort_values()}, "once for each asset"),
        (HOURS, {"bars": HOURS.append(HOURS[10:])}, "once for each asset"),
        (HOURS, {"bars": HOURS.repeat(2), "asset": np.arange(55) % 2}, "once for each asset"),
        (DAYS, {"bars": DAYS[:-2]}, r"outside the bars in 2 rows"),
        (DAYS, {"bars": DAYS[1:]}, r"outside the bars in 1 row"),
        (DAYS, {"bars": CLOSES}, "different times of day"),
        (CLOSES, {"bars": DAYS}, "different times of day"),
        (DAYS, {"bars": CLOSES.union(DAYS + pd.Timedelta("10h"))}, "different times of day"),
        (DAYS.tz_localize("UTC"), {"bars": NEW_YORK}, "different times of day"),
        (DAYS, {"bars": DAYS[:0]}, "empty"),
    ],
)
def test_bars_that_would_miscount_are_refused(times, options, message):
    with pytest.raises(ValueError, match=message):
        sl.Spans(times[:55], times[5:], **options)


def test_ends_alone_may_not_be_dates_among_daily_closes():
    with pytest.raises(ValueError, match="different times of day"):
        sl.Spans(CLOSES[:55], DAYS[5:], bars=CLOSES)
    opens = DAYS + pd.Timedelta("9h30min")
    assert_allclose(sl.average_uniqueness(sl.Spans(opens[1:56], CLOSES[5:], bars=CLOSES))[20], 0.2)


def test_a_short_t1_of_integers_is_indexed_by_start_and_asset():
    assert sl.Spans.from_t1(pd.Series([3, 3], [[0, 0], [1, 2]])).asset.tolist() == [1, 2]


def test_unreadable_dates_are_not_taken_for_assets():
    with pytest.raises(ValueError, match="no ISO date"):
        sl.Spans.from_t1(pd.Series([7, 8], [["01/31/2024", "02/01/2024"], [1, 2]]))


def test_tied_ticks_and_times_between_bars_pass():
    ticks = HOURS.repeat(np.arange(60) % 3 + 1)
    assert sl.concurrency(sl.Spans(HOURS[1:2], HOURS[2:3], bars=ticks)).sum() == 5
    news = DAYS[:50] + pd.to_timedelta(np.arange(1, 51), "min")
    assert sl.concurrency(sl.Spans(news, news + pd.Timedelta(days=7), bars=DAYS)).sum() == 250


def test_text_is_read_with_its_offsets():
    text = ["2024-03-09T16:00:00-05:00", "2024-03-11 16:00-0400", "2024-03-12T20:00:00.5Z"]
    assert list(sl.Spans(text, text).start) == [pd.Timestamp(stamp) for stamp in text]
    text = ["2024-03-09", "2024-03-11 16:00", "20240312"]
    assert list(sl.Spans(text, text).start) == [pd.Timestamp(stamp) for stamp in text]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (["2024-03-09", "2024-03-10T00:00Z"], "naive and zoned"),
        (["2024-03-09T00:00Z", "2024-03-10"], "naive and zoned"),
        (["2024-03-09", "03/10/2024"], "no ISO date"),
        (["2024-03-09", ""], "no ISO date"),
        (["2024", "2025"], "no ISO date"),
    ],
)
def test_unclear_text_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        sl.Spans(text, text)
