"""Early stopping for other libraries' gradient boosting, on labels that training cannot see."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from spanlearn._docstrings import documented
from spanlearn._inputs.rows import as_indexable, from_polars
from spanlearn._inputs.scalars import check_estimator, check_number
from spanlearn._inputs.targets import read_classes, read_values
from spanlearn._mixins import CheckedScore
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Floats, Ints
from spanlearn.boosting.libraries import find_library
from spanlearn.evaluation.responses import respond
from spanlearn.evaluation.sample import Sample
from spanlearn.spans.spans import as_spans


class PurgedEarlyStopping(Stored, CheckedScore, MetaEstimatorMixin, BaseEstimator):
    """Stop gradient boosting early, on the latest labels and without a leak.

    A random validation set shares its outcomes with its neighbours in the training set, so its
    loss keeps falling while the model memorises noise. This holds out the latest labels, drops
    the earlier ones that overlap them, and hands both parts to the library's own early stopping.

    Parameters
    ----------
    estimator : estimator
        A boosted classifier or regressor of LightGBM, XGBoost or CatBoost, or the histogram
        boosting of scikit-learn 1.7 or later. It is cloned. Its own settings give the most rounds,
        the metric, and how many rounds without progress to wait. If it has no setting for the
        wait, that is 20 rounds.
    validation_fraction : float, default=0.2
        The share of the labels to hold out, between 0 and 1. Labels that start together stay
        together.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone, with its library's record of the rounds, such as `best_iteration_`.
    train_rows_ : array of shape (n_trained,)
        The positions of the rows that it learned from.
    validation_rows_ : array of shape (n_held,)
        The positions of the rows that it stopped on.
    classes_ : array of shape (n_classes,)
        A classifier's classes, in sorted order. One that has no training row gets probability 0.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : array of shape (n_features,)
        Their names, if X had text for its column names.

    See Also
    --------
    PurgedForestClassifier : A model with no number of rounds to choose.

    Examples
    --------
    On noise, boosting stops almost at once.

    >>> from lightgbm import LGBMClassifier
    >>> X, y, spans = make_overlapping_classification(2000, signal=0, random_state=0)
    >>> model = sl.PurgedEarlyStopping(LGBMClassifier(n_estimators=1000, verbose=-1))
    >>> model.fit(X, y, spans=spans).estimator_.best_iteration_ < 20
    True
    """

    __metadata_request__fit: ClassVar = {"spans": True}

    def __init__(self, estimator: Any, validation_fraction: float = 0.2) -> None:
        self.estimator = estimator
        self.validation_fraction = validation_fraction

    @all_or_nothing
    @documented()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, spans: Any = None) -> Self:
        """Boost on the earlier labels until the loss on the latest ones stops falling.

        Parameters
        ----------
        %(X)s
        %(y)s
        sample_weight : array of shape (n_labels,), optional
            How much each label counts, in training or in the validation loss. Only the ratios
            matter, and a label of zero weight is in neither part.
        %(spans)s
            They are required.

        Returns
        -------
        self
            The fitted model. If the fit fails, the model stays as it was.

        Examples
        --------
        >>> from lightgbm import LGBMRegressor
        >>> X, y, spans = make_overlapping_regression(500, horizon=10, random_state=0)
        >>> model = sl.PurgedEarlyStopping(LGBMRegressor(verbose=-1)).fit(X, y, spans=spans)
        >>> int(model.train_rows_[-1]), int(model.validation_rows_[0])
        (389, 400)
        """
        fit_and_stop = find_library(check_estimator(self.estimator))
        fraction = check_number(self.validation_fraction, "validation_fraction", 0, 1, "()")
        spans = as_spans(spans)
        sample = Sample.read(X, y, sample_weight, spans)
        sample = replace(sample, X=self._read(sample.X, reset=True))
        counted = np.arange(len(spans)) if sample.weights is None else sample.weights.nonzero()[0]
        train, held = _hold_out(spans.arrays.start, spans.arrays.end, counted, fraction)
        if is_classifier(self):
            self.classes_, codes = read_classes(sample.y, len(spans))
            # No library takes a validation row of a class that it has not learned.
            held = held[np.isin(codes[held], codes[train])]
            if len(held) == 0 or np.ptp(codes[train]) == 0:
                raise ValueError(
                    "The labels before those held out have only one class, or none of the classes "
                    "that are held out. Change validation_fraction, or use a longer history."
                )
        else:
            sample = replace(sample, y=read_values(sample.y, len(spans)))
        if sample.weights is not None:
            # The libraries' limits on leaves and their penalties count in rows of weight 1.
            sample = replace(sample, weights=sample.weights / sample.weights[train].mean())
        parts = (sample.take(rows, spans=False) for rows in (train, held))
        self.estimator_ = fit_and_stop(clone(self.estimator), *parts)
        self.train_rows_, self.validation_rows_ = train, held
        return self

    def _read(self, X: Any, *, reset: bool = False) -> Any:
        """Frames stay frames, for their categories. LightGBM does not check their columns."""
        if not reset:
            check_is_fitted(self)
        X = as_indexable(from_polars(X), "X")
        if len(X.shape) != 2:
            raise ValueError(f"X must have rows and columns, not shape {X.shape}. Reshape it.")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    @documented()
    def predict(self, X: Any) -> Array:
        """The likeliest class, or a regressor's forecast.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_labels,)
            One of `classes_`, or a value, for each row.

        Examples
        --------
        >>> from lightgbm import LGBMRegressor
        >>> X, y, spans = make_overlapping_regression(500, random_state=0)
        >>> model = sl.PurgedEarlyStopping(LGBMRegressor(verbose=-1)).fit(X, y, spans=spans)
        >>> model.predict(X).shape
        (500,)
        """
        if is_classifier(self):
            likeliest = self.predict_proba(X).argmax(axis=1)
            return self.classes_[likeliest]
        features = self._read(X)
        return respond(self.estimator_, "predict", features, None)

    @available_if(is_classifier)
    @documented()
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, if the estimator is a classifier.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_labels, n_classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> from lightgbm import LGBMClassifier
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> model = sl.PurgedEarlyStopping(LGBMClassifier(verbose=-1)).fit(X, y, spans=spans)
        >>> model.predict_proba(X).shape
        (500, 2)
        """
        features = self._read(X)
        return respond(self.estimator_, "predict_proba", features, self.classes_)

    @property
    def feature_importances_(self) -> Array:
        """The fitted estimator's own importances, if its library has any."""
        return np.asarray(self.estimator_.feature_importances_)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.estimator_type, tags.input_tags = inner.estimator_type, inner.input_tags
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        return tags


def _hold_out(start: Ints, end: Ints, rows: Ints, fraction: float) -> tuple[Ints, Ints]:
    """Of these rows, those that end before the latest ones start, and those latest ones."""
    n_earlier = len(rows) - max(1, math.floor(fraction * len(rows) + 0.5))
    first = np.partition(start[rows], n_earlier)[n_earlier]
    train, held = rows[end[rows] < first], rows[start[rows] >= first]
    if len(train) < 2:
        raise ValueError(
            f"Only {len(train)} of the labels (n_samples={len(rows):,}) end before the latest "
            f"{len(held):,} start, too few to learn from. Lower validation_fraction, or use a "
            "longer history."
        )
    return train, held
