"""`learn(rows, weights, round)` returns a member's output for every row and class."""

import numpy as np


def adaboost_m1(learn, y, weights, n_rounds, rate):
    errors, votes, rows = [], 0, np.arange(len(y))
    for index in range(n_rounds):
        weights = weights / weights.sum()
        output = learn(rows, weights, index)
        predicted = output.argmax(axis=1)
        error = weights[predicted != y].sum()
        if error >= 0.5 - 1e-12:
            break
        errors.append(error)
        if error == 0:
            return errors, predicted
        beta = (error / (1 - error)) ** rate
        votes = votes + np.log(1 / beta) * np.eye(output.shape[1])[predicted]
        weights = np.where(predicted == y, weights * beta, weights)
    return errors, np.argmax(votes, axis=1) if errors else None


def rusboost(learn, samples, y, weights, rate):
    is_own = np.eye(y.max() + 1, dtype=bool)[y]
    start = ~is_own * (weights / np.bincount(y, weights)[y])[:, None]
    D = start = start / start.sum()
    errors, votes = [], 0
    for index, rows in enumerate(samples):
        row_weights = D[rows].sum(axis=1)
        h = learn(rows, row_weights / np.bincount(y[rows], row_weights)[y[rows]], index)
        m = h[is_own][:, None] - h
        error = (D * (1 - m)).sum() / 2
        if error >= 0.5 - 1e-12:
            D = start
            continue
        a = rate * np.log((1 - error) / max(error, 1e-10))
        errors.append(error)
        votes = votes + a * h
        D = D * np.exp(-a * (1 + m) / 2)
        D /= D.sum()
    return errors, votes
