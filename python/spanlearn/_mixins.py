"""scikit-learn's mixins, with a `score` that checks that its rows line up."""

from collections.abc import Callable
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score

from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.targets import read_target, read_weights
from spanlearn._types import Array


class CheckedScore:
    predict: Callable[[Any], Array]

    @documented()
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions, by accuracy for a classifier and by R² for a regressor.

        Parameters
        ----------
        %(X)s
        %(y)s
        %(sample_weight)s

        Returns
        -------
        float
            Higher is better. It is honest only for labels that overlap none of those in `fit`.

        Examples
        --------
        >>> X, y, spans = make_overlapping_regression(2000, random_state=0)
        >>> model = sl.PurgedForestRegressor().fit(X[:1500], y[:1500], spans=spans[:1500])
        >>> model.score(X[1510:], y[1510:]) > 0.3
        True
        """
        check_rows(None, X=X, y=y, sample_weight=sample_weight)
        metric, predicted = accuracy_score if is_classifier(self) else r2_score, self.predict(X)
        weights = read_weights(sample_weight, len(predicted))
        return float(metric(read_target(y, len(predicted)), predicted, sample_weight=weights))


class Classifier(CheckedScore, ClassifierMixin):
    pass


class Regressor(CheckedScore, RegressorMixin):
    pass
