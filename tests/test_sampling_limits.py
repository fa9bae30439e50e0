"""Large calls hear signals while they set up, and raise when memory runs out."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /proc")
PRELUDE = """
import pickle, resource, signal, time
import numpy as np, pytest, spanlearn as sl
from scipy import sparse
from spanlearn import _core
start = np.random.default_rng(0).integers(10**12, size=3_000_000)
spans, bars = sl.Spans(start, start + 10**6), sl.Spans(start % 10**6, start % 10**6 + 5)
"""


def run(script):
    done = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_signal_is_heard_during_set_up():
    run("""
def interrupt(*_):
    raise KeyboardInterrupt

signal.signal(signal.SIGALRM, interrupt)
intervals, made = spans.arrays.on_bars(), []
for call, arguments in (
    (_core.Bags.sequential, (intervals, 1)),
    (_core.OutOfBag, (intervals,)),
    (_core.average_uniqueness, (intervals,)),
    (_core.Bags.uniform(10**6, 5 * 10**7, np.arange(1e6)).draw, (0,)),
):
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    with pytest.raises(KeyboardInterrupt):
        # No Python runs in this line, so a call that is deaf hands over its result first.
        made.extend(map(call, *zip(arguments)))
    assert not made, call
""")


def test_running_out_of_memory_is_an_error():
    run("""
wide = sparse.csr_array(([1.0, 1.0], ([0, 1], [0, 1])), shape=(2, 3_000_000))
weights, rows = start % 3 * 1.0, np.zeros((3_000_000, 1))
model = sl.SCWClassifier(covariance="diagonal").fit(wide, [0, 1])
many = sl.SCWClassifier().fit(rows[:9], range(9))
stored = pickle.dumps(model)
calls = [
    lambda: sl.sequential_bootstrap(spans, sample_weight=weights),
    lambda: sl.sequential_bootstrap(bars),
    lambda: sl.draw_probabilities(spans, [0]),
    lambda: sl.average_uniqueness(spans),
    lambda: sl.time_decay(spans, 0.5),
    lambda: sl.indicator_matrix(bars),
    lambda: sl.SCWClassifier(covariance="diagonal").fit(wide, [0, 1]),
    lambda: sl.SCWClassifier().fit(np.eye(2, 9000), [0, 1]),
    lambda: many.predict(rows),
    lambda: model.coef_,
    lambda: pickle.dumps(model),
    lambda: pickle.loads(stored),
]
for spare in (2**22, 2**25):
    for call in calls:
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + spare, resource.RLIM_INFINITY))
        with pytest.raises(MemoryError):
            call()
        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
assert pickle.dumps(model) == stored
""")
