import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression


class Spy(ClassifierMixin, BaseEstimator):
    """Checks that its spans and weights belong to its rows, whose number is in the first column."""

    __metadata_request__fit = {"spans": True}  # noqa: RUF012

    def __init__(self, C=1.0, weighted=False):
        self.C = C
        self.weighted = weighted

    def fit(self, X, y, sample_weight=None, spans=None):
        rows = np.asarray(X)[:, 0]
        assert spans.start.tolist() == rows.tolist()
        if self.weighted:
            assert sample_weight.tolist() == (rows + 1).tolist()
        self.model_ = LogisticRegression(C=self.C).fit(np.asarray(X)[:, 1:], y)
        self.classes_ = self.model_.classes_
        self.coef_ = np.c_[1e9, self.model_.coef_]
        return self

    def predict(self, X):
        return self.model_.predict(np.asarray(X)[:, 1:])

    def predict_proba(self, X):
        return self.model_.predict_proba(np.asarray(X)[:, 1:])


def numbered(X):
    return np.c_[np.arange(len(X)), X]
