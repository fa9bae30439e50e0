"""The purged forest's forecasts on later data, and its speed, beside LightGBM's."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from skfolio.datasets import load_factors_dataset, load_sp500_dataset

import spanlearn as sl
from benches.harness import duration, print_header, print_row
from benches.worlds import make_world
from examples.study import make_features
from spanlearn.datasets import make_overlapping_classification, make_overlapping_regression

LIGHTGBM = {"learning_rate": 0.05, "num_leaves": 8, "num_threads": 1, "verbose": -1}
MOST_ROUNDS, PATIENCE = 1000, 20


@dataclass(frozen=True)
class Task:
    """A boolean target is classified, and any other is regressed."""

    X: np.ndarray
    y: np.ndarray
    spans: sl.Spans
    folds: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Result:
    # Out-of-sample R² against the mean of the training labels, in basis points.
    r2: float
    seconds: float


Forecaster = Callable[[np.ndarray, np.ndarray, sl.Spans, np.ndarray], np.ndarray]


def by_lightgbm(X: np.ndarray, y: np.ndarray, spans: sl.Spans, X_new: np.ndarray) -> np.ndarray:
    """The rounds are chosen by early stopping on three purged folds, which share one binning."""
    params = LIGHTGBM | {"objective": "binary" if y.dtype == bool else "l2"}
    data = lightgbm.Dataset(X, y, params=params, free_raw_data=False)
    record = lightgbm.cv(
        params,
        data,
        MOST_ROUNDS,
        folds=list(sl.PurgedKFold(3, spans=spans).split(X)),
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )
    return lightgbm.train(params, data, len(next(iter(record.values())))).predict(X_new)


def by_forest(classifier: Any, regressor: Any) -> Forecaster:
    def forecast(X: np.ndarray, y: np.ndarray, spans: sl.Spans, X_new: np.ndarray) -> np.ndarray:
        if y.dtype == bool:
            return classifier(random_state=0).fit(X, y, spans=spans).predict_proba(X_new)[:, 1]
        return regressor(random_state=0).fit(X, y, spans=spans).predict(X_new)

    return forecast


def judge(forecast: Forecaster, tasks: list[Task]) -> Result:
    """The mean R² of the tasks, and the mean time to fit and predict one fold."""
    scores, times = [], []
    for task in tasks:
        errors = constant = 0.0
        for train, test in task.folds:
            inputs = task.X[train], task.y[train], task.spans[train], task.X[test]
            start = time.perf_counter()
            predicted = forecast(*inputs)
            times.append(time.perf_counter() - start)
            errors += np.square(predicted - task.y[test]).sum()
            constant += np.square(task.y[train].mean() - task.y[test]).sum()
        scores.append(1e4 * (1 - errors / constant))
    return Result(float(np.mean(scores)), float(np.mean(times)))


def real_tasks(close: pd.DataFrame) -> Iterator[Task]:
    """Whether an asset rises, and whether it beats the median, over 5 and 20 days."""
    features = make_features(close)
    for horizon in (5, 20):
        plain = close.shift(-horizon) / close - 1
        for returns in (plain, plain.sub(plain.median(axis=1), axis=0)):
            moves = returns.to_numpy().ravel()
            rows = np.flatnonzero((np.abs(moves) > 0) & features.notna().all(axis=1))
            start = rows // close.shape[1]
            X, spans = features.to_numpy()[rows], sl.Spans(start, start + horizon)
            yield Task(X, moves[rows] > 0, spans, list(sl.PurgedKFold(5, spans=spans).split(X)))


def later(X: Any, y: Any, spans: sl.Spans) -> Task:
    """Learn from the first half, and be tested on what follows its last label."""
    train = np.arange(len(y) // 2)
    test = np.flatnonzero(spans.start > spans.end[train].max())
    return Task(np.asarray(X), np.asarray(y), spans, [(train, test)])


def worlds(count: int, n_assets: int, n_bars: int, horizon: int, beta: float) -> list[Task]:
    made = (
        make_world(500 + seed, n_assets=n_assets, n_bars=2 * n_bars, horizon=horizon, beta=beta)
        for seed in range(count)
    )
    return [later(world.X, world.y > 0, world.spans) for world in made]


def strong(classifies: bool) -> list[Task]:
    make = make_overlapping_classification if classifies else make_overlapping_regression
    made = (make(10_000, random_state=seed) for seed in range(10, 16))
    return [later(X, y > 0 if classifies else y, spans) for X, y, spans in made]


def report(options: Namespace) -> None:
    # Each target takes the peers' best R², and gives the least acceptable one.
    real = ("2× and above 0", lambda best: max(2 * best, 0))
    weak = ("1.25×", lambda best: 1.25 * best)
    none = ("above -15", lambda best: -15)
    close = ("within 3%", lambda best: 0.97 * best)
    cases = [
        ("real: 20 stocks, 4 tasks", list(real_tasks(load_sp500_dataset())), real),
        ("real: 5 factor funds, 4 tasks", list(real_tasks(load_factors_dataset())), real),
        ("planted: 1 asset, β = 0.12", worlds(60, 1, 3000, 5, 0.12), weak),
        ("planted: 1 asset, β = 0.15", worlds(60, 1, 3000, 5, 0.15), weak),
        ("planted: 8 assets, β = 0.07", worlds(30, 8, 2000, 10, 0.07), weak),
        ("no effect: 1 asset", worlds(60, 1, 3000, 5, 0), none),
        ("no effect: 20 assets", worlds(20, 20, 2000, 20, 0), none),
        ("strong signal: classes", strong(classifies=True), close),
        ("strong signal: values", strong(classifies=False), close),
    ]
    purged = by_forest(sl.PurgedForestClassifier, sl.PurgedForestRegressor)
    sequential = by_forest(sl.SequentialForestClassifier, sl.SequentialForestRegressor)
    print("Out-of-sample R² is in basis points. Times are for one fit and its predictions.\n")
    print_header(
        "Case", "Purged forest", "LightGBM", "Sequential forest", "Target", "Time", "Speed-up"
    )
    for name, tasks, target in cases:
        ours, theirs, plain = (judge(f, tasks) for f in (purged, by_lightgbm, sequential))
        text, least = target
        is_missed = ours.r2 < least(max(theirs.r2, plain.r2) if target is close else theirs.r2)
        speed_up = theirs.seconds / ours.seconds
        print_row(
            name,
            *(f"{result.r2:,.1f}" for result in (ours, theirs, plain)),
            text + " (missed)" * is_missed,
            duration(ours.seconds),
            f"{speed_up:.2f}" + " (missed)" * (speed_up < 1),
        )
