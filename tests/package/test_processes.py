"""Signals, forks, threads and memory caps. Each risky case runs in its own interpreter."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import spanlearn as sl

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")
PRELUDE = """
import os, pickle, signal, sys, threading, time
import numpy as np, pytest, spanlearn as sl
random = np.random.default_rng(0)
X = random.standard_normal((40_000, 20))
y, start = X[:, 0] > random.standard_normal(len(X)), np.arange(len(X))
spans = sl.Spans(start, start + 5)
"""


def run(script):
    code = PRELUDE + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@linux_only
def test_ctrl_c_ends_long_calls_within_a_second_and_keeps_the_model():
    delays = run("""
        forest = sl.SequentialForestClassifier(1000, max_samples=2000).fit(X, y, spans=spans)
        many, wide = np.tile(X, (20, 1)), X.reshape(-1, 2000).repeat(20, axis=0)
        online = sl.SCWClassifier().fit(wide[:2], [False, True])
        before = pickle.dumps((forest._forest, online))
        calls = [
            lambda: sl.sequential_bootstrap(spans, 10**8),
            lambda: forest.set_params(n_estimators=10**5).fit(X, y, spans=spans),
            lambda: forest.predict(many),
            lambda: forest.set_params(n_jobs=2).fit(X, y, spans=spans),
            lambda: forest.predict(many),
            lambda: online.partial_fit(wide, y[: len(wide)]),
            lambda: sl.prequential_predict(online, wide, y[: len(wide)], spans=spans[: len(wide)]),
            lambda: sl.RUSBoostClassifier(n_estimators=10**4).fit(X, y),
            lambda: sl.mean_decrease_accuracy(forest, X, y, spans=spans),
            lambda: sl.single_feature_importance(forest, X, y, spans=spans, n_jobs=2),
        ]
        for call in calls:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            begun = time.perf_counter()
            with pytest.raises(KeyboardInterrupt):
                call()
            print(time.perf_counter() - begun - 0.5)
        assert pickle.dumps((forest._forest, online)) == before
        time.sleep(1)
        used = time.process_time()
        time.sleep(0.5)
        assert time.process_time() - used < 0.1, "work goes on in the background"
    """)
    assert max(map(float, delays)) < 1


@linux_only
def test_a_forked_child_can_use_threads_after_a_threaded_fit():
    assert run("""
        forest = sl.SequentialForestClassifier(8, n_jobs=2, random_state=0)
        expected = forest.fit(X, y, spans=spans).predict(X)
        if os.fork() == 0:
            signal.alarm(30)
            os._exit(int((forest.fit(X, y, spans=spans).predict(X) != expected).any()))
        print(os.wait()[1])
    """) == ["0"]


@linux_only
def test_limits_are_refused_and_big_inputs_run_under_a_memory_cap():
    assert run("""
        import resource
        from scipy import sparse
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**29,) * 2)
        vast, two = sl.Spans([0, 1], [10**12, 10**12]), [0, 1]
        forest = sl.SequentialForestClassifier(bootstrap="uniform")
        for message, call in {
            "200,000,000 rows": lambda: sl.Spans(*[np.broadcast_to(0, 10**9)] * 2),
            "at most 200,000,000": lambda: sl.Spans(range(10**10), range(10**10)),
            "n_draws": lambda: sl.sequential_bootstrap(spans, 10**12),
            "needs no table": lambda: sl.concurrency(vast),
            "need no matrix": lambda: sl.indicator_matrix(vast),
            "combinations": lambda: sl.CombinatorialPurgedKFold(10_000, 5000),
            "65535 features": lambda: forest.fit(np.zeros((2, 70_000)), two),
            "limit of 4096": lambda: forest.fit(X, start),
            "n_estimators": lambda: sl.RUSBoostClassifier(n_estimators=10**9).fit(X, y),
            "diagonal": lambda: sl.SCWClassifier().fit(sparse.eye(2, 10**6), two),
            "10,000 distinct": lambda: sl.cluster_features(np.zeros((2, 10**5))),
        }.items():
            with pytest.raises(ValueError, match=message):
                call()
        for call in (
            lambda: sl.sequential_bootstrap(spans, 2 * 10**8),
            lambda: sl.sequential_bootstrap(sl.Spans([0], [0]), 6 * 10**7),
            lambda: sl.concurrency(sl.Spans([0], [10**8])),
        ):
            with pytest.raises(MemoryError):
                call()

        first = np.sort(random.integers(499_000, size=450_000))
        big = sl.Spans(first, first + random.integers(1000, size=len(first)))
        features, labels = random.standard_normal((len(big), 3)), first % 2
        weights = sl.time_decay(big, 0.5) * sl.return_attribution(big, 2 + random.random(500_000))
        model = sl.SequentialForestClassifier(5, oob_score=True)
        sl.purged_cross_val_score(model, features, labels, spans=big, sample_weight=weights)
        print(len(sl.sequential_bootstrap(big)), sl.concurrency(big).max() > 0)
    """) == ["450000", "True"]


def test_importing_loads_neither_matplotlib_nor_dask():
    assert run("print(*{'matplotlib', 'dask', 'distributed', 'polars'} & set(sys.modules))") == []


def test_threads_can_share_a_model(data):
    X, y, spans = data
    X, y = X.to_numpy(), y.to_numpy()
    forest = sl.SequentialForestClassifier(random_state=0).fit(X, y, spans=spans)
    online = sl.SCWClassifier().fit(X, y)
    expected, in_turn = (
        forest.predict_proba(X),
        sl.SCWClassifier().fit(np.tile(X, (41, 1)), np.tile(y, 41)),
    )

    def work(index):
        online.partial_fit(X, y).predict(X)
        return (forest if index % 8 else forest.fit(X, y, spans=spans)).predict_proba(X)

    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(work, range(40)):
            assert_array_equal(found, expected)
    assert_array_equal(online.coef_, in_turn.coef_)
