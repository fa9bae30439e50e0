"""A boosted classifier's predictions, from each class's share of the weighted vote."""

from collections.abc import Iterator
from typing import Any

from spanlearn._docstrings import documented
from spanlearn._mixins import Classifier
from spanlearn._types import Array, Floats

_documented = documented(
    X="""
        X : DataFrame or array of shape (n_rows, n_features)
            The rows to predict, with the same columns as in `fit`.
    """,
    fitted="""
        >>> X, y, _ = make_overlapping_classification(500, random_state=0)
        >>> model = sl.AdaBoostM1Classifier(n_estimators=3).fit(X, y)
    """,
)


class WeightedVote(Classifier):
    classes_: Array
    n_classes_: int

    def _shares(self, X: Any) -> Floats:
        """Each class's share of the weighted vote."""
        raise NotImplementedError

    def _staged_shares(self, X: Any) -> Iterator[Floats]:
        """The shares after each round."""
        raise NotImplementedError

    def _probabilities(self, shares: Floats) -> Floats:
        return shares

    def _margins(self, shares: Floats) -> Floats:
        if self.n_classes_ == 2:
            return 2 * (shares[:, 1] - shares[:, 0])
        return (self.n_classes_ * shares - 1) / (self.n_classes_ - 1)

    def _winners(self, shares: Floats) -> Array:
        return self.classes_[shares.argmax(axis=1)]

    @_documented
    def predict(self, X: Any) -> Array:
        """Predict the class with the largest share of the vote.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows,)
            One of `classes_` for each row.

        Examples
        --------
        %(fitted)s
        >>> model.predict(X[:4]).shape
        (4,)
        """
        return self._winners(self._shares(X))

    @_documented
    def predict_proba(self, X: Any) -> Floats:
        """Give scores that sum to 1 and rank the classes as the vote does.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows, n_classes)
            The columns are in the order of `classes_`. They are not calibrated probabilities.

        Examples
        --------
        %(fitted)s
        >>> model.predict_proba(X[:4]).shape
        (4, 2)
        """
        return self._probabilities(self._shares(X))

    @_documented
    def decision_function(self, X: Any) -> Floats:
        """Give the margins of the vote, on the scale of scikit-learn's AdaBoost.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        array of shape (n_rows,) or (n_rows, n_classes)
            With two classes, one number from -2 to 2 that is positive for the second class.

        Examples
        --------
        %(fitted)s
        >>> model.decision_function(X[:4]).shape
        (4,)
        """
        return self._margins(self._shares(X))

    @_documented
    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Give the result of `predict` after each round.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        iterator of arrays of shape (n_rows,)
            One for each member that was kept.

        Examples
        --------
        %(fitted)s
        >>> [stage.shape for stage in model.staged_predict(X[:4])]
        [(4,), (4,), (4,)]
        """
        return map(self._winners, self._staged_shares(X))

    @_documented
    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """Give the result of `predict_proba` after each round.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        iterator of arrays of shape (n_rows, n_classes)
            One for each member that was kept.

        Examples
        --------
        %(fitted)s
        >>> [stage.shape for stage in model.staged_predict_proba(X[:4])]
        [(4, 2), (4, 2), (4, 2)]
        """
        return map(self._probabilities, self._staged_shares(X))

    @_documented
    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """Give the result of `decision_function` after each round.

        Parameters
        ----------
        %(X)s

        Returns
        -------
        iterator of arrays of shape (n_rows,) or (n_rows, n_classes)
            One for each member that was kept.

        Examples
        --------
        %(fitted)s
        >>> [stage.shape for stage in model.staged_decision_function(X[:4])]
        [(4,), (4,), (4,)]
        """
        return map(self._margins, self._staged_shares(X))
