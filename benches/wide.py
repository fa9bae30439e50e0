"""Every public call at three sizes, from each library, kind of time and number of assets."""

import itertools
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier

import spanlearn as sl
from benches.harness import duration, print_header, print_row, seconds

SIZES = (10**2, 10**4, 10**6)
LIBRARIES = {
    "NumPy": np.asarray,
    "pandas": lambda data: data,
    "polars": lambda data: pl.from_pandas(data) if data.ndim == 2 else pl.Series(data.to_numpy()),
}


def calls(n: int, library: str, is_dated: bool, is_panel: bool) -> dict[str, Callable[[], Any]]:
    random, convert = np.random.default_rng(0), LIBRARIES[library]
    n_assets = min(500, n // 50) if is_panel else 1
    bars = pd.RangeIndex(n // n_assets + 5)
    bars = pd.date_range("2000", periods=len(bars), freq="min") if is_dated else bars
    first, codes = np.divmod(np.arange(n), n_assets)
    start, end, y = (
        convert(pd.Series(v)) for v in (bars[first], bars[first + 5], random.integers(2, size=n))
    )
    prices = pd.DataFrame(
        np.exp(random.normal(0, 0.001, (len(bars), n_assets)).cumsum(axis=0)), bars
    )
    prices = prices if library == "NumPy" else prices.add_prefix("asset_")
    asset = convert(pd.Series(prices.columns[codes])) if is_panel else None
    close = convert(prices if is_panel else prices.iloc[:, 0])
    X = convert(pd.DataFrame(random.standard_normal((n, 5))).add_prefix("x"))
    spans = sl.Spans(start, end, bars=bars, asset=asset)
    forest = sl.SequentialForestClassifier(5, max_depth=5).fit(X, y, spans=spans)
    bagging = sl.SequentialBaggingClassifier(n_estimators=2, max_samples=0.02)
    online, cv = sl.SCWClassifier().fit(X, y), {"spans": spans, "cv": 2}
    purged, values = sl.PurgedForestClassifier(5), convert(pd.Series(random.normal(size=n)))
    chances = convert(pd.DataFrame(random.dirichlet([9, 9], n), columns=["down", "up"]))
    labels, long = sl.triple_barrier(prices, horizon=5), prices.stack().to_frame("price")[::-1]
    stopper = sl.PurgedEarlyStopping(HistGradientBoostingClassifier(max_iter=2))
    ranking = {
        "information_coefficient": lambda: sl.information_coefficient(values, y, spans=spans)
    }
    return {
        "Spans": lambda: sl.Spans(start, end, bars=bars if is_dated else None, asset=asset),
        "concurrency": lambda: sl.concurrency(spans),
        "indicator_matrix": lambda: sl.indicator_matrix(spans),
        "average_uniqueness": lambda: sl.average_uniqueness(spans),
        "draw_probabilities": lambda: sl.draw_probabilities(spans, [0]),
        "sequential_bootstrap": lambda: sl.sequential_bootstrap(spans),
        "fit_resample": lambda: sl.SequentialBootstrapSampler().fit_resample(X, y, spans),
        "return_attribution": lambda: sl.return_attribution(spans, close),
        "time_decay": lambda: sl.time_decay(spans, 0.5),
        "volatility": lambda: sl.volatility(close),
        "cusum_events": lambda: sl.cusum_events(close, 0.005),
        "triple_barrier": lambda: sl.triple_barrier(close, horizon=20, width=0.005),
        "trend_scanning": lambda: sl.trend_scanning(close, min_horizon=5, max_horizon=20),
        "Labels.align": lambda: labels.align(long),
        "PurgedKFold": lambda: list(sl.PurgedKFold().split(X, spans=spans)),
        "CombinatorialPurgedKFold": lambda: list(
            sl.CombinatorialPurgedKFold().split(X, spans=spans)
        ),
        "PurgedWalkForward": lambda: list(sl.PurgedWalkForward().split(X, spans=spans)),
        "forest fit": lambda: forest.fit(X, y, spans=spans),
        "forest predict": lambda: forest.predict(X),
        "shap_values": lambda: forest.shap_values(X),
        "purged forest fit": lambda: purged.fit(X, y, spans=spans),
        "early stopping fit": lambda: stopper.fit(X, y, spans=spans),
        "bagging fit": lambda: bagging.fit(X, y, spans=spans),
        "purged_cross_val_score": lambda: sl.purged_cross_val_score(forest, X, y, **cv),
        "purged_cross_val_predict": lambda: sl.purged_cross_val_predict(forest, X, y, **cv),
        "mean_test": lambda: sl.mean_test(values, spans=spans),
        "skill_test": lambda: sl.skill_test(forest, X, y, **cv),
        **(ranking if is_panel else {}),
        "mean_decrease_impurity": lambda: sl.mean_decrease_impurity(forest),
        "mean_decrease_accuracy": lambda: sl.mean_decrease_accuracy(forest, X, y, **cv),
        "single_feature_importance": lambda: sl.single_feature_importance(forest, X, y, **cv),
        "cluster_features": lambda: sl.cluster_features(X),
        "study": lambda: sl.study(X, y, estimator=forest, **cv),
        "AdaBoost fit": lambda: sl.AdaBoostM1Classifier(n_estimators=5).fit(X, y),
        "RUSBoost fit": lambda: sl.RUSBoostClassifier(n_estimators=5).fit(X, y),
        "geometric_mean_score": lambda: sl.geometric_mean_score(y, y),
        "SCW fit": lambda: online.fit(X, y),
        "SCW predict": lambda: online.predict(X),
        "prequential_predict": lambda: sl.prequential_predict(online, X, y, spans=spans),
        "bet_size": lambda: sl.bet_size(chances),
        "backtest": lambda: sl.backtest(values, close, spans=spans, cost=0.001),
        "probabilistic_sharpe_ratio": lambda: sl.probabilistic_sharpe_ratio(values),
        "deflated_sharpe_ratio": lambda: sl.deflated_sharpe_ratio(values, trials=X),
        "minimum_track_record": lambda: sl.minimum_track_record(y),
        "probability_of_overfitting": lambda: sl.probability_of_overfitting(X),
    }


def report(options: Namespace) -> None:
    times: dict[str, dict[int, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for n, library, is_dated, is_panel in itertools.product(
        SIZES, LIBRARIES, (False, True), (False, True)
    ):
        form = f"{library}, {'timestamps' if is_dated else 'integers'}{', panel' * is_panel}"
        for name, call in calls(n, library, is_dated, is_panel).items():
            times[name][n][form] = seconds(call, budget=0.02)
    print_header("Call", *(f"{n:,} rows" for n in SIZES), "Slowest form at the largest size")
    for name, by_size in times.items():
        ranges = (
            f"{duration(min(forms.values()))} to {duration(max(forms.values()))}"
            for forms in by_size.values()
        )
        largest = by_size[SIZES[-1]]
        print_row(name, *ranges, max(largest, key=largest.__getitem__))
