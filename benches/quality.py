"""Accuracy on public data. docs/benchmarks.md names the files that `--data` must hold."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate

import spanlearn as sl
from benches.harness import print_header, print_row


def mean_score(model: Any, sets: list[Any], scoring: Any) -> float:
    """Over sets, and over 5 folds shuffled with three seeds. A peer's failed fit scores 0."""
    splitter = KFold if scoring == "r2" else StratifiedKFold
    scores, is_ours = [], type(model).__module__.startswith("spanlearn")
    for X, y in sets:
        for seed in range(3):
            seeded = clone(model).set_params(random_state=seed)
            folds = splitter(5, shuffle=True, random_state=seed)
            try:
                scores.append(
                    cross_validate(
                        seeded,
                        X,
                        y,
                        cv=folds,
                        scoring=scoring,
                        error_score="raise" if is_ours else 0,
                        n_jobs=-1,
                    )["test_score"].mean()
                )
            except ValueError:
                if is_ours:
                    raise
                scores.append(0.0)
    return float(np.mean(scores))


def compare_ensembles(folder: Path) -> None:
    frames = [pd.read_csv(path) for path in sorted(folder.glob("*.csv"))]
    public = [(frame.iloc[:, :-1].to_numpy(), frame["target"].to_numpy()) for frame in frames]
    binary = [(X, y) for X, y in public if len(set(y)) == 2]
    multi = [(X, y) for X, y in public if len(set(y)) > 2]
    loaders = (
        datasets.load_breast_cancer,
        datasets.load_digits,
        datasets.load_wine,
        datasets.load_iris,
    )
    every = public + [load(return_X_y=True) for load in loaders]
    forests = sl.SequentialForestClassifier(bootstrap="uniform"), RandomForestClassifier()
    regressors = sl.SequentialForestRegressor(bootstrap="uniform"), RandomForestRegressor()
    boosted, gmean = sl.RUSBoostClassifier(), sl.geometric_mean_scorer
    rows = [
        ("forest AUC", every, "roc_auc_ovr", *forests),
        ("forest accuracy", every, "accuracy", *forests),
        ("forest R²", [datasets.load_diabetes(return_X_y=True)], "r2", *regressors),
        ("RUSBoost G-mean, two classes", binary, gmean, boosted, RUSBoostClassifier()),
        ("RUSBoost G-mean, two classes", binary, gmean, boosted, BalancedRandomForestClassifier()),
        ("RUSBoost G-mean, more classes", multi, gmean, boosted, BalancedRandomForestClassifier()),
    ]
    print_header("Measure", "Sets", "Ours", "Peer", "Its score")
    for name, sets, scoring, ours, peer in rows:
        our_score, peer_score = (
            f"{mean_score(model, sets, scoring):.4f}" for model in (ours, peer)
        )
        print_row(name, len(sets), our_score, f"`{type(peer).__name__}`", peer_score)


def svmguide3(path: Path) -> None:
    X, y = datasets.load_svmlight_file(path)
    orders = [np.random.default_rng(seed).permutation(len(y)) for seed in range(20)]
    for variant, C, eta, published in (("I", 0.5, 0.75, 0.206), ("II", 1.0, 0.9, 0.212)):
        model = sl.SCWClassifier(variant, C=C, eta=eta, fit_intercept=False, scale=False)
        rate = np.mean([model.fit(X[order], y[order]).n_mistakes_ for order in orders]) / len(y)
        print_row(f"svmguide3 mistake rate, SCW-{variant} (published: {published})", f"{rate:.3f}")


def nikkei(folder: Path) -> None:
    tokyo, new_york = (
        pd.read_csv(folder / name, index_col=0, parse_dates=True).rename(columns=str.lower).dropna()
        for name in ("nikkei225.csv", "sp500.csv")
    )
    daily, american = (100 * prices["close"].pct_change() for prices in (tokyo, new_york))
    latest = american.index.searchsorted(daily.index) - 1
    own = np.column_stack([daily.shift(lag) for lag in range(1, 6)])
    both = np.column_stack([own, *(american.to_numpy()[latest - lag] for lag in range(3))])
    tasks = {
        "close to close": (both, daily),
        "close to close, without the S&P 500": (own, daily),
        "open to close": (both, tokyo["close"] - tokyo["open"]),
    }
    used = daily.index.year >= 2000
    days = np.arange(used.sum())
    for name, (X, move) in tasks.items():
        y = (move[used] > 0).astype(int)
        calls = sl.prequential_predict(sl.SCWClassifier(), X[used], y, spans=sl.Spans(days, days))
        print_row(f"Nikkei 225 hit rate, {name}", f"{(y == calls).loc['2005':].mean():.3f}")


def report(options: Namespace) -> None:
    if options.data is None:
        raise SystemExit("The quality suite needs --data.")
    print_header("SCW", "Ours")
    svmguide3(options.data / "svmguide3.libsvm")
    nikkei(options.data)
    print()
    compare_ensembles(options.data / "imbalanced")
