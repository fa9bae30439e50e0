"""Tables that are not what they seem, and odd tables that are."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.strategies import prices

RANDOM = np.random.default_rng(0)
PANEL = prices(RANDOM, (400, 3)) * [1, 3, 0.2]
CLOSE = PANEL["asset_0"]
OPEN = CLOSE.shift().bfill() * (1 + RANDOM.normal(0, 0.002, 400))
BARS = {
    "open": OPEN,
    "high": np.maximum(OPEN, CLOSE) * 1.003,
    "low": np.minimum(OPEN, CLOSE) * 0.997,
}
CANDLES = pd.DataFrame({**BARS, "close": CLOSE}).rename(columns=str.title)
STACKED = PANEL.stack().droplevel(1)
DATES = CLOSE.index.strftime("%Y%m%d").astype(int)


def changed(table, rows, factor):
    table = table.copy()
    table.iloc[rows] *= factor
    return table


@pytest.mark.parametrize(
    ("close", "options", "message"),
    [
        ([93] * 4, {"high": [100.5] * 4, "low": [99.5] * 4}, "close is outside the range"),
        (CLOSE * 0.93, BARS, "close is outside the range from low to high on 400 bars"),
        (changed(CLOSE, slice(12), 0.5), BARS, "close is outside the range"),
        (PANEL * [1, 1, 0.9], {"high": PANEL * 1.01, "low": PANEL * 0.99}, "for asset_2"),
        (PANEL, BARS, "one asset's prices"),
        (PANEL.stack(), BARS, "one asset's prices"),
        (CLOSE * 0.93, {"open": OPEN}, "open keeps to one side"),
        (CLOSE, {**BARS, "open": changed(OPEN, 7, 1.1)}, "open is outside .* 1 bar, at 2020-01-10"),
        (CLOSE, {**BARS, "open": OPEN * 1.01}, "open is outside"),
        (
            [100, 100],
            {"open": [100, 101.1], "high": [101, 101], "low": [99, 99]},
            "open is outside",
        ),
        (CANDLES.assign(Volume=1e6), {}, "fields of the same bars"),
        (CANDLES.add_prefix("px_"), {}, "fields of the same bars"),
        (CANDLES.to_numpy(), {}, "fields of the same bars"),
        (CANDLES.stack(), {}, "fields of the same bars"),
        (CANDLES[["Close"]].assign(rsi=50), {}, "fields of the same bars"),
        (pl.from_pandas(CANDLES.reset_index()), {}, "fields of the same bars"),
        (PANEL.stack().to_frame("close"), {}, "its column of closing prices"),
        (STACKED, {}, "several assets"),
        (STACKED[:6], {}, "several assets"),
        (STACKED.sample(frac=1, random_state=0).sort_index(), {}, "several assets"),
        (pd.concat([CLOSE, 2 * CLOSE]), {}, "set_index"),
        (STACKED.to_frame("px").assign(firm=[11, 12, 13] * 400), {}, "several assets"),
        (PANEL.assign(permno=10107), {}, "permno of close holds ids or dates"),
        (PANEL.assign(when=DATES), {}, "when of close holds ids or dates"),
        (
            pl.DataFrame({"stamp": 1.7e12 + np.arange(400), "px": CLOSE.to_numpy()}),
            {},
            "ids or dates",
        ),
        (CLOSE, {"width": 2.5}, "price points"),
        (CLOSE, {"width": 2.5, "stop_loss": None}, "price points"),
        (CLOSE, {"width": 2 * CLOSE.diff().rolling(20).std()}, "price points"),
        (changed(CLOSE, 9, -0.3), {}, 'on 1 bar, at 2020-01-14.*returns="difference"'),
        (changed(CLOSE, 9, np.inf), {"returns": "difference"}, "not finite"),
        (CLOSE * np.nan, {}, "No event"),
    ],
)
def test_misread_prices_are_refused(close, options, message):
    with pytest.raises(ValueError, match=message):
        sl.triple_barrier(close, **{"horizon": 3, "width": 0.02, **options})


@pytest.mark.parametrize(
    ("close", "options"),
    [
        (changed(CLOSE, [5, 90, 300], 0.93), BARS),
        (CLOSE, {**BARS, "high": changed(BARS["high"], [5], 0.98), "open": None}),
        (CLOSE, {**BARS, "open": OPEN.mask(np.arange(400) % 100 == 5, BARS["high"] * 1.002)}),
        (CLOSE.astype("float32"), {"high": CLOSE, "low": CLOSE, "open": CLOSE}),
        (CLOSE, {name: table.mask(np.arange(400) < 50) for name, table in BARS.items()}),
        (CLOSE, {"open": OPEN}),
        (PANEL.set_axis(["OPEN", "LOW", "HIGH"], axis=1), {}),
        ((100 * PANEL).round().set_axis(["T", "DAY", "ID"], axis=1), {}),
        (PANEL.add_suffix("_close"), {}),
        (CANDLES[["Close"]], {}),
        (PANEL.assign(cash=1), {}),
        (CLOSE.set_axis(CLOSE.index[np.arange(400) // 4]), {}),
        (pd.concat([CLOSE, CLOSE.iloc[[9, 99]] * 1.03]).sort_index(), {}),
        (CLOSE, {"width": 1, "take_profit": 0.02, "stop_loss": 0.01}),
        (CLOSE, {"width": changed(0 * CLOSE + 0.02, slice(30), 100)}),
        (CLOSE, {"width": 2.5, "returns": "difference"}),
    ],
)
def test_real_oddities_pass(close, options):
    labels = sl.triple_barrier(close, **{"horizon": 3, "width": 0.02, **options})
    assert len(labels) > 390
    assert 0.35 < (labels.y > 0).mean() < 0.65


SIGNAL = RANDOM.choice([-1, 0, 0, 1], 400)


@pytest.mark.parametrize("is_dated", [False, True])
@pytest.mark.parametrize("values", [SIGNAL, SIGNAL**2, 2.5 * SIGNAL, np.where(SIGNAL, 1, np.nan)])
def test_flags_are_a_mask_and_not_positions(values, is_dated):
    close = CLOSE if is_dated else CLOSE.reset_index(drop=True)
    flags = pd.Series(values, close.index)
    for events in (flags, flags[::-1], values, pl.Series(values), flags.to_frame()):
        labels = sl.triple_barrier(close, horizon=1, events=events)
        assert list(labels.y.index) == list(close.index[:-1][SIGNAL[:-1] != 0])


def test_a_frame_of_signals_keeps_its_shorts():
    signals = pd.DataFrame(np.c_[SIGNAL, -SIGNAL, 0 * SIGNAL], PANEL.index, PANEL.columns)
    expected = sl.triple_barrier(PANEL, horizon=1, events=signals != 0).returns
    for events in (signals, signals.stack(), signals.stack().loc[lambda signal: signal != 0]):
        assert_allclose(sl.triple_barrier(PANEL, horizon=1, events=events).returns, expected)


@pytest.mark.parametrize("events", [[0, 1], [1], pd.Series([0, 1]), pd.Series([5, 2, 5])])
def test_positions_are_still_positions(events):
    labels = sl.triple_barrier(CLOSE.to_numpy(), horizon=1, events=events)
    assert labels.y.index.tolist() == sorted(set(events))


def test_a_threshold_must_cover_every_tied_bar():
    close = CLOSE.set_axis(CLOSE.index[np.arange(400) // 4])
    with pytest.raises(ValueError, match="less often"):
        sl.cusum_events(close, pd.Series(0.02, close.index.unique()))
