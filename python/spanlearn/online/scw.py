"""Soft confidence-weighted learning."""

from typing import Any, ClassVar, Self

import numpy as np

from spanlearn import _core
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.features import read_features
from spanlearn._inputs.rows import refuse_rows
from spanlearn._inputs.targets import read_classes, read_target, read_weights, weigh_classes
from spanlearn._mixins import Classifier
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Codes
from spanlearn.online.native import as_rows, blank_model, one_code, rule_of, weigh_stream
from spanlearn.online.posterior import Posterior, with_shared_text


class SCWClassifier(Stored, Classifier, Posterior):
    """An online linear classifier that keeps a Gaussian over its weights.

    `fit` is one pass in the given order, and `partial_fit` in any chunking gives the same model.
    With more than two classes, each is learned against the rest.

    Parameters
    ----------
    variant : {"I", "II"}, default="II"
        Whether a row's loss is penalised as it is ("I") or squared ("II").
    C : float, default=1.0
        How far one row may move the weights. Infinity gives plain confidence-weighted learning.
    eta : float, default=0.75
        The confidence that each update aims for, between 0.5 and 1.
    covariance : {"full", "diagonal"}, default="full"
        The diagonal one takes sparse rows at a cost proportional to their non-zeros.
    fit_intercept : bool, default=True
        Whether to learn a constant term.
    scale : bool, default=True
        Whether to centre and scale each feature by its running mean and deviation, with outliers
        clipped. Features are scaled but not centred if there is no intercept, or if a diagonal
        model begins on sparse rows. False gives the paper's algorithm exactly.
    forgetting : float, default=0.0
        Each row inflates the covariance by ``1 / (1 - forgetting)``, each variance up to its first
        value, so that the model can follow a change.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class. "balanced" needs all rows, so it serves `fit` only.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    coef_ : ndarray of shape (n_learners, n_features)
        The mean weights, in the features' own units. Two classes need one learner.
    intercept_ : ndarray of shape (n_learners,)
        The mean intercepts.
    covariance_ : ndarray of shape (n_learners, n_weights, n_weights) or (n_learners, n_weights)
        The covariance of the weights, or its diagonal. The intercept comes last.
    n_updates_ : int
        The number of rows that moved the model.
    n_mistakes_ : int
        The number of rows that were misclassified just before they were learned.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all of them are text.

    See Also
    --------
    prequential_predict : Predicts each row from the labels that ended before it.

    References
    ----------
    J. Wang, P. Zhao and S. Hoi, Exact Soft Confidence-Weighted Learning, ICML, 2012.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(1000, random_state=0)
    >>> sl.SCWClassifier().fit(X[:800], y[:800]).predict(X[800:]).shape
    (200,)
    """

    _is_native: ClassVar = True
    _helpers: ClassVar = {"_model": _core.OnlineModel}

    def __init__(
        self,
        variant: str = "II",
        *,
        C: float = 1.0,
        eta: float = 0.75,
        covariance: str = "full",
        fit_intercept: bool = True,
        scale: bool = True,
        forgetting: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.variant = variant
        self.C = C
        self.eta = eta
        self.covariance = covariance
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.forgetting = forgetting
        self.class_weight = class_weight

    @all_or_nothing
    @with_shared_text
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget everything, and learn the rows once, in order.

        Parameters
        ----------
        %(X)s
        %(y)s
        %(sample_weight)s

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        %(fitted)s
        >>> model.coef_.shape
        (1, 1)
        """
        check_rows(None, X=X, y=y, sample_weight=sample_weight)
        X = read_features(self, X, reset=True, accept_sparse=True)
        classes, codes = read_classes(y, X.shape[0])
        self._begin(X, classes)
        weights = weigh_classes(
            self.class_weight, classes, codes, read_weights(sample_weight, len(codes))
        )
        self._model.learn(rule_of(self), as_rows(X), codes, weights, draft=True)
        return self

    @with_shared_text
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, in order. A batch with a bad row is refused whole.

        Parameters
        ----------
        %(X)s
        %(y)s
        classes : array of shape (n_classes,), optional
            Every class that the stream may hold. The first call needs it.
        %(sample_weight)s

        Returns
        -------
        self
            The updated model.

        Examples
        --------
        >>> model = sl.SCWClassifier().partial_fit([[1.0]], ["up"], classes=["down", "up"])
        >>> model.partial_fit([[-1.0]], ["down"]).predict([[2.0]]).tolist()
        ['up']
        """
        if "classes_" not in vars(self):
            return self._first_partial_fit(X, y, classes, sample_weight)
        if classes is not None and set(np.asarray(classes).tolist()) != self._codes.keys():
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_}.")
        if (self.covariance, self.fit_intercept, self.scale) != self._layout:
            raise ValueError(
                "covariance, fit_intercept and scale cannot change in mid-stream. Call fit."
            )
        rows = read_features(self, X, reset=False, accept_sparse=True)
        return self._learn(rows, X, y, sample_weight)

    @all_or_nothing
    def _first_partial_fit(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        rows = read_features(self, X, reset=True, accept_sparse=True)
        self._begin(rows, read_classes(classes, None, "classes")[0])
        return self._learn(rows, X, y, sample_weight)

    def _begin(self, X: Any, classes: Array) -> None:
        self._model = blank_model(self, X, classes)
        self._layout = (self.covariance, self.fit_intercept, self.scale)
        self._codes = {label: code for code, label in enumerate(classes.tolist())}
        self.classes_ = classes

    def _learn(self, rows: Any, X: Any, y: Any, sample_weight: Any) -> Self:
        """`rows` is X once it has been read, which loses its index."""
        n_rows, weights = rows.shape[0], None
        if n_rows > 1:
            check_rows(None, X=X, y=y, sample_weight=sample_weight)
        codes = self._encode(y, n_rows)
        if sample_weight is not None or self.class_weight is not None:
            weights = read_weights(sample_weight, n_rows, may_vanish=True)
            weights = weigh_stream(self.class_weight, self.classes_, codes, weights)
        self._model.learn(rule_of(self), as_rows(rows), codes, weights)
        return self

    def _encode(self, y: Any, n_rows: int) -> Codes:
        if n_rows == 1 and isinstance(y, list | np.ndarray):
            label = np.asarray(y)
            if label.shape == (1,) and label.dtype != object and label.item() in self._codes:
                return one_code(self._codes[label.item()])
        labels = read_target(y, n_rows)
        if (labels.dtype.kind in "biuf") == (self.classes_.dtype.kind in "biuf"):
            codes = np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)
        else:
            codes = np.zeros(n_rows, dtype=np.intp)
        fix = f"The classes are {self.classes_.tolist()}. The model is unchanged."
        refuse_rows(self.classes_[codes] != labels, "y has an unknown class", fix)
        return codes.astype(np.uint32)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
