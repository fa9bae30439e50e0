"""Scores and predictions on purged folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_choice
from spanlearn._types import Array, Floats, Ints
from spanlearn.evaluation.forecasts import Answer
from spanlearn.evaluation.responses import METHODS, respond, with_gaps
from spanlearn.evaluation.runner import Experiment, Fold, Problem
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.validation.splitters import CombinatorialPurgedKFold


@documented()
def purged_cross_val_score(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Floats:
    """Score an estimator on folds whose training labels never overlap the tested ones.

    An error in a fold is raised, and never turned into a score.

    Parameters
    ----------
    %(estimator)s
    %(X)s
    %(y)s
    %(spans)s
    %(fold_weight)s
    %(cv)s
    scoring : str or scorer, optional
        Any scikit-learn scorer, or "rank_ic" for the mean rank correlation within the dates of a
        panel. The default is accuracy for a classifier, and R² for a regressor.
    %(params)s
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    ndarray of shape (n_folds,)
        The score of each fold.

    See Also
    --------
    skill_test : Whether the forecasts have any skill, with a p-value.

    References
    ----------
    López de Prado, *Advances in Financial Machine Learning* (2018), chapter 7.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> sl.purged_cross_val_score(sl.SequentialForestClassifier(), X, y, spans=spans).shape
    (5,)
    """
    sample = Sample.read(X, y, sample_weight, spans, params)
    experiment = Experiment(estimator, sample, cv, n_jobs, verbose)
    return fold_scores(experiment, experiment.scorer(scoring, "accuracy"))


def fold_scores(experiment: Experiment, scorer: Scorer) -> Floats:
    return np.array(list(experiment.run(ScoreFold(fold, scorer) for fold in experiment.folds())))


@dataclass(frozen=True, eq=False)
class ScoreFold:
    fold: Fold
    scorer: Scorer

    def __call__(self, problem: Problem) -> float:
        test = problem.sample.take(self.fold.test, spans=self.scorer.needs_spans)
        score = self.scorer.on(test)
        return score(Answer(problem.fit(self.fold), test.X, problem.classes))


@documented()
def purged_cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    method: str = "predict",
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Array:
    """Predict each row with a model that saw no label that overlaps it.

    Parameters
    ----------
    %(estimator)s
    %(X)s
    %(y)s
    %(spans)s
    %(sample_weight)s
    %(cv)s
    method : str, default="predict"
        The estimator's method to call: "predict", "predict_proba", "predict_log_proba" or
        "decision_function".
    %(params)s
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    ndarray of shape (n_labels,), (n_labels, n_classes) or (n_labels, n_paths, ...)
        The predictions in the order of X. Combinatorial folds add a second axis, for their
        backtest paths. Class columns come last, in sorted order. A row that is never tested is
        NaN, or None for text.

    See Also
    --------
    bet_size : Turn these probabilities into bets.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> forest, cv = sl.SequentialForestClassifier(10), sl.CombinatorialPurgedKFold(6, 2)
    >>> sl.purged_cross_val_predict(forest, X, y, spans=spans, cv=cv).shape
    (500, 5)
    """
    sample = Sample.read(X, y, sample_weight, spans, params)
    experiment = Experiment(estimator, sample, cv, n_jobs, verbose)
    check_choice(method, "method", *METHODS)
    folds = list(experiment.run(PredictFold(fold, method) for fold in experiment.folds()))
    # A row's first test goes to the first path, its second to the second, and so on.
    times_tested = np.zeros(len(sample.y), dtype=np.int64)
    paths = []
    for fold in folds:
        paths.append(times_tested[fold.rows])
        times_tested[fold.rows] += 1
    values = np.concatenate([fold.values for fold in folds])
    shape = (len(times_tested), int(times_tested.max()), *values.shape[1:])
    predictions = (
        with_gaps(values, shape) if np.ptp(times_tested) else np.empty(shape, values.dtype)
    )
    predictions[np.concatenate([fold.rows for fold in folds]), np.concatenate(paths)] = values
    has_paths = shape[1] > 1 or isinstance(experiment.cv, CombinatorialPurgedKFold)
    return predictions if has_paths else predictions[:, 0]


@dataclass(frozen=True, eq=False)
class Predictions:
    rows: Ints
    values: Array


@dataclass(frozen=True, eq=False)
class PredictFold:
    fold: Fold
    method: str

    def __call__(self, problem: Problem) -> Predictions:
        X = problem.sample.features(self.fold.test)
        values = respond(problem.fit(self.fold), self.method, X, problem.classes)
        return Predictions(self.fold.test, values)
