import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
from spanlearn.importance.clusters import rank_correlations
from tests.strategies import randoms


@given(randoms)
def test_ranks_are_correlated_on_the_rows_that_a_pair_shares(random):
    X = (random.standard_normal((120, 1)) + random.standard_normal((120, 4))).round(1)
    assert_allclose(rank_correlations(X), pd.DataFrame(X).corr("spearman"))
    X[random.random(X.shape) < 0.2] = np.nan
    assert_allclose(rank_correlations(X), pd.DataFrame(X).rank().corr())


@pytest.mark.parametrize("drift", [0, 1])
def test_a_copy_with_a_short_history_joins_its_original(drift):
    a, c = np.random.default_rng(0).standard_normal((2, 1000)) + drift * np.arange(1000) / 1000
    X = pd.DataFrame({"a": a, "b": np.where(np.arange(1000) < 600, np.nan, 2 * a), "c": c})
    assert list(sl.cluster_features(X).values()) == [["a", "b"], ["c"]]


def test_a_few_shared_rows_or_a_constant_tell_nothing():
    a = np.arange(100.0)
    X = pd.DataFrame(
        {"a": a, "few": np.where(a < 3, a, np.nan), "none": np.nan, "flat": 1.0}
    ).assign(flat_where_shared=a.clip(max=30), late=np.where(a >= 30, np.sin(a), np.nan))
    assert rank_correlations(X.to_numpy())[4, 5] == 0
    assert ["few"] in sl.cluster_features(X).values()


def test_a_pyarrow_table_keeps_its_names(data):
    X, y, spans = data
    table, settings = pa.Table.from_pandas(X), {"spans": spans, "cv": 2, "random_state": 0}
    pd.testing.assert_frame_equal(
        sl.mean_decrease_accuracy(LogisticRegression(), table, pa.array(y), **settings),
        sl.mean_decrease_accuracy(LogisticRegression(), X, y, **settings),
    )
    assert sl.cluster_features(table) == sl.cluster_features(X)
    model = sl.AdaBoostM1Classifier(n_estimators=3).fit(table, y)
    assert list(sl.mean_decrease_impurity(model).index) == list(X.columns)
