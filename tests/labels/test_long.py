"""Tables with a row for each time and asset."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

import spanlearn as sl
from spanlearn._inputs.grid import read_grid
from tests.reference import labels as reference
from tests.strategies import prices, randoms

WIDE = prices(np.random.default_rng(0), (80, 4), gaps=0.1).rename_axis(index="date", columns="name")
WIDE.iloc[:30, 1] = WIDE.iloc[50:, 2] = np.nan
WIDE = WIDE.dropna(how="all")
LONG = WIDE.stack().dropna().rename("close")


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def with_unsorted_levels(long):
    (times, assets), (time_codes, asset_codes) = long.index.levels, long.index.codes
    codes = [len(times) - 1 - time_codes, asset_codes]
    return long.set_axis(pd.MultiIndex([times[::-1], assets], codes, names=long.index.names))


FORMS = {
    "by time": lambda long: long,
    "by asset": lambda long: long.swaplevel().sort_index(),
    "shuffled": shuffled,
    "swapped": lambda long: shuffled(long.swaplevel()),
    "newest first": lambda long: long[::-1],
    "unsorted levels": with_unsorted_levels,
    "with gaps": lambda long: long.reindex(pd.MultiIndex.from_product(long.index.levels)),
}


each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@given(randoms, st.sampled_from(["tied", "shuffled", "full"]))
def test_rows_are_arranged_and_found_as_by_sorting(random, kind):
    pairs = np.sort(random.integers(40, size=random.integers(1, 50)))
    pairs = {
        "tied": pairs,
        "shuffled": random.permutation(np.unique(pairs)),
        "full": np.arange(40),
    }[kind]
    times, assets = np.divmod(pairs, 4)
    grid = read_grid(pd.MultiIndex.from_arrays([times, assets]), "close")
    rows, bars, bar_times = reference.arrange_rows(times, assets)
    assert_array_equal(grid.gather(np.arange(len(pairs))), rows)
    assert_array_equal(grid.cell_bars(), bars)
    assert_array_equal(grid.times, bar_times)
    assert_array_equal(grid.assets[grid.cell_assets()], assets[rows])
    wanted, codes = (
        random.integers(-1, 30, 20),
        random.integers(grid.n_assets, size=20, dtype=np.uint32),
    )
    expected = [
        reference.find_cell(bars, grid.cell_assets(), *pair)
        for pair in zip(wanted, codes, strict=True)
    ]
    assert_array_equal(grid.find(wanted, codes), expected)


@each_form
def test_long_prices_give_the_labels_of_wide_ones(form):
    def label(close):
        width = sl.volatility(close)
        events = sl.cusum_events(close, width)
        bars = {"open": close * 1.001, "high": close * 1.004, "low": close * 0.997}
        return sl.triple_barrier(close, horizon="9D", width=2 * width, events=events, **bars)

    close, expected = form(LONG), label(WIDE)
    assert_frame_equal(label(close).to_frame(), expected.to_frame())
    assert_allclose(
        sl.return_attribution(expected.spans, close), sl.return_attribution(expected.spans, WIDE)
    )
    trends = (sl.trend_scanning(table, min_horizon=3, max_horizon=6) for table in (close, WIDE))
    assert_frame_equal(*(trend.to_frame() for trend in trends))


@each_form
def test_filters_answer_in_the_form_of_the_prices(form):
    close = form(LONG)
    expected = form(sl.volatility(WIDE).stack().reindex(LONG.index).rename("close"))
    assert_series_equal(sl.volatility(close), expected)
    events = sl.cusum_events(close, 0.02)
    assert events.names == close.index.names
    assert close.loc[events].tolist() == LONG.loc[sl.cusum_events(WIDE, 0.02)].tolist()


@each_form
def test_long_and_wide_tables_mix(form):
    side, width = np.sign(WIDE.diff()), WIDE / 5000
    expected = sl.triple_barrier(
        WIDE, horizon=4, side=side, width=width, events=WIDE > 100
    ).to_frame()
    long = {
        name: form(table.stack().reindex(LONG.index))
        for name, table in [("side", side), ("width", width)]
    }
    for close, tables in [(WIDE, long), (LONG, long), (form(LONG), {"side": side, "width": width})]:
        for events in (form(LONG) > 100, form(LONG).loc[lambda price: price > 100].index):
            assert_frame_equal(
                sl.triple_barrier(close, horizon=4, events=events, **tables).to_frame(), expected
            )


def test_one_line_reads_a_polars_table():
    table = pl.from_pandas(shuffled(LONG).reset_index()).with_columns(pl.col("date").cast(pl.Date))
    close = table.to_pandas().set_index(["date", "name"])["close"]
    assert_allclose(
        sl.triple_barrier(close, horizon=3).returns, sl.triple_barrier(WIDE, horizon=3).returns
    )
    with pytest.raises(TypeError, match="set_index"):
        sl.triple_barrier(table, horizon=3)


def test_a_slice_forgets_the_times_and_assets_that_it_lacks():
    labels = sl.triple_barrier(LONG.loc[: WIDE.index[20]], horizon=3)
    assert labels.spans.bars[-1] == WIDE.index[20]
    assert sl.concurrency(labels.spans).shape == (21, 3)


def test_integer_levels_are_told_apart_by_name_or_by_their_dates():
    close = pd.Series([10, 20, 11, 18.0], pd.MultiIndex.from_product([[0, 1], [7, 8]]))
    dated = close.set_axis(close.index.set_levels([20240131, 20240201], level=0))
    for clear in (close.rename_axis(["bar", "id"]), dated):
        assert_allclose(sl.triple_barrier(clear.swaplevel(), horizon=1).returns, [0.1, -0.1])
    with pytest.raises(ValueError, match="rename_axis"):
        sl.triple_barrier(close, horizon=1)


def test_repeated_pairs_are_ticks_if_they_are_in_order():
    times = pd.to_datetime([0, 0, 0, 1, 1, 2, 2], unit="s")
    close = pd.Series([10, 20, 10.01, 10.02, 20.01, 10.03, 20.02], [times, list("abaabab")])
    labels = sl.triple_barrier(close, horizon=1)
    assert labels.align(close).tolist() == [10, 10.01, 20, 10.02, 20.01]
    assert_allclose(labels.returns * labels.align(close), 0.01)
    with pytest.raises(ValueError, match="cannot be ordered"):
        sl.triple_barrier(close[::-1], horizon=1)


def test_memory_follows_the_rows():
    # As a frame, these 60,000 prices would take 10 GB.
    n = 60_000
    close = pd.Series(100.0 + np.arange(n) % 3, [np.arange(n), np.arange(n) // 3])
    close = close.rename_axis(["time", "asset"])
    tracemalloc.start()
    labels = sl.triple_barrier(close, horizon=1, width=close[::-1] / 1e4, events=close.index)
    weights, features = sl.return_attribution(labels.spans, close), labels.align(close)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(labels) == len(weights) == len(features) == 2 * n // 3
    assert peak < 500 * n
