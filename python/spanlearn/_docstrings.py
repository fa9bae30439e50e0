"""The text of parameters that several public names share."""

import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

_Documented = TypeVar("_Documented", bound=Callable[..., Any])

SHARED = {
    "estimator": """
        estimator : estimator, Pipeline or search
            The model to fit on each fold. It is cloned, and those of its parts that take spans or
            weights get them, whether metadata routing is on or off.
    """,
    "X": """
        X : DataFrame or array of shape (n_labels, n_features)
            The features, with a row for each label.
    """,
    "y": """
        y : Series or array of shape (n_labels,)
            Each label's class or value.
    """,
    "spans": """
        spans : Spans or Series
            When each label starts and ends. A Series holds the ends and is indexed by the starts.
    """,
    "sample_weight": """
        sample_weight : array of shape (n_labels,), optional
            How much each label counts, as a number of zero or more.
    """,
    "fold_weight": """
        sample_weight : array of shape (n_labels,), optional
            How much each label counts, both in the fits and in judging them.
    """,
    "cv": """
        cv : int or splitter, default=5
            A number of `PurgedKFold` folds, or a splitter. One from another library is used as
            it is, without purging.
    """,
    "scoring": """
        scoring : str or scorer, optional
            Any scikit-learn scorer, or "rank_ic" for the mean rank correlation within the dates
            of a panel. The default is negative log loss for a classifier, and R² for a regressor.
    """,
    "bags": """
        bootstrap : {"sequential", "uniform"}, default="sequential"
            Sequential draws favour labels that overlap little with those already in the bag, and
            need `spans` in `fit`. Uniform draws without spans make an ordinary bootstrap.
        max_samples : "uniqueness", int, float or None, default="uniqueness"
            The draws in a bag: the summed uniqueness of the training labels, a count, a fraction
            of the labels, or None for one each. Labels of zero weight do not count, and the sum
            is capped at the weights' effective number of labels, (Σw)² / Σw².
    """,
    "n_repeats": """
        n_repeats : int, default=1
            How many shuffles of each feature to average in each fold.
    """,
    "importances": """
        DataFrame
            A row for each feature or cluster. `mean` and `stderr` are those of the measure over
            the folds. `p_value` is one-sided, and `p_adjusted` is corrected for the number of
            rows by Holm's method. Both are 1 where no test is possible: if few labels are
            independent, or if the folds are not purged.
    """,
    "params": """
        params : dict, optional
            Other arguments for the estimator's `fit`. Those with an entry for each label are cut
            to each fold's training rows.
    """,
    "close": """
        close : Series or DataFrame
            Closing prices in one of three forms: a Series for one asset, a frame with a column
            for each asset, or a Series indexed by (time, asset). A missing price is a bar on
            which the asset did not trade.
    """,
    "clusters": """
        clusters : dict of lists of features, optional
            Groups of features to measure as one, such as `cluster_features` returns. A feature
            that is in no group stands alone.
    """,
    "random_state": """
        random_state : int, Generator or RandomState, optional
            The seed. One seed gives one result, however many cores do the work.
    """,
    "n_jobs": """
        n_jobs : int, optional
            How many cores to use. The default is one, and -1 takes them all.
    """,
    "verbose": """
        verbose : int, default=0
            Whether to show a progress bar.
    """,
    "ax": """
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
    """,
}


def documented(**own: str) -> Callable[[_Documented], _Documented]:
    """Replace each docstring line `%(name)s` by that text, from `own` or from `SHARED`."""
    texts = SHARED | own

    def indented(line: re.Match[str]) -> str:
        return textwrap.indent(textwrap.dedent(texts[line[2]]).strip("\n"), line[1])

    def complete(item: _Documented) -> _Documented:
        item.__doc__ = re.sub(r"(?m)^( *)%\((\w+)\)s$", indented, item.__doc__ or "")
        return item

    return complete
