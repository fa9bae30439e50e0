import pickle

import numpy as np
import pandas as pd
import purgedcv
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import spanlearn as sl
from tests.reference import decision as reference
from tests.strategies import randoms

NOISE = np.random.default_rng(0).normal(0, 0.01, (400, 10))


@given(randoms, st.sampled_from([2, 4, 6]), st.integers(2, 9), st.integers(30, 50))
def test_ranks_equal_those_of_each_choice_in_turn(random, n_groups, n_trials, n_bars):
    trials = random.normal(0, 0.01, (n_bars, n_trials))
    # One trial repeats another, and one sits out most of the time.
    trials[:, -1] = trials[:, random.integers(n_trials)]
    trials[: 2 * n_bars // 3, 0] = 0
    result = sl.probability_of_overfitting(trials, n_groups=n_groups)
    assert_array_equal(result.ranks, reference.overfitting_ranks(trials, n_groups))


def test_many_trials_go_in_batches():
    trials = np.random.default_rng(0).normal(0, 0.01, (32, 4000))
    result = sl.probability_of_overfitting(trials, n_groups=8)
    assert_array_equal(result.ranks, reference.overfitting_ranks(trials, 8))


def test_agreement_with_purgedcv():
    theirs = purgedcv.probability_of_backtest_overfitting(NOISE.T, 8)
    assert sl.probability_of_overfitting(NOISE, n_groups=8).probability == pytest.approx(theirs.pbo)


@pytest.mark.parametrize(("planted", "expected"), [(0, 0.5), (0.4, 0)])
def test_luck_overfits_half_the_time_and_skill_does_not(planted, expected):
    worlds = np.random.default_rng(0).normal(planted * np.eye(10)[0], 1, (200, 400, 10))
    found = [sl.probability_of_overfitting(trials, n_groups=8).probability for trials in worlds]
    assert np.mean(found) == pytest.approx(expected, abs=0.05)


def test_the_median_counts_as_overfitting():
    assert sl.Overfitting(np.array([1.0, 2.0, 2.5, 3.0]), n_trials=3).probability == 0.5


def test_untested_bars_and_the_order_of_dates_change_nothing():
    frame = pd.DataFrame(np.r_[NOISE[:50], NOISE], pd.bdate_range("2020", periods=450))
    frame.iloc[:50, 3] = np.nan
    assert_array_equal(
        sl.probability_of_overfitting(frame.sample(frac=1), n_groups=8).ranks,
        sl.probability_of_overfitting(NOISE, n_groups=8).ranks,
    )


@pytest.mark.parametrize("n_trials", [2, 3, 50, 51, 777])
def test_it_prints_pickles_and_plots(n_trials):
    ranks = np.arange(2, 2 * n_trials + 1) / 2
    result = pickle.loads(pickle.dumps(sl.Overfitting(ranks, n_trials)))
    assert f"overfitting is {result.probability:.2f}" in repr(result)
    shares = [sum(bar.get_height() for bar in bars) for bars in result.plot().containers]
    assert shares == pytest.approx([result.probability, 1 - result.probability])


@pytest.mark.parametrize(
    ("trials", "n_groups", "message"),
    [
        (NOISE[:, :1], 4, "single column"),
        (NOISE, 5, "even"),
        (NOISE, 0, "n_groups"),
        (NOISE, 26, "too many combinations"),
        (NOISE, 10**9, "too many combinations"),
        (np.tile(NOISE, 100), 24, "too many combinations"),
        (NOISE[:20], 16, "fewer groups"),
        (NOISE * (np.arange(10) > 0), 4, "no variance"),
    ],
)
def test_refusals(trials, n_groups, message):
    with pytest.raises(ValueError, match=message):
        sl.probability_of_overfitting(trials, n_groups=n_groups)
