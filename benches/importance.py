"""Importance on the example's panel: 100 trees of 10,000 draws, on 5 purged folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import daal4py.mb
import numpy as np
import shap
import treelite
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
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


def shap_cases(X: np.ndarray, y: np.ndarray, returns: np.ndarray) -> Iterator[Case]:
    options: dict[str, Any] = {"max_samples": 10_000, "max_features": "sqrt", "random_state": 0}
    rows, few = X[::600], X[::6000]
    for name, forest, target, speed_up in (
        ("full classification", sl.SequentialForestClassifier(10, **options), y, 30),
        ("depth 6", sl.SequentialForestClassifier(100, max_depth=6, **options), y, 2),
        ("full regression", sl.SequentialForestRegressor(10, **options), returns, 30),
    ):
        ours = partial(forest.set_params(bootstrap="uniform").fit(X, target).shap_values, rows)
        peer = partial(shap.TreeExplainer(forest.to_shap()).shap_values, few)
        yield Case(
            f"SHAP of {name} trees, a row", ours, "shap", peer, speed_up, len(rows), len(few)
        )
    # intelex cannot read our trees, so it explains scikit-learn's, grown with the same settings.
    trees = treelite.sklearn.import_model(RandomForestRegressor(10, **options).fit(X, returns))
    peer = partial(daal4py.mb.convert_model(trees).predict, few, pred_contribs=True)
    yield Case("the same", ours, "intelex", peer, 10, len(rows), len(few))


def cases() -> Iterator[Case]:
    X, y, returns, spans = real_rows(10**6)
    folds = list(sl.PurgedKFold(spans=spans).split(X))
    forest = sl.SequentialForestClassifier(max_samples=10_000, random_state=0)
    peer = RandomForestClassifier(max_samples=10_000, random_state=0)
    mda = partial(sl.mean_decrease_accuracy, X=X, y=y, spans=spans)
    loop = partial(permutation_loop, peer, X, y, folds[2:3])
    yield Case("MDA with fits, a fold", partial(mda, forest), "scikit-learn", loop, 20, 5, 1)
    sfi = partial(sl.single_feature_importance, forest, X, y, spans=spans)
    loop = partial(single_feature_loop, peer, X[:, ::5], y, folds[2])
    yield Case("SFI, a feature and fold", sfi, "scikit-learn", loop, 100, 5 * X.shape[1], 4)
    study = partial(sl.study, X, y, spans=spans, estimator=forest, random_state=0)
    once = partial(sl.purged_cross_val_score, forest, X, y, spans=spans, scoring="neg_log_loss")
    yield Case("a whole study", study, "one cross-validation", once, 1 / 5)
    purged = sl.PurgedForestClassifier(random_state=0)
    study = partial(sl.study, X, y, spans=spans, random_state=0)
    once = partial(sl.purged_cross_val_score, purged, X, y, spans=spans, scoring="neg_log_loss")
    yield Case("a whole study, default model", study, "one cross-validation", once, 1 / 5)
    linear = LogisticRegression()
    # Its fits take very different times from fold to fold, so the peer does them all too.
    loop = partial(permutation_loop, linear, X, y, folds)
    yield Case(
        "MDA of a logistic regression, a fold", partial(mda, linear), "scikit-learn", loop, 1, 5
    )
    yield from shap_cases(X, y, returns)
