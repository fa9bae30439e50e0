"""Walk-forward prediction that waits for each label to end."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from spanlearn._inputs.features import read_features
from spanlearn._inputs.rows import take_rows
from spanlearn._inputs.scalars import check_choice
from spanlearn._inputs.targets import read_classes
from spanlearn._parallel import progress
from spanlearn._types import Array, Ints
from spanlearn.evaluation.responses import METHODS, with_gaps
from spanlearn.evaluation.sample import Sample
from spanlearn.online.scw import SCWClassifier
from spanlearn.spans.spans import as_spans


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
    estimator : anything with `partial_fit`
        For `SCWClassifier` the whole walk is one call into Rust.
    spans : Spans or t1 Series
        Required.

    Returns
    -------
    An array in the order of X. A row that starts before any label ends is NaN, or None for text.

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
    known = np.searchsorted(spans.arrays.end[by_end], spans.arrays.start[by_start])
    queries, known = by_start[known > 0], known[known > 0]
    if not len(queries):
        raise ValueError("No label ends before another starts, so nothing can be predicted.")
    if type(estimator) is SCWClassifier:
        values = _walk_natively(clone(estimator), sample, by_end, queries, known, method)
    else:
        values = _walk(clone(estimator), sample, by_end, queries, known, method, verbose)
    predictions = with_gaps(values, (len(spans), *values.shape[1:]))
    predictions[queries] = values
    return predictions


def _walk_natively(
    model: SCWClassifier, sample: Sample, by_end: Ints, queries: Ints, known: Ints, method: str
) -> Array:
    X = read_features(model, sample.X, reset=True, accept_sparse=True)
    model._begin(read_classes(sample.y, None)[0])
    sample = Sample(X, sample.y, sample.weights, None)
    if (by_end[1:] < by_end[:-1]).any():
        sample = sample.take(by_end)
        places = np.empty_like(by_end)
        places[by_end] = np.arange(len(by_end))
        queries = places[queries]
    batch = model._batch(sample.X, sample.y, sample.weights)
    scores, sharpness = model._model.prequential(
        model._rule(), batch, queries.astype(np.uint32), known.astype(np.uint32)
    )
    return model._respond(method, scores, sharpness[:, np.newaxis])


def _walk(
    model: Any, sample: Sample, by_end: Ints, queries: Ints, known: Ints, method: str, verbose: int
) -> Array:
    params = {"classes": read_classes(sample.y, None)[0]} if is_classifier(model) else {}
    steps, firsts = np.unique(known, return_index=True)
    values, n_learned = [], 0
    with progress(verbose, len(steps), "step") as report:
        for n_known, rows in zip(steps, np.split(queries, firsts[1:]), strict=True):
            ended = sample.take(by_end[n_learned:n_known], spans=False)
            if ended.weights is not None:
                params["sample_weight"] = ended.weights
            if ended.weights is None or ended.weights.any() or not n_learned:
                model.partial_fit(ended.X, ended.y, **params)
            n_learned = n_known
            values.append(getattr(model, method)(take_rows(sample.X, rows)))
            report(len(values))
    return np.concatenate(values)
