import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.stats import gmean
from sklearn.metrics import recall_score

import spanlearn as sl
from tests.strategies import randoms


@pytest.mark.parametrize(
    ("truth", "predicted", "weights", "expected"),
    [
        ([0, 0, 1, 0, 1, 1], [0, 0, 0, 0, 0, 1], None, 0.577),
        ([0, 0, 1, 1], [0, 1, 1, 1], [3, 1, 1, 1], 0.866),
        (list("aabbcc"), list("aabaca"), None, 0.630),
        ([0, 1], [0, 0], None, 0),
        ([0, 0, 1], [0, 7, 0], [1, 1, 0], 0.5),
    ],
)
def test_known_scores(truth, predicted, weights, expected):
    assert sl.geometric_mean_score(truth, predicted, sample_weight=weights) == pytest.approx(
        expected, abs=5e-4
    )


@given(randoms)
def test_it_is_the_geometric_mean_of_the_recalls(random):
    truth, weights = np.arange(200) % 4, random.random(200)
    predicted = np.where(random.random(200) < 0.5, truth, random.integers(4, size=200))
    expected = gmean(recall_score(truth, predicted, average=None, sample_weight=weights))
    assert sl.geometric_mean_score(truth, predicted, sample_weight=weights) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("predicted", "message"),
    [([0], "1 rows"), (["0", "1"], "text and numbers"), ([0.2, 0.9], "continuous")],
)
def test_bad_predictions_are_refused(predicted, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sl.geometric_mean_score([0, 1], predicted)


def test_rows_out_of_line_are_refused():
    truth = pd.Series([0, 1, 1], index=list("abc"))
    with pytest.raises(ValueError, match="do not line up"):
        sl.geometric_mean_score(truth, truth[::-1])
