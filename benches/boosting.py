"""Boosting and bagging on real rows of the example's panel."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from imblearn.ensemble import RUSBoostClassifier
from imblearn.metrics import geometric_mean_score
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, BaggingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import spanlearn as sl
from benches.harness import Case
from benches.inputs import real_rows


def cases() -> Iterator[Case]:
    yield from boosting_cases()
    yield from bagging_cases()


def bagging_cases() -> Iterator[Case]:
    """The peer draws bags of the same size."""
    for n in (100_000, 2000):
        X, y, returns, spans = real_rows(n)
        for name, Ours, Peer, target, member, goal in (
            ("trees", sl.SequentialBaggingClassifier, BaggingClassifier, y, None, 10),
            (
                "regression trees",
                sl.SequentialBaggingRegressor,
                BaggingRegressor,
                returns,
                None,
                10,
            ),
            (
                "logits",
                sl.SequentialBaggingClassifier,
                BaggingClassifier,
                y,
                LogisticRegression(),
                1,
            ),
        ):
            ours = Ours(member, random_state=0).fit(X, target, spans=spans)
            peer = Peer(member, max_samples=ours.max_samples_, random_state=0)
            yield Case(
                f"bagging, 10 {name} on {ours.max_samples_:,} draws of {n:,} × 20",
                partial(ours.fit, X, target, spans=spans),
                "scikit-learn",
                partial(peer.fit, X, target),
                goal,
            )
            if name == "trees":
                yield Case(
                    f"bagging, predict {n:,} rows",
                    partial(ours.predict_proba, X),
                    "scikit-learn",
                    partial(peer.predict_proba, X),
                    2,
                )


def boosting_cases() -> Iterator[Case]:
    for n, target in ((100_000, 30), (2000, 2)):
        X, y, returns, _ = real_rows(n)
        ours, peer = sl.AdaBoostM1Classifier(), AdaBoostClassifier()
        yield Case(
            f"AdaBoost, 50 stumps, {n:,} × 20",
            partial(ours.fit, X, y),
            "scikit-learn",
            partial(peer.fit, X, y),
            target,
        )
        yield Case(
            f"AdaBoost, predict {n:,} rows",
            partial(ours.predict, X),
            "scikit-learn",
            partial(peer.predict, X),
            2,
        )

        is_crash = returns < np.quantile(returns, 0.03)
        ours = sl.RUSBoostClassifier(random_state=0)
        peer = RUSBoostClassifier(
            DecisionTreeClassifier(max_depth=5), n_estimators=20, learning_rate=0.1, random_state=0
        )
        # The peer may stop early, so each side's time is divided by the rounds that it ran.
        n_peer_rounds = len(peer.fit(X, is_crash).estimators_)
        fit, peer_fit = partial(ours.fit, X, is_crash), partial(peer.fit, X, is_crash)
        yield Case(
            f"RUSBoost, 3% minority, {n:,} × 20, a round",
            fit,
            "imbalanced-learn",
            peer_fit,
            min(target, 15),
            100,
            n_peer_rounds,
        )
        ours, peer = (
            partial(score, y, y[::-1]) for score in (sl.geometric_mean_score, geometric_mean_score)
        )
        yield Case(f"G-mean, {n:,} rows", ours, "imbalanced-learn", peer, 2)
