"""Single-feature importance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._trees import outputs_alone
from spanlearn._types import Floats, Ints
from spanlearn.evaluation.forecasts import Answer
from spanlearn.evaluation.runner import Experiment, Problem
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.evidence.outcomes import Outcomes
from spanlearn.evidence.skill import ForecastFold
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.summary import FoldImportance, Importance, agreement


@documented()
def single_feature_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    clusters: Any = None,
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Score the estimator on each feature, or each cluster of features, alone.

    The p-value does not come from the score. It is that of `skill_test`, for the forecast from
    that feature alone, so it also finds features whose effect is weak.

    Parameters
    ----------
    %(estimator)s
    %(X)s
    %(y)s
    %(spans)s
    %(fold_weight)s
    %(cv)s
    %(scoring)s
    %(clusters)s
    %(params)s
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    %(importances)s

    See Also
    --------
    mean_decrease_accuracy : What each feature adds to all the others.

    References
    ----------
    López de Prado, *Advances in Financial Machine Learning* (2018), chapter 8.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(n_redundant=0, random_state=0)
    >>> forest = sl.SequentialForestClassifier(20, max_depth=2, random_state=0)
    >>> sfi = sl.single_feature_importance(forest, X, y, spans=spans)
    >>> sfi["mean"].idxmax().startswith("informative")
    True
    """
    X, names = read_table(X)
    names, groups = read_groups(clusters, names)
    sample = Sample.read(X, y, sample_weight, spans, params)
    experiment = Experiment(estimator, sample, cv, n_jobs, verbose)
    scorer = experiment.scorer(scoring, "neg_log_loss")
    return measure_alone(experiment, Outcomes(experiment), scorer, names, groups).table()


def measure_alone(
    experiment: Experiment, outcomes: Outcomes, scorer: Scorer, names: pd.Index, groups: list[Ints]
) -> Importance:
    # Native trees share a fold's bags and bins among its groups. Other fits spread over the cores.
    is_shared = experiment.problem.fitter.is_native
    batches = [groups] if is_shared else [[columns] for columns in groups]

    def tasks() -> Iterator[AloneFold]:
        for fold in experiment.folds():
            forecast = ForecastFold(fold, outcomes.reference_rows(fold))
            targets = outcomes.fold_targets(fold)
            yield from (AloneFold(forecast, batch, scorer, targets) for batch in batches)

    importance = Importance(outcomes, names)
    for result in experiment.run(tasks(), len(batches)):
        importance.add(result)
    return importance


@dataclass(frozen=True, eq=False)
class AloneFold:
    forecast: ForecastFold
    groups: list[Ints]
    scorer: Scorer
    targets: Floats

    def __call__(self, problem: Problem) -> FoldImportance:
        rows = self.forecast.fold.test
        test = problem.sample.take(rows, self.groups[0], spans=self.scorer.needs_spans)
        score, scores = self.scorer.on(test), np.zeros(len(self.groups))
        agreements = np.zeros((len(self.groups), *self.targets.shape[:2]))
        for group, (answer, usual) in enumerate(self._answers(problem, test)):
            scores[group] = score(answer)
            centred = self.forecast.centre(problem, answer.output, usual.output)
            agreements[group] = agreement(centred, self.targets)
        return FoldImportance(rows, scores, agreements)

    def _answers(self, problem: Problem, test: Sample) -> Iterator[tuple[Answer, Answer]]:
        """For each group, the answers for the test rows and for the reference rows."""
        fold, reference = self.forecast.fold, self.forecast.reference
        estimator, outputs = problem.estimator, None
        if problem.fitter.is_native and self.scorer.needs_only_output(estimator):
            train = problem.training_rows(fold)
            X = problem.sample.features(np.r_[fold.test, reference])
            outputs = outputs_alone(estimator, train, X, self.groups)
        if outputs is None:
            for columns in self.groups:
                model = problem.fit(fold, columns)
                yield (
                    problem.answer(model, fold.test, columns),
                    problem.answer(model, reference, columns),
                )
            return
        seen = None if problem.classes is None else np.unique(train.y)
        for output in outputs:
            tested, usual = np.split(output, [len(fold.test)])
            yield (
                Answer.known(tested, test.X, problem.classes, seen),
                Answer.known(usual, None, problem.classes, seen),
            )
