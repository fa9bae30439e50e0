import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import spanlearn as sl
from benches.worlds import make_world
from tests.reference import decision as reference
from tests.strategies import prices, randoms

N_BARS = 30
CLOSE = [100, 101, 103, 102, 99, 100]
SPANS = sl.Spans([0, 1, 2], [3, 4, 5])


def market(random, n_assets, gaps):
    """Prices with halts, listings and delistings, and unsorted bets that start within a listing."""
    close = prices(random, (N_BARS, n_assets), gaps).to_numpy().copy()
    born, dies = random.integers(0, 10, n_assets), random.integers(15, 2 * N_BARS, n_assets)
    born, dies = (born, dies.clip(max=N_BARS - 1)) if gaps else (0 * born, 0 * dies + N_BARS - 1)
    bars = np.arange(N_BARS)[:, np.newaxis]
    close[(bars < born) | (bars > dies)] = np.nan
    close[(bars == born) | (bars == dies)] = 100
    asset = random.integers(n_assets, size=random.integers(1, 20))
    first = random.integers(born[asset], dies[asset])
    last = (first + random.integers(np.arange(len(asset)) == 0, 9)).clip(max=N_BARS - 1)
    size = random.choice([0, 1, np.nan, *random.uniform(-2, 2, 5)], len(asset))
    size[0] = 0.3
    return size, first, last, asset, close


def run(size, first, last, asset, close, cost, lag):
    spans = sl.Spans(first, last, asset=asset)
    return sl.backtest(size, pd.DataFrame(close), spans=spans, cost=cost, lag=lag)


markets = st.builds(market, randoms, st.integers(1, 3), st.sampled_from([0, 0.1, 0.6]))


def test_the_worked_example():
    result = sl.backtest([1, 0.5, -1], CLOSE, spans=SPANS, cost=0.01)
    positions = np.array([1, 0.75, 1 / 6, -0.25, -1, 0])
    assert_allclose(result.positions, positions)
    gains = np.r_[0, positions[:-1] * np.diff(CLOSE) / CLOSE[:-1]]
    assert_allclose(result.returns, gains - 0.01 * np.abs(np.diff(positions, prepend=0)))


@given(markets, st.sampled_from([0, 0.002]), st.integers(0, 3))
def test_it_equals_a_loop_over_the_bars(inputs, cost, lag):
    result = run(*inputs, cost, lag)
    positions, returns = reference.backtest(*inputs, cost, lag)
    assert_allclose(result.positions, positions, atol=1e-14)
    assert_array_equal(result.positions == 0, positions == 0)
    # Whatever bar is left out or untested earned nothing.
    assert_allclose(result.returns.reindex(range(N_BARS)).fillna(0), returns, atol=1e-14)
    later = run(*inputs, cost, lag + 1).returns
    assert_allclose(result.returns_one_bar_later, later, atol=1e-14)


@given(markets, randoms, st.integers(0, 2))
def test_later_prices_change_nothing_earlier(inputs, random, lag):
    *bets, close = inputs
    cut = random.integers(10, N_BARS - 1)
    # Halts come and go, and delisted assets return.
    changed = np.r_[close[:cut], prices(random, close[cut:].shape, 0.3)]
    changed[-1] = 50
    before, after = (run(*bets, table, 0.001, lag) for table in (close, changed))
    assert_array_equal(before.positions[:cut], after.positions[:cut])
    assert_array_equal(*(r.returns.reindex(range(cut)).fillna(0) for r in (before, after)))


def test_untested_rows_add_no_bars():
    close = prices(np.random.default_rng(0), 400)
    labels = sl.triple_barrier(close, horizon=5)
    size = np.ones(len(labels))
    size[:100] = size[200:300] = size[350:] = np.nan
    result = sl.backtest(size, close, spans=labels.spans, cost=0)
    assert result.returns.index.equals(close.index[100:355])
    assert result.returns.dropna().index.equals(close.index[np.r_[100:205, 300:355]])
    held = close.pct_change().iloc[np.r_[101:205, 301:355]].tolist()
    returns = pd.Series([0, 0, *held])
    assert result.summary(1)["sharpe"] == pytest.approx(returns.mean() / returns.std())


def test_bars_between_sparse_events_count_as_flat():
    close = prices(np.random.default_rng(0), 100)
    returns = sl.backtest(1, close, spans=sl.Spans([10, 50], [12, 52]), cost=0).returns
    assert returns.index.equals(close.index[10:53])
    assert returns.iloc[3:41].eq(0).all()


@pytest.mark.parametrize("lag", [0, 1])
def test_a_delisting_keeps_its_loss(lag):
    close = pd.DataFrame({"A": 100.0, "B": [100, 100, 100, 50, 10] + [np.nan] * 5})
    result = sl.backtest(1, close, spans=sl.triple_barrier(close, horizon=3).spans, cost=0, lag=lag)
    assert_allclose(result.returns, [0, 0, 0, -0.25, -0.4, 0, 0, 0, 0, 0])


def test_a_bet_cannot_leave_during_a_halt():
    close = [100, 100, np.nan, np.nan, 20, 10]
    result = sl.backtest([1], close, spans=sl.Spans([0], [2]), cost=0)
    assert_allclose(result.returns, [0, 0, 0, 0, -0.8])


def test_capital_is_shared_among_the_listed_assets():
    close = pd.DataFrame({"A": 1.1 ** np.arange(5), "B": [np.nan, np.nan, 5, np.nan, 5]})
    spans = sl.Spans([0, 2], [4, 4], asset=["A", "B"])
    assert_allclose(sl.backtest(1, close, spans=spans, cost=0).returns, [0, 0.1, 0.05, 0.05, 0.05])


def test_every_form_of_prices_gives_one_result():
    random = np.random.default_rng(0)
    close = prices(random, (60, 3), 0.1).rename_axis("time").tz_localize("Asia/Tokyo")
    labels = sl.triple_barrier(close, horizon=4)
    size = pd.Series(random.uniform(-1, 1, len(labels)), labels.y.index)
    wide = sl.backtest(size, close, spans=labels.spans, cost=0.001)
    assert wide.positions.index.equals(close.index)
    assert wide.positions.columns.equals(close.columns)
    long = close.unstack().dropna().swaplevel()
    ends = pd.Series(labels.spans.end, labels.y.index)
    for form in (long, pl.from_pandas(close.reset_index()), close.iloc[:, ::-1].tz_convert("UTC")):
        result = sl.backtest(size, form, spans=ends, cost=0.001)
        assert_allclose(result.returns, wide.returns, atol=1e-15)
    positions = sl.backtest(size, long, spans=labels.spans, cost=0.001).positions
    assert positions.equals(wide.positions.unstack().swaplevel().loc[long.index])


def test_each_path_is_a_backtest_of_its_own():
    random = np.random.default_rng(0)
    close = prices(random, (60, 2))
    spans = sl.triple_barrier(close, horizon=4).spans
    size = pd.DataFrame(random.uniform(-1, 1, (len(spans), 2)), columns=["early", "late"])
    size.iloc[80:, 0] = size.iloc[:20, 1] = np.nan
    both = sl.backtest(size, close, spans=spans, cost=0.001)
    for name in size:
        alone = sl.backtest(size[name], close, spans=spans, cost=0.001)
        assert both.returns[name].dropna().equals(alone.returns)
        assert both.positions[name].equals(alone.positions)
        assert_allclose(both.summary()[name], alone.summary())


@pytest.mark.parametrize(("beta", "low", "high"), [(0, -2.5, 2.5), (0.2, 4, np.inf)])
def test_the_whole_chain_earns_only_where_there_is_an_effect(beta, low, high):
    ratios = []
    for seed in range(25):
        world = make_world(seed, n_assets=2, n_bars=500, horizon=5, beta=beta)
        labels = sl.triple_barrier(world.close, horizon=5, width=2 * sl.volatility(world.close))
        chances = sl.purged_cross_val_predict(
            sl.SequentialForestClassifier(10, random_state=0),
            labels.align(world.features),
            labels.y > 0,
            spans=labels.spans,
            cv=sl.PurgedWalkForward(3),
            method="predict_proba",
        )
        result = sl.backtest(sl.bet_size(chances), world.close, spans=labels.spans, cost=0)
        ratios.append(result.summary()["sharpe"])
    assert low < np.mean(ratios) / np.std(ratios, ddof=1) * np.sqrt(len(ratios)) < high


DATES = pd.bdate_range("2024", periods=6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": [1, 1]}, "size has 2 rows and spans has 3"),
        ({"size": np.ones((3, 2, 2))}, "bet_size"),
        ({"size": [1, np.inf, 1]}, "size is inf in row 1"),
        ({"size": [[1, np.nan]] * 3}, "all NaN"),
        ({"size": pd.Series(1, [2, 1, 0])}, "do not line up"),
        ({"close": CLOSE[:5]}, "outside close"),
        ({"close": [np.nan, *CLOSE[1:]]}, "row 0 starts before its asset's first price"),
        ({"close": CLOSE[:2] + [np.nan] * 4}, "row 2 starts before .* or after its last"),
        ({"close": pd.DataFrame({"A": CLOSE, "B": CLOSE})}, "asset"),
        (
            {"close": pd.DataFrame({"A": CLOSE}), "spans": sl.Spans([0], [1], asset=["B"])},
            "asset is not in close",
        ),
        (
            {"close": pd.Series(CLOSE, DATES)[1:], "spans": sl.Spans(DATES[:3], DATES[3:])},
            "outside close",
        ),
        ({"spans": sl.Spans([0, 1], [0, 1])}, "no bet is ever open"),
        ({"spans": None}, "needs the labels' spans"),
        ({"cost": 5}, "basis points"),
        ({"cost": -0.1}, "cost"),
        ({"lag": -1}, "lag"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ValueError, match=message):
        sl.backtest(**{"size": 1, "close": CLOSE, "spans": SPANS, "cost": 0} | changes)


def test_cost_has_no_default():
    with pytest.raises(TypeError, match="cost"):
        sl.backtest(1, CLOSE, spans=SPANS)
