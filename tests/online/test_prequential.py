from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, SGDRegressor

import spanlearn as sl
from tests.strategies import random_walk, randoms, span_arrays, spans_from


class ThroughPython(sl.SCWClassifier):
    """A subclass takes the path of any other estimator."""


@settings(max_examples=60)
@given(
    span_arrays(4),
    randoms,
    st.sampled_from([sl.SCWClassifier(), sl.SCWClassifier(covariance="diagonal"), ThroughPython()]),
    st.sampled_from(["predict", "predict_proba", "decision_function"]),
    st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_each_row_meets_a_model_of_just_the_ended_labels(arrays, random, model, method, form):
    start, end, _ = arrays
    assume(end.min() < start.max())
    X, y = random.standard_normal((len(start), 3)), np.arange(len(start)) % random.choice([2, 3])
    weights = random.choice([0, 0.5, 1, 2], len(y))
    weights[end.argmin()] = 1
    found = sl.prequential_predict(
        model, form(X), y, spans=spans_from(arrays), method=method, sample_weight=weights
    )
    for row in range(len(y)):
        ended = [other for other in np.lexsort((start, end)) if end[other] < start[row]]
        if weights[ended].any():
            fitted = clone(model).partial_fit(
                form(X[ended]), y[ended], np.unique(y), weights[ended]
            )
            assert_allclose(found[row], getattr(fitted, method)(X[[row]])[0], atol=1e-12)
        else:
            assert np.isnan(found[row]).all()


def test_waiting_for_labels_removes_the_false_skill():
    X, y, spans = random_walk(0, 20_000)
    model, at_once = sl.SCWClassifier(forgetting=0.1), sl.Spans(spans.start, spans.start)
    honest, leaky = (
        (sl.prequential_predict(model, X, y, spans=s) == y).mean() for s in (spans, at_once)
    )
    assert honest == pytest.approx(0.5, abs=0.04)
    assert leaky > 0.75


def test_any_estimator_with_partial_fit_serves(data):
    X, _, spans = data
    found = sl.prequential_predict(
        SGDRegressor(random_state=0), X[:200], X["noise_0"][:200], spans=spans[:200]
    )
    assert np.corrcoef(found[100:], X["noise_0"][100:200])[0, 1] > 0.5
    with pytest.raises(TypeError, match="no partial_fit"):
        sl.prequential_predict(LogisticRegression(), X, X["noise_0"] > 0, spans=spans)


def test_rows_that_do_not_line_up_are_refused():
    days = pd.date_range("2020", periods=4)
    X, y = pd.DataFrame({"a": [1.0, 2, 3, 4]}, days), pd.Series([0, 1, 0, 1], days)
    fitted = sl.SCWClassifier().fit(X, y, y + 1)
    before = fitted.coef_
    for call in (
        sl.SCWClassifier().fit,
        partial(sl.SCWClassifier().partial_fit, classes=[0, 1]),
        fitted.partial_fit,
        partial(sl.prequential_predict, fitted, spans=sl.Spans(days, days)),
    ):
        for labels, weights in ((y[::-1], None), (y, y[::-1] + 1)):
            with pytest.raises(ValueError, match="do not line up"):
                call(X, labels, sample_weight=weights)
    assert fitted.coef_ == before
