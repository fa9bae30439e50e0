"""Runs a study."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import draw_seeds
from spanlearn._types import Floats, Ints, RandomState
from spanlearn.evaluation.cross_validation import fold_scores
from spanlearn.evaluation.runner import Experiment
from spanlearn.evaluation.sample import Sample
from spanlearn.evidence.outcomes import Outcomes
from spanlearn.evidence.results import MeanTest
from spanlearn.evidence.skill import Skill
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.mda import Shuffles
from spanlearn.importance.mdi import summarise_decreases
from spanlearn.importance.sfi import measure_alone
from spanlearn.importance.summary import FoldImportance, Importance, agreement, summarise
from spanlearn.report import details
from spanlearn.report.default import TREES_FOR_ONE_FEATURE, default_forest
from spanlearn.report.folds import ExamineFold, FoldFindings
from spanlearn.report.result import Study, passing


@documented()
def study(
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    estimator: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    clusters: Any = None,
    n_repeats: int = 1,
    params: dict[str, Any] | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Study:
    """Find out in one call whether the features have any skill, and which of them carry it.

    The verdict is that of `skill_test`, whatever `scoring` is. Each purged fold is fitted once,
    for that test, its score, MDI and MDA together.

    Parameters
    ----------
    %(X)s
    %(y)s
    %(spans)s
    estimator : estimator, Pipeline or search, optional
        The default is a `PurgedForestClassifier` if y is text or at most 20 distinct whole
        numbers, and otherwise a `PurgedForestRegressor`. For SFI it has 20 trees.
    %(fold_weight)s
    %(cv)s
    %(scoring)s
    %(clusters)s
    %(n_repeats)s
    %(params)s
    random_state : int, Generator or RandomState, optional
        The seed of the shuffles and of the default forest.
    %(n_jobs)s
    %(verbose)s

    Returns
    -------
    Study
        It prints, renders in a notebook and writes a web page. `p_value` and `selected` hold
        the main findings.

    See Also
    --------
    skill_test : The verdict alone, at the cost of one cross-validation.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(n_redundant=0, random_state=0)
    >>> found = sl.study(X, y, spans=spans, random_state=0)
    >>> found.beats_baseline, sorted(found.selected)
    (True, ['informative_0', 'informative_1', 'informative_2'])
    """
    X, features = read_table(X)
    names, groups = read_groups(clusters, features)
    sample = Sample.read(X, y, sample_weight, spans, params)
    forest_seed, shuffle_seed, fold_seed = draw_seeds(random_state, 3).tolist()
    lone_estimator = estimator
    if estimator is None:
        estimator = default_forest(sample.y, forest_seed)
        lone_estimator = clone(estimator).set_params(n_estimators=TREES_FOR_ONE_FEATURE)
    purged = Experiment(estimator, sample, cv, n_jobs, verbose)
    if purged.n_folds < 2:
        raise ValueError("A study needs two folds or more for its standard errors.")
    scorer, outcomes = purged.scorer(scoring, "neg_log_loss"), Outcomes(purged)
    overlap = details.describe_overlap(outcomes)

    folds, mda = _examine(
        purged, outcomes, Shuffles(scorer, groups, n_repeats), names, features, shuffle_seed
    )
    n_mixed = getattr(purged.cv, "n_splits", None) or purged.n_folds
    mixed = KFold(max(n_mixed, 2), shuffle=True, random_state=fold_seed % 2**32)
    shuffled = fold_scores(Experiment(estimator, sample, mixed, n_jobs, verbose), scorer)
    if len(groups) > 1:
        lone = purged.with_estimator(lone_estimator)
        alone = measure_alone(lone, outcomes, scorer.lenient(), names, groups)
    else:
        alone = _whole_alone(purged, outcomes, folds, names)
    importance = {"MDA": mda, "SFI": alone.table()}
    trees = [fold.decreases for fold in folds if fold.decreases is not None]
    if trees:
        importance = {"MDI": summarise_decreases(trees, names, groups), **importance}
    table = pd.concat(importance, axis=1)

    skill = Skill(outcomes, [fold.forecast for fold in folds])
    test = skill.test()
    scores = np.array([fold.score for fold in folds])
    baseline = np.array([fold.baseline_score for fold in folds])
    by_fold = {
        "purged": scores,
        "shuffled": shuffled,
        "baseline": baseline,
        "gain": scores - baseline,
    }
    summaries = (summarise(row[:, np.newaxis], pd.Index([name])) for name, row in by_fold.items())
    return Study(
        overlap=overlap,
        scores=pd.concat(summaries).dropna(),
        importance=table,
        scoring=scorer.name,
        n_folds=purged.n_folds,
        p_value=test.p_value,
        skill=test,
        loss_gain=_test_losses(outcomes, folds),
        about={
            **details.describe_data(estimator, outcomes.spans),
            "loss": folds[-1].loss_name,
            "outcome": details.name_outcome(outcomes, skill),
        },
        evidence=details.accumulate_evidence(outcomes, skill),
        deciles=details.outcomes_by_decile(outcomes, skill),
        folds=details.each_fold(outcomes, skill, folds),
        classes=details.each_class(outcomes, skill),
        gain_alone=summarise(alone.scores - baseline[:, np.newaxis], names),
        effects=_effects(
            folds, skill, features, [groups[row] for row in passing(table, test.p_value)]
        ),
    )


def _examine(
    purged: Experiment,
    outcomes: Outcomes,
    shuffles: Shuffles,
    names: pd.Index,
    features: pd.Index,
    seed: int,
) -> tuple[list[FoldFindings], pd.DataFrame]:
    """Each fold's findings, and the table of MDA."""
    tasks = (
        ExamineFold(shuffle, outcomes.reference_rows(shuffle.fold), features)
        for shuffle in shuffles.tasks(purged, outcomes, seed)
    )
    folds, importance = [], Importance(outcomes, names)
    for findings, drops in purged.run(tasks):
        folds.append(findings)
        importance.add(drops)
    return folds, importance.table()


def _whole_alone(
    purged: Experiment, outcomes: Outcomes, folds: list[FoldFindings], names: pd.Index
) -> Importance:
    """A lone group is the whole of X, which has been fitted already."""
    alone = Importance(outcomes, names)
    for fold, findings in zip(purged.folds(), folds, strict=True):
        agreed = agreement(findings.forecast.centred, outcomes.fold_targets(fold))
        alone.add(FoldImportance(fold.test, np.array([findings.score]), agreed[np.newaxis]))
    return alone


def _test_losses(outcomes: Outcomes, folds: list[FoldFindings]) -> MeanTest:
    gains: Floats = np.zeros((1, len(outcomes.weights)))
    for fold in folds:
        gains[0, fold.forecast.rows] += fold.loss_gains
    means = outcomes.means(outcomes.average(gains))
    p_value = 1.0 if outcomes.obstacle(means) else means.p_values().item()
    return MeanTest(means.estimates.item(), means.stderrs.item(), p_value, means.degrees_of_freedom)


def _effects(
    folds: list[FoldFindings], skill: Skill, features: pd.Index, selected: list[Ints]
) -> pd.DataFrame | None:
    explanations = [fold.explanation for fold in folds if fold.explanation is not None]
    if not (explanations and selected):
        return None
    return details.feature_effects(
        explanations, skill.strongest, features, np.concatenate(selected)
    )
