"""From the daily prices of 20 US stocks to a study of which features matter.

Usage: python examples/study.py [page.html]
"""

import sys

import numpy as np
import pandas as pd
from skfolio.datasets import load_sp500_dataset
from sklearn.model_selection import KFold

import spanlearn as sl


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


def load_panel() -> tuple[pd.DataFrame, sl.Labels, pd.DataFrame]:
    """Features, barrier labels of up to 20 days, and the prices."""
    close = load_sp500_dataset()
    labels = sl.triple_barrier(close, horizon=20, width=3 * sl.volatility(close, min_periods=20))
    # A few labels time out at exactly their entry price.
    labels = labels[labels.y != 0]
    return make_features(close).loc[labels.y.index], labels, close


def compare_bags(spans: sl.Spans) -> None:
    size = round(sl.average_uniqueness(spans).sum())
    bags = {
        "sequential": sl.sequential_bootstrap(spans, size, random_state=0),
        "uniform": np.random.default_rng(0).integers(len(spans), size=size),
    }
    for name, rows in bags.items():
        uniqueness = sl.average_uniqueness(spans[rows]).mean()
        print(f"Mean uniqueness within a {name} bag of {size:,} draws: {uniqueness:.3f}")


def main(page: str = "study.html") -> None:
    X, labels, close = load_panel()
    y, spans = labels.y, labels.spans
    print(spans)
    compare_bags(spans)

    # Deep trees on full-size bags can memorise a neighbour's label, which shuffled folds reward.
    ordinary = sl.SequentialForestClassifier(
        20, bootstrap="uniform", max_samples=1.0, random_state=0
    )
    for name, cv in (("shuffled", KFold(5, shuffle=True, random_state=0)), ("purged", 5)):
        scores = sl.purged_cross_val_score(
            ordinary, X, y, spans=spans, cv=cv, scoring="roc_auc", n_jobs=-1
        )
        print(f"AUC of an ordinary forest on {name} folds: {scores.mean():.3f}")

    weights = sl.return_attribution(spans, close) * sl.time_decay(spans, 0.5)
    study = sl.study(X, y, spans=spans, sample_weight=weights, random_state=0, n_jobs=-1)
    study.to_html(page)
    print(f"\n{study}\n\nThe report is in {page}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
