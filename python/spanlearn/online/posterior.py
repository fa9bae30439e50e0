"""What can be read from a fitted online classifier: its predictions and its weights."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.features import read_features
from spanlearn._types import Array, Floats
from spanlearn.online.native import as_rows, respond

with_shared_text = documented(
    X="""
        X : DataFrame, array or sparse matrix of shape (n_labels, n_features)
            The features, with no missing values.
    """,
    sample_weight="""
        sample_weight : array of shape (n_labels,), optional
            A factor on each row's `C`. A row of zero weight is skipped.
    """,
    fitted="""
        >>> model = sl.SCWClassifier().fit([[1.0], [-1.0], [2.0], [-2.0]], [1, 0, 1, 0])
    """,
)


class Posterior(BaseEstimator):
    """Learners see ``(x - centres) / units``. The properties undo that."""

    classes_: Array
    _model: _core.OnlineModel
    # The covariance, fit_intercept and scale with which the stream began.
    _layout: tuple[str, bool, bool]

    def _respond(self, method: str, X: Any) -> Array:
        rows = as_rows(read_features(self, X, reset=False, accept_sparse=True))
        scores, sharpness = self._model.scores(rows)
        return respond(method, self.classes_, scores, sharpness)

    @with_shared_text
    def decision_function(self, X: Any) -> Floats:
        """Score the rows, as ``X @ coef_.T + intercept_``.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        ndarray of shape (n_labels,) or (n_labels, n_classes)
            With two classes, a positive score stands for the second.

        Examples
        --------
        %(fitted)s
        >>> (model.decision_function([[3.0], [-3.0]]) > 0).tolist()
        [True, False]
        """
        return self._respond("decision_function", X)

    @with_shared_text
    def predict(self, X: Any) -> Array:
        """Predict the class with the best score.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        ndarray of shape (n_labels,)
            Each row's class.

        Examples
        --------
        %(fitted)s
        >>> model.predict([[3.0], [-3.0]]).tolist()
        [1, 0]
        """
        return self._respond("predict", X)

    @with_shared_text
    def predict_proba(self, X: Any) -> Floats:
        """Predict probabilities, calibrated on each row's score before it was learned.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        ndarray of shape (n_labels, n_classes)
            The probabilities, in the order of ``classes_``. They are flat for the first few dozen
            rows of a stream.

        Examples
        --------
        %(fitted)s
        >>> model.predict_proba([[3.0]]).round(2).tolist()
        [[0.5, 0.5]]
        """
        return self._respond("predict_proba", X)

    def _fitted(self) -> _core.OnlineModel:
        check_is_fitted(self)
        return self._model

    @property
    def coef_(self) -> Floats:
        """The mean weights of the features, in the features' own units."""
        means, centres, units = self._fitted().weights()
        return (means / units)[:, : len(centres)]

    @property
    def intercept_(self) -> Floats:
        """The mean intercept for each row of ``coef_``, or zero if none is fitted."""
        means, centres, units = self._fitted().weights()
        features, intercept = np.split(means / units, [len(centres)], axis=1)
        return intercept.sum(axis=1) - features @ centres

    @property
    def covariance_(self) -> Floats:
        """A covariance matrix, or its diagonal, for each row of ``coef_`` with its intercept."""
        means, centres, units = self._fitted().weights()
        spreads = np.stack([self._model.spread(learner) for learner in range(len(means))])
        if self._layout[0] == "diagonal":
            return _in_own_units(spreads.swapaxes(1, 2), centres**2, units**2)[..., 0]
        roots = _in_own_units(spreads, -centres, units)
        return roots @ roots.swapaxes(1, 2)

    @property
    def n_updates_(self) -> int:
        """The number of rows that moved the model."""
        return self._fitted().counts()[0]

    @property
    def n_mistakes_(self) -> int:
        """The number of rows that were misclassified just before they were learned."""
        return self._fitted().counts()[1]


def _in_own_units(spreads: Floats, shifts: Floats, units: Floats) -> Floats:
    """Divide each row by its unit, and add each feature's, times its shift, to the intercept's."""
    spreads /= units[:, np.newaxis]
    features, intercept = np.split(spreads, [len(shifts)], axis=1)
    intercept += (shifts @ features)[:, np.newaxis]
    return spreads
