import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal

import spanlearn as sl
from tests.reference import labels as reference
from tests.strategies import prices, randoms

CLOSE = prices(np.random.default_rng(0), 60)
PANEL = prices(np.random.default_rng(0), (150, 3), gaps=0.15)
PANEL.iloc[:40, 1] = np.nan
multiples = st.sampled_from([0.5, 1, 2, np.inf])


@settings(max_examples=200)
@given(randoms, st.sampled_from([1, 5, 33, 500, "1D", "10D", "ends"]), multiples, multiples)
def test_labels_equal_the_plain_loop(random, horizon, take_profit, stop_loss):
    has_range, has_open, next_open, difference, delisted = random.random(5) < 0.5
    table = prices(random, n := random.integers(3, 120))
    table = (table - 100) / 100 if difference else table
    table = table.mask(np.arange(n) == n - 1) if delisted else table
    close = table.dropna()
    n, scale = len(close), 1 if difference else 100
    opens = close.shift().bfill() + has_open * random.normal(0, 0.01 * scale, n)
    wicks = random.exponential(0.005 * scale, (2, n))
    low, high = np.minimum(close, opens) - wicks[0], np.maximum(close, opens) + wicks[1]
    opens[random.random(n) < 0.1] = np.nan
    width = pd.Series(random.choice([np.nan, 0.005, 0.02, 0.08], n), close.index)
    side = pd.Series(random.choice([-1, 0, 1, 1], n), close.index)
    if horizon == "ends":
        horizon = pd.Series(
            close.index + pd.to_timedelta(random.integers(400, size=n), "h"), close.index
        )
        deadlines = close.index.searchsorted(horizon, "right") - 1
        deadlines += horizon.to_numpy() >= table.index[-1] + pd.Timedelta(hours=int(not delisted))
    elif isinstance(horizon, str):
        deadlines = close.index.searchsorted(close.index + pd.Timedelta(horizon))
    else:
        deadlines = np.arange(n) + horizon
    columns = (close, low, high) if has_range else (close, close, close)
    expected = reference.triple_barrier(
        *(column.to_numpy() for column in (*columns, width, side)),
        take_profit,
        stop_loss,
        deadlines,
        open=opens.to_numpy() if has_open else None,
        next_open=has_open and next_open,
        difference=difference,
        delisted=delisted,
    )
    assume(expected)
    start, end, barrier, returns = map(list, zip(*expected, strict=True))
    labels = sl.triple_barrier(
        table,
        horizon=horizon,
        width=width,
        side=side,
        take_profit=take_profit,
        stop_loss=stop_loss,
        returns="difference" if difference else "simple",
        **({"low": low, "high": high} if has_range else {}),
        **({"open": opens, "entry": "next_open" if next_open else "close"} if has_open else {}),
    )
    assert list(labels.y.index) == list(labels.spans.start) == list(close.index[start])
    assert list(labels.spans.end) == list(close.index[end])
    assert labels.barrier.tolist() == barrier
    assert_allclose(labels.returns, returns, atol=1e-14)
    assert labels.y.tolist() == [int(gain > 0) for gain in returns]


@pytest.mark.parametrize("n", [63, 64, 65, 1024, 1057, 40_000])
def test_distant_touches_are_found(n):
    random = np.random.default_rng(n)
    close = prices(random, n).to_numpy()
    events = np.unique(random.integers(n, size=300))
    width = random.random(n) * 0.005 * np.sqrt(n)
    labels = sl.triple_barrier(close, horizon=10**9, width=width, events=events)
    touches = {e: np.flatnonzero(np.abs(close[e:] / close[e] - 1) >= width[e]) for e in events}
    assert list(labels.spans) == [(e, e + bars[0]) for e, bars in touches.items() if len(bars)]


@pytest.mark.parametrize(
    ("close", "options", "label", "end"),
    [
        ([100, 98.5, 100, 103], {"width": 0.01, "take_profit": 2, "horizon": 3}, -1, 1),
        ([100, 101.5], {"width": 0.02}, 1, 1),
        ([100, 101.5], {"width": 0.02, "timeout": "zero"}, 0, 1),
        ([100, 100], {"width": 0.01, "low": [100, 98], "high": [100, 100]}, -1, 1),
        ([100, 105], {"width": 0.01, "low": [100, 98], "high": [100, 105]}, -1, 1),
        ([100, 90, 120], {"width": 0.1, "horizon": 2}, -1, 1),
        ([100, 110, 80], {"width": 0.1, "horizon": 2}, 1, 1),
        ([100, 90, 120], {"width": 0.1, "horizon": 2, "stop_loss": None}, 1, 2),
        ([100, 90, 120], {"horizon": 2}, 1, 2),
        ([100, 90], {"side": -1}, 1, 1),
    ],
)
def test_known_labels(close, options, label, end):
    labels = sl.triple_barrier(close, **{"horizon": 1, **options})
    assert (labels.y.iloc[0], labels.spans[0]) == (label, (0, end))


@pytest.mark.parametrize("step", ["1ms", "0ms"])
def test_two_bars_in_one_second_are_both_kept(step):
    times = pd.Timestamp("2020") + pd.to_timedelta(["0s", step, "1s", "2s"])
    labels = sl.triple_barrier(pd.Series([100, 101, 100, 102], times), horizon=1)
    assert labels.y.tolist() == [1, -1, 1]
    assert sl.concurrency(labels.spans).tolist() == [1, 2, 2, 1]


@pytest.mark.parametrize("horizon", [7, "9D"])
def test_a_panel_is_its_assets_one_by_one(horizon):
    def label(close):
        return sl.triple_barrier(
            close,
            horizon=horizon,
            width=2 * sl.volatility(close),
            events=sl.cusum_events(close, 0.01),
        )

    labels = label(PANEL)
    assert labels.y.index.is_monotonic_increasing
    for asset, close in PANEL.items():
        own, alone = labels[labels.spans.asset == asset], label(close)
        assert list(own.spans) == list(alone.spans)
        assert own.returns.tolist() == alone.returns.tolist()


@given(st.integers(20, 140), st.sampled_from([7, "9D"]))
def test_changing_the_future_changes_nothing_that_ended_before_it(now, horizon):
    def known(close):
        width = sl.volatility(close)
        events = sl.cusum_events(close, width)
        labels = sl.triple_barrier(close, horizon=horizon, width=2 * width, events=events)
        # That a price was an asset's last is known only later.
        ended = labels[(labels.spans.end < close.index[now]) & (labels.barrier != "delisted")]
        past_events = [event for event in events if event[0] < close.index[now]]
        return width[:now].fillna(0).to_numpy().tolist(), past_events, ended.returns.to_dict()

    changed = PANEL.copy()
    changed.iloc[now:] = prices(np.random.default_rng(now), PANEL.shape, gaps=0.5).iloc[now:]
    assert known(changed) == known(PANEL)


def test_tables_align_by_label_in_any_form():
    width = sl.volatility(PANEL)
    expected = sl.triple_barrier(PANEL, horizon=5, width=width).returns
    index = pd.MultiIndex.from_product([PANEL.index, PANEL.columns])
    for other in (
        width.iloc[::-1, ::-1],
        pd.Series(width.to_numpy().ravel(), index),
        width.astype("Float64"),
    ):
        assert_series_equal(
            sl.triple_barrier(PANEL.astype("Float64"), horizon=5, width=other).returns, expected
        )
    polars = pl.from_pandas(PANEL.rename_axis("time").reset_index())
    assert (
        sl.triple_barrier(polars, horizon=5, width=sl.volatility(polars)).returns.to_dict()
        == expected.to_dict()
    )


def test_tables_may_be_by_asset_or_cover_some_events_only():
    close = pd.DataFrame(PANEL.ffill().bfill().to_numpy())

    def assets_labelled(**tables):
        return sl.triple_barrier(close, horizon=5, **tables).y.groupby("asset").size().to_dict()

    assert assets_labelled(side=pd.Series({2: 1, 1: 0, 0: 0})) == {2: 145}
    assert assets_labelled(side=pd.Series(1, range(10))) == {0: 10, 1: 10, 2: 10}
    assert assets_labelled(side=pd.Series({(3, 1): -1, (4, 1): 1})) == {1: 2}


def test_labels_index_together():
    labels = sl.triple_barrier(CLOSE, horizon=3)
    rises = labels[(labels.y > 0)[::-1]]
    assert (rises.returns > 0).all()
    assert list(rises.spans.start) == list(labels.y.index[labels.y > 0])


@pytest.mark.parametrize(
    ("close", "options", "message"),
    [
        (CLOSE[::-1], {}, "sort_index"),
        (CLOSE - 100, {}, "not positive"),
        (CLOSE, {"events": ["2020-01-04"]}, "off the index"),
        (CLOSE, {"horizon": 0}, "horizon"),
        (CLOSE, {"horizon": 2.5}, "horizon"),
        (CLOSE, {"horizon": "5"}, "no unit"),
        (CLOSE, {"horizon": 100}, "No event resolves"),
        (CLOSE, {"width": -1}, "negative"),
        (CLOSE, {"width": [0.1, 0.2]}, "shape"),
        (CLOSE, {"high": CLOSE}, "together"),
        (CLOSE, {"high": CLOSE, "low": 2 * CLOSE}, "below low"),
        (PANEL, {"width": PANEL.iloc[:, :2]}, "each asset"),
        (CLOSE, {"entry": "next_open"}, "Pass open="),
        (CLOSE, {"entry": "open"}, "entry must be"),
        (CLOSE, {"returns": "log"}, "returns must be"),
        (CLOSE, {"horizon": CLOSE.index.to_series() - pd.Timedelta("1s")}, "before its event"),
        (CLOSE.to_numpy(), {"horizon": np.full(60, 5)}, "before its event on 54 bars, first at 6"),
    ],
)
def test_bad_input_is_refused(close, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sl.triple_barrier(close, **{"horizon": 3, **options})
