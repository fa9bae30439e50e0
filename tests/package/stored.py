"""One small object of each stored class, and what each must still do when loaded.

`python -m tests.package.stored FOLDER` writes the pickles of a release. Those of a past release
never change. Run it on the lowest supported pandas and NumPy, whose pickles all later ones read.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import spanlearn as sl

FOLDER = Path(__file__).with_name("pickles")
ROWS = np.arange(40)
X = np.c_[ROWS * 7 % 11, ROWS * 5 % 13 - 6.0]
Y = np.where(X[:, 0] + X[:, 1] + ROWS % 5 > 7, "up", "down")
BARS = pd.date_range("2020", periods=44, tz="UTC")
SPANS = sl.Spans(BARS[ROWS], BARS[ROWS + 2], bars=BARS, asset=np.where(ROWS % 2, "a", "b"))


def make():
    seeded = {"n_estimators": 3, "random_state": 0}
    # Members of our own keep these pickles free of scikit-learn's, which it does not promise.
    trees = sl.SequentialForestRegressor(**seeded)
    objects = [
        SPANS,
        sl.triple_barrier(pd.Series(100 + X[:, 0], BARS[ROWS]), horizon=3, width=0.05),
        sl.PurgedKFold(spans=SPANS),
        sl.CombinatorialPurgedKFold(spans=SPANS),
        sl.PurgedWalkForward(spans=SPANS),
        sl.SequentialBootstrapSampler(random_state=0).fit(X, Y, SPANS),
        sl.SequentialForestClassifier(**seeded).fit(X, Y, spans=SPANS),
        sl.SequentialForestRegressor(bootstrap="uniform", **seeded).fit(X, ROWS),
        sl.SequentialBaggingClassifier(sl.SCWClassifier(covariance="diagonal"), **seeded).fit(
            X, Y, spans=SPANS
        ),
        sl.SequentialBaggingRegressor(trees, **seeded).fit(X, ROWS, spans=SPANS),
        sl.AdaBoostM1Classifier(**seeded).fit(X, Y),
        sl.RUSBoostClassifier(sl.SCWClassifier(), **seeded).fit(X, Y),
        sl.SCWClassifier().fit(X, Y),
        sl.study(X, Y, spans=SPANS, random_state=0),
        sl.PurgedForestClassifier(5, random_state=0).fit(X, Y, spans=SPANS),
        sl.PurgedForestRegressor(5, random_state=0).fit(X, X[:, 0], spans=SPANS),
        # Fitted, it would hold another library's model.
        sl.PurgedEarlyStopping(None, validation_fraction=0.3),
        sl.mean_test(X, spans=SPANS),
        sl.skill_test(sl.SCWClassifier(), X, Y, spans=SPANS),
        sl.information_coefficient(*X.T, spans=sl.Spans(ROWS // 2, ROWS // 2, asset=ROWS % 2)),
        sl.backtest(
            X[:38, 1] / 6,
            pd.DataFrame(100 + X, BARS[ROWS], ["a", "b"]),
            spans=SPANS[:38],
            cost=0.01,
        ),
        sl.probability_of_overfitting(X, n_groups=4),
    ]
    return {type(item).__name__: item for item in objects}


def behaviour(item):
    """Numbers that depend on all of an object's state."""
    if isinstance(item, sl.Spans):
        parts = [sl.concurrency(item)[["a", "b"]], (item.end - BARS[0]).days]
    elif isinstance(item, sl.Labels):
        parts = [item.y, item.returns, item.barrier.cat.codes, sl.concurrency(item.spans)]
    elif isinstance(item, sl.Study):
        parts = [item.overlap, item.scores, item.importance]
    elif hasattr(item, "p_value"):
        parts = [item.estimate, item.stderr, item.p_value]
    elif isinstance(item, sl.Backtest):
        parts = [item.positions, item.summary()]
    elif isinstance(item, sl.Overfitting):
        parts = [item.ranks, item.probability]
    elif isinstance(item, sl.PurgedEarlyStopping):
        parts = [item.validation_fraction]
    elif hasattr(item, "split"):
        parts = [item.summary()]
    elif hasattr(item, "sample_indices_"):
        parts = [item.sample_indices_]
    else:
        item = item.partial_fit(X, Y) if hasattr(item, "partial_fit") else item
        parts = [
            getattr(item, "predict_proba", item.predict)(X),
            getattr(item, "estimators_samples_", []),
        ]
    return np.concatenate([np.ravel(part) for part in parts]).tolist()


if __name__ == "__main__":
    folder = FOLDER / sys.argv[1]
    folder.mkdir(parents=True)
    for name, item in make().items():
        stored = pickle.dumps(item, protocol=4)
        expected = behaviour(pickle.loads(stored))
        (folder / f"{name}.pickle").write_bytes(stored + pickle.dumps(expected, protocol=4))
