"""What a study found."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from spanlearn._storage.stored import Stored
from spanlearn.report import page

_CONFIDENCE = 0.95
_PRINTED_FEATURES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Study(Stored):
    """What `study` returns. It prints in a terminal and renders in a notebook.

    Attributes
    ----------
    overlap : Series
        `labels`, their mean `uniqueness`, and the `effective_sample_size`.
    scores : DataFrame
        `mean` and `stderr` of the `purged` score, the `shuffled` k-fold score, the no-skill
        `baseline` on the purged folds, and the `gain` over that baseline, fold by fold.
    importance : DataFrame
        `mean` and `stderr` under each of `MDI`, `MDA` and `SFI`. A model without trees has no MDI.
    """

    overlap: pd.Series
    scores: pd.DataFrame
    importance: pd.DataFrame
    scoring: str
    n_folds: int

    @property
    def beats_baseline(self) -> bool:
        """Whether the gain passes a one-sided t-test over the folds, at 95%."""
        gain, stderr = self.scores.loc["gain"]
        return bool(gain > stdtrit(self.n_folds - 1, _CONFIDENCE) * stderr)

    @property
    def verdict(self) -> str:
        """The finding, in words."""
        gain, stderr = self.scores.loc["gain"]
        figure = f"{gain:+.4f} ± {stderr:.4f} in {self.scoring}"
        if self.beats_baseline:
            return f"The model beats the no-skill baseline, by {figure}."
        return (
            f"The model does not beat the no-skill baseline ({figure}). "
            "Do not read its importances as evidence of skill."
        )

    def _overlap_in_words(self) -> str:
        labels, uniqueness, effective = self.overlap
        return (
            f"{labels:,.0f} labels with a mean uniqueness of {uniqueness:.3f}: "
            f"an effective sample size of {effective:,.0f}."
        )

    def _ranked(self) -> pd.DataFrame:
        return self.importance.sort_values(("MDA", "mean"), ascending=False, kind="stable")

    def __repr__(self) -> str:
        ranked = self._ranked()
        shown = ranked.head(_PRINTED_FEATURES)
        table = pd.DataFrame(
            {name: page.figures(shown[name]) for name in shown.columns.unique(0)}, shown.index
        )
        scores = pd.Series(page.figures(self.scores), self.scores.index).rename(page.SCORE_NAMES)
        n_hidden = len(ranked) - len(shown)
        sections = [
            textwrap.fill(self.verdict, 88),
            self._overlap_in_words(),
            f"Scores ({self.scoring}, mean ± standard error over folds)\n{scores.to_string()}",
            f"Importance, by MDA\n{table.rename_axis(None).to_string()}"
            + (f"\n... and {n_hidden} more in .importance" if n_hidden else ""),
        ]
        return "\n\n".join(sections)

    def _repr_html_(self) -> str:
        return page.fragment(
            self.verdict,
            self.beats_baseline,
            self._overlap_in_words(),
            self.scoring,
            self.scores,
            self._ranked(),
        )

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is written to `path` if that is given."""
        document = page.document(self._repr_html_())
        if path is not None:
            Path(path).write_text(document, encoding="utf-8")
        return document

    def plot(self, top: int | None = 30) -> Any:
        """A matplotlib Figure of the importances side by side, for the `top` features by MDA."""
        from spanlearn import plot  # matplotlib is optional

        baseline = float(self.scores.loc["baseline", "mean"])
        return plot.side_by_side(self._ranked(), top, {"SFI": baseline})
