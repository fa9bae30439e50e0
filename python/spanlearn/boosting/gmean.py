"""The geometric mean of the recalls."""

from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import check_length
from spanlearn._inputs.targets import read_classes, read_target, read_weights


@documented()
def geometric_mean_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Score predicted classes by the geometric mean of each class's recall.

    A class's recall is the weighted share of its rows that were predicted as that class. The score
    is 0 as soon as one class is never found. `geometric_mean_scorer` is its scorer.

    Parameters
    ----------
    y_true : Series or array of shape (n_labels,)
        The true classes. Only those that occur here with some weight count.
    y_pred : Series or array of shape (n_labels,)
        The predicted classes.
    %(sample_weight)s

    Returns
    -------
    float
        From 0 to 1, where higher is better.

    References
    ----------
    Kubat and Matwin (1997), "Addressing the Curse of Imbalanced Training Sets: One-Sided
    Selection".

    Examples
    --------
    >>> round(sl.geometric_mean_score([0, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 1]), 3)
    0.577
    """
    classes, codes = read_classes(y_true, None, "y_true")
    predicted = read_target(y_pred, None, "y_pred")
    check_length(len(predicted), "y_pred", len(codes), "y_true")
    check_rows(None, y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    if not len(codes):
        raise ValueError("y_true is empty.")
    if (classes.dtype.kind in "biuf") != (predicted.dtype.kind in "biuf"):
        raise TypeError("y_true and y_pred mix text and numbers. Use one kind of label.")
    if predicted.dtype.kind == "f" and (predicted != np.round(predicted)).any():
        raise ValueError("y_pred is continuous. Pass predicted classes, not probabilities.")
    cells = 2 * codes + (classes[codes] == predicted)
    counts = np.bincount(cells, read_weights(sample_weight, len(codes)), 2 * len(classes))
    found, totals = counts[1::2], counts[::2] + counts[1::2]
    recalls = found[totals > 0] / totals[totals > 0]
    return float(np.exp(np.log(recalls).mean())) if recalls.all() else 0.0


geometric_mean_scorer = make_scorer(geometric_mean_score)
geometric_mean_scorer.__doc__ = "`geometric_mean_score` as a scorer, to pass as ``scoring=``."
