"""Mean decrease in accuracy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._core import MAX_GROUPS
from spanlearn._inputs.scalars import check_integer, draw_seeds
from spanlearn._parallel import n_threads
from spanlearn._types import Floats, Ints, RandomState
from spanlearn.ensemble.forest import Forest, SequentialForestClassifier, SequentialForestRegressor
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import KnownProbabilities, KnownValues
from spanlearn.evaluation.runner import Experiment, fit_fold
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.summary import summarise

MAX_REPEATS = 10_000
_Score = Callable[[Any, Any], float]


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
    random_state: RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """How much each purged fold's score drops when a feature is shuffled in its test rows.

    Parameters that are not listed are as in `purged_cross_val_score`.

    Parameters
    ----------
    scoring : str or scorer, optional
        The default is negative log loss for a classifier, and R² for a regressor.
    clusters : dict of lists of features, optional
        Shuffle each cluster's columns together, with a row for each.
    n_repeats : int
        Shuffles in each fold, averaged.
    relative : bool
        Divide each drop by the distance from the shuffled score to a perfect one.
    random_state : seed
        For the shuffles. The estimator keeps its own.

    Returns
    -------
    `mean` and `stderr` over the folds, with a row for each feature.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(n_redundant=0, random_state=0)
    >>> forest = sl.SequentialForestClassifier(random_state=0)
    >>> mda = sl.mean_decrease_accuracy(forest, X, y, spans=spans, random_state=0)
    >>> mda["mean"].idxmax().startswith("informative")
    True
    """
    X, names = read_table(X)
    names, groups = read_groups(clusters, names)
    experiment = Experiment(estimator, Sample.read(X, y, sample_weight, spans), cv, n_jobs, verbose)
    shuffler = Shuffler(experiment.scorer(scoring, "neg_log_loss"), groups, n_repeats, relative)
    drops = experiment.run(_drops_in_fold, shuffler.arguments(experiment, random_state))
    return summarise(np.array(list(drops)), names)


@dataclass(frozen=True, eq=False)
class Shuffler:
    scorer: Scorer
    groups: list[Ints]
    n_repeats: int
    relative: bool = False

    def __post_init__(self) -> None:
        check_integer(self.n_repeats, "n_repeats", 1, MAX_REPEATS)

    def arguments(
        self, experiment: Experiment, random_state: RandomState
    ) -> Iterator[tuple[Any, ...]]:
        seeds = draw_seeds(random_state, experiment.n_folds).tolist()
        return ((*fold, self, seed) for fold, seed in zip(experiment.folds(), seeds, strict=True))

    def measure(self, model: Any, test: Sample, seed: int) -> tuple[float, Floats]:
        """The fold's score, and each group's drop."""
        score = self.scorer.on(test)
        intact = score(model, test.X)
        # A subclass may predict in its own way.
        is_plain_forest = type(model) in (SequentialForestClassifier, SequentialForestRegressor)
        scores_of = _scores_in_rust if is_plain_forest and self.scorer.is_standard else _scores
        random, drops = np.random.default_rng(seed), np.zeros(len(self.groups))
        for _ in range(self.n_repeats):
            donors = random.permutation(len(test.y))
            shuffled = np.fromiter(scores_of(model, test.X, donors, self.groups, score), float)
            drops += (intact - shuffled) / self.n_repeats
        if not self.relative:
            return intact, drops
        room = self.scorer.best(test) - intact + drops
        if (drops[room == 0] != 0).any():
            raise ValueError(
                "A shuffled fold scored perfectly, so its ratio is infinite. Use relative=False."
            )
        return intact, drops / np.where(room == 0, 1.0, room)


def _drops_in_fold(
    fitter: Fitter, sample: Sample, train: Ints, test: Ints, shuffler: Shuffler, seed: int
) -> Floats:
    return shuffler.measure(*fit_fold(fitter, sample, train, test), seed)[1]


def _scores(model: Any, X: Any, donors: Ints, groups: list[Ints], score: _Score) -> Iterator[float]:
    """Shuffles one copy of the test rows, a group at a time, and puts each group back."""
    is_frame = isinstance(X, pd.DataFrame)
    if is_frame and set(X.dtypes) != {np.dtype(np.float64)}:
        for columns in groups:
            shuffled = X.copy(deep=False)
            for column in columns:
                shuffled.isetitem(column, X.iloc[:, column].array.take(donors))
            yield score(model, shuffled)
        return
    values = np.array(X)
    for columns in groups:
        intact = values[:, columns]
        values[:, columns] = intact[donors]
        yield score(
            model, pd.DataFrame(values, X.index, X.columns, copy=False) if is_frame else values
        )
        values[:, columns] = intact


def _scores_in_rust(
    model: Forest, X: Any, donors: Ints, groups: list[Ints], score: _Score
) -> Iterator[float]:
    bins = model._forest.bin(model._read(X))
    # The predictions for one batch of groups are at most a few times the size of the test rows.
    batch = int(np.clip(4 * X.shape[1] // getattr(model, "n_classes_", 1), 1, MAX_GROUPS))
    for first in range(0, len(groups), batch):
        membership = np.full(X.shape[1], -1, dtype=np.int64)
        for group, columns in enumerate(groups[first : first + batch]):
            membership[columns] = group
        outputs = model._forest.predict_shuffled(
            bins, donors.astype(np.uint32), membership, n_threads(model.n_jobs)
        )
        for output in outputs.swapaxes(0, 1):
            output = np.ascontiguousarray(output)
            if hasattr(model, "classes_"):
                yield score(KnownProbabilities(output, model.classes_), X)
            else:
                yield score(KnownValues(output[:, 0]), X)
