import numpy as np


def locate(start, end, bars):
    """Each span's first and last bar."""
    return (bars < start[:, None]).sum(axis=1), (bars <= end[:, None]).sum(axis=1) - 1


def indicator(start, end, asset=None):
    """Dense bars by labels. Each asset has its own copy of the bars."""
    bars = np.arange(max(end) + 1)[:, None]
    matrix = (np.asarray(start) <= bars) & (bars <= np.asarray(end))
    if asset is None:
        return matrix
    return np.vstack([matrix & (asset == name) for name in dict.fromkeys(asset)])


def uniqueness(matrix):
    return (matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)).sum(axis=0) / matrix.sum(
        axis=0
    )


def draw_probabilities(matrix, drawn, weights=1):
    counts = matrix[:, list(drawn)].sum(axis=1, keepdims=True)
    chances = np.asarray(weights) * (matrix / (1 + counts)).sum(axis=0) / matrix.sum(axis=0)
    return chances / chances.sum()


def sequence_probability(matrix, draws, weights=1):
    return np.prod(
        [draw_probabilities(matrix, draws[:i], weights)[row] for i, row in enumerate(draws)]
    )


def out_of_bag(start, end, bag):
    matrix = indicator(start, end)
    return ~matrix[matrix[:, bag].any(axis=1)].any(axis=0)


def return_attribution(start, end, asset, close, difference=False):
    weights = np.zeros(len(start))
    for name in set(asset):
        own = asset == name
        earns = indicator(start[own] + 1, end[own])
        returns = np.r_[0, np.diff((close if difference else np.log(close))[:, name])][: len(earns)]
        weights[own] = np.abs(returns / np.maximum(earns.sum(axis=1), 1) @ earns)
    return weights


def time_decay(start, unique, oldest):
    cumulative = np.array([unique[start <= own].sum() for own in start])
    slope = (1 - oldest if oldest >= 0 else 1 / (1 + oldest)) / unique.sum()
    return np.maximum(0, 1 - slope * (unique.sum() - cumulative))


def purged_training_rows(start, end, blocks, embargo):
    """`blocks` holds the rows of each unbroken test block."""
    tested = np.concatenate(blocks)
    windows = [(start[rows].min(), end[rows].max() + embargo) for rows in blocks]
    misses = [
        all(e < low or s > high for low, high in windows) for s, e in zip(start, end, strict=True)
    ]
    return [row for row in np.flatnonzero(misses) if row not in tested]
