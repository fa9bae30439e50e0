"""An estimator, its data and its folds: the set-up of every cross-validated call."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from sklearn.model_selection import check_cv

from spanlearn._inputs.scalars import is_integer
from spanlearn._inputs.targets import read_classes
from spanlearn._parallel import run_tasks
from spanlearn._types import Array, Ints
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.forecasts import Answer
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.validation.base import PurgedSplitter
from spanlearn.validation.splitters import PurgedKFold

_Result_co = TypeVar("_Result_co", covariant=True)


@dataclass(frozen=True, eq=False)
class Fold:
    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Problem:
    """What all the tasks of a run share, and a cluster is sent once."""

    estimator: Any
    fitter: Fitter
    sample: Sample
    classes: Array | None

    @classmethod
    def pose(cls, estimator: Any, sample: Sample) -> Self:
        fitter = Fitter(estimator, weighted=sample.weights is not None, params=sample.params)
        classes = read_classes(sample.y, None)[0] if fitter.is_classifier else None
        return cls(estimator, fitter, sample, classes)

    def training_rows(self, fold: Fold, columns: Ints | None = None) -> Sample:
        return self.sample.take(fold.train, columns, spans=self.fitter.takes_spans)

    def fit(self, fold: Fold, columns: Ints | None = None) -> Any:
        return self.fitter.fit(self.training_rows(fold, columns))

    def answer(self, model: Any, rows: Ints, columns: Ints | None = None) -> Answer:
        return Answer(model, self.sample.features(rows, columns), self.classes)

    def __sizeof__(self) -> int:
        # joblib sends an argument to a Dask cluster just once only if it looks large.
        return self.sample.__sizeof__()


class Task(Protocol[_Result_co]):
    """One piece of work, usually on one fold, that may run in another process."""

    def __call__(self, problem: Problem) -> _Result_co: ...


class Experiment:
    def __init__(
        self, estimator: Any, sample: Sample, cv: Any, n_jobs: int | None, verbose: int
    ) -> None:
        self.problem = Problem.pose(estimator, sample)
        self.sample, self.classes = sample, self.problem.classes
        if cv is None or is_integer(cv):
            cv = PurgedKFold() if cv is None else PurgedKFold(cv)
        if isinstance(cv, str | bytes):
            raise TypeError(f"cv must be a number of folds or a splitter, not {cv!r}.")
        self.cv = check_cv(cv)
        self.is_purged = isinstance(self.cv, PurgedSplitter)
        if self.is_purged:
            self.n_folds: int = self.cv.get_n_splits(spans=sample.spans)
        else:
            # Kept, because an unseeded splitter would give other folds each time it is asked.
            folds = self.cv.split(sample.X, sample.y)
            self._folds = [Fold(*map(self._read_rows, fold)) for fold in folds]
            self.n_folds = len(self._folds)
        if not self.n_folds:
            raise ValueError("cv gives no folds.")
        self._n_jobs, self._verbose = n_jobs, verbose

    def with_estimator(self, estimator: Any) -> Self:
        """The same rows and folds, for another estimator of the same kind."""
        other = copy.copy(self)
        other.problem = Problem.pose(estimator, self.sample)
        return other

    def scorer(self, scoring: Any, for_classes: str) -> Scorer:
        """`for_classes` is a classifier's default. A regressor's is R²."""
        default = "r2" if self.classes is None else for_classes
        return Scorer(default if scoring is None else scoring, self.classes)

    def folds(self) -> Iterator[Fold]:
        if not self.is_purged:
            return iter(self._folds)
        return (Fold(*fold) for fold in self.cv.split(None, spans=self.sample.spans))

    def _read_rows(self, rows: Any) -> Ints:
        try:
            positions = np.arange(len(self.sample.y))[np.asarray(rows)]
        except IndexError as error:
            raise ValueError(f"cv must give pairs of row positions: {error}") from error
        if positions.ndim != 1 or not len(positions):
            raise ValueError("cv must give pairs of row positions, with neither of them empty.")
        return positions

    def run(self, tasks: Iterable[Task[_Result_co]], per_fold: int = 1) -> Iterator[_Result_co]:
        """The tasks' results, in order, through joblib."""
        return run_tasks(
            _perform,
            ((task, self.problem) for task in tasks),
            total=self.n_folds * per_fold,
            unit="task",
            n_jobs=self._n_jobs,
            verbose=self._verbose,
            threads=self.problem.fitter.is_native,
        )


def _perform(task: Task[_Result_co], problem: Problem) -> _Result_co:
    return task(problem)
