"""Importance on the example's panel: 100 trees of 10,000 draws, on 5 purged folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

import spanlearn as sl
from benches.harness import Case
from benches.inputs import real_rows


def permutation_loop(model: Any, X: np.ndarray, y: np.ndarray, folds: list[Any]) -> None:
    for train, test in folds:
        model.fit(X[train], y[train])
        permutation_importance(model, X[test], y[test], scoring="neg_log_loss", n_repeats=1)


def single_feature_loop(model: Any, X: np.ndarray, y: np.ndarray, fold: Any) -> None:
    train, test = fold
    for column in np.split(X, X.shape[1], axis=1):
        get_scorer("neg_log_loss")(model.fit(column[train], y[train]), column[test], y[test])


def cases() -> Iterator[Case]:
    X, y, _, spans = real_rows(10**6)
    folds = list(sl.PurgedKFold(spans=spans).split(X))
    forest = sl.SequentialForestClassifier(max_samples=10_000, random_state=0)
    peer = RandomForestClassifier(max_samples=10_000, random_state=0)
    mda = partial(sl.mean_decrease_accuracy, X=X, y=y, spans=spans)
    loop = partial(permutation_loop, peer, X, y, folds[2:3])
    yield Case("MDA with fits, a fold", partial(mda, forest), "scikit-learn", loop, 15, 5, 1)
    sfi = partial(sl.single_feature_importance, forest, X, y, spans=spans)
    loop = partial(single_feature_loop, peer, X, y, folds[2])
    yield Case("SFI, a fold", sfi, "scikit-learn", loop, 15, 5, 1)
    linear = LogisticRegression()
    loop = partial(permutation_loop, linear, X, y, folds)
    yield Case(
        "MDA of a logistic regression, a fold", partial(mda, linear), "scikit-learn", loop, 1, 5
    )
