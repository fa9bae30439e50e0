import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import spanlearn as sl
from spanlearn import _core
from tests.reference.overlap import locate
from tests.strategies import randoms

BARS = pd.bdate_range("2021-03-11", periods=6)
START, END, UNIQUENESS = [0, 2, 4], [2, 3, 5], [5 / 6, 3 / 4, 1]
FORMS = {
    "seconds": lambda t: t.as_unit("s"),
    "numpy days": lambda t: t.to_numpy().astype("M8[D]"),
    "series": lambda t: pd.Series(t, index=np.arange(len(t))[::-1]),
    "datetimes": lambda t: list(t.to_pydatetime()),
    "dates": lambda t: list(t.date),
    "text": lambda t: list(t.strftime("%Y-%m-%d")),
    "periods": lambda t: t.to_period("D"),
    "arrow": lambda t: pd.Series(t).astype("timestamp[ms][pyarrow]"),
    "polars": lambda t: pl.Series(t.to_numpy()),
    "polars dates": lambda t: pl.Series(t.to_numpy()).cast(pl.Date),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_time_counts_alike(form):
    for spans in (
        sl.Spans(form(BARS[START]), form(BARS[END]), bars=form(BARS)),
        sl.Spans(form(BARS[START]), BARS[END].as_unit("ns"), bars=BARS[::-1]),
    ):
        assert_allclose(sl.average_uniqueness(spans), UNIQUENESS)
        assert list(spans.start) == list(BARS[START])


def test_zones_name_the_same_instants():
    bars = BARS.tz_localize("America/New_York")
    end = (
        pl.Series(bars[END].tz_convert(None).to_numpy())
        .dt.replace_time_zone("UTC")
        .dt.convert_time_zone("Asia/Tokyo")
    )
    spans = sl.Spans(bars[START], end, bars=bars.tz_convert("Europe/Paris"))
    assert_allclose(sl.average_uniqueness(spans), UNIQUENESS)
    assert list(spans.end) == list(bars[END])
    assert str(spans.end.tz) == "America/New_York"


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "Int64", "object", "category"])
def test_every_form_of_integer_counts_alike(dtype):
    spans = sl.Spans(pd.Series(START, dtype=dtype), pd.Series(END, dtype=dtype))
    assert_allclose(sl.average_uniqueness(spans), UNIQUENESS)


@given(randoms)
def test_times_are_located_as_by_binary_search(random):
    bars = np.sort(random.integers(-50, 50, random.integers(1, 60)) ** random.choice([1, 9]))
    on_bar = random.choice(bars, 30)
    start, end = on_bar - random.integers(0, 30, 30), on_bar + random.integers(0, 30, 30)
    first, last = _core.locate(start, end, bars)
    assert_array_equal(first, np.searchsorted(bars, start))
    assert_array_equal(last, np.searchsorted(bars, end, "right") - 1)
    assert_array_equal((first, last), locate(start, end, bars))


def test_t1_serves_as_spans():
    assert_allclose(sl.average_uniqueness(pd.Series(END, START)), UNIQUENESS)
    t1 = pd.Series(BARS[END], BARS[START])
    with pytest.raises(ValueError, match=r"bars=close\.index"):
        sl.average_uniqueness(t1)
    assert_allclose(sl.average_uniqueness(sl.Spans.from_t1(t1, bars=BARS)), UNIQUENESS)


@pytest.mark.parametrize("order", [1, -1])
def test_t1_of_a_panel_names_its_assets(order):
    index = pd.MultiIndex.from_arrays([BARS[START], ["a", "b", "a"]][::order])
    spans = sl.Spans.from_t1(pd.Series(BARS[END], index), bars=BARS)
    assert spans.to_frame()["asset"].tolist() == ["a", "b", "a"]
    assert_allclose(sl.average_uniqueness(spans), 1)


@pytest.mark.parametrize(
    "rows", [slice(0, 2), [0, 1], np.array([True, True, False]), (np.array([0, 1]), ...)]
)
def test_a_slice_keeps_its_bars(rows):
    spans = sl.Spans(BARS[START], BARS[END], bars=BARS)[rows]
    assert spans.shape == (2,)
    assert sl.concurrency(spans).to_dict() == dict(zip(BARS, [1, 1, 2, 1, 0, 0], strict=True))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b"])])
def test_assets_from_polars(dtype):
    spans = sl.Spans(START, END, asset=pl.Series(["b", "a", "b"], dtype=dtype))
    assert spans.asset.tolist() == ["b", "a", "b"]
    assert_allclose(sl.average_uniqueness(spans), 1)


def test_spans_share_no_memory_with_the_caller():
    start = np.array(START)
    spans = sl.Spans(start, END)
    start[0] = 2
    assert spans[0] == (0, 2)


@pytest.mark.parametrize(
    ("start", "end", "options", "message"),
    [
        ([], [], {}, "no spans"),
        ([0, 1], [1], {}, "end has 1 rows and start has 2"),
        ([0, 5, 7], [1, 4, 6], {}, r"ends before it starts in 2 rows \(rows 1, 2\)"),
        ([0, 1], [1, None], {}, r"end is missing in 1 row \(row 1\)"),
        (BARS[:2], [BARS[1], pd.NaT], {}, "end is missing"),
        ([0.5], [1], {}, "whole number"),
        ([-1], [1], {}, "negative"),
        ([0], [2**63], {}, r"below 2\*\*62"),
        ([0], BARS[:1], {}, "mix integers and timestamps"),
        (BARS, BARS.tz_localize("UTC"), {}, "naive and zoned"),
        (
            [BARS[0], datetime.datetime(2021, 1, 1, tzinfo=datetime.UTC)],
            BARS[:2],
            {},
            "naive and zoned",
        ),
        (["2021-03-13"], ["2021-03-14"], {"bars": BARS}, "covers no bar"),
        ([0], [1], {"asset": [None]}, "asset is missing"),
        ([0], [9], {"bars": BARS}, "after the last bar"),
    ],
)
def test_bad_spans_are_refused(start, end, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sl.Spans(start, end, **options)


def test_a_t1_in_another_order_than_x_is_refused():
    X, t1 = pd.DataFrame({"a": range(6)}, BARS), pd.Series(BARS, BARS)
    with pytest.raises(ValueError, match="do not line up"):
        sl.PurgedKFold(2).split(X[::-1], spans=t1)
