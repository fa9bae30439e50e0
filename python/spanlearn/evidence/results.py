"""What the tests return."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._storage.stored import Stored
from spanlearn.evidence.inference import LEAST_DEGREES_OF_FREEDOM

LEVEL = 0.05
TOO_FEW = "There are too few independent labels for a test"


def p_in_words(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def correlations_in_words(tests: pd.DataFrame) -> str:
    """The two tests with the strongest evidence."""
    strongest = tests.sort_values("p_value", kind="stable").head(2)
    return " and ".join(
        f"{test.estimate:.3f} ± {test.stderr:.3f} {name}" for name, test in strongest.iterrows()
    )


def _above_zero(subject: str, estimate: float, stderr: float, p_value: float) -> str:
    finding = "is above zero" if p_value < LEVEL else "is not clearly above zero"
    return f"{subject}, {estimate:.3g} ± {stderr:.2g}, {finding} ({p_in_words(p_value)})."


@dataclass(frozen=True, eq=False, repr=False)
class MeanTest(Stored):
    """What `mean_test` returns. It prints as a sentence for each column.

    Attributes
    ----------
    estimate : float, ndarray or Series
        The weighted mean. A table of values gives one for each column, as do the next two.
    stderr : float, ndarray or Series
        Its standard error, which allows for the overlap.
    p_value : float, ndarray or Series
        The one-sided p-value for a mean above zero.
    degrees_of_freedom : float
        Those of Student's t, which is about the number of stretches of time that share no label.

    Examples
    --------
    >>> test = sl.mean_test([1.0, 3.0, 2.0, 6.0], spans=sl.Spans(range(4), range(4)))
    >>> test.estimate, round(test.stderr, 2)
    (3.0, 1.08)
    """

    estimate: Any
    stderr: Any
    p_value: Any
    degrees_of_freedom: float

    def __repr__(self) -> str:
        if np.ndim(self.estimate):
            names = pd.Series(self.estimate).index
            rows = zip(names, self.estimate, self.stderr, self.p_value, strict=True)
            lines = [_above_zero(f"The mean of {name}", *figures) for name, *figures in rows]
        else:
            lines = [_above_zero("The mean", self.estimate, self.stderr, self.p_value)]
        if self.degrees_of_freedom < LEAST_DEGREES_OF_FREEDOM:
            lines.append("So few labels are independent that the error is only a rough guide.")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class InformationCoefficient(Stored):
    """What `information_coefficient` returns. It prints as a sentence.

    Attributes
    ----------
    estimate : float
        The mean over the dates of the rank correlation between signal and outcome.
    stderr : float
        Its standard error, which allows for the overlap between dates.
    p_value : float
        The one-sided p-value for a mean above zero. It is 1 if the dates are too few for a test.
    degrees_of_freedom : float
        Those of Student's t, which is about the number of stretches of time that share no label.
    series : Series
        Each date's correlation. A date whose signals or outcomes all tie has none.

    Examples
    --------
    >>> spans = sl.Spans([0, 0, 1, 1], [0, 0, 1, 1], asset=["a", "b", "a", "b"])
    >>> ic = sl.information_coefficient([1, 2, 1, 2], [0, 1, 1, 0], spans=spans)
    >>> ic.series.round(9).tolist()
    [1.0, -1.0]
    """

    estimate: float
    stderr: float
    p_value: float
    degrees_of_freedom: float
    series: pd.Series

    def __repr__(self) -> str:
        if self.series.empty:
            return "On no date do both the signals and the outcomes differ (p = 1)."
        subject = f"The mean rank correlation over {len(self.series):,} dates"
        if self.degrees_of_freedom < LEAST_DEGREES_OF_FREEDOM:
            return f"{subject} is {self.estimate:.3g}. {TOO_FEW}."
        return _above_zero(subject, self.estimate, self.stderr, self.p_value)


@dataclass(frozen=True, eq=False, repr=False)
class SkillTest(Stored):
    """What `skill_test` returns. It prints as a sentence.

    Attributes
    ----------
    estimate : float
        The correlation between the out-of-fold forecasts and the outcomes. Where classes are
        tested one by one, it is that of the class with the strongest evidence.
    stderr : float
        Its standard error, which allows for the overlap and for folds that train on each other.
    p_value : float
        The one-sided p-value for any skill, corrected for the number of `tests`.
    tests : DataFrame
        The `estimate`, `stderr`, `p_value` and `p_adjusted` of each test that was made: the
        "overall" correlation and, on a panel, the rank correlation "within dates".
    obstacle : str or None
        Why no test was possible, if none was. The p-value is then 1.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(1000, random_state=0)
    >>> sl.skill_test(sl.SCWClassifier(), X, y, spans=spans).tests.index.tolist()
    ['overall']
    """

    estimate: float
    stderr: float
    p_value: float
    tests: pd.DataFrame
    obstacle: str | None

    def __repr__(self) -> str:
        if self.obstacle is not None:
            return f"{self.obstacle}, so there is no verdict."
        finding = (
            "rank the outcomes" if self.p_value < LEVEL else "do not clearly rank the outcomes"
        )
        return (
            f"The forecasts {finding} better than chance ({p_in_words(self.p_value)}): "
            f"the correlation is {correlations_in_words(self.tests)}."
        )
