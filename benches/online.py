"""SCW on a noisy stream, where nearly every row updates. Times are per row.

"Same work" turns off whatever scaling or intercept the peer lacks.
"""

from collections.abc import Iterator
from functools import partial

import numba
import numpy as np
from river.linear_model import PAClassifier
from scipy import sparse
from scipy.special import ndtri
from sklearn.linear_model import SGDClassifier

import spanlearn as sl
from benches.harness import Case


@numba.njit(fastmath=True)
def textbook(X: np.ndarray, y: np.ndarray, phi: float) -> np.ndarray:
    """SCW-II with C = 1, straight from the paper."""
    d = X.shape[1]
    mean, covariance, direction = np.zeros(d), np.eye(d), np.empty(d)
    for row in range(len(X)):
        m = v = 0.0
        for i in range(d):
            total = 0.0
            for j in range(d):
                total += covariance[i, j] * X[row, j]
            direction[i] = total
            v += total * X[row, i]
            m += y[row] * mean[i] * X[row, i]
        if phi * np.sqrt(v) <= m:
            continue
        n = v + 0.5
        gamma = phi * np.sqrt((phi * m * v) ** 2 + 4 * n * v * (n + v * phi**2))
        alpha = max(0.0, (gamma - 2 * m * n - phi**2 * m * v) / (2 * (n * n + n * v * phi**2)))
        pull = alpha * v * phi
        beta = alpha * phi / ((np.sqrt(pull**2 + 4 * v) - pull) / 2 + pull)
        for i in range(d):
            mean[i] += alpha * y[row] * direction[i]
            step = beta * direction[i]
            for j in range(d):
                covariance[i, j] -= step * direction[j]
    return mean


def stream(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    X = random.standard_normal((n, d))
    return X, np.where(0.05 * X[:, 0] + random.standard_normal(n) > 0, 1, -1)


def cases() -> Iterator[Case]:
    for d, n, target in ((8, 500_000, 1), (32, 200_000, 2), (128, 50_000, 2), (512, 10_000, 2)):
        X, y = stream(n, d)
        peer = partial(textbook, X, y, ndtri(0.75))
        same = sl.SCWClassifier(scale=False, fit_intercept=False)
        yield Case(
            f"full, {d} features, same work", partial(same.fit, X, y), "numba", peer, target, n
        )
        ours = partial(sl.SCWClassifier().fit, X, y)
        yield Case(f"full, {d} features, defaults", ours, "numba", peer, units=n)

    # SGD fits an intercept too, and scales nothing.
    sgd = SGDClassifier(max_iter=1, tol=None)
    streams = {
        f"{d} features": stream(n, d) for d, n in ((8, 500_000), (32, 200_000), (512, 50_000))
    }
    for d in (10**4, 10**5, 10**6):
        X = sparse.random_array((200_000, d), density=50 / d, format="csr", rng=0)
        streams[f"50 non-zeros of {d:,}"] = X, stream(200_000, 1)[1]
    for name, (X, y) in streams.items():
        for work, scale, target in (("same work", False, 1), ("defaults", True, None)):
            ours = partial(sl.SCWClassifier(covariance="diagonal", scale=scale).fit, X, y)
            peer = partial(sgd.fit, X, y)
            yield Case(
                f"diagonal, {name}, {work}",
                ours,
                "`SGDClassifier`, one epoch",
                peer,
                target,
                len(y),
            )

    X, y = stream(2000, 20)
    model, river = sl.SCWClassifier().fit(X, y), PAClassifier()
    rows = list(zip(np.split(X, len(X)), np.split(y, len(y)), strict=True))
    dicts = [(dict(enumerate(x.tolist())), bool(label > 0)) for x, label in zip(X, y, strict=True)]
    calls = {
        "partial_fit": lambda: [model.partial_fit(x, label) for x, label in rows],
        "predict": lambda: [model.predict(x) for x, _ in rows],
    }
    for name, call in calls.items():
        yield Case(
            f"one-row `{name}`, 20 features",
            call,
            "river's `learn_one`",
            lambda: [river.learn_one(*row) for row in dicts],
            2,
            len(y),
        )
