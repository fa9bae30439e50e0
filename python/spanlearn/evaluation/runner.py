"""An estimator, its data, its folds and its score: the set-up of every cross-validated call."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from sklearn.model_selection import check_cv

from spanlearn._inputs.scalars import is_integer
from spanlearn._inputs.targets import read_classes
from spanlearn._parallel import run_tasks
from spanlearn._types import Ints
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.validation.splitters import PurgedKFold, PurgedSplitter

_Result = TypeVar("_Result")


class Experiment:
    def __init__(
        self, estimator: Any, sample: Sample, cv: Any, n_jobs: int | None, verbose: int
    ) -> None:
        self.sample = sample
        self.fitter = Fitter(estimator, weighted=sample.weights is not None)
        self.classes = read_classes(sample.y, None)[0] if self.fitter.is_classifier else None
        if cv is None or is_integer(cv):
            cv = PurgedKFold() if cv is None else PurgedKFold(cv)
        if isinstance(cv, str | bytes):
            raise TypeError(f"cv must be a number of folds or a splitter, not {cv!r}.")
        self.cv = check_cv(cv)
        self.n_folds: int = self.cv.get_n_splits(sample.X, sample.y)
        if not self.n_folds:
            raise ValueError("cv gives no folds.")
        self._n_jobs, self._verbose = n_jobs, verbose

    def scorer(self, scoring: Any, for_classes: str) -> Scorer:
        """`for_classes` is a classifier's default. A regressor's is R²."""
        default = "r2" if self.classes is None else for_classes
        return Scorer(default if scoring is None else scoring, self.classes)

    def folds(self) -> Iterator[tuple[Ints, Ints]]:
        if isinstance(self.cv, PurgedSplitter):
            return self.cv.split(self.sample.X, spans=self.sample.spans)
        folds = self.cv.split(self.sample.X, self.sample.y)
        return ((self._read_rows(train), self._read_rows(test)) for train, test in folds)

    def _read_rows(self, rows: Any) -> Ints:
        try:
            positions = np.arange(len(self.sample.y))[np.asarray(rows)]
        except IndexError as error:
            raise ValueError(f"cv must give pairs of row positions: {error}") from error
        if positions.ndim != 1 or not len(positions):
            raise ValueError("cv must give pairs of row positions, with neither of them empty.")
        return positions

    def run(
        self, task: Callable[..., _Result], arguments: Iterable[tuple[Any, ...]], per_fold: int = 1
    ) -> Iterator[_Result]:
        """Call `task(fitter, sample, *args)` for each of the arguments, through joblib."""
        return run_tasks(
            task,
            ((self.fitter, self.sample, *args) for args in arguments),
            total=self.n_folds * per_fold,
            unit="fit",
            n_jobs=self._n_jobs,
            verbose=self._verbose,
            threads=self.fitter.is_native,
        )


def fit_fold(
    fitter: Fitter, sample: Sample, train: Ints, test: Ints, columns: Ints | None = None
) -> tuple[Any, Sample]:
    """The fitted model and the test rows."""
    model = fitter.fit(sample.take(train, columns, spans=fitter.takes_spans))
    return model, sample.take(test, columns, spans=False)


def score_fold(
    fitter: Fitter,
    sample: Sample,
    train: Ints,
    test: Ints,
    scorer: Scorer,
    columns: Ints | None = None,
) -> float:
    model, tested = fit_fold(fitter, sample, train, test, columns)
    return scorer.on(tested)(model, tested.X)
