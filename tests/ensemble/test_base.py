"""What forests and bagging share."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import spanlearn as sl
from spanlearn import _core
from spanlearn.ensemble.bag_plan import out_of_bag_rule
from tests.reference import overlap, trees
from tests.strategies import random_walk, span_arrays, spans_from

classifiers = pytest.mark.parametrize(
    "Model", [sl.SequentialForestClassifier, sl.SequentialBaggingClassifier]
)
regressors = pytest.mark.parametrize(
    "Model", [sl.SequentialForestRegressor, sl.SequentialBaggingRegressor]
)


@given(span_arrays())
def test_out_of_bag_rows_overlap_nothing_in_the_bag_on_any_asset(arrays):
    spans = spans_from(arrays)
    bags = _core.Bags.sequential(spans.arrays.on_bars(), 2)
    expected = overlap.out_of_bag(*arrays[:2], bags.draw(0))
    assert_array_equal(out_of_bag_rule(spans, len(spans)).rows(bags, 0), np.flatnonzero(expected))


@regressors
def test_out_of_bag_predictions_average_the_members_that_may_vote(Model, data):
    X, y, spans = data
    X, weights = X.to_numpy(), np.linspace(1, 2, len(y))
    model = Model(n_estimators=4, max_samples=30, oob_score=True, random_state=0).fit(
        X, y, weights, spans
    )
    if hasattr(model, "estimators_"):
        outputs = [member.predict(X) for member in model.estimators_]
    else:
        outputs = [4 * trees.predict(tree, X)[:, 0] for tree in model.to_shap()["trees"]]
    may_vote = np.array(
        [overlap.out_of_bag(spans.start, spans.end, bag) for bag in model.estimators_samples_]
    )
    expected = np.ma.array(outputs, mask=~may_vote).mean(axis=0).filled(np.nan)
    assert_allclose(model.oob_prediction_, expected)
    assert_array_equal(model.oob_votes_, may_vote.sum(axis=0))


@classifiers
def test_rows_never_out_of_bag_are_nan_and_do_not_count(Model, data):
    X, y, _ = data
    model = Model(n_estimators=1, bootstrap="uniform", oob_score=True).fit(X, y)
    free = ~np.isin(np.arange(len(y)), model.estimators_samples_[0])
    assert_array_equal(np.isnan(model.oob_decision_function_).all(axis=1), ~free)
    assert model.oob_score_ == model.score(X[free], y[free])


def test_out_of_bag_accuracy_on_random_walks_is_a_coin_toss():
    forest = sl.SequentialForestClassifier(oob_score=True, random_state=0)
    scores = [
        forest.fit(X, y, spans=spans).oob_score_ for X, y, spans in map(random_walk, range(6))
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


@classifiers
def test_a_wide_panel_has_no_out_of_bag_score(Model):
    start, asset = np.divmod(np.arange(5000), 50)
    with pytest.raises(ValueError, match="PurgedForestClassifier or PurgedForestRegressor"):
        Model(oob_score=True).fit(
            start[:, None], asset % 2, spans=sl.Spans(start, start + 5, asset=asset)
        )


@regressors
@pytest.mark.parametrize(
    ("max_samples", "size"), [("uniqueness", 55), (7, 7), (0.5, 300), (None, 600)]
)
@pytest.mark.parametrize("bootstrap", ["sequential", "uniform"])
def test_bags_have_their_size_whatever_the_weights(Model, max_samples, size, bootstrap, data):
    X, y, spans = data
    model = Model(n_estimators=2, bootstrap=bootstrap, max_samples=max_samples, random_state=0)
    for weights in (None, 1 + 99 * y):
        assert np.shape(model.fit(X, y, weights, spans).estimators_samples_) == (2, size)


@classifiers
def test_one_seed_gives_one_result_whatever_n_jobs(Model):
    X, y, spans = random_walk(0, 20_000)
    one, two = (
        Model(n_estimators=20, oob_score=True, n_jobs=n, random_state=0).fit(X, y, spans=spans)
        for n in (1, 2)
    )
    assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    assert_array_equal(one.oob_decision_function_, two.oob_decision_function_)


@classifiers
def test_a_failed_fit_leaves_the_model_as_it_was(Model, data):
    X, y, spans = data
    model = Model(n_estimators=3).fit(X, y, spans=spans)
    expected, other = model.predict_proba(X), X.iloc[:, :2]
    for arguments, message in (
        ((other, y), "spans="),
        ((other, y, None, spans[1:]), "spans has 599 rows"),
        ((other, y, y - 1, spans), "negative"),
        ((other, y, 0 * y, spans), "zero for every row"),
        ((other.mask(other > 2, np.inf), y, None, spans), "infinity"),
        ((other, y.mask(y.index == 3), None, spans), r"NaN.*row 3"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments)
        assert_array_equal(model.predict_proba(X), expected)


@classifiers
def test_verbose_shows_a_progress_bar(Model, data, capsys):
    X, y, spans = data
    Model(n_estimators=7, verbose=1).fit(X, y, spans=spans)
    assert "7/7" in capsys.readouterr().err
