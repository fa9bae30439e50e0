"""Runs a study."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import KFold

from spanlearn._inputs.scalars import draw_seeds
from spanlearn._types import Array, Floats, Ints, RandomState
from spanlearn.ensemble.forest import SequentialForestClassifier, SequentialForestRegressor
from spanlearn.evaluation.cross_validation import fold_scores
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.runner import Experiment, fit_fold
from spanlearn.evaluation.sample import Sample
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.mda import Shuffler
from spanlearn.importance.mdi import Decreases, read_decreases, summarise_decreases
from spanlearn.importance.sfi import scores_alone
from spanlearn.importance.summary import summarise
from spanlearn.report.result import Study
from spanlearn.spans.overlap import average_uniqueness

# Whole numbers with more distinct values than this are counts or ticks, not classes.
_MOST_CLASSES = 20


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
    random_state: RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Study:
    """Measure the overlap, the honest score and the three importances in one call.

    Each purged fold is fitted once, for its score, MDI and MDA together. Parameters that are not
    listed are as in `mean_decrease_accuracy`.

    Parameters
    ----------
    estimator : optional
        The default is a sequential forest whose leaves hold 5 rows and 1% of the weight or more.
        It classifies if y is text or at most 20 whole numbers, and otherwise regresses.
    random_state : seed
        For the shuffles and the default forest.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(random_state=0)
    >>> sl.study(X, y, spans=spans, random_state=0).beats_baseline
    True
    """
    X, features = read_table(X)
    names, groups = read_groups(clusters, features)
    sample = Sample.read(X, y, sample_weight, spans)
    uniqueness = average_uniqueness(sample.spans)
    forest_seed, shuffle_seed, fold_seed = draw_seeds(random_state, 3).tolist()
    if estimator is None:
        forest = (
            SequentialForestClassifier if _holds_classes(sample.y) else SequentialForestRegressor
        )
        estimator = forest(
            max_features="sqrt",
            min_samples_leaf=5,
            min_weight_fraction_leaf=0.01,
            random_state=forest_seed,
        )

    purged = Experiment(estimator, sample, cv, n_jobs, verbose)
    if purged.n_folds < 2:
        raise ValueError("A study needs two folds or more for its standard errors.")
    scorer = purged.scorer(scoring, "neg_log_loss")
    shuffler = Shuffler(scorer, groups, n_repeats)
    folds = purged.run(_examine_fold, shuffler.arguments(purged, shuffle_seed))
    by_fold, drops, decreases = zip(*folds, strict=True)
    scores = np.array(by_fold)
    mixed = KFold(
        getattr(purged.cv, "n_splits", purged.n_folds), shuffle=True, random_state=fold_seed % 2**32
    )
    shuffled = fold_scores(Experiment(estimator, sample, mixed, n_jobs, verbose), scorer)
    no_skill = DummyRegressor() if purged.classes is None else DummyClassifier()
    baseline = fold_scores(Experiment(no_skill, sample, purged.cv, 1, 0), scorer)
    # A lone group is the whole of X, which has been fitted already.
    alone = scores_alone(purged, scorer, groups) if len(groups) > 1 else scores[:, np.newaxis]

    importance = {"MDA": summarise(np.array(drops), names), "SFI": summarise(alone, names)}
    trees = [found for found in decreases if found and _is_over(found, features)]
    if trees:
        importance = {"MDI": summarise_decreases(trees, names, groups), **importance}
    columns = {
        "purged": scores,
        "shuffled": shuffled,
        "baseline": baseline,
        "gain": scores - baseline,
    }
    return Study(
        overlap=pd.Series(
            {
                "labels": len(uniqueness),
                "uniqueness": uniqueness.mean(),
                "effective_sample_size": uniqueness.sum(),
            }
        ),
        scores=pd.concat(
            summarise(values[:, np.newaxis], pd.Index([name])) for name, values in columns.items()
        ),
        importance=pd.concat(importance, axis=1),
        scoring=scorer.name,
        n_folds=purged.n_folds,
    )


def _holds_classes(y: Array) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    distinct = pd.unique(y)
    return len(distinct) <= _MOST_CLASSES and bool((distinct == np.round(distinct)).all())


def _is_over(decreases: Decreases, features: pd.Index) -> bool:
    """Whether the trees saw X's own columns, and not those of a transformer."""
    is_unnamed = isinstance(decreases.names, pd.RangeIndex)
    return decreases.names.equals(features) or (
        is_unnamed and len(decreases.names) == len(features)
    )


def _examine_fold(
    fitter: Fitter, sample: Sample, train: Ints, test: Ints, shuffler: Shuffler, seed: int
) -> tuple[float, Floats, Decreases | None]:
    model, tested = fit_fold(fitter, sample, train, test)
    decreases = None
    with contextlib.suppress(AttributeError):
        if not isinstance(model, DummyClassifier):
            decreases = read_decreases(model)
    return *shuffler.measure(model, tested, seed), decreases
