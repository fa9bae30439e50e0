"""Everything that a study takes from one fit of one fold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.rows import as_floats
from spanlearn._trees import native_trees
from spanlearn._types import Array, Floats, Ints
from spanlearn.evaluation.forecasts import Answer, contrasts_of, log_losses, perfect_output
from spanlearn.evaluation.runner import Problem
from spanlearn.evaluation.sample import Sample
from spanlearn.evidence.skill import FoldForecast, ForecastFold
from spanlearn.importance.mda import ShuffleFold
from spanlearn.importance.mdi import Decreases, read_decreases
from spanlearn.importance.summary import FoldImportance

# Test rows of each fold whose SHAP values show which way a feature pushes.
_EXPLAINED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Explanation:
    # Rows by features.
    features: Floats
    # Rows by features by directions.
    shap_values: Floats


@dataclass(frozen=True, eq=False)
class FoldFindings:
    score: float
    # NaN if the scorer has no value for constant forecasts.
    baseline_score: float
    forecast: FoldForecast
    # Each test row's loss under the baseline, less its loss under the model.
    loss_gains: Floats
    loss_name: str
    decreases: Decreases | None
    explanation: Explanation | None


@dataclass(frozen=True, eq=False)
class ExamineFold:
    shuffle: ShuffleFold
    # The training rows that give the model's mean output.
    reference: Ints
    features: pd.Index

    def __call__(self, problem: Problem) -> tuple[FoldFindings, FoldImportance]:
        fold, scorer = self.shuffle.fold, self.shuffle.shuffles.scorer
        model = problem.fit(fold)
        shuffled = self.shuffle.measure(problem, model)
        answer, test = shuffled.intact, shuffled.test
        baseline = self._baseline(problem, test)
        loss_name = _loss_name(answer)
        findings = FoldFindings(
            score=shuffled.score,
            baseline_score=scorer.lenient().on(test)(baseline),
            forecast=ForecastFold(fold, self.reference).forecast(problem, model, answer.output),
            loss_gains=_losses(baseline, test.y, loss_name) - _losses(answer, test.y, loss_name),
            loss_name=loss_name,
            decreases=self._decreases(model),
            explanation=self._explain(problem, model),
        )
        return findings, shuffled.drops

    def _baseline(self, problem: Problem, test: Sample) -> Answer:
        """The training rows' class shares or mean, whatever the features are."""
        sample, train = problem.sample, self.shuffle.fold.train
        weights = None if sample.weights is None else sample.weights[train]
        mean = np.average(perfect_output(sample.y[train], problem.classes), 0, weights)
        return Answer.known(np.tile(mean, (len(test.y), 1)), test.X, problem.classes)

    def _decreases(self, model: Any) -> Decreases | None:
        """None unless the model has trees, which saw X's own columns and not a transformer's."""
        try:
            decreases = read_decreases(model, self.features)
        except AttributeError:
            return None
        return decreases if decreases.names.equals(self.features) else None

    def _explain(self, problem: Problem, model: Any) -> Explanation | None:
        trees, rows = native_trees(model), self.shuffle.fold.test
        if trees is None:
            return None
        rows = np.random.default_rng(self.shuffle.seed).permutation(rows)[:_EXPLAINED_ROWS]
        X = problem.sample.features(rows)
        values, contrasts = trees.shap_values(X), contrasts_of(problem.classes)
        if problem.classes is not None:
            contrasts = contrasts[np.searchsorted(problem.classes, model.classes_)]
            # Two classes may come as the margin of the second.
            values = np.stack([-values, values], axis=-1) if values.ndim == 2 else values
        return Explanation(as_floats(X, "X"), np.atleast_3d(values) @ contrasts)


def _loss_name(answer: Answer) -> str:
    if answer.classes is None:
        return "squared error"
    return "log loss" if hasattr(answer.model, "predict_proba") else "error rate"


def _losses(answer: Answer, y: Array, name: str) -> Floats:
    if answer.classes is None:
        return (answer.output[:, 0] - y) ** 2
    codes = np.searchsorted(answer.classes, y)
    if name == "log loss":
        return log_losses(answer.output, codes)
    return (answer.output.argmax(axis=1) != codes).astype(np.float64)
