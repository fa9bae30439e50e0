import numpy as np
from scipy import stats


def mean_test(values, start, end, weights=None, inflation=1):
    """The mean, its standard error and the p-value, from the matrix of all pairs."""
    weights = np.ones(len(values)) if weights is None else weights
    weights = weights / weights.sum()
    overlaps = (start[:, None] <= end) & (start <= end[:, None])
    mean = weights @ values
    deviations = weights * (values - mean)
    variance = inflation * max(deviations @ overlaps @ deviations, deviations @ deviations)
    share = weights @ overlaps @ weights
    stderr = np.sqrt(variance / (1 - share))
    return mean, stderr, stats.t.sf(mean / stderr, 1 / share - 1)


def correlation_terms(x, y, weights):
    """Each row's part of the weighted correlation."""
    x, y = (values - np.average(values, weights=weights) for values in (x, y))
    return x * y / np.sqrt(np.average(x**2, weights=weights) * np.average(y**2, weights=weights))


def rank_correlations(signal, outcome, dates, weights):
    """By date, for the dates on which both sides vary."""
    found = {}
    for date in np.unique(dates):
        rows = (dates == date) & (weights > 0)
        x, y = stats.rankdata(signal[rows]), stats.rankdata(outcome[rows])
        if len(set(x)) > 1 and len(set(y)) > 1:
            found[date] = np.average(correlation_terms(x, y, weights[rows]), weights=weights[rows])
    return found


def holm(p_values):
    ordered = sorted(p_values)
    steps = [(len(ordered) - place) * p for place, p in enumerate(ordered)]
    return np.array([min(1, max(steps[: ordered.index(p) + 1])) for p in p_values])
