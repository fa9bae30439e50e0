"""The models in `pickles/format_1.pickle`, which version 0.1.0 wrote by running this module."""

import itertools
import pickle
from pathlib import Path

import numpy as np
from scipy import sparse

import spanlearn as sl

PATH = Path(__file__).with_name("pickles") / "format_1.pickle"
ROWS = np.arange(90)
X = np.column_stack([ROWS * step % 17 - 4.0 for step in (3, 5, 7, 11, 13)] + [ROWS // 60])
Y = (X[:, 0] > 3).astype(int) + (X[:, 1] > 6)


def behaviour(model):
    """What a model says now, and after more rows, dense and sparse, that are larger."""
    numbers = []
    for rows in (2 * X, sparse.csr_array(3 * X), X):
        numbers += [
            model.coef_,
            model.intercept_,
            model.covariance_,
            model.predict_proba(rows)[55:65],
        ]
        numbers += [model.n_updates_, model.n_mistakes_]
        model.partial_fit(rows, Y)
    return np.concatenate([np.ravel(part) for part in numbers]).tolist()


if __name__ == "__main__":
    stored = [
        pickle.dumps(
            sl.SCWClassifier(
                covariance=covariance,
                scale=scale,
                fit_intercept=scale == (forgetting > 0),
                forgetting=forgetting,
            ).fit(X[:50], Y[:50]),
            protocol=4,
        )
        for covariance, scale, forgetting in itertools.product(
            ["full", "diagonal"], [True, False], [0, 0.01]
        )
    ]
    PATH.write_bytes(pickle.dumps([(s, behaviour(pickle.loads(s))) for s in stored], protocol=4))
