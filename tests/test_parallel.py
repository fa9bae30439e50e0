"""Work on a real Dask cluster of two worker processes, on loopback."""

import os

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyClassifier

import spanlearn as sl
from spanlearn._parallel import n_threads
from spanlearn.datasets import make_overlapping_classification

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_results_equal_a_local_run(client, data):
    X, y, spans = data
    forest = sl.SequentialForestClassifier(10, n_jobs=-1, random_state=0)

    def results():
        bagging = sl.SequentialBaggingClassifier(oob_score=True, n_jobs=-1, random_state=0).fit(
            X, y, spans=spans
        )
        return (
            sl.purged_cross_val_score(forest, X, y, spans=spans, n_jobs=-1),
            sl.mean_decrease_accuracy(forest, X, y, spans=spans, random_state=0, n_jobs=-1),
            sl.single_feature_importance(forest, X, y, spans=spans, n_jobs=-1),
            bagging.predict_proba(X),
            bagging.oob_decision_function_,
        )

    with joblib.parallel_config(backend="dask"):
        remote = results()
    for found, expected in zip(remote, results(), strict=True):
        assert_array_equal(found, expected)


def test_tasks_run_in_the_workers_on_one_thread_and_share_x(client, monkeypatch):
    X, y, spans = make_overlapping_classification(random_state=0)
    sent, pickled = [], type(spans).__getstate__
    # Spans travel in one object with X.
    monkeypatch.setattr(type(spans), "__getstate__", lambda self: sent.append(1) or pickled(self))
    here = os.getpid()

    def threads_if_remote(model, X, y):
        return n_threads(-1) * (os.getpid() != here)

    with joblib.parallel_config(backend="dask"):
        found = sl.single_feature_importance(
            DummyClassifier(), X, y, spans=spans, scoring=threads_if_remote, n_jobs=-1
        )
    assert np.allclose(found["mean"], 1)
    assert 1 <= len(sent) <= 3
