"""From the daily prices of 20 US stocks to evidence, and on to a decision.

Usage: python examples/study.py [page.html]
"""

import sys
import textwrap

import numpy as np
import pandas as pd
from skfolio.datasets import load_sp500_dataset

import spanlearn as sl

# One way, as a share of the amount traded.
COST = 0.0005


def make_features(close: pd.DataFrame) -> pd.DataFrame:
    """Twenty features that are known at each close, indexed by (time, asset)."""
    returns = close / close.shift() - 1
    market = returns.mean(axis=1)
    tables = {f"return_{n}": close / close.shift(n) - 1 for n in (1, 5, 10, 20, 60, 120)}
    tables |= {f"volatility_{n}": returns.rolling(n).std() for n in (10, 20, 60)}
    tables |= {f"above_mean_{n}": close / close.rolling(n).mean() - 1 for n in (10, 50, 120)}
    tables |= {f"drawdown_{n}": close / close.rolling(n).max() - 1 for n in (20, 120)}
    tables |= {f"rank_{n}": tables[f"return_{n}"].rank(axis=1, pct=True) for n in (20, 120)}
    tables["skew_60"] = returns.rolling(60).skew()
    tables["market_return_20"] = (0 * close).add(market.rolling(20).sum(), axis=0)
    tables["market_volatility_20"] = (0 * close).add(market.rolling(20).std(), axis=0)
    tables["noise"] = 0 * close + np.random.default_rng(0).standard_normal(close.shape)
    index = pd.MultiIndex.from_product([close.index, close.columns])
    return pd.DataFrame({name: table.to_numpy().ravel() for name, table in tables.items()}, index)


def with_random_signs(close: pd.DataFrame) -> pd.DataFrame:
    """The same moves, with a coin deciding each date's direction, so that nothing predicts it."""
    signs = np.random.default_rng(0).choice([-1, 1], size=(len(close), 1))
    return np.exp((np.log(close).diff().fillna(0) * signs).cumsum())


def label(close: pd.DataFrame) -> tuple[pd.DataFrame, sl.Labels]:
    """The features, and whether each stock rises or falls over the next five days."""
    labels = sl.triple_barrier(close, horizon=5)
    labels = labels[labels.returns.abs() > 1e-9]
    return labels.align(make_features(close)), labels


def decide(X: pd.DataFrame, labels: sl.Labels, close: pd.DataFrame) -> None:
    """Bet on forecasts that only knew the past, and pay for each trade."""
    forest, spans = sl.PurgedForestClassifier(random_state=0), labels.spans
    chances = sl.purged_cross_val_predict(
        forest,
        X,
        labels.y,
        spans=spans,
        cv=sl.PurgedWalkForward(),
        method="predict_proba",
        n_jobs=-1,
    )
    sizes = sl.bet_size(chances, classes=[-1, 1])
    # Stocks mostly rose, so the bets must beat staying long, and not merely make money.
    always_long = np.where(np.isnan(sizes), np.nan, np.nanmean(sizes))
    trials = pd.DataFrame({"model": sizes, "always long": always_long}, X.index)
    result = sl.backtest(trials, close, spans=spans, cost=COST)
    print(f"{result}\n")
    edge = sl.probabilistic_sharpe_ratio(result.returns["model"] - result.returns["always long"])
    decision = "worth trading" if edge > 0.95 else "not worth trading"
    print(
        f"At a cost of {COST:.2%} a trade, the confidence that the model beats staying long is "
        f"{edge:.0%}, so it is {decision}."
    )


def main(page: str = "study.html") -> None:
    close = load_sp500_dataset()
    X, labels = label(close)
    study = sl.study(X, labels.y, spans=labels.spans, random_state=0, n_jobs=-1)
    study.to_html(page)
    print(f"THE REAL PRICES\n\n{study}\n\nThe full report is in {page}.\n")

    noise, coin_flips = label(with_random_signs(close))
    control = sl.study(noise, coin_flips.y, spans=coin_flips.spans, random_state=0, n_jobs=-1)
    print(f"THE SAME PRICES WITH RANDOM SIGNS\n\n{textwrap.fill(control.verdict, 88)}\n")

    print("THE DECISION\n")
    decide(X, labels, close)


if __name__ == "__main__":
    main(*sys.argv[1:])
