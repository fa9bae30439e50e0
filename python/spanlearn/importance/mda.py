"""Mean decrease in accuracy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_integer, draw_seeds
from spanlearn._trees import native_trees
from spanlearn._types import Floats, Ints, RandomState
from spanlearn.evaluation.forecasts import Answer
from spanlearn.evaluation.runner import Experiment, Fold, Problem
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.evidence.outcomes import Outcomes
from spanlearn.evidence.skill import difference
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.summary import FoldImportance, Importance, agreement

MAX_REPEATS = 10_000


@documented()
def mean_decrease_accuracy(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    clusters: Any = None,
    n_repeats: int = 1,
    relative: bool = False,
    params: dict[str, Any] | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """Measure how much each fold's score drops when a feature is shuffled in its test rows.

    The p-value does not come from the score. It is that of `skill_test`, for the part of the
    forecast that the shuffle takes away, so it also finds features whose effect is weak.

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
    %(n_repeats)s
    relative : bool, default=False
        Divide each drop by the distance from the shuffled score to a perfect one.
    %(params)s
    random_state : int, Generator or RandomState, optional
        The seed of the shuffles. The estimator keeps its own.
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    %(importances)s

    See Also
    --------
    single_feature_importance : The score of each feature on its own.

    References
    ----------
    Breiman, "Random forests", *Machine Learning* (2001); López de Prado, *Advances in Financial
    Machine Learning* (2018), chapter 8.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(n_redundant=0, random_state=0)
    >>> forest = sl.SequentialForestClassifier(random_state=0)
    >>> mda = sl.mean_decrease_accuracy(forest, X, y, spans=spans, random_state=0)
    >>> mda.index[mda["p_adjusted"] < 0.01].tolist()
    ['informative_0', 'informative_1', 'informative_2']
    """
    X, names = read_table(X)
    names, groups = read_groups(clusters, names)
    sample = Sample.read(X, y, sample_weight, spans, params)
    experiment = Experiment(estimator, sample, cv, n_jobs, verbose)
    shuffles = Shuffles(experiment.scorer(scoring, "neg_log_loss"), groups, n_repeats, relative)
    outcomes = Outcomes(experiment)
    importance = Importance(outcomes, names)
    for result in experiment.run(shuffles.tasks(experiment, outcomes, random_state)):
        importance.add(result)
    return importance.table()


@dataclass(frozen=True, eq=False)
class Shuffles:
    scorer: Scorer
    groups: list[Ints]
    n_repeats: int
    relative: bool = False

    def __post_init__(self) -> None:
        check_integer(self.n_repeats, "n_repeats", 1, MAX_REPEATS)

    def tasks(
        self, experiment: Experiment, outcomes: Outcomes, random_state: RandomState
    ) -> Iterator["ShuffleFold"]:
        seeds = draw_seeds(random_state, experiment.n_folds).tolist()
        for fold, seed in zip(experiment.folds(), seeds, strict=True):
            yield ShuffleFold(fold, self, outcomes.fold_targets(fold), seed)


@dataclass(frozen=True, eq=False)
class Shuffled:
    test: Sample
    intact: Answer
    score: float
    drops: FoldImportance


@dataclass(frozen=True, eq=False)
class ShuffleFold:
    fold: Fold
    shuffles: Shuffles
    targets: Floats
    seed: int

    def __call__(self, problem: Problem) -> FoldImportance:
        return self.measure(problem, problem.fit(self.fold)).drops

    def measure(self, problem: Problem, model: Any) -> Shuffled:
        scorer, groups, n_repeats = (
            self.shuffles.scorer,
            self.shuffles.groups,
            self.shuffles.n_repeats,
        )
        test = problem.sample.take(self.fold.test, spans=scorer.needs_spans)
        score, random = scorer.on(test), np.random.default_rng(self.seed)
        drops, agreements = np.zeros(len(groups)), np.zeros((len(groups), *self.targets.shape[:2]))
        for _ in range(n_repeats):
            answers = self._answers(problem, model, test.X, random.permutation(len(test.y)))
            intact = next(answers)
            intact_score, intact_output = score(intact), intact.output
            for group, shuffled in enumerate(answers):
                drops[group] += (intact_score - score(shuffled)) / n_repeats
                change = difference(intact_output, shuffled.output)
                agreements[group] += agreement(change, self.targets)
        if self.shuffles.relative:
            drops = _relative(drops, scorer.best(test) - intact_score + drops)
        return Shuffled(
            test, intact, intact_score, FoldImportance(self.fold.test, drops, agreements)
        )

    def _answers(self, problem: Problem, model: Any, X: Any, donors: Ints) -> Iterator[Answer]:
        """The answer for X as it is, then for each group with its columns taken from `donors`."""
        groups = self.shuffles.groups
        trees = native_trees(model) if self.shuffles.scorer.needs_only_output(model) else None
        if trees is None:
            yield Answer(model, X, problem.classes)
            yield from (Answer(model, X, problem.classes) for X in _shuffle(X, donors, groups))
            return
        for output in trees.shuffled_outputs(X, donors, [[], *groups]):
            yield Answer.known(output, X, problem.classes, getattr(model, "classes_", None))


def _relative(drops: Floats, room: Floats) -> Floats:
    if (drops[room == 0] != 0).any():
        raise ValueError(
            "A shuffled fold scored perfectly, so its ratio is infinite. Use relative=False."
        )
    return drops / np.where(room == 0, 1.0, room)


def _shuffle(X: Any, donors: Ints, groups: list[Ints]) -> Iterator[Any]:
    """Shuffles one copy of the test rows, a group at a time, and puts each group back."""
    is_frame = isinstance(X, pd.DataFrame)
    if is_frame and set(X.dtypes) != {np.dtype(np.float64)}:
        for columns in groups:
            shuffled = X.copy(deep=False)
            for column in columns:
                shuffled.isetitem(column, X.iloc[:, column].array.take(donors))
            yield shuffled
        return
    values = np.array(X)
    for columns in groups:
        intact = values[:, columns]
        values[:, columns] = intact[donors]
        yield pd.DataFrame(values, X.index, X.columns, copy=False) if is_frame else values
        values[:, columns] = intact
