import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import spanlearn as sl


class WithSpans:
    """scikit-learn's checks pass no spans, so these give each row one that overlaps the next."""

    def fit(self, X, y, sample_weight=None):
        start = np.arange(next(iter(X.shape if hasattr(X, "shape") else np.asarray(X).shape), 0))
        spans = sl.Spans(start, start + 1) if len(start) else None
        return super().fit(X, y, sample_weight, spans)


class ForestClassifier(WithSpans, sl.SequentialForestClassifier):
    pass


class ForestRegressor(WithSpans, sl.SequentialForestRegressor):
    pass


class BaggingClassifier(WithSpans, sl.SequentialBaggingClassifier):
    pass


class BaggingRegressor(WithSpans, sl.SequentialBaggingRegressor):
    pass


class PurgedClassifier(WithSpans, sl.PurgedForestClassifier):
    pass


class PurgedRegressor(WithSpans, sl.PurgedForestRegressor):
    pass


class Sampler(sl.SequentialBootstrapSampler):
    def fit(self, X, y=None, spans=None):
        start = np.arange(X.shape[0] if hasattr(X, "shape") else len(np.asarray(X)))
        return super().fit(X, y, sl.Spans(start, start + 1))


SEQUENTIAL = [ForestClassifier, ForestRegressor, BaggingClassifier, BaggingRegressor]
ESTIMATORS = [
    *(Model() for Model in SEQUENTIAL),
    *(Model.__bases__[1](bootstrap="uniform") for Model in SEQUENTIAL),
    PurgedClassifier(20),
    PurgedRegressor(20),
    Sampler(),
    sl.AdaBoostM1Classifier(),
    sl.RUSBoostClassifier(),
    sl.SCWClassifier(),
    sl.SCWClassifier("I", covariance="diagonal"),
]


def weights_are_not_repeats(estimator):
    if isinstance(estimator, sl.SCWClassifier):
        reason = "A weight scales C in one update, and a repeated row updates twice."
    elif isinstance(estimator, sl.AdaBoostM1Classifier):
        return {}
    else:
        reason = "Weights and repeats give the same chances, but other random draws."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=weights_are_not_repeats)
@pytest.mark.filterwarnings("default")
def test_scikit_learn_conformance(estimator, check):
    check(estimator)
