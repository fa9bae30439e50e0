"""Bagging of native trees, or of any scikit-learn estimator."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from spanlearn._docstrings import documented
from spanlearn._types import RandomState
from spanlearn.ensemble.bagging_base import Bagging
from spanlearn.ensemble.base import EnsembleClassifier, EnsembleRegressor

_documented = documented(
    members="""
        estimator : estimator, optional
            The member that is cloned and fitted on each bag. It gets an array of the bag's
            distinct rows, with the number of times each was drawn as `sample_weight`, or the
            repeated rows if it takes no weights. The default is a fully grown native tree, and on
            sparse X scikit-learn's tree behind a `MaxAbsScaler`.
        n_estimators : int, default=10
            The number of members.
    """,
    max_features="""
        max_features : int, float, "sqrt", "log2" or None, default=1.0
            How many features each member sees: a count, a fraction, that function of their
            number, or with None all of them.
    """,
    oob_score="""
        oob_score : bool or callable, default=False
            Whether to score each row by the members in whose bags nothing overlaps it. A callable
            is the metric to use, in place of accuracy or R².
    """,
    attributes="""
        estimators_features_ : list of arrays
            The positions of the columns that each member sees.
        max_samples_ : int
            The number of draws in a bag.
        n_features_in_ : int
            The number of features.
        feature_names_in_ : array of shape (n_features,)
            The features' names, if X was a frame whose columns are all text.
        oob_score_ : float
            With `oob_score`, the score of the rows that got a vote.
        oob_votes_ : array of shape (n_labels,)
            With `oob_score`, how many members voted on each row.
    """,
)


@_documented
class SequentialBaggingClassifier(EnsembleClassifier, Bagging):
    """Bagging of any classifier, on bags drawn by the sequential bootstrap.

    The prediction is the mean of the members' probabilities. A member that has no `predict_proba`
    casts a whole vote.

    Parameters
    ----------
    %(members)s
    %(bags)s
    %(max_features)s
    class_weight : dict, "balanced" or "balanced_subsample", optional
        Scales each class's chance of being drawn. "balanced" gives every class the same chance.
        "balanced_subsample" also evens the classes out within each bag, if the members take
        weights.
    %(oob_score)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The sorted classes.
    n_classes_ : int
        The number of classes.
    %(attributes)s
    oob_decision_function_ : array of shape (n_labels, n_classes)
        With `oob_score`, each row's probabilities, or NaN if it got no vote.

    See Also
    --------
    SequentialForestClassifier : Trees that choose among random features at each split.

    References
    ----------
    López de Prado (2018), "Advances in Financial Machine Learning", chapters 4 and 6.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y, spans = make_overlapping_classification(500, random_state=0)
    >>> len(sl.SequentialBaggingClassifier(LogisticRegression()).fit(X, y, spans=spans).estimators_)
    10
    """

    _default = DecisionTreeClassifier()

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.class_weight = class_weight
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose


@_documented
class SequentialBaggingRegressor(EnsembleRegressor, Bagging):
    """Bagging of any regressor, on bags drawn by the sequential bootstrap.

    The prediction is the mean of the members' predictions.

    Parameters
    ----------
    %(members)s
    %(bags)s
    %(max_features)s
    %(oob_score)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    %(attributes)s
    oob_prediction_ : array of shape (n_labels,)
        With `oob_score`, each row's prediction, or NaN if it got no vote.

    See Also
    --------
    SequentialForestRegressor : A forest, with limits on the size of its trees.

    References
    ----------
    López de Prado (2018), "Advances in Financial Machine Learning", chapters 4 and 6.

    Examples
    --------
    >>> X, y, spans = make_overlapping_regression(500, random_state=0)
    >>> sl.SequentialBaggingRegressor().fit(X, y, spans=spans).predict(X).shape
    (500,)
    """

    _default = DecisionTreeRegressor()

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        bootstrap: str = "sequential",
        max_samples: float | str | None = "uniqueness",
        max_features: float | str | None = 1.0,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_features = max_features
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
