import numpy as np
import pandas as pd
import purgedcv
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import spanlearn as sl

NOISE = np.random.default_rng(0).normal(0.001, 0.01, (500, 6))


def with_sharpe(shape, sharpe):
    return 0.01 * (stats.zscore(shape) + sharpe)


def with_moments(n_bars, skew, kurtosis):
    """A bell whose first and last values are moved until it has these moments."""
    bell = stats.norm.ppf(np.arange(1, n_bars - 1) / (n_bars - 1))

    def misses(ends):
        values = np.r_[ends, bell]
        return stats.skew(values) - skew, stats.kurtosis(values, fisher=False) - kurtosis

    return np.r_[optimize.fsolve(misses, [-8, -3] if skew else [-3, 3]), bell]


def test_the_published_psr():
    returns = with_sharpe(with_moments(24, -2.448, 10.164), 1.585 / np.sqrt(12))
    assert sl.probabilistic_sharpe_ratio(returns) == pytest.approx(0.9132, abs=1e-4)


def test_the_published_dsr():
    # Only two values can have a skew of -3 with a kurtosis of 10.
    returns = with_sharpe(np.arange(1250.0) >= 105, 2.5 / np.sqrt(250))
    ratios = stats.zscore(np.arange(100), ddof=1) * np.sqrt(0.5 / 250)
    trials = np.transpose([with_sharpe(np.arange(1250), ratio) for ratio in ratios])
    deflated = sl.deflated_sharpe_ratio(returns, trials=trials)
    assert deflated == pytest.approx(0.9004, abs=1e-4)
    at_threshold = sl.probabilistic_sharpe_ratio(returns, 0.1132, bars_per_year=1)
    assert deflated == pytest.approx(at_threshold, abs=3e-4)


def test_the_published_track_record():
    returns = with_sharpe(with_moments(500, 0, 3), 2 / np.sqrt(250))
    bars = sl.minimum_track_record(returns, 1, bars_per_year=250)
    assert bars / 250 == pytest.approx(2.731, abs=5e-4)
    assert sl.minimum_track_record(returns, 2.1, bars_per_year=250) == np.inf


def test_a_record_of_the_minimum_length_has_that_confidence():
    returns = NOISE[:, 0]
    confidence = sl.probabilistic_sharpe_ratio(returns)
    assert sl.minimum_track_record(returns, confidence=confidence) == pytest.approx(len(returns))


def test_agreement_with_purgedcv():
    """It corrects the skew and the kurtosis for bias, which moves the fourth decimal at most."""
    trials = np.random.default_rng(1).standard_t(5, (1000, 30)) * 0.01 + 0.0005
    ratios = trials.mean(axis=0) / trials.std(axis=0)
    best = trials[:, ratios.argmax()]
    assert sl.probabilistic_sharpe_ratio(best, 0.05, bars_per_year=1) == pytest.approx(
        purgedcv.probabilistic_sharpe_ratio(best, 0.05), abs=1e-4
    )
    assert sl.deflated_sharpe_ratio(best, trials=trials) == pytest.approx(
        purgedcv.deflated_sharpe_ratio(best, 30, ratios.var(ddof=1)), abs=1e-4
    )
    moments = stats.skew(best), stats.kurtosis(best, fisher=False)
    theirs = purgedcv.min_track_record_length(ratios.max(), 0, 0.05, *moments)
    assert np.ceil(sl.minimum_track_record(best)) == theirs


@pytest.mark.parametrize(("planted", "least", "most"), [(0, 0, 0.05), (0.3, 0.8, 1)])
def test_how_often_the_best_of_100_passes(planted, least, most):
    random, passes = np.random.default_rng(0), []
    for _ in range(100):
        trials = random.standard_normal((400, 100))
        trials[:, 0] += planted
        best = trials[:, (trials.mean(axis=0) / trials.std(axis=0)).argmax()]
        passes.append(sl.deflated_sharpe_ratio(best, trials=trials) > 0.95)
    assert least <= np.mean(passes) <= most


def test_the_psr_of_noise_passes_one_time_in_twenty():
    noise = np.random.default_rng(0).standard_t(5, (250, 4000))
    assert np.mean(sl.probabilistic_sharpe_ratio(noise) > 0.95) == pytest.approx(0.05, abs=0.012)


def test_a_benchmark_is_annual():
    weekly = pd.Series(NOISE[:, 0], pd.date_range("2010", periods=500, freq="7D"))
    expected = sl.probabilistic_sharpe_ratio(weekly, 0.5 / np.sqrt(365.25 / 7), bars_per_year=1)
    assert sl.probabilistic_sharpe_ratio(weekly, 0.5) == pytest.approx(expected)
    with pytest.raises(ValueError, match="bars_per_year=252"):
        sl.probabilistic_sharpe_ratio(weekly.to_numpy(), 0.5)


@pytest.mark.parametrize("measure", [sl.probabilistic_sharpe_ratio, sl.minimum_track_record])
def test_columns_keep_their_names_and_untested_bars_do_not_count(measure):
    frame = pd.DataFrame(NOISE, columns=list("abcdef"), copy=True)
    frame.iloc[:200, 0] = np.nan
    figures = measure(frame.astype("Float64"))
    assert figures.index.equals(frame.columns)
    assert_allclose(figures, [measure(frame[name].dropna()) for name in frame])


@pytest.mark.parametrize(
    ("returns", "message"),
    [
        (np.zeros(50), "no variance"),
        (np.full(50, 0.1), "no variance"),
        (pd.Series(1.01 ** np.arange(50)).pct_change(), "no variance"),
        ([0.1], "no variance"),
        ([np.nan, np.nan], "no variance"),
        (np.c_[NOISE, np.zeros(500)], "in column 6"),
        ([0.1, np.inf, 0], "not finite"),
        ([], "shape"),
    ],
)
def test_refused_returns(returns, message):
    for measure in (sl.probabilistic_sharpe_ratio, sl.minimum_track_record):
        with pytest.raises(ValueError, match=message):
            measure(returns)


def test_refused_trials():
    frame = pd.DataFrame(NOISE, pd.bdate_range("2020", periods=500))
    for trials, message in [
        (frame[0], "single column"),
        (frame[[0]], "single column"),
        (frame[::5], "trials has 100"),
        (frame[::-1], "do not line up"),
        (frame.assign(flat=0.0), "trials has no variance"),
        (100, "a column for each strategy"),
    ]:
        with pytest.raises(ValueError, match=message):
            sl.deflated_sharpe_ratio(frame[0], trials=trials)
