"""What a study found."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._storage.stored import Stored
from spanlearn._types import Ints
from spanlearn.evidence.results import LEVEL, MeanTest, SkillTest
from spanlearn.report import page, words


def passing(importance: pd.DataFrame, p_value: float) -> Ints:
    """The positions of the rows that pass, the strongest evidence first.

    A feature gets two chances, in MDA and in SFI. Asking for skill first keeps the error at 5%.
    """
    adjusted = importance.loc[:, importance.columns.get_level_values(1) == "p_adjusted"]
    least = adjusted.to_numpy(np.float64).min(axis=1, initial=1.0)
    return np.argsort(least, kind="stable")[: np.count_nonzero(least.clip(min=p_value) < LEVEL)]


@dataclass(frozen=True, eq=False, repr=False)
class Study(Stored):
    """What `study` returns. It prints in a terminal and renders in a notebook.

    A study that was stored by version 0.1 has None from `skill` on, and its `p_value` is that of
    a t-test of its folds' gains.

    Attributes
    ----------
    overlap : Series
        The number of `labels`, their mean `uniqueness` and its sum, the `effective_sample_size`.
        `independent_labels` also allows for assets that move together.
    scores : DataFrame
        The `mean` and `stderr` of the `purged` score, the `shuffled` k-fold score, the no-skill
        `baseline` on the purged folds, and the `gain` over that baseline, fold by fold. The last
        two are left out if the scorer has no value for constant forecasts.
    importance : DataFrame
        The tables of `MDI`, `MDA` and `SFI`, side by side. A model without trees has no MDI.
    scoring : str
        The name of the score.
    n_folds : int
        The number of purged folds.
    p_value : float
        That of the skill test. It is 1 if no test was possible, and `verdict` then says why.
    skill : SkillTest
        The whole result of that test.
    loss_gain : MeanTest
        By how much the model's loss is lower than the baseline's.
    about : dict
        The `model`, the data's `start`, `end` and number of `assets`, and the names of the `loss`
        and of the `outcome` that the forecasts foretell.
    evidence : DataFrame
        Each test's running total through time, in standard errors, and the level that `chance`
        stays below 19 times in 20 at each moment.
    deciles : DataFrame
        The `mean` and `stderr` of the outcome in each tenth of the forecasts, lowest first.
    folds : DataFrame
        Each fold's dates, size, `score`, `baseline` score and part of the `correlation`.
    classes : DataFrame or None
        Each class's `share`, and the `correlation` of its forecasts with its occurring.
    gain_alone : DataFrame
        The `mean` and `stderr` of each feature's SFI less the baseline, fold by fold.
    effects : DataFrame or None
        For native trees, each selected feature's mean SHAP value in each fifth of its values.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(2000, signal=0, random_state=0)
    >>> found = sl.study(X, y, spans=spans, random_state=0)
    >>> found.beats_baseline, found.selected
    (False, [])
    """

    overlap: pd.Series
    scores: pd.DataFrame
    importance: pd.DataFrame
    scoring: str
    n_folds: int
    p_value: float
    skill: SkillTest | None
    loss_gain: MeanTest | None
    about: dict[str, Any] | None
    evidence: pd.DataFrame | None
    deciles: pd.DataFrame | None
    folds: pd.DataFrame | None
    classes: pd.DataFrame | None
    gain_alone: pd.DataFrame | None
    effects: pd.DataFrame | None

    @property
    def beats_baseline(self) -> bool:
        """Whether the forecasts have skill, which is `p_value < 0.05`."""
        return bool(self.p_value < LEVEL)

    @property
    def selected(self) -> list[Any]:
        """The features or clusters that pass, the strongest evidence first.

        One passes if the model has skill, and its own `p_adjusted` in MDA or in SFI is below
        0.05. Where nothing can be predicted, the chance that any is listed is at most 5%.
        """
        return self.importance.index[passing(self.importance, self.p_value)].tolist()

    @property
    def verdict(self) -> str:
        """The finding, in words."""
        return " ".join(words.findings(self))

    def __repr__(self) -> str:
        return words.summary(self)

    def _repr_html_(self) -> str:
        return page.fragment(self)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Make one self-contained web page of the study.

        Parameters
        ----------
        path : str or Path, optional
            The file to write the page to.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> sl.study(X, y, spans=spans).to_html()[:15]
        '<!doctype html>'
        """
        document = page.document(self._repr_html_())
        if path is not None:
            Path(path).write_text(document, encoding="utf-8")
        return document

    def plot(self, top: int | None = 30) -> Any:
        """Draw the importances side by side. This needs matplotlib.

        Parameters
        ----------
        top : int or None, default=30
            How many features to show, or None for all. The selected ones come first, and the
            order is by MDA.

        Returns
        -------
        matplotlib Figure
            One panel for each measure.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> len(sl.study(X, y, spans=spans).plot().axes)
        3
        """
        from spanlearn import plot  # matplotlib is optional

        baseline = self.scores["mean"].get("baseline")
        origins = {} if baseline is None else {"SFI": float(baseline)}
        return plot.side_by_side(self.importance.iloc[words.ranking(self)], top, origins)
