"""The tables that show where a study's evidence comes from."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from spanlearn._inputs.times import from_ticks
from spanlearn._types import Floats, Ints
from spanlearn.evidence.inference import estimate_means
from spanlearn.evidence.outcomes import Outcomes
from spanlearn.evidence.results import LEVEL
from spanlearn.evidence.skill import Skill
from spanlearn.report.folds import Explanation, FoldFindings
from spanlearn.spans.overlap import average_uniqueness
from spanlearn.spans.spans import Spans

_MOMENTS = 200
_DECILES = 10
_FIFTHS = ("lowest", "low", "middle", "high", "highest")


def describe_overlap(outcomes: Outcomes) -> pd.Series:
    uniqueness, n_labels = average_uniqueness(outcomes.spans), len(outcomes.spans)
    spread = outcomes.directions / (np.abs(outcomes.directions).max() or 1.0)
    means = estimate_means(np.ascontiguousarray(spread.T), outcomes.intervals, None)
    noise = (means.stderrs**2).sum()
    independent = spread.var(axis=0).sum() / noise if noise else means.degrees_of_freedom + 1
    return pd.Series(
        {
            "labels": n_labels,
            "uniqueness": uniqueness.mean(),
            "effective_sample_size": uniqueness.sum(),
            "independent_labels": np.clip(independent, 1, n_labels),
        }
    )


def describe_data(estimator: Any, spans: Spans) -> dict[str, Any]:
    codes, (first, last) = spans.arrays.codes, _extent(spans, slice(None))
    n_assets = 1 if codes is None else int(np.count_nonzero(np.bincount(codes)))
    model = " ".join(repr(estimator).split())
    return {"model": model, "start": first, "end": last, "assets": n_assets}


def _extent(spans: Spans, rows: Ints | slice) -> pd.Index:
    arrays = spans.arrays
    return from_ticks(np.array([arrays.start[rows].min(), arrays.end[rows].max()]), arrays.clock)


def accumulate_evidence(outcomes: Outcomes, skill: Skill) -> pd.DataFrame:
    """Each test's running total through time, in standard errors, so that it ends at its t."""
    start, best = outcomes.spans.arrays.start, skill.strongest
    tested = np.sort(start[outcomes.weights > 0])
    moments = np.unique(tested[np.linspace(0, len(tested) - 1, _MOMENTS).astype(np.intp)])
    places = np.searchsorted(moments, start).clip(max=len(moments) - 1)

    def running(places: Ints, terms: Floats, unit: float) -> Floats:
        return np.bincount(places, terms, len(moments)).cumsum() / (unit or np.inf)

    terms = outcomes.weights * skill.products[best]
    curves = {"overall": running(places, terms, skill.overall.stderrs[best])}
    if outcomes.dates is not None:
        ranking = skill.rankings[best]
        unit = ranking.weights.sum() * ranking.mean.stderrs.item() if ranking.weights.any() else 0
        terms = ranking.weights * ranking.correlations
        curves["within dates"] = running(places[outcomes.dates.first_rows], terms, unit)
    # Without skill, the total wanders like a random walk.
    critical = stdtrit(max(skill.overall.degrees_of_freedom, 1), 1 - LEVEL)
    curves["chance"] = critical * np.sqrt(running(places, outcomes.weights, 1))
    return pd.DataFrame(curves, from_ticks(moments, outcomes.spans.arrays.clock).rename("time"))


def outcomes_by_decile(outcomes: Outcomes, skill: Skill) -> pd.DataFrame:
    """The mean outcome in each tenth of the forecasts. Tied forecasts stay together."""
    forecasts, weights = skill.forecasts[:, skill.strongest], outcomes.weights
    outcome = np.ascontiguousarray(outcomes.directions[:, skill.strongest])
    edges = np.quantile(forecasts[weights > 0], np.arange(1, _DECILES) / _DECILES)
    deciles = np.searchsorted(edges, forecasts)
    rows = {}
    for decile in np.flatnonzero(np.bincount(deciles, weights)):
        means = estimate_means(
            outcome[np.newaxis], outcomes.intervals, weights * (deciles == decile)
        )
        rows[decile + 1] = {"mean": means.estimates.item(), "stderr": means.stderrs.item()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("decile")


def name_outcome(outcomes: Outcomes, skill: Skill) -> str:
    """What a higher forecast foretells."""
    if outcomes.classes is None or outcomes.contrasts.min() < 0:
        return "mean of y"
    return f"share of class {outcomes.classes[outcomes.contrasts[:, skill.strongest].argmax()]}"


def each_fold(outcomes: Outcomes, skill: Skill, folds: list[FoldFindings]) -> pd.DataFrame:
    rows = []
    for fold in folds:
        test = fold.forecast.rows
        start, end = _extent(outcomes.spans, test)
        products, weights = skill.products[skill.strongest, test], outcomes.weights[test]
        rows.append(
            {
                "start": start,
                "end": end,
                "labels": len(test),
                "score": fold.score,
                "baseline": fold.baseline_score,
                "correlation": np.average(products, weights=weights),
            }
        )
    return pd.DataFrame(rows).dropna(axis=1).rename_axis("fold")


def each_class(outcomes: Outcomes, skill: Skill) -> pd.DataFrame | None:
    if outcomes.classes is None:
        return None
    products = outcomes.standardise(skill.outputs) * outcomes.standardise(outcomes.truth)
    means = outcomes.means(np.ascontiguousarray(products.T))
    columns = {
        "share": outcomes.truth.mean(axis=0),
        "correlation": means.estimates,
        "stderr": means.stderrs,
    }
    return pd.DataFrame(columns, pd.Index(outcomes.classes, name="class"))


def feature_effects(
    explanations: list[Explanation], direction: int, names: pd.Index, columns: Ints
) -> pd.DataFrame:
    """The mean SHAP value of these features in each fifth of their own values."""
    features = np.concatenate([found.features[:, columns] for found in explanations])
    values = np.concatenate([found.shap_values[:, columns, direction] for found in explanations])
    fifths = np.ceil(len(_FIFTHS) * pd.DataFrame(features).rank(pct=True).to_numpy()) - 1
    rows = [
        pd.Series(pushes).groupby(places).mean()
        for pushes, places in zip(values.T, fifths.T, strict=True)
    ]
    table = pd.DataFrame(rows).reindex(columns=np.arange(len(_FIFTHS), dtype=float))
    return table.set_axis(names[columns]).set_axis(_FIFTHS, axis=1)
