"""Single-feature importance."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._types import Floats, Ints
from spanlearn.evaluation.runner import Experiment, score_fold
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.scoring import Scorer
from spanlearn.importance.clusters import read_groups, read_table
from spanlearn.importance.summary import summarise


def single_feature_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    spans: Any = None,
    sample_weight: Any = None,
    cv: Any = 5,
    scoring: Any = None,
    clusters: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The purged score of each feature, or each cluster, on its own.

    Parameters and result are as in `mean_decrease_accuracy`.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(n_redundant=0, random_state=0)
    >>> forest = sl.SequentialForestClassifier(20, max_depth=2, random_state=0)
    >>> sfi = sl.single_feature_importance(forest, X, y, spans=spans)
    >>> sfi["mean"].idxmax().startswith("informative")
    True
    """
    X, names = read_table(X)
    names, groups = read_groups(clusters, names)
    experiment = Experiment(estimator, Sample.read(X, y, sample_weight, spans), cv, n_jobs, verbose)
    return summarise(
        scores_alone(experiment, experiment.scorer(scoring, "neg_log_loss"), groups), names
    )


def scores_alone(experiment: Experiment, scorer: Scorer, groups: list[Ints]) -> Floats:
    """Folds by groups."""
    arguments = ((*fold, scorer, columns) for fold in experiment.folds() for columns in groups)
    return np.array(list(experiment.run(score_fold, arguments, len(groups)))).reshape(
        -1, len(groups)
    )
