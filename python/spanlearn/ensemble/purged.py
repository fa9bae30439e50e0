"""Forests that leave out stretches of time, and shrink to what held up there."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.features import read_features
from spanlearn._inputs.scalars import count_of_features, count_within_group
from spanlearn._inputs.targets import read_classes, read_values, read_weights
from spanlearn._mixins import Classifier, Regressor
from spanlearn._parallel import n_threads
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._trees import NativeTrees, TreeModel
from spanlearn._types import Array, Floats, Ints, RandomState
from spanlearn.ensemble.purged_training import PurgedTraining
from spanlearn.ensemble.shrinkage import SCALES
from spanlearn.evaluation.sample import Sample
from spanlearn.spans.spans import spans_of

_documented = documented(
    trees="""
        n_estimators : int, default=100
            The number of trees, at least 2. They take turns at leaving out each of five stretches
            of time, or of as many stretches as there are trees.
        max_features : int, float, "sqrt", "log2" or None, default=0.5
            The number or the share of the features that is offered to each split. None is all.
        max_depth : int, "auto" or None, default="auto"
            The most splits on the way to a leaf. "auto" grows 5 levels, and grows the forest
            again with 12 if its out-of-bag R² reaches 0.1. None sets no limit.
        max_samples : int, float, "auto" or None, default="auto"
            The draws in each bag, as a number or as a share of the n labels. None is n. "auto" is
            40 √n for trees of up to 5 levels and 160 √n for deeper ones, and at most n.
    """,
    attributes="""
        oob_r2_ : float
            The share of a constant forecast's squared error that the out-of-bag predictions
            removed. Without skill it is near zero.
        shrinkage_ : Series
            The weight that each scale of shrinkage earned out of bag. The scale 0 is the constant
            forecast, and infinity is the forest without shrinkage.
        max_depth_ : int or None
            The limit on depth with which the trees grew.
        max_samples_ : int
            The number of draws in each bag.
        n_features_in_ : int
            The number of features seen in `fit`.
        feature_names_in_ : array of shape (n_features,)
            Their names, if X had text for its column names.
    """,
)


class PurgedForest(TreeModel, Stored, BaseEstimator):
    """What the classifier and the regressor share, which is all but the target."""

    __metadata_request__fit: ClassVar = {"spans": True}
    _is_native: ClassVar = True
    _helpers: ClassVar = {"_forest": _core.Forest}

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | str | None = 0.5,
        max_depth: int | str | None = "auto",
        max_samples: float | str | None = "auto",
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _read_target(self, y: Any, n_rows: int) -> Array:
        """Class codes or values."""
        raise NotImplementedError

    def _keep_out_of_bag(self, outputs: Floats, target: Array, weights: Floats | None) -> None:
        raise NotImplementedError

    @all_or_nothing
    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, spans: Any = None) -> Self:
        """Grow the trees, and shrink them to what held up out of bag.

        Parameters
        ----------
        %(X)s
            NaN is allowed, and each split learns which way it goes.
        %(y)s
        sample_weight : array of shape (n_labels,), optional
            Scales each label's chance of being drawn into a bag, and weights the out-of-bag
            errors. A label of zero weight has no effect on the forest.
        %(spans)s
            They are required.

        Returns
        -------
        self
            The fitted forest. If the fit fails, the forest stays as it was.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(1000, random_state=0)
        >>> sl.PurgedForestClassifier(random_state=0).fit(X, y, spans=spans).oob_r2_ > 0.2
        True
        """
        sample, training = self._prepare(X, y, sample_weight, spans)
        grown = training.grow(count_of_features(self.max_features, sample.X.shape[1]))
        self._forest = grown.forest
        self.max_depth_, self.max_samples_ = grown.max_depth, grown.n_draws
        self._scale_weights, self.oob_r2_ = grown.shrinkage.weights, grown.shrinkage.r2
        self._keep_out_of_bag(grown.shrinkage.out_of_bag, sample.y, sample.weights)
        return self

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, spans: Any
    ) -> tuple[Sample, PurgedTraining]:
        features = read_features(self, X, reset=True)
        target = self._read_target(y, len(features))
        weights = read_weights(sample_weight, len(features))
        rows = X if hasattr(X, "iloc") else features
        spans = spans_of(rows, spans, y=y, sample_weight=sample_weight)
        n_classes = getattr(self, "n_classes_", None)
        training = PurgedTraining(
            self, features, target, n_classes=n_classes, weights=weights, spans=spans
        )
        return Sample(features, target, weights, spans), training

    @property
    def shrinkage_(self) -> pd.Series:
        """The weight that each scale of shrinkage earned out of bag."""
        check_is_fitted(self)
        return pd.Series(self._scale_weights, pd.Index(SCALES, name="scale"), name="weight")

    def _average(self, X: Any) -> Floats:
        features = read_features(self, X, reset=False)
        # One row is not worth asking joblib about.
        return self._forest.predict(features, 1 if len(features) == 1 else n_threads(self.n_jobs))

    def __native_trees__(self) -> NativeTrees:
        return NativeTrees(self, self._forest)

    def __outputs_alone__(
        self, train: Sample, X_new: Any, groups: Sequence[Ints]
    ) -> Iterator[Floats]:
        _, training = self._prepare(train.X, train.y, train.weights, train.spans)
        features = read_features(self, X_new, reset=False)
        # Lone features have no use for it, but a bad value is refused as it is in a fit.
        count_of_features(self.max_features, self.n_features_in_)
        lone = [int(columns[0]) for columns in groups if len(columns) == 1]
        lone_outputs = training.predict_alone(lone, features)
        for columns in groups:
            if len(columns) == 1:
                outputs = next(lone_outputs)
            else:
                offered = count_within_group(self.max_features, len(columns))
                grown = training.grow(offered, np.asarray(columns))
                outputs = grown.forest.predict(features, n_threads(self.n_jobs))
            yield outputs if hasattr(self, "classes_") else outputs[:, 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@_documented
class PurgedForestClassifier(Classifier, PurgedForest):
    """A random forest whose probabilities go only as far as the evidence over time.

    Each tree leaves out a stretch of time and every label that overlaps it. Splits are ranked by
    how well they hold across time, and not across rows. The forest then shrinks them to what
    held up in the stretches left out, so that without a signal it forecasts the classes' shares.
    It needs `spans` in `fit`, and no tuning.

    Parameters
    ----------
    %(trees)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The classes in sorted order, at most 256.
    n_classes_ : int
        Their number.
    oob_decision_function_ : array of shape (n_labels, n_classes)
        Each training label's probabilities, from the trees that left out its stretch of time.
    oob_score_ : float
        The weighted accuracy of those probabilities' likeliest classes.
    %(attributes)s

    See Also
    --------
    PurgedForestRegressor : The same for a continuous target.
    SequentialForestClassifier : A forest of fully grown trees on sequential bags.

    References
    ----------
    Agarwal, Tan, Ronen, Singh and Yu (2022). Hierarchical shrinkage: improving the accuracy and
    interpretability of tree-based methods.

    Examples
    --------
    On noise, the probabilities stay close to the classes' shares.

    >>> X, y, spans = make_overlapping_classification(signal=0, random_state=0)
    >>> forest = sl.PurgedForestClassifier(random_state=0).fit(X, y, spans=spans)
    >>> bool(forest.predict_proba(X)[:, 1].std() < 0.05)
    True
    """

    def _read_target(self, y: Any, n_rows: int) -> Array:
        self.classes_, codes = read_classes(y, n_rows)
        self.n_classes_ = len(self.classes_)
        return codes

    def _keep_out_of_bag(self, outputs: Floats, target: Array, weights: Floats | None) -> None:
        if self.n_classes_ == 2:
            outputs = np.hstack([1 - outputs, outputs]).clip(0, 1)
        self.oob_decision_function_ = outputs
        self.oob_score_ = float(np.average(outputs.argmax(axis=1) == target, weights=weights))

    @documented()
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_labels, n_classes)
            The mean over the trees, with columns in the order of `classes_`.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> sl.PurgedForestClassifier().fit(X, y, spans=spans).predict_proba(X).shape
        (500, 2)
        """
        return self._average(X)

    @documented()
    def predict(self, X: Any) -> Array:
        """The likeliest class.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_labels,)
            One of `classes_` for each row.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> np.unique(sl.PurgedForestClassifier().fit(X, y, spans=spans).predict(X)).tolist()
        [0, 1]
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@_documented
class PurgedForestRegressor(Regressor, PurgedForest):
    """A random forest whose forecasts go only as far as the evidence over time.

    It is `PurgedForestClassifier` for a continuous target. Without a signal it forecasts the
    target's mean. It needs `spans` in `fit`, and no tuning.

    Parameters
    ----------
    %(trees)s
    %(n_jobs)s
    %(random_state)s
    %(verbose)s

    Attributes
    ----------
    oob_prediction_ : array of shape (n_labels,)
        Each training label's forecast, from the trees that left out its stretch of time.
    oob_score_ : float
        The weighted R² of those forecasts, against the mean of all the labels.
    %(attributes)s

    See Also
    --------
    PurgedForestClassifier : The same for classes.
    SequentialForestRegressor : A forest of fully grown trees on sequential bags.

    Examples
    --------
    >>> X, y, spans = make_overlapping_regression(2000, random_state=0)
    >>> sl.PurgedForestRegressor(random_state=0).fit(X, y, spans=spans).oob_score_ > 0.5
    True
    """

    def _read_target(self, y: Any, n_rows: int) -> Array:
        return read_values(y, n_rows)

    def _keep_out_of_bag(self, outputs: Floats, target: Array, weights: Floats | None) -> None:
        self.oob_prediction_ = outputs[:, 0]
        counted = slice(None) if weights is None else weights > 0
        truth, predicted = target[counted], self.oob_prediction_[counted]
        # Squares of the target itself could overflow or vanish.
        unit = np.ptp(truth) or 1.0
        kept = None if weights is None else weights[counted]
        self.oob_score_ = float(r2_score(truth / unit, predicted / unit, sample_weight=kept))

    @documented()
    def predict(self, X: Any) -> Floats:
        """The forecast of the target.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_labels,)
            The mean over the trees.

        Examples
        --------
        >>> X, y, spans = make_overlapping_regression(500, random_state=0)
        >>> sl.PurgedForestRegressor().fit(X, y, spans=spans).predict(X).shape
        (500,)
        """
        return self._average(X)[:, 0]
