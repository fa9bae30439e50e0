"""The default scaling against offsets, bad ticks and odd columns."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import spanlearn as sl
from tests.reference import online as reference
from tests.strategies import randoms

N = 4000
RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((N, 8))
Y = X @ RANDOM.standard_normal(8) + 2 * RANDOM.standard_normal(N) > 0
KINDS = {
    "full": ({}, np.asarray),
    "full, sparse": ({}, sparse.csr_array),
    "diagonal": ({"covariance": "diagonal"}, np.asarray),
    "diagonal, sparse": ({"covariance": "diagonal"}, sparse.csr_array),
    "no intercept": ({"fit_intercept": False}, np.asarray),
}


def hit_rate(X, kind, y=Y):
    options, form = KINDS[kind]
    spans = sl.Spans(range(N), range(N))
    calls = sl.prequential_predict(sl.SCWClassifier(**options), form(X), y, spans=spans)
    return (calls == y)[N // 2 :].mean()


@pytest.mark.parametrize("kind", ["full", "full, sparse", "diagonal"])
@pytest.mark.parametrize("offset", [1e3, 1e9])
def test_an_offset_changes_nothing(kind, offset):
    assert hit_rate(X + offset, kind) == pytest.approx(hit_rate(X, kind), abs=0.002)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [100, 1e3, 1e12])
def test_bad_ticks_do_no_lasting_harm(kind, factor):
    clean = hit_rate(X, kind)
    assert clean > 0.7
    for rows in (0, 1, 8, 9, 1000, [0, 5, 9], slice(0, N, 100), slice(1000, 1020)):
        spoilt = X.copy()
        spoilt[rows] *= factor
        assert hit_rate(spoilt, kind) > clean - 0.02, rows


@pytest.mark.parametrize("kind", KINDS)
def test_a_lasting_change_of_units_is_followed(kind):
    changed = X.copy()
    changed[N // 2 - 50 :, :4] *= 1e4
    assert hit_rate(changed, kind) > hit_rate(X, kind) - 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_a_rare_flag_is_no_bad_tick(kind):
    random, (options, form) = np.random.default_rng(0), KINDS[kind]
    features = np.c_[random.standard_normal(100_000), random.random(100_000) < 0.01]
    y = features.sum(axis=1) + random.standard_normal(100_000) > 0
    scaled, plain = (
        sl.SCWClassifier(scale=scale, **options).fit(form(features), y).coef_[0]
        for scale in (True, False)
    )
    assert scaled[1] / scaled[0] == pytest.approx(plain[1] / plain[0], rel=0.3)


def rough_stream(random, n=120):
    """Columns with an early tick, a late one, a jump, repeats, a rare flag and no change at all."""
    z = random.standard_normal((n, 7))
    y = z[:, :3].sum(axis=1) > 0
    z[random.integers(10), 0] *= 1e4
    z[random.integers(20, n, size=3), 1] *= 1e3
    z[random.integers(n) :, 2] *= 1e5
    z[:, 3] = np.repeat(z[::12, 3], 12) + 50 * (np.arange(n) > 100)
    z[:, 4], z[:, 5], z[:, 6] = z[:, 4] > 1.3, 7.0, 0.0
    return z, y


@given(randoms, st.sampled_from(list(KINDS.values())))
def test_rough_columns_follow_the_plain_rules_in_any_chunking(random, kind):
    (options, form), (X, y) = kind, rough_stream(random)
    whole, model = sl.SCWClassifier(**options).fit(form(X), y), sl.SCWClassifier(**options)
    settings = {name: value for name, value in whole.get_params().items() if name != "class_weight"}
    mean, _, _ = reference.scw(form(X), np.where(y, 1, -1), np.ones(len(y)), **settings)
    assert_allclose(np.r_[whole.coef_[0], whole.intercept_][: len(mean)], mean, rtol=1e-6)
    for rows in np.array_split(np.arange(len(y)), random.integers(2, 40)):
        model = pickle.loads(pickle.dumps(model.partial_fit(form(X[rows]), y[rows], [False, True])))
    assert model._model.to_record() == whole._model.to_record()


@pytest.mark.parametrize("kind", KINDS)
def test_weightless_rows_leave_no_trace(kind):
    (options, form), kept = KINDS[kind], np.arange(N) % 3 > 0
    model = sl.SCWClassifier(forgetting=0.01, **options)
    expected = model.fit(form(X[kept]), Y[kept])._model.to_record()
    spoilt = np.where(kept[:, np.newaxis], X, 1e6)
    assert model.fit(form(spoilt), Y, kept)._model.to_record() == expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_heavy_rows_are_followed(kind):
    (options, form), is_light = KINDS[kind], np.arange(N) % 3 > 0
    y, weights = (X[:, 0] > 0) ^ is_light, np.where(is_light, 0.05, 1)
    assert sl.SCWClassifier(**options).fit(form(X), y, weights).score(X, X[:, 0] > 0) > 0.9
    assert sl.SCWClassifier(**options).fit(form(X), y).score(X, X[:, 0] > 0) < 0.3


def test_a_sparse_rows_score_does_not_depend_on_its_batch():
    rows = sparse.csr_array(X[:50])
    model = sl.SCWClassifier(covariance="diagonal").fit(rows, np.arange(50) % 3)
    alone = [model.decision_function(rows[[row]])[0] for row in range(50)]
    assert_array_equal(model.decision_function(rows), alone)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("x", [[1, -1], [0, 1], [1, -1, 2, -2], [0, 1, 2, 3], [0] * 10 + [10] * 10])
def test_the_intercept_does_not_drown_a_few_clear_rows(covariance, x):
    rows, y = np.c_[x], x > np.mean(x)
    assert sl.SCWClassifier(covariance=covariance).fit(rows, y).score(rows, y) == 1


@pytest.mark.parametrize("step", [1, -1])
def test_two_rows_in_either_order_are_learned(step):
    model = sl.SCWClassifier()
    model.partial_fit([[1.0], [-1.0]][::step], ["up", "down"][::step], ["down", "up"])
    assert model.predict([[2.0], [-2.0]]).tolist() == ["up", "down"]


def test_a_stream_may_change_between_dense_and_sparse_rows():
    for first, second in ((np.asarray, sparse.csr_array), (sparse.csr_array, np.asarray)):
        model = sl.SCWClassifier(covariance="diagonal")
        expected = model.fit(first(X), Y).decision_function(X)
        model.fit(first(X[:50]), Y[:50]).partial_fit(second(X[50:]), Y[50:])
        assert_allclose(model.decision_function(second(X)), expected, atol=1e-9)
        assert_array_equal(model.predict(first(X)), expected > 0)
