import pickle
import signal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import spanlearn as sl
from benches.worlds import make_world
from spanlearn._trees.model import outputs_alone
from spanlearn.datasets import make_overlapping_classification, make_overlapping_regression
from spanlearn.evaluation.sample import Sample

KINDS = [sl.PurgedForestClassifier, sl.PurgedForestRegressor]
each_kind = pytest.mark.parametrize("kind", KINDS)


def output(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def out_of_bag(model):
    return model.oob_decision_function_ if hasattr(model, "classes_") else model.oob_prediction_


@pytest.fixture(scope="module")
def world():
    return make_world(0, n_assets=3, n_bars=400, horizon=5, beta=0.3)


def target(kind, world):
    return world.y if kind is sl.PurgedForestClassifier else world.returns


def skills(seeds, beta):
    """Each world's out-of-bag R², and its R² on later labels."""
    found = []
    for seed in seeds:
        world = make_world(seed, n_assets=1, n_bars=6000, horizon=5, beta=beta)
        model = sl.PurgedForestClassifier(random_state=0)
        model.fit(world.X[:3000], world.y[:3000], spans=world.spans[:3000])
        rises = (world.y > 0).to_numpy()
        errors = model.predict_proba(world.X[3005:])[:, 1] - rises[3005:]
        constant = rises[:3000].mean() - rises[3005:]
        found.append([model.oob_r2_, 1 - (errors @ errors) / (constant @ constant)])
    return np.array(found).T


def test_with_no_effect_it_loses_little_and_its_score_is_not_flattered():
    claimed, later = skills(range(60), beta=0)
    assert later.mean() > -15e-4
    assert -15e-4 < claimed.mean() < 1e-4


def test_it_finds_a_weak_planted_effect():
    claimed, later = skills(range(10), beta=0.15)
    assert later.mean() > 0.035
    assert 0.015 < claimed.mean() < later.mean()


def test_it_finds_the_effect_of_a_rare_event():
    X, y, spans = make_overlapping_regression(10_000, signal=0, random_state=1)
    event = np.random.default_rng(1).random(len(y)) < 0.015
    X, y = X.assign(event=event), y + 1.5 * event
    predicted = sl.PurgedForestRegressor(random_state=0).fit(X, y, spans=spans).predict(X)
    assert predicted[event].mean() - predicted[~event].mean() > 0.75


def test_only_a_strong_signal_is_grown_deep():
    for signal_size, depth, n_draws in ((0.1, 5, 2000), (1.5, 12, 2500)):
        X, y, spans = make_overlapping_regression(2500, signal=signal_size, random_state=0)
        model = sl.PurgedForestRegressor(20, random_state=0).fit(X, y, spans=spans)
        assert (model.max_depth_, model.max_samples_) == (depth, n_draws)
        same = clone(model).set_params(max_depth=depth).fit(X, y, spans=spans)
        assert np.array_equal(same.predict(X), model.predict(X))


@each_kind
@pytest.mark.parametrize(
    "change", [{"max_features": 1}, {"max_depth": None}, {"max_samples": 0.3}, {"random_state": 1}]
)
def test_every_option_has_an_effect(kind, change, world):
    y = target(kind, world)
    first, second = (kind(10, **{"random_state": 0} | c) for c in ({}, change))
    first.fit(world.X, y, spans=world.spans), second.fit(world.X, y, spans=world.spans)
    assert not np.allclose(output(first, world.X), output(second, world.X))


@each_kind
def test_with_ten_independent_labels_the_outcome_itself_ranks_first(kind):
    X, y, spans = make_overlapping_regression(2520, horizon=252, signal=0, random_state=0)
    y = (y > y.median()).astype(int) if kind is sl.PurgedForestClassifier else y
    X = X.assign(outcome=y, fast=np.random.default_rng(0).random(2520))
    model = kind(random_state=0).fit(X, y, spans=spans)
    assert model.feature_importances_[-2] > 0.7
    assert model.oob_r2_ > 0.3
    assert model.score(X, y) > 0.9


def test_a_panel_of_500_assets_has_a_score_and_prefers_the_effect_to_the_shared_accident():
    random = np.random.default_rng(0)
    time, asset = np.arange(120).repeat(500), np.tile(np.arange(500), 120)
    shared, luck = (random.standard_normal(12).repeat(5000) for _ in range(2))
    own = random.standard_normal(len(time))
    y = 0.2 * own + 0.5 * luck + random.standard_normal(len(time)) > 0
    model = sl.PurgedForestClassifier(20, max_features=None, random_state=0)
    model.fit(np.c_[own, shared], y, spans=sl.Spans(time, time + 4, asset=asset))
    assert np.isfinite(model.oob_decision_function_).all()
    assert model.oob_r2_ > 0.005
    assert np.mean([tree["features"][0] == 0 for tree in model.to_shap()["trees"]]) > 0.8


@each_kind
def test_threads_pickles_and_the_order_of_rows_change_nothing(kind, world, capsys):
    X, y, spans = world.X, target(kind, world), world.spans
    model = kind(20, random_state=0).fit(X, y, spans=spans)
    order = np.random.default_rng(0).permutation(len(y))
    other = kind(20, random_state=0, n_jobs=2, verbose=1)
    other.fit(X.iloc[order], y.iloc[order], spans=spans[order])
    assert "20/20" in capsys.readouterr().err
    stored = pickle.dumps(other)
    assert b"spanlearn._core" not in stored
    other = pickle.loads(stored)
    assert np.array_equal(output(other, X), output(model, X))
    assert np.array_equal(out_of_bag(other), out_of_bag(model)[order])
    assert other.shrinkage_.equals(model.shrinkage_)


def test_time_units_zones_and_frames_change_nothing():
    X, y, _ = make_overlapping_classification(600, signal=0.5, random_state=0)
    days = pd.bdate_range("2020", periods=605, tz="UTC")
    found = []
    for times, frame in (
        (days.as_unit("ns"), X.to_numpy()),
        (days.as_unit("s").tz_convert("Asia/Tokyo"), pl.DataFrame(X.to_dict("list"))),
        (days.as_unit("us"), X.astype("Float64")),
    ):
        model = sl.PurgedForestClassifier(10, random_state=0)
        model.fit(frame, np.array(["down", "up"])[y], spans=sl.Spans(times[:-5], times[5:]))
        found.append(model.predict_proba(frame))
    assert np.array_equal(found[0], found[1])
    assert np.array_equal(found[0], found[2])


@each_kind
def test_equal_weights_change_nothing_and_weightless_rows_leave_no_trace(kind, world):
    X, y, spans = world.X.to_numpy(), target(kind, world).to_numpy(), world.spans
    kept = (np.random.default_rng(0).random(len(y)) < 0.7) & (np.arange(len(y)) > 300)
    plain = kind(10, random_state=0).fit(X[kept], y[kept], spans=spans[kept])
    if kind is sl.PurgedForestRegressor:
        y = np.where(kept, y, 1e200)
    model = kind(10, random_state=0).fit(np.where(kept[:, None], X, 9), y, 0.3 * kept, spans)
    np.testing.assert_allclose(output(model, X), output(plain, X), atol=1e-12)
    np.testing.assert_allclose(out_of_bag(model)[kept], out_of_bag(plain), atol=1e-12)
    assert model.oob_score_ == pytest.approx(plain.oob_score_)
    assert np.isfinite(out_of_bag(model)).all()


def test_the_heavy_rule_wins():
    x, time = np.random.default_rng(0).standard_normal((6000, 1)), np.arange(6000)
    y, weights = (x[:, 0] > 0) ^ (time < 4000), np.where(time < 4000, 0.05, 1)
    model = sl.PurgedForestClassifier(random_state=0).fit(x, y, weights, sl.Spans(time, time + 2))
    assert model.score(x, x[:, 0] > 0) > 0.9


@each_kind
def test_the_score_is_that_of_the_out_of_bag_predictions(kind, world):
    y, weights = target(kind, world), np.linspace(1, 3, len(world.y))
    model = kind(10, random_state=0).fit(world.X, y, weights, world.spans)
    if kind is sl.PurgedForestClassifier:
        calls = model.classes_[out_of_bag(model).argmax(axis=1)]
        expected = accuracy_score(y, calls, sample_weight=weights)
    else:
        expected = r2_score(y, out_of_bag(model), sample_weight=weights)
    assert model.oob_score_ == pytest.approx(expected)


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e6)])
def test_the_units_of_the_target_do_not_matter(factor, offset, world):
    plain, moved = (
        sl.PurgedForestRegressor(10, max_depth=3, random_state=0).fit(world.X, y, spans=world.spans)
        for y in (world.returns, world.returns * factor + offset)
    )
    found = (moved.predict(world.X) - offset) / factor
    np.testing.assert_allclose(found, plain.predict(world.X), atol=1e-6)
    assert moved.oob_score_ == pytest.approx(plain.oob_score_, abs=1e-5)


def test_a_group_that_overlaps_every_label_gets_the_constant_forecast():
    x, start = np.random.default_rng(0).standard_normal(500), np.arange(500)
    spans = sl.Spans(start, np.where(start == 0, 600, start))
    model = sl.PurgedForestRegressor(random_state=0).fit(x[:, None], x, spans=spans)
    np.testing.assert_allclose(model.oob_prediction_[:100], x.mean())
    assert r2_score(x[100:], model.oob_prediction_[100:]) > 0.9


@each_kind
def test_a_constant_target_is_forecast(kind, world):
    model = kind(5).fit(world.X, np.full(len(world.y), 3), spans=world.spans)
    np.testing.assert_allclose(model.predict(world.X), 3)
    assert model.oob_r2_ == 0


@each_kind
def test_importance_and_shap_find_the_planted_feature(kind, world):
    X, y, spans = world.X, target(kind, world), world.spans
    model = kind(10, random_state=0).fit(X, y, spans=spans)
    assert sl.mean_decrease_impurity(model)["mean"].idxmax() == "z"
    assert sl.mean_decrease_accuracy(model, X, y, spans=spans, cv=3)["mean"].idxmax() == "z"
    explainer = shap.TreeExplainer(model.to_shap())
    values = explainer.shap_values(X[:20].to_numpy())
    np.testing.assert_allclose(model.shap_values(X[:20]), values, atol=1e-9)
    np.testing.assert_allclose(values.sum(axis=1) + explainer.expected_value, output(model, X[:20]))


@pytest.mark.parametrize(
    ("kind", "cuts"), [(KINDS[0], [0]), (KINDS[0], [-0.02, 0.02]), (KINDS[1], None)]
)
def test_outputs_alone_are_those_of_separate_fits(kind, cuts, world):
    random = np.random.default_rng(0)
    X, spans = np.c_[world.X, world.returns], world.spans
    X[random.random(X.shape) < 0.05] = np.nan
    y = np.digitize(world.returns, cuts) if cuts else world.returns
    weights = random.integers(3, size=len(y))
    groups, model = [np.array(g) for g in ([7], [0, 4, 7], [8], [1])], kind(10, random_state=0)
    outputs = outputs_alone(model, Sample.read(X, y, weights, spans), X[:50], groups)
    for columns, found in zip(groups, outputs, strict=True):
        alone = clone(model).fit(X[:, columns], y, weights, spans)
        # A lone feature's losses are summed by bin, which rounds differently.
        tolerance = 1e-10 if len(columns) == 1 else 0
        np.testing.assert_allclose(found, output(alone, X[:50, columns]), rtol=0, atol=tolerance)


def test_bad_input_is_refused_and_leaves_the_model_as_it_was(world):
    X, y, spans = world.X, world.y, world.spans
    model = sl.PurgedForestClassifier(5, random_state=0).fit(X, y, spans=spans)
    before, rows = model.predict_proba(X), np.arange(len(y))
    bare = {"X": X.to_numpy(), "y": y.to_numpy()}
    for message, changes in {
        "spans": {"spans": None},
        "no label is clear": bare | {"spans": sl.Spans(rows, rows + 2000)},
        "1 distinct starts": bare | {"spans": sl.Spans(0 * rows, 0 * rows)},
        "line up": {"y": y[::-1]},
        "infinity": {"X": X.assign(z=np.inf)},
        "at most 256": {"y": rows % 300},
        "negative": {"sample_weight": -np.ones(len(y))},
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            model.fit(**{"X": X, "y": y, "spans": spans} | changes)
    assert np.array_equal(model.predict_proba(X), before)
    for name, value in (
        ("n_estimators", 1),
        ("max_depth", "deep"),
        ("max_depth", 0),
        ("max_samples", "uniqueness"),
        ("max_samples", 1.5),
        ("max_features", 0),
    ):
        with pytest.raises(ValueError, match=name):
            clone(model).set_params(**{name: value}).fit(X, y, spans=spans)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Needs an interval timer.")
def test_ctrl_c_stops_a_fit(world):
    model = sl.PurgedForestClassifier(100_000)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(world.X, world.y, spans=world.spans)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert not hasattr(model, "classes_")


class WithSpans:
    """scikit-learn's checks pass no spans, so these give each row one that overlaps the next."""

    def fit(self, X, y, sample_weight=None):
        start = np.arange(next(iter(X.shape if hasattr(X, "shape") else np.asarray(X).shape), 0))
        spans = sl.Spans(start, start + 1) if len(start) else None
        return super().fit(X, y, sample_weight, spans)


class Classifier(WithSpans, sl.PurgedForestClassifier):
    pass


class Regressor(WithSpans, sl.PurgedForestRegressor):
    pass


@parametrize_with_checks(
    [Classifier(), Regressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Repeated rows change the draws."
    },
)
@pytest.mark.filterwarnings("default")
def test_scikit_learn_conformance(estimator, check):
    check(estimator)
