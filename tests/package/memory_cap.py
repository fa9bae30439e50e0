"""Runs every public call under ever larger caps on memory, and prints how each one fared.

A call must raise MemoryError until it has room. Each runs in a child of its own, so that an abort
is seen as one. Needs Linux, and glibc told to hand back every block that is freed.
"""

import os
import pickle
import resource
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.validation import has_fit_parameter

import spanlearn as sl

SMALLEST_CAP, LARGEST_CAP, GROWTH = 2**18, 2**30, 1.6
# From scikit-learn 1.7. The other boosters allocate in code of their own.
CAN_STOP_EARLY = has_fit_parameter(HistGradientBoostingRegressor(), "X_val")


def calls(n):
    random, n_assets = np.random.default_rng(0), 4
    bars = pd.date_range("2000", periods=n // n_assets + 5, freq="min")
    close = pd.DataFrame(np.exp(random.normal(0, 0.01, (len(bars), n_assets)).cumsum(axis=0)), bars)
    labels = sl.triple_barrier(close, horizon=5)
    long, spans, y, returns = close.stack(), labels.spans, labels.y.to_numpy(), labels.returns
    X, weights = random.standard_normal((n, 3)), random.random(n)
    rows = sparse.csr_array((weights, np.arange(n), np.arange(n + 1)))
    trials = random.standard_normal((n, 4))
    by_time = sl.Spans(spans.start, spans.end)
    forest = sl.SequentialForestClassifier(3, max_samples=1.0, random_state=0)
    models = {
        "SequentialForestClassifier": forest,
        "SequentialForestRegressor": sl.SequentialForestRegressor(
            3, oob_score=True, max_samples=0.01
        ),
        "SequentialBaggingClassifier": sl.SequentialBaggingClassifier(n_estimators=2),
        "SequentialBaggingRegressor": sl.SequentialBaggingRegressor(n_estimators=2),
        "PurgedForestClassifier": sl.PurgedForestClassifier(5),
        "PurgedForestRegressor": sl.PurgedForestRegressor(5),
        "AdaBoostM1Classifier": sl.AdaBoostM1Classifier(n_estimators=2),
        "RUSBoostClassifier": sl.RUSBoostClassifier(n_estimators=2),
        "SCWClassifier": sl.SCWClassifier(),
    }
    found = {}
    for name, model in models.items():
        params = {"spans": spans} if name.startswith(("Sequential", "Purged")) else {}
        found[name] = partial(clone(model).fit, X, y, weights, **params)
        found[f"{name}.predict"] = partial(model.fit(X, y, **params).predict, X)
    online = sl.SCWClassifier(covariance="diagonal").fit(rows, y)
    for name, item in {"forest": forest, "online": online, "spans": spans}.items():
        found[f"store {name}"] = partial(pickle.dumps, item)
        found[f"load {name}"] = partial(pickle.loads, pickle.dumps(item))
    small, folds = sl.SequentialForestClassifier(2, max_depth=3), {"spans": spans, "cv": 2}
    stopper = sl.PurgedEarlyStopping(HistGradientBoostingRegressor(max_iter=2))
    if CAN_STOP_EARLY:
        found["PurgedEarlyStopping"] = partial(stopper.fit, X, returns.to_numpy(), spans=spans)
    return found | {
        "shap_values": lambda: forest.shap_values(X[:8]),
        "shap_values of many rows": partial(models["PurgedForestClassifier"].shap_values, X),
        "to_shap": forest.to_shap,
        "estimators_samples_": lambda: forest.estimators_samples_,
        "partial_fit": lambda: online.partial_fit(rows, y).coef_,
        "Spans": partial(sl.Spans, spans.start, spans.end, bars=bars, asset=spans.asset),
        "Labels": lambda: (labels.align(long), labels.to_frame()),
        "align in another order": partial(
            labels.align, long[::-1].rename_axis(["time", "asset"]).reset_index(name="price")
        ),
        "labelled rows": partial(
            small.fit, labels.align(long.to_frame()), labels.y, returns.abs(), spans
        ),
        "numbered rows": partial(small.fit, pd.DataFrame(X)[::-1], y[::-1], spans=spans[::-1]),
        "SequentialBootstrapSampler": lambda: sl.SequentialBootstrapSampler().fit_resample(
            X, y, spans
        ),
        **{
            Splitter.__name__: lambda cv=Splitter(): list(cv.split(X, spans=spans))  # noqa: B008
            for Splitter in (sl.PurgedKFold, sl.CombinatorialPurgedKFold, sl.PurgedWalkForward)
        },
        **{
            function.__name__: partial(function, spans)
            for function in (sl.average_uniqueness, sl.concurrency, sl.indicator_matrix)
        },
        **{
            function.__name__: partial(function, small, X, y, **folds)
            for function in (
                sl.purged_cross_val_score,
                sl.purged_cross_val_predict,
                sl.skill_test,
                sl.mean_decrease_accuracy,
                sl.single_feature_importance,
            )
        },
        "sequential_bootstrap": partial(sl.sequential_bootstrap, spans, sample_weight=weights),
        "draw_probabilities": partial(sl.draw_probabilities, spans, np.arange(n)),
        "time_decay": partial(sl.time_decay, spans, 0.5),
        "return_attribution": partial(sl.return_attribution, spans, close),
        "triple_barrier": partial(sl.triple_barrier, long, horizon="1h", width=0.02),
        "trend_scanning": partial(sl.trend_scanning, close, min_horizon=3, max_horizon=9),
        "volatility": partial(sl.volatility, close),
        "cusum_events": partial(sl.cusum_events, close, 0.001),
        "mean_test": partial(sl.mean_test, X, spans=by_time),
        "information_coefficient": partial(sl.information_coefficient, weights, y, spans=spans),
        "study": partial(sl.study, X, y, estimator=small, **folds),
        "mean_decrease_impurity": partial(sl.mean_decrease_impurity, forest),
        "cluster_features": partial(sl.cluster_features, X),
        "geometric_mean_score": partial(sl.geometric_mean_score, y, y),
        "prequential_predict": partial(
            sl.prequential_predict, sl.SCWClassifier(), X, y, spans=spans
        ),
        "bet_size": partial(sl.bet_size, np.c_[weights, 1 - weights]),
        "backtest": lambda: sl.backtest(weights, close, spans=spans, cost=0.001).summary(),
        "probabilistic_sharpe_ratio": partial(sl.probabilistic_sharpe_ratio, trials),
        "deflated_sharpe_ratio": partial(sl.deflated_sharpe_ratio, trials[:, 0], trials=trials),
        "minimum_track_record": partial(sl.minimum_track_record, weights),
        "probability_of_overfitting": partial(sl.probability_of_overfitting, trials),
    }


def refusals(call):
    """How many caps the call refuses before it has room."""
    for count in range(100):
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        room = min(int(SMALLEST_CAP * GROWTH**count), LARGEST_CAP)
        resource.setrlimit(resource.RLIMIT_AS, (in_use + room, resource.RLIM_INFINITY))
        try:
            call()
        except MemoryError:
            continue
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
        return count
    raise AssertionError("The call never had room.")


if __name__ == "__main__":
    # Libraries load modules and reserve their own buffers on first use.
    for call in calls(2000).values():
        call()
    for name, call in calls(120_000).items():
        sys.stdout.flush()
        if os.fork() == 0:
            try:
                print(f"{name}: {refusals(call)}", flush=True)
            except BaseException as error:
                print(f"{name}: {error!r}", flush=True)
            os._exit(0)
        if status := os.wait()[1]:
            print(f"{name}: ended with status {status}")
