"""Whether a model's forecasts are correlated with the outcomes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._docstrings import documented
from spanlearn._types import Floats, Ints
from spanlearn.evaluation.runner import Experiment, Fold, Problem
from spanlearn.evaluation.sample import Sample
from spanlearn.evidence.inference import holm
from spanlearn.evidence.information import Ranking, rank_dates
from spanlearn.evidence.outcomes import LEAKY_FOLDS, Outcomes
from spanlearn.evidence.results import SkillTest

# Forecasts that differ by no more than this share of their size differ by rounding alone.
_ROUNDING = 1e-12


@documented()
def skill_test(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any,
    sample_weight: Any = None,
    cv: Any = 5,
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> SkillTest:
    """Test whether an estimator's out-of-fold forecasts are correlated with the outcomes.

    A comparison of losses is blind to a weak effect, because a model's own noise costs more than
    the effect earns. A correlation is not. On a panel, the ranking within each date is tested
    too, and the p-value is corrected for making both tests.

    Parameters
    ----------
    %(estimator)s
    %(X)s
    %(y)s
        Labels -1, 0 and 1 are tested on their direction. Any other three classes or more are
        tested one by one, with Holm's correction.
    %(spans)s
    %(fold_weight)s
    cv : int or splitter, default=5
        A number of `PurgedKFold` folds, or a splitter. Folds that train on labels which overlap
        the tested ones are refused.
    %(params)s
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    SkillTest
        The correlation as `estimate`, its `stderr` and the one-sided `p_value`.

    See Also
    --------
    study : This test, with the scores and the features that carry the skill.

    References
    ----------
    Clark and West, "Approximately normal tests for equal predictive accuracy in nested models",
    *Journal of Econometrics* (2007).

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y, spans = make_overlapping_classification(2000, signal=0.3, random_state=0)
    >>> sl.skill_test(LogisticRegression(), X, y, spans=spans).p_value < 0.05
    True
    """
    sample = Sample.read(X, y, sample_weight, spans, params)
    experiment = Experiment(estimator, sample, cv, n_jobs, verbose)
    outcomes = Outcomes(experiment)
    if outcomes.leaks:
        raise ValueError(f"{LEAKY_FOLDS}, so noise would pass. Use a purged splitter as cv.")
    tasks = (ForecastFold(fold, outcomes.reference_rows(fold)) for fold in experiment.folds())
    return Skill(outcomes, list(experiment.run(tasks))).test()


@dataclass(frozen=True, eq=False)
class FoldForecast:
    rows: Ints
    # The model's output for those rows, less its mean output on its own training rows.
    centred: Floats


@dataclass(frozen=True, eq=False)
class ForecastFold:
    fold: Fold
    # The training rows that give the model's mean output.
    reference: Ints

    def __call__(self, problem: Problem) -> FoldForecast:
        model = problem.fit(self.fold)
        return self.forecast(problem, model, problem.answer(model, self.fold.test).output)

    def forecast(self, problem: Problem, model: Any, output: Floats) -> FoldForecast:
        usual = problem.answer(model, self.reference).output
        return FoldForecast(self.fold.test, self.centre(problem, output, usual))

    def centre(self, problem: Problem, output: Floats, usual: Floats) -> Floats:
        """The test rows' output, less the mean of the `usual` one for the reference rows.

        Subtracting the training mean of y would be unsafe. It is low exactly when the test
        rows' mean is high, so a model that always says one half would seem to have skill.
        """
        weights = problem.sample.weights
        mean = np.average(usual, 0, None if weights is None else weights[self.reference])
        return difference(output, mean)


def difference(output: Floats, other: Floats) -> Floats:
    change = output - other
    if not np.isfinite(change).all():
        raise ValueError("The estimator forecasts NaN or infinity. Check X for such values.")
    change[np.abs(change) <= _ROUNDING * np.abs(other)] = 0.0
    return change


class Skill:
    """The folds' forecasts, put together and set against the outcomes."""

    def __init__(self, outcomes: Outcomes, folds: list[FoldForecast]) -> None:
        self._outcomes = outcomes
        sums = np.zeros(outcomes.truth.shape)
        for fold in folds:
            sums[fold.rows] += fold.centred
        self.outputs = outcomes.average(sums.T).T
        self.forecasts = self.outputs @ outcomes.contrasts
        # Directions by labels. The mean of a row is its correlation.
        self.products = (outcomes.standardise(self.forecasts) * outcomes.targets[0]).T
        self.overall = outcomes.means(self.products)
        self.rankings: list[Ranking] = [
            rank_dates(
                outcomes.dates, outcomes.spans, x, y, outcomes.weights, outcomes.is_cross_fitted
            )
            for x, y in zip(self.forecasts.T, outcomes.directions.T, strict=True)
            if outcomes.dates is not None
        ]
        means = [self.overall, *(ranking.mean for ranking in self.rankings)]
        self._tests = pd.DataFrame(
            {
                "estimate": np.concatenate([mean.estimates for mean in means]),
                "stderr": np.concatenate([mean.stderrs for mean in means]),
                "p_value": np.concatenate([mean.safe_p_values() for mean in means]),
            }
        )
        # The direction with the strongest evidence.
        self.strongest = int(self._tests["p_value"].argmin()) % len(self.products)

    def test(self) -> SkillTest:
        classes, obstacle = self._outcomes.classes, self._outcomes.obstacle(self.overall)
        names = ["overall", "within dates"][: 1 + bool(self.rankings)]
        if classes is not None and len(self.products) > 1:
            names = [f"{name} for class {label}" for name in names for label in classes]
        tests = self._tests.set_axis(names)
        tests = tests.assign(p_value=1.0) if obstacle else tests
        tests = tests.assign(p_adjusted=holm(tests["p_value"].to_numpy()))
        return SkillTest(
            estimate=float(self.overall.estimates[self.strongest]),
            stderr=float(self.overall.stderrs[self.strongest]),
            p_value=float(tests["p_adjusted"].min()),
            tests=tests,
            obstacle=obstacle,
        )
