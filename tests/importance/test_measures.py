"""The three measures together, and clusters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
from spanlearn.datasets import make_overlapping_classification

FOREST = sl.SequentialForestClassifier(60, min_samples_leaf=10, max_features=1, random_state=0)


def measures(X, y, spans, clusters=None):
    options = {"spans": spans, "clusters": clusters}
    return pd.DataFrame(
        {
            "MDI": sl.mean_decrease_impurity(FOREST.fit(X, y, spans=spans), clusters=clusters)[
                "mean"
            ],
            "MDA": sl.mean_decrease_accuracy(FOREST, X, y, random_state=0, **options)["mean"],
            "SFI": sl.single_feature_importance(FOREST, X, y, **options)["mean"],
        }
    )


def test_planted_features_rank_above_noise():
    found = measures(*make_overlapping_classification(10_000, random_state=0))
    is_noise = found.index.str.startswith("noise")
    assert (found[~is_noise].min() > found[is_noise].max()).all()


def test_a_duplicate_loses_mda_alone_and_regains_it_as_a_cluster():
    X, y, spans = make_overlapping_classification(
        n_informative=1, n_redundant=0, n_noise=2, random_state=0
    )
    twice = X.assign(twin=X["informative_0"])
    single, doubled = (measures(table, y, spans).loc["informative_0"] for table in (X, twice))
    together = measures(twice, y, spans, sl.cluster_features(twice)).loc["informative_0 + twin"]
    assert doubled["MDA"] < 0.6 * single["MDA"] < 0.7 * together["MDA"]
    assert doubled["SFI"] == single["SFI"]
    assert together["MDI"] > 1.5 * doubled["MDI"]


def test_sfi_is_the_purged_score_of_each_column(data):
    X, y, spans = data
    options = {"spans": spans, "sample_weight": 1.0 + y, "scoring": "f1"}
    expected = [
        sl.purged_cross_val_score(LogisticRegression(), X[[name]], y, **options).mean()
        for name in X
    ]
    for form in (X, X.to_numpy()):
        assert_allclose(
            sl.single_feature_importance(LogisticRegression(), form, y, **options)["mean"], expected
        )


def test_clusters_join_the_planted_copies_despite_gaps_and_constants(data):
    X = data[0].assign(flat=1.0, empty=np.nan)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    joined = [features for features in sl.cluster_features(X).values() if len(features) > 1]
    assert joined == [["informative_0", "redundant_0"], ["informative_1", "redundant_1"]]
    assert len(sl.cluster_features(data[0], n_clusters=2)) == 2


@pytest.mark.parametrize(
    "clusters",
    [
        {"n": ["noise_0", "noise_1"]},
        [["noise_0", "noise_1"]],
        pd.Series({"noise_0": 1, "noise_1": 1}),
    ],
)
def test_clusters_come_in_any_form_and_other_features_stand_alone(clusters, data):
    X, y, spans = data
    each = sl.mean_decrease_impurity(FOREST.fit(X, y, spans=spans))
    assert list(sl.mean_decrease_impurity(FOREST, clusters=clusters).index[1:]) == list(
        each.index[:-2]
    )


@pytest.mark.parametrize("clusters", [[["nope"]], [["noise_0"], ["noise_0"]], ["noise_0"], [[]]])
def test_bad_clusters_are_refused(clusters, data):
    X, y, spans = data
    with pytest.raises((ValueError, TypeError), match="clusters must"):
        sl.single_feature_importance(FOREST, X, y, spans=spans, clusters=clusters)
