"""Forests on the same work as their peers: uniform full-size bags, at full depth."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn.ensemble
import sklearnex.ensemble
from skfolio.datasets import load_sp500_dataset

import spanlearn as sl
from benches.harness import Case
from benches.inputs import real_rows, synthetic_rows
from examples.study import label
from spanlearn._inputs.alignment import check_rows


def ours(kind: str, n_trees: int, **options: Any) -> Any:
    options = {"bootstrap": "uniform", "max_samples": 1.0, "random_state": 0, **options}
    return getattr(sl, f"SequentialForest{kind}")(n_trees, **options)


def theirs(library: Any, kind: str, n_trees: int) -> Any:
    return getattr(library.ensemble, f"RandomForest{kind}")(n_trees, n_jobs=1, random_state=0)


def beside_intelex(
    name: str, kind: str, n_trees: int, X: np.ndarray, y: np.ndarray, target: float = 2
) -> Iterator[Case]:
    models = ours(kind, n_trees), theirs(sklearnex, kind, n_trees)
    fit, peer_fit = (partial(model.fit, X, y) for model in models)
    yield Case(f"{name}: fit {n_trees} trees", fit, "intelex", peer_fit, target)
    method = "predict_proba" if kind == "Classifier" else "predict"
    fresh = X[::-1][:100_000] * 1.01
    predict, peer_predict = (partial(getattr(model, method), fresh) for model in models)
    yield Case(f"{name}: predict {len(fresh):,} rows", predict, "intelex", peer_predict, 2)


def beside_scikit_learn(X: np.ndarray, y: np.ndarray) -> Iterator[Case]:
    models = ours("Classifier", 100), theirs(sklearn, "Classifier", 100)
    fit, peer_fit = (partial(model.fit, X, y) for model in models)
    yield Case("100,000 × 20 real: fit 100 trees", fit, "scikit-learn", peer_fit, 20)
    rows = np.split(X[::1000] * 1.01, 100)
    predict, peer_predict = (
        lambda m=model: [m.predict_proba(row) for row in rows] for model in models
    )
    yield Case("the same: predict one row", predict, "scikit-learn", peer_predict, 50, len(rows))
    dump, peer_dump = (partial(pickle.dumps, model) for model in models)
    sizes = " / ".join(f"{len(call()) / 1e6:.0f}" for call in (dump, peer_dump))
    yield Case(f"the same: pickle ({sizes} MB)", dump, "scikit-learn", peer_dump)


def row_check() -> Case:
    """On the example's panel, with indexes that are equal and not the same object."""
    X, labels = label(load_sp500_dataset())
    X, y = X.set_axis(pd.MultiIndex.from_frame(X.index.to_frame())), labels.y
    fit = partial(sl.SequentialForestClassifier().fit, X, y, spans=labels.spans)
    check = partial(check_rows, labels.spans, X=X, y=y)
    return Case("the check that rows line up", check, "a default forest's fit", fit, 20)


def cases() -> Iterator[Case]:
    X, y, returns, spans = real_rows()
    yield from beside_intelex("100,000 × 20 real", "Classifier", 100, X, y, target=3)
    yield from beside_intelex("2,000 × 10", "Classifier", 100, *synthetic_rows(2000, 10))
    yield from beside_intelex("1,000,000 × 50", "Classifier", 10, *synthetic_rows(10**6, 50))
    yield from beside_intelex("20,000 × 500", "Classifier", 50, *synthetic_rows(20_000, 500))
    yield from beside_intelex(
        "100,000 × 20, ten classes", "Classifier", 30, *synthetic_rows(10**5, 20, 10)
    )
    yield from beside_intelex("100,000 × 20 real, regression", "Regressor", 10, X, returns)

    yield from beside_scikit_learn(X, y)

    fit = partial(ours("Classifier", 100).fit, X, y)
    yield Case(
        "two threads", partial(ours("Classifier", 100, n_jobs=2).fit, X, y), "one thread", fit, 1.8
    )
    yield row_check()
    size = round(sl.average_uniqueness(spans).sum())
    sequential = partial(sl.SequentialForestClassifier().fit, X, y, spans=spans)
    uniform = partial(ours("Classifier", 100, max_samples=size).fit, X, y)
    yield Case(f"sequential bags of {size:,}", sequential, "uniform bags", uniform, 1 / 1.5)
