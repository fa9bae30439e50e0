"""A study in words and plain tables, which the terminal and the page share."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._types import Ints
from spanlearn.evidence.results import LEVEL, correlations_in_words, p_in_words

SCORE_NAMES = {
    "purged": "purged folds",
    "shuffled": "shuffled k-fold (leaks)",
    "baseline": "no-skill baseline",
    "gain": "purged minus baseline",
}
_PRINTED_FEATURES = 30
_NAMED_FEATURES = 10


def findings(study: Any) -> list[str]:
    """Whether the forecasts rank, whether they lower the loss, and which features pass."""
    if study.skill is not None and study.skill.obstacle is not None:
        return [str(study.skill)]
    verb = "beats" if study.beats_baseline else "does not beat"
    opening = f"The model {verb} the no-skill baseline ({p_in_words(study.p_value)})"
    if study.skill is None:
        gain = figures(study.scores.loc[["gain"]])[0]
        return [f"{opening}: its gain in {study.scoring} is {gain}."]
    ranks = "rank" if study.beats_baseline else "do not clearly rank"
    return [
        f"{opening}: its forecasts {ranks} the outcomes, with a correlation of "
        f"{correlations_in_words(study.skill.tests)}.",
        _losses_in_words(study),
        _features_in_words(study),
    ]


def _losses_in_words(study: Any) -> str:
    gain, loss = study.loss_gain, study.about["loss"]
    figure = f"a gain of {gain.estimate:.2g} ± {gain.stderr:.2g}, {p_in_words(gain.p_value)}"
    if gain.p_value < LEVEL:
        return f"They are good enough to lower the baseline's {loss} ({figure})."
    advice = ", so trust their order more than their size" if study.beats_baseline else ""
    return f"They are not good enough to clearly lower the baseline's {loss} ({figure}){advice}."


def _features_in_words(study: Any) -> str:
    selected = study.selected
    if not study.beats_baseline:
        return "Do not read its importances as evidence of skill."
    if not selected:
        return "No feature passes its own test, though a cluster of similar ones may."
    rest = len(selected) - _NAMED_FEATURES
    names = ", ".join(map(str, selected[:_NAMED_FEATURES])) + f" and {rest} more" * (rest > 0)
    return f"Features that pass their own test: {names}."


def overlap(study: Any) -> str:
    counts = study.overlap
    text = (
        f"{counts['labels']:,.0f} labels with a mean uniqueness of {counts['uniqueness']:.3f}: "
        f"an effective sample size of {counts['effective_sample_size']:,.0f}."
    )
    if "independent_labels" in counts:
        text += f" Their mean is as certain as that of {counts['independent_labels']:,.0f}"
        text += " independent labels."
    return text


def ranking(study: Any) -> Ints:
    """The rows of the importances by falling MDA, with those that are selected first."""
    table = study.importance
    return np.lexsort([-table["MDA", "mean"].to_numpy(), ~table.index.isin(study.selected)])


def has_gain_alone(study: Any) -> bool:
    return study.gain_alone is not None and "baseline" in study.scores.index


def figures(table: pd.DataFrame) -> list[str]:
    """Each mean with its error, to the decimals that give most of the errors two digits."""
    pairs = table[["mean", "stderr"]].to_numpy()
    errors = pairs[np.isfinite(pairs[:, 1]) & (pairs[:, 1] > 0), 1]
    small = np.quantile(errors, 0.2, method="lower") if len(errors) else 0.001
    decimals = int(np.clip(1 - np.floor(np.log10(small)), 0, 8))
    return [
        "undefined" if np.isnan(mean) else f"{mean:z.{decimals}f} ± {error:.{decimals}f}"
        for mean, error in pairs
    ]


def p_figures(p_values: pd.Series) -> list[str]:
    return ["<0.0001" if p_value < 1e-4 else f"{p_value:.2g}" for p_value in p_values]


def summary(study: Any) -> str:
    rows = ranking(study)
    shown = study.importance.iloc[rows[:_PRINTED_FEATURES]]
    columns = {}
    for measure in shown.columns.unique(0):
        if measure == "SFI" and has_gain_alone(study):
            columns["SFI less baseline"] = figures(study.gain_alone.iloc[rows[: len(shown)]])
        else:
            columns[measure] = figures(shown[measure])
        if "p_adjusted" in shown[measure]:
            columns[f"{measure} p"] = p_figures(shown[measure, "p_adjusted"])
    table = pd.DataFrame(columns, [str(name) for name in shown.index])
    scores = pd.Series(figures(study.scores), study.scores.index).rename(SCORE_NAMES)
    n_hidden = len(rows) - len(shown)
    sections = [
        "\n".join(textwrap.fill(finding, 88) for finding in findings(study)),
        textwrap.fill(overlap(study), 88),
        f"Scores ({study.scoring}, mean ± standard error over folds)\n{scores.to_string()}",
        f"Importance, with adjusted p-values\n{table.to_string()}"
        + (f"\n... and {n_hidden} more in .importance" if n_hidden else ""),
    ]
    return "\n\n".join(sections)
