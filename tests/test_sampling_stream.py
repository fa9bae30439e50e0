"""Stored models derive their bags from seeds, so these checksums of draws may never change."""

import zlib

import numpy as np
import pytest

import spanlearn as sl
from spanlearn import _core


def scattered(n, bound):
    """Integers that look random, and depend on no library's generator."""
    return np.arange(n, dtype=np.int64) ** 2 * 48_271 % 2_147_483_647 % bound


def spans_of_shape(n, n_bars, longest, n_assets):
    start = scattered(n, n_bars)
    asset = np.arange(n) % n_assets if n_assets > 1 else None
    return sl.Spans(start, start + scattered(n, longest)[::-1], asset=asset)


def checksum(draws):
    return zlib.crc32(draws.astype("<i8").tobytes())


@pytest.mark.parametrize(
    ("shape", "n_draws", "plain", "weighted"),
    [
        ((3, 4, 3, 1), 1000, 1566993343, 2119017911),
        ((5000, 5000, 20, 1), 100, 3191844890, 2831519345),
        ((5000, 400, 20, 7), 20_000, 2270554467, 1586202685),
        ((5000, 10**12, 10**11, 3), 20_000, 3848126965, 3984996468),
        ((150_000, 150_000, 2000, 1), 150_000, 3408010737, 38824548),
    ],
)
def test_sequential_draws(shape, n_draws, plain, weighted):
    spans = spans_of_shape(*shape)
    for weights, expected in ((None, plain), (0.3, plain), (scattered(len(spans), 50), weighted)):
        draws = sl.sequential_bootstrap(spans, n_draws, sample_weight=weights, random_state=7)
        assert checksum(draws) == expected


def test_uniform_draws():
    cases = (
        (None, 3672512019),
        (np.full(1000, 0.3), 3672512019),
        (1.0 * scattered(1000, 50), 3524872133),
    )
    for weights, expected in cases:
        assert checksum(_core.Bags.uniform(1000, 100_000, weights).draw(7)) == expected
