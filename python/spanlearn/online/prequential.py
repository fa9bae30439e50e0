"""Walk-forward prediction that waits for each label to end."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from spanlearn._docstrings import documented
from spanlearn._inputs.features import read_features
from spanlearn._inputs.rows import take_rows
from spanlearn._inputs.scalars import check_choice
from spanlearn._inputs.targets import read_classes
from spanlearn._parallel import progress
from spanlearn._types import Array, Ints
from spanlearn.evaluation.responses import METHODS, with_gaps
from spanlearn.evaluation.sample import Sample
from spanlearn.online.native import as_rows, blank_model, respond, rule_of, weigh_stream
from spanlearn.online.scw import SCWClassifier
from spanlearn.spans.spans import as_spans


@documented()
def prequential_predict(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    method: str = "predict",
    sample_weight: Any = None,
    verbose: int = 0,
) -> Array:
    """Predict each row with a model that has learned just the labels that ended before it starts.

    Labels are learned in order of end, then of start, by a clone of the estimator.

    Parameters
    ----------
    estimator : estimator
        Any model that has ``partial_fit``. For `SCWClassifier` the walk is one call into Rust.
    %(X)s
    %(y)s
    %(spans)s
    method : {"predict", "predict_proba", "decision_function"}, default="predict"
        The estimator's method that makes the predictions.
    sample_weight : array of shape (n_labels,), optional
        How much each label counts in learning. One of zero weight is predicted and never learned.
    %(verbose)s

    Returns
    -------
    ndarray of shape (n_labels,) or (n_labels, n_classes)
        The predictions, in the order of X. A row that starts before any label has been learned is
        NaN, or None for text.

    See Also
    --------
    PurgedWalkForward : Refits a batch model as time goes by.

    Examples
    --------
    >>> X, y, spans = [[1.0], [-1.0], [2.0], [-2.0]], [1, 0, 1, 0], sl.Spans(range(4), range(4))
    >>> sl.prequential_predict(sl.SCWClassifier(fit_intercept=False), X, y, spans=spans).tolist()
    [nan, 0.0, 1.0, 0.0]
    """
    for needed in ("partial_fit", check_choice(method, "method", *METHODS)):
        if not hasattr(estimator, needed):
            raise TypeError(
                f"{estimator!r} has no {needed}. For batch models use PurgedWalkForward."
            )
    sample = Sample.read(X, y, sample_weight, spans)
    spans = as_spans(sample.spans)
    by_start = np.argsort(spans.arrays.start, kind="stable")
    by_end = by_start[np.argsort(spans.arrays.end[by_start], kind="stable")]
    learned = by_end if sample.weights is None else by_end[sample.weights[by_end] > 0]
    known = np.searchsorted(spans.arrays.end[learned], spans.arrays.start[by_start])
    queries, known = by_start[known > 0], known[known > 0]
    if not len(queries):
        raise ValueError("No label ends before another starts, so nothing can be predicted.")
    if type(estimator) is SCWClassifier:
        order = by_end
        if sample.weights is not None:
            order = np.r_[learned, np.flatnonzero(sample.weights == 0)]
        values = _walk_natively(clone(estimator), sample, order, queries, known, method)
    else:
        values = _walk(clone(estimator), sample, learned, queries, known, method, verbose)
    predictions = with_gaps(values, (len(spans), *values.shape[1:]))
    predictions[queries] = values
    return predictions


def _walk_natively(
    estimator: SCWClassifier, sample: Sample, order: Ints, queries: Ints, known: Ints, method: str
) -> Array:
    """`order` holds every row, with those that are learned first."""
    X = read_features(estimator, sample.X, reset=True, accept_sparse=True)
    classes, codes = read_classes(sample.y, None)
    weights = weigh_stream(estimator.class_weight, classes, codes, sample.weights)
    if (order[1:] < order[:-1]).any():
        X, codes = take_rows(X, order), codes[order]
        weights = None if weights is None else weights[order]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        queries = places[queries]
    scores, sharpness = blank_model(estimator, X, classes).prequential(
        rule_of(estimator),
        as_rows(X),
        codes,
        weights,
        queries=queries.astype(np.uint32),
        known=known.astype(np.uint32),
    )
    return respond(method, classes, scores, sharpness[:, np.newaxis])


def _walk(
    model: Any, sample: Sample, learned: Ints, queries: Ints, known: Ints, method: str, verbose: int
) -> Array:
    params = {"classes": read_classes(sample.y, None)[0]} if is_classifier(model) else {}
    steps, firsts = np.unique(known, return_index=True)
    values, n_learned = [], 0
    with progress(verbose, len(steps), "step") as report:
        for n_known, rows in zip(steps, np.split(queries, firsts[1:]), strict=True):
            ended = sample.take(learned[n_learned:n_known], spans=False)
            if ended.weights is not None:
                params["sample_weight"] = ended.weights
            model.partial_fit(ended.X, ended.y, **params)
            n_learned = n_known
            values.append(getattr(model, method)(take_rows(sample.X, rows)))
            report(len(values))
    return np.concatenate(values)
