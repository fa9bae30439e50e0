"""Random forests on bags that avoid overlap."""

from typing import Any

from spanlearn._docstrings import documented
from spanlearn._types import RandomState
from spanlearn.ensemble.base import EnsembleClassifier, EnsembleRegressor
from spanlearn.ensemble.forest_base import Forest

_TEXTS = {
    "trees": """
        max_depth : int, optional
            The most splits between the root and a leaf. The default is no limit.
        min_samples_split : int or float, default=2
            The fewest distinct rows in a node that is split. A float is a fraction of the draws.
        min_samples_leaf : int or float, default=1
            The fewest distinct rows in a leaf. A float is a fraction of the draws.
        min_weight_fraction_leaf : float, default=0.0
            The least share of a bag's draws in a leaf, from 0 to 0.5.
        max_bins : int, default=255
            Each feature is cut once into at most this many bins, from 2 to 255. They are finest
            in its tails.
    """,
    "oob_score": """
        oob_score : bool or callable, default=False
            Whether to score each label by the trees in whose bags nothing overlaps it, on any
            asset. A callable is the metric, called as ``metric(y_true, y_pred)``, with
            ``sample_weight=`` too if there are weights.
    """,
    "fitted": """
        n_features_in_ : int
            The number of features seen in `fit`.
        feature_names_in_ : array of shape (n_features,)
            Their names, if X had names that were all text.
        max_samples_ : int
            The number of draws in a bag.
        oob_votes_ : array of shape (n_labels,)
            With `oob_score`, the number of trees that could vote on each label.
    """,
    "references": """
        Breiman (2001), "Random forests", Machine Learning 45.

        López de Prado (2018), Advances in Financial Machine Learning, chapters 4 and 6.
    """,
}


@documented(**_TEXTS)
class SequentialForestClassifier(EnsembleClassifier, Forest):
    """A random forest classifier whose bags are drawn by the sequential bootstrap.

    Labels that overlap in time repeat each other, so ordinary bags are nearly alike and their
    trees make the same mistakes. These bags are smaller, and avoid overlap. A feature may hold
    NaN, and each split learns which way to send it.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits reduce. The last two are the same.
    %(bags)s
    max_features : "sqrt", "log2", int, float or None, default="sqrt"
        The features offered to each split: a function of their number, a count, a fraction, or
        None for all.
    %(trees)s
    class_weight : dict, "balanced" or "balanced_subsample", optional
        Multiplies each label's chance of being drawn, by its class. "balanced" gives every class
        the same total weight. "balanced_subsample" draws in the same way, and then weights each
        bag so that its classes are exactly level.
    %(oob_score)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The sorted classes.
    n_classes_ : int
        Their number.
    %(fitted)s
    oob_decision_function_ : array of shape (n_labels, n_classes)
        With `oob_score`, those trees' mean probabilities. A label with no vote has NaN.
    oob_score_ : float
        With `oob_score`, the accuracy or the given metric, over the labels that have a vote.

    See Also
    --------
    PurgedForestClassifier : A forest whose probabilities need no tuning to be bet on.
    SequentialBaggingClassifier : Any classifier on the same bags.

    References
    ----------
    %(references)s

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> sl.SequentialForestClassifier().fit(X, y, spans=spans).predict_proba(X).shape
    (500, 2)
    """

    _criteria = ("gini", "entropy", "log_loss")

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = "sqrt",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_bins: int = 255,
        class_weight: dict[Any, float] | str | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_bins = max_bins
        self.class_weight = class_weight
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


@documented(**_TEXTS)
class SequentialForestRegressor(EnsembleRegressor, Forest):
    """A random forest regressor whose bags are drawn by the sequential bootstrap.

    It is `SequentialForestClassifier` for a continuous target, such as a label's return.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"squared_error"}, default="squared_error"
        The impurity that splits reduce.
    %(bags)s
    max_features : "sqrt", "log2", int, float or None, default=1.0
        The features offered to each split: a function of their number, a count, a fraction, or
        None for all.
    %(trees)s
    %(oob_score)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    %(fitted)s
    oob_prediction_ : array of shape (n_labels,)
        With `oob_score`, those trees' mean prediction. A label with no vote has NaN.
    oob_score_ : float
        With `oob_score`, R² or the given metric, over the labels that have a vote.

    See Also
    --------
    PurgedForestRegressor : A forest that shrinks its forecasts to what held up out of bag.
    SequentialBaggingRegressor : Any regressor on the same bags.

    References
    ----------
    %(references)s

    Examples
    --------
    >>> X, y, spans = make_overlapping_regression(500, random_state=0)
    >>> sl.SequentialForestRegressor().fit(X, y, spans=spans).predict(X).shape
    (500,)
    """

    _criteria = ("squared_error",)

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = 1.0,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_bins: int = 255,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_bins = max_bins
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
