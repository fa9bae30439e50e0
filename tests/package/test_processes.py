"""Signals, forks, threads and memory caps. Each risky case runs in its own interpreter."""

import inspect
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import spanlearn as sl

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")
PRELUDE = """
import os, pickle, signal, sys, time
import numpy as np, pytest, spanlearn as sl
random = np.random.default_rng(0)
X = random.standard_normal((40_000, 20))
y, start = X[:, 0] > random.standard_normal(len(X)), np.arange(len(X))
spans = sl.Spans(start, start + 5)
"""


def run(script):
    code = PRELUDE + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@linux_only
def test_ctrl_c_ends_long_calls_early_and_keeps_the_model():
    """Each call has hours of work, or work that is timed here. CPU time ignores a busy machine."""
    shares = run("""
        def spent(call):
            begun = time.process_time()
            call()
            return time.process_time() - begun

        def interrupted(call):
            signal.setitimer(signal.ITIMER_PROF, 0.2)
            with pytest.raises(KeyboardInterrupt):
                call()

        signal.signal(signal.SIGPROF, signal.default_int_handler)
        forest = sl.SequentialForestClassifier(1000, max_samples=2000).fit(X, y, spans=spans)
        wide = X.reshape(-1, 2000).repeat(20, axis=0)
        online = sl.SCWClassifier().fit(wide[:2], [False, True])
        state = lambda: (forest._forest.to_record(), pickle.dumps(online))
        before, many = state(), np.tile(X, (40, 1))
        Purged, Boost = sl.PurgedForestClassifier, sl.RUSBoostClassifier
        grow = lambda n: forest.set_params(n_estimators=n)
        # Each job, and the sizes at which it is timed whole and is interrupted.
        jobs = [
            (lambda n: sl.sequential_bootstrap(spans, n), 10**6, 2 * 10**8),
            (lambda n: forest.predict(many[:n]), 10**4, len(many)),
            (lambda n: forest.set_params(n_jobs=2).predict(many[:n]), 10**4, len(many)),
            (lambda n: forest.shap_values(X[:n]), 16, len(X)),
            (lambda n: Boost(n_estimators=n).fit(X, y), 10, 10**5),
            (lambda n: Purged(n).fit(X, y, spans=spans), 20, 10**5),
        ]
        for job, small, large in jobs:
            whole = spent(lambda: job(small)) * large / small
            print(spent(lambda: interrupted(lambda: job(large))) / whole)
        for call in (
            lambda: grow(10**6).set_params(n_jobs=1).fit(X, y, spans=spans),
            lambda: grow(10**6).set_params(n_jobs=2).fit(X, y, spans=spans),
            lambda: online.partial_fit(wide, y[: len(wide)]),
            lambda: sl.prequential_predict(online, wide, y[: len(wide)], spans=spans[: len(wide)]),
            lambda: sl.mean_decrease_accuracy(forest, X, y, spans=spans),
            lambda: sl.single_feature_importance(forest, X, y, spans=spans, n_jobs=2),
            lambda: sl.study(X, y, spans=spans, estimator=forest, n_jobs=2),
        ):
            interrupted(call)
        assert state() == before
        for _ in range(100):
            if spent(lambda: time.sleep(0.3)) < 0.01:
                break
        else:
            raise AssertionError("work goes on in the background")
    """)
    assert len(shares) == 6
    assert max(map(float, shares)) < 0.3


@linux_only
def test_a_forked_child_can_use_threads_after_a_threaded_fit():
    assert run("""
        forest = sl.SequentialForestClassifier(8, n_jobs=2, random_state=0)
        expected = forest.fit(X, y, spans=spans).predict(X)
        if os.fork() == 0:
            signal.alarm(300)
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


@linux_only
def test_every_public_call_raises_memory_error_until_it_has_room():
    from tests.package.memory_cap import CAN_STOP_EARLY  # It does not import on Windows.

    settings = {
        "MALLOC_MMAP_THRESHOLD_": "16384",
        "MALLOC_ARENA_MAX": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    script = Path(__file__).with_name("memory_cap.py")
    done = subprocess.run(
        [sys.executable, script],
        capture_output=True,
        text=True,
        env=os.environ | settings,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    outcomes = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    assert {name: text for name, text in outcomes.items() if not text.isdigit()} == {}, done.stderr
    assert np.mean([text != "0" for text in outcomes.values()]) > 0.9
    public = {name: getattr(sl, name) for name in sl.__all__}
    callable_ = {
        name for name, item in public.items() if inspect.isfunction(item) or hasattr(item, "fit")
    }
    assert callable_ - set(outcomes) == (set() if CAN_STOP_EARLY else {"PurgedEarlyStopping"})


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
