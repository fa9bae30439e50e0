import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import spanlearn as sl
from tests.strategies import prices

CLOSE = prices(np.random.default_rng(0), (500, 2))
SPANS = sl.triple_barrier(CLOSE, horizon=3).spans[:900]
SIZE = np.random.default_rng(1).uniform(-1, 1, (900, 8))


def run(size=SIZE[:, 0], cost=0.001, lag=0):
    return sl.backtest(size, CLOSE, spans=SPANS, cost=cost, lag=lag)


def annual_sharpe(result):
    return result.returns.mean() / result.returns.std() * np.sqrt(252)


def test_each_figure_of_the_summary():
    result = run()
    summary, wealth = result.summary(bars_per_year=252), (1 + result.returns).cumprod()
    trades = result.positions.diff().fillna(result.positions).abs().mean(axis=1)
    expected = {
        "sharpe": annual_sharpe(result),
        "sharpe_before_costs": annual_sharpe(run(cost=0)),
        "sharpe_one_bar_later": annual_sharpe(run(lag=1)),
        "psr": sl.probabilistic_sharpe_ratio(result.returns),
        "annual_return": 252 * result.returns.mean(),
        "max_drawdown": (1 - wealth / wealth.cummax().clip(lower=1)).max(),
        "annual_turnover": 252 * trades.sum() / 453,
        "bars": 453,
    }
    assert summary.drop("break_even_cost").to_dict() == pytest.approx(expected)


def test_nothing_is_left_at_the_break_even_cost():
    size = sl.triple_barrier(CLOSE, horizon=3).y.to_numpy()[:900]
    cost = run(size).summary()["break_even_cost"]
    assert run(size, cost).returns.mean() == pytest.approx(0, abs=1e-15)
    assert run(-size).summary()["break_even_cost"] == pytest.approx(-cost)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.bdate_range("2020", periods=500), 261),
        (pd.date_range("2020", periods=500, freq="h", tz="UTC", unit="s"), 8766),
        (pd.period_range("1980", periods=500, freq="M"), 12),
    ],
)
def test_the_bars_in_a_year_are_read_from_the_index(index, expected):
    close = CLOSE["asset_0"].set_axis(index)
    result = sl.backtest(1, close, spans=sl.triple_barrier(close, horizon=3).spans, cost=0)
    assert result.returns.index.equals(index)
    assert_allclose(result.summary(), result.summary(expected), rtol=0.005)
    assert result.plot().get_xlabel() == "time"


def test_without_dates_nothing_is_called_annual():
    result = sl.backtest(1, [1, 2, 3], spans=sl.Spans([0], [2]), cost=0)
    assert "for one bar" in repr(result)
    with pytest.raises(ValueError, match="bars_per_year=252"):
        result.summary()


def test_never_trading_scores_zero_and_ruin_loses_everything():
    assert run(0).summary().drop("bars").eq(0).all()
    ruined = sl.backtest(-1, [1, 3, 1], spans=sl.Spans([0], [2]), cost=0)
    assert ruined.summary(1)["max_drawdown"] == 1


def test_prices_that_never_move_earn_nothing_before_costs():
    summary = sl.backtest(SIZE[:, 0], 0 * CLOSE + 1, spans=SPANS, cost=0.0007).summary()
    assert summary["sharpe_before_costs"] == summary["break_even_cost"] == 0


def test_a_loss_on_the_first_bar_is_a_drawdown():
    result = sl.backtest(1, [1, 2], spans=sl.Spans([0], [1]), cost=0.1)
    assert result.summary(1)["max_drawdown"] == pytest.approx(0.1)


def test_it_prints_renders_and_pickles():
    result = pickle.loads(pickle.dumps(run(pd.DataFrame(SIZE[:, :2], columns=["<b>", "x"]))))
    assert f"{result.summary().loc['sharpe', 'x']:.2f}" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "median of 8 paths" in repr(run(SIZE))


def test_the_plot_has_each_path_before_and_after_costs():
    ends = [line.get_ydata()[-1] for line in run(SIZE[:, :2]).plot().lines[:4]]
    expected = [(1 + run(SIZE[:, :2], cost).returns).prod() for cost in (0, 0.001)]
    assert_allclose(ends, np.ravel(expected))


def test_named_paths_get_a_colour_and_their_own_words():
    ax = run(pd.DataFrame(SIZE[:, :2], columns=[r"$\x$", "b"])).plot()
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()[:2]] == [r"$\x$", "b"]
    assert ax.lines[2].get_color() != ax.lines[3].get_color()
