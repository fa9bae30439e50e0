import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
from tests.reference import decision as reference
from tests.strategies import randoms

P = np.array([0.5, 0.6, 0.7, 0.9])
BOTH = np.c_[1 - P, P]
SIZES = np.array([0, 0.161744, 0.337479, 0.817578])


@pytest.mark.parametrize("given", [P, P.tolist(), BOTH, BOTH.astype("f4"), pl.DataFrame(BOTH)])
def test_the_published_sizes(given):
    assert_allclose(sl.bet_size(given), SIZES, atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "sign"),
    [([0, 1], 1), ([3, 7], 1), (["down", "up"], 1), ([False, True], 1), ([1, -1], -1)],
)
def test_two_classes_of_any_name(classes, sign):
    assert_allclose(sl.bet_size(BOTH, classes=classes), sign * SIZES, atol=1e-6)


@given(randoms, st.sampled_from([[-1, 1], [-1, 0, 1], [-2, -1, 0, 3]]))
def test_size_follows_the_mean_over_the_deviation(random, classes):
    classes, chances = random.permutation(classes), random.dirichlet(np.ones(len(classes)), (5, 3))
    chances[0, 1] = np.nan
    size = sl.bet_size(np.asfortranarray(chances), classes=classes)
    assert_allclose(size, reference.bet_size(chances, classes), atol=1e-9)


def test_a_frame_names_its_classes():
    size = sl.bet_size(pd.DataFrame({1: P, 0: 0.0, -1: 1 - P}))
    assert_allclose(size, SIZES, atol=1e-6)
    assert_allclose(sl.bet_size(pd.DataFrame({1: P, -1: 1 - P})), size)


def test_certain_and_close_calls():
    chances = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.47, 0.05, 0.48]]
    assert_allclose(sl.bet_size(chances, classes=[-1, 0, 1]), [-1, 0, 1, 0.0082], atol=1e-4)
    assert sl.bet_size([0, 1]).tolist() == [-1, 1]


def test_a_meta_label_sizes_its_side_and_never_reverses_it():
    size = sl.bet_size([0.7, 0.7, 0.3, 0.3, 0.7, np.nan], side=[5, -1, 1, -1, 0, np.nan])
    assert_allclose(size, [SIZES[2], -SIZES[2], 0, 0, 0, np.nan], atol=1e-6)
    paths = np.stack([BOTH, BOTH[::-1], BOTH[:, ::-1]], axis=1)
    expected = np.c_[SIZES, SIZES[::-1], np.zeros(4)]
    assert_allclose(sl.bet_size(paths, side=-1), -expected, atol=1e-6)
    sides = np.array([1, -1, -1, 1])
    assert_allclose(sl.bet_size(paths, side=sides), expected * sides[:, None], atol=1e-6)


def test_steps():
    assert sl.bet_size(P, step=0.25).tolist() == [0, 0.25, 0.25, 0.75]
    assert sl.bet_size([0, 1], step=0.6).tolist() == [-1, 1]


def test_an_index_is_kept_and_checked():
    index = pd.bdate_range("2024", periods=4)
    side = pd.Series(1, index)
    for size in (sl.bet_size(pd.DataFrame(BOTH, index)), sl.bet_size(BOTH, side=side)):
        assert size.index.equals(index)
    with pytest.raises(ValueError, match="do not line up"):
        sl.bet_size(pd.Series(P, index), side=side[::-1])


@pytest.mark.parametrize("cv", [sl.PurgedWalkForward(3), sl.CombinatorialPurgedKFold(4, 2)])
def test_it_takes_purged_predictions(data, cv):
    X, y, spans = data
    chances = sl.purged_cross_val_predict(
        LogisticRegression(), X, y, spans=spans, cv=cv, method="predict_proba"
    )
    assert_array_equal(np.sign(sl.bet_size(chances)), np.sign(chances[..., 1] - 0.5))


@pytest.mark.parametrize(
    ("probabilities", "options", "message"),
    [
        ([[0.5, 0.6]], {}, "do not sum to 1"),
        ([[[0.5, 0.5], [0.2, 0.2]]], {}, "do not sum to 1"),
        ([[0.5, np.nan]], {}, "do not sum to 1"),
        ([-1, 1], {}, "predict_proba"),
        ([np.inf], {}, "outside 0 to 1"),
        ([], {}, "shape"),
        (0.5, {}, "shape"),
        ([[1.0]], {}, "only one class"),
        ([[0.2, 0.3, 0.5]], {}, r"classes=\[-1, 0, 1\]"),
        ([[0.2, 0.3, 0.5]], {"classes": [0, 1, 2]}, "negative for a fall"),
        ([[0.2, 0.3, 0.5]], {"classes": list("abc")}, "negative for a fall"),
        (BOTH, {"classes": [-1, 0, 1]}, "each of the 2 columns"),
        (BOTH, {"classes": [1, 1]}, "once"),
        (BOTH, {"side": [1, 1]}, "side has 2 rows"),
        (BOTH, {"side": np.ones((4, 2))}, "one value for each label"),
        (BOTH, {"side": [1, 1, np.nan, 1]}, "side is missing"),
        (BOTH, {"step": 0}, "step"),
    ],
)
def test_refusals(probabilities, options, message):
    with pytest.raises(ValueError, match=message):
        sl.bet_size(probabilities, **options)
