"""Scores and predictions on purged folds."""

from typing import Any

import numpy as np

from spanlearn._inputs.scalars import check_choice
from spanlearn._types import Array, Floats, Ints
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import METHODS, respond, with_gaps
from spanlearn.evaluation.runner import Experiment, fit_fold, score_fold
from spanlearn.evaluation.sample import Sample
from spanlearn.validation.splitters import CombinatorialPurgedKFold


def purged_cross_val_score(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Floats:
    """The score of each purged fold. An error in a fold is raised.

    Parameters
    ----------
    estimator : any estimator, Pipeline or search
        Its parts that take spans or weights get them, with metadata routing on or off.
    spans : Spans or t1 Series
        Required.
    sample_weight : array, optional
        Weights both the fit and the score.
    cv : int or splitter
        A number of `PurgedKFold` folds. A splitter from elsewhere is used as it is, unpurged.
    scoring : str or scorer, optional
        The default is accuracy for a classifier, and R² for a regressor.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> sl.purged_cross_val_score(sl.SequentialForestClassifier(), X, y, spans=spans).shape
    (5,)
    """
    experiment = Experiment(estimator, Sample.read(X, y, sample_weight, spans), cv, n_jobs, verbose)
    return fold_scores(experiment, experiment.scorer(scoring, "accuracy"))


def fold_scores(experiment: Experiment, scorer: Any) -> Floats:
    arguments = ((*fold, scorer) for fold in experiment.folds())
    return np.array(list(experiment.run(score_fold, arguments)))


def purged_cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    method: str = "predict",
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Array:
    """Each row's prediction from a purged fold. Parameters are as in `purged_cross_val_score`.

    Returns
    -------
    An array in the order of X. Combinatorial splits add a second axis, for the backtest paths.
    Class columns come last, in sorted order. A row that is never tested is NaN, or None for text.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> forest, cv = sl.SequentialForestClassifier(10), sl.CombinatorialPurgedKFold(6, 2)
    >>> sl.purged_cross_val_predict(forest, X, y, spans=spans, cv=cv).shape
    (500, 5)
    """
    experiment = Experiment(estimator, Sample.read(X, y, sample_weight, spans), cv, n_jobs, verbose)
    check_choice(method, "method", *METHODS)
    arguments = ((*fold, method, experiment.classes) for fold in experiment.folds())
    folds = list(experiment.run(_predict_fold, arguments))
    # A row's first test goes to the first path, its second to the second, and so on.
    times_tested = np.zeros(len(experiment.sample.y), dtype=np.int64)
    paths = []
    for test, _ in folds:
        paths.append(times_tested[test])
        times_tested[test] += 1
    values = np.concatenate([values for _, values in folds])
    shape = (len(times_tested), int(times_tested.max()), *values.shape[1:])
    predictions = (
        with_gaps(values, shape) if np.ptp(times_tested) else np.empty(shape, values.dtype)
    )
    predictions[np.concatenate([test for test, _ in folds]), np.concatenate(paths)] = values
    has_paths = shape[1] > 1 or isinstance(experiment.cv, CombinatorialPurgedKFold)
    return predictions if has_paths else predictions[:, 0]


def _predict_fold(
    fitter: Fitter, sample: Sample, train: Ints, test: Ints, method: str, classes: Array | None
) -> tuple[Ints, Array]:
    model, tested = fit_fold(fitter, sample, train, test)
    return test, respond(model, method, tested.X, classes)
