"""Markets in which the truth is known: real returns with random signs, and a planted effect."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from skfolio.datasets import load_sp500_dataset

import spanlearn as sl

# The longest window of any feature.
WARM_UP = 60
# The autocorrelation of the planted feature.
PERSISTENCE = 0.8


@dataclass(frozen=True)
class World:
    """Prices, and a label for each asset on each bar that has features and an outcome."""

    close: pd.DataFrame
    # Every bar of `close`, indexed by (time, asset). `X` holds the labelled rows.
    features: pd.DataFrame
    X: pd.DataFrame
    y: pd.Series
    # The log return over the span, whose sign is `y`.
    returns: pd.Series
    spans: sl.Spans


@functools.cache
def real_returns() -> pd.DataFrame:
    """The daily log returns of 20 US stocks."""
    return np.log(load_sp500_dataset()).diff().iloc[1:]


def make_world(seed: int, *, n_assets: int, n_bars: int, horizon: int, beta: float = 0.0) -> World:
    """A random stretch of random stocks, with `n_assets * n_bars` labels in order of time.

    Each date's returns are multiplied by one random sign. That keeps the clusters of volatility
    and the correlation between assets, and makes the direction unpredictable. The next day's
    return then gains `beta` times the asset's deviation times the feature "z".
    """
    random = np.random.default_rng(seed)
    real, length = real_returns(), WARM_UP + n_bars + horizon
    if length > len(real) or n_assets > real.shape[1]:
        raise ValueError(f"The real returns have {len(real):,} bars of {real.shape[1]} assets.")
    first = random.integers(len(real) - length + 1)
    assets = np.sort(random.choice(real.shape[1], n_assets, replace=False))
    daily = real.iloc[first : first + length, assets] * random.choice([-1, 1], (length, 1))
    shocks = random.standard_normal(daily.shape)
    shocks[1:] *= np.sqrt(1 - PERSISTENCE**2)
    z = lfilter([1.0], [1.0, -PERSISTENCE], shocks, axis=0)
    daily.iloc[1:] += beta * daily.std().to_numpy() * z[:-1]
    level = daily.cumsum()

    index = pd.MultiIndex.from_product([daily.index, daily.columns], names=["time", "asset"])
    tables = _price_features(daily, level) | {"z": z}
    features = pd.DataFrame({name: np.ravel(table) for name, table in tables.items()}, index)
    rows = slice(WARM_UP * n_assets, (WARM_UP + n_bars) * n_assets)
    returns = pd.Series(np.ravel(level.shift(-horizon) - level), index, name="returns").iloc[rows]
    # Stale prices make ties predictable, so a coin decides them.
    rises = np.where(returns.abs() < 1e-12, random.random(len(returns)) < 0.5, returns > 0)
    ends = pd.Series(daily.index[WARM_UP + horizon :].repeat(n_assets), returns.index)
    return World(
        close=100 * np.exp(level),
        features=features,
        X=features.iloc[rows],
        y=pd.Series(np.where(rises, 1, -1), returns.index, name="y"),
        returns=returns,
        spans=sl.Spans.from_t1(ends, bars=daily.index),
    )


def _price_features(daily: pd.DataFrame, level: pd.DataFrame) -> dict[str, pd.DataFrame]:
    market = daily.mean(axis=1)
    return {
        "return_1": daily,
        "return_5": level.diff(5),
        "return_20": level.diff(20),
        "return_60": level.diff(WARM_UP),
        "volatility_20": daily.rolling(20).std(),
        "drawdown_60": level - level.rolling(WARM_UP).max(),
        "market_volatility_60": (0 * daily).add(market.rolling(WARM_UP).std(), axis=0),
    }
