import pickle

import numpy as np
import pytest
import sklearn
from catboost import CatBoostClassifier
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import spanlearn as sl
from spanlearn._inputs.scalars import draw_seeds
from spanlearn._trees import native_trees
from spanlearn.boosting.rusboost import under_sample
from tests.reference import boosting as reference
from tests.strategies import randoms

boosters = pytest.mark.parametrize("Model", [sl.AdaBoostM1Classifier, sl.RUSBoostClassifier])
rates = st.sampled_from([0.1, 1.0])


def problem(random):
    """One feature and distinct weights, so that no two splits tie."""
    y = random.permutation(np.arange(90) % 7 % random.choice([2, 3]))
    X = (y + random.standard_normal(90)).round(1)[:, None]
    return X, y, random.uniform(0.5, 2, 90)


def fit_round(member, X, y):
    return lambda rows, weights, _: member.fit(
        X[rows], y[rows], sample_weight=weights
    ).predict_proba(X)


@given(randoms, rates, st.booleans())
def test_m1_equals_its_twin(random, rate, is_native):
    X, y, weights = problem(random)
    member = DecisionTreeClassifier(max_depth=2) if is_native else GaussianNB()
    errors, predicted = reference.adaboost_m1(fit_round(member, X, y), y, weights, 6, rate)
    model = sl.AdaBoostM1Classifier(
        None if is_native else member, n_estimators=6, learning_rate=rate, max_depth=2
    )
    if not errors:
        with pytest.raises(ValueError, match="first member"):
            model.fit(X, y, weights)
        return
    assert_allclose(model.fit(X, y, weights).estimator_errors_, errors)
    assert_array_equal(model.predict(X), predicted)


@given(randoms, rates, st.sampled_from([0.8, 1.0]))
def test_rusboost_equals_its_twin(random, rate, ratio):
    X, y, weights = problem(random)
    members = [np.flatnonzero(y == label) for label in np.unique(y)]
    quota = round(np.bincount(y).min() / ratio)
    samples = [under_sample(members, quota, seed) for seed in draw_seeds(0, 6).tolist()]
    assert all(len(set(rows)) == np.minimum(np.bincount(y), quota).sum() for rows in samples)
    errors, votes = reference.rusboost(fit_round(GaussianNB(), X, y), samples, y, weights, rate)
    model = sl.RUSBoostClassifier(
        GaussianNB(), n_estimators=6, learning_rate=rate, sampling_strategy=ratio, random_state=0
    )
    assert_allclose(model.fit(X, y, weights).estimator_errors_, errors)
    assert_allclose(model.predict_proba(X), votes / votes.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize("member", [None, DecisionTreeClassifier(max_depth=1)])
def test_on_two_classes_m1_is_scikit_learns_adaboost(member):
    X, y = make_classification(500, 6, flip_y=0.1, random_state=0)
    X = X.round(1)
    ours, peer = sl.AdaBoostM1Classifier(member).fit(X, y), AdaBoostClassifier().fit(X, y)
    for name in ("estimator_weights_", "estimator_errors_", "feature_importances_"):
        assert_allclose(getattr(ours, name), getattr(peer, name))
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-12)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X))


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_training_error_obeys_freund_and_schapires_bound(load):
    X, y = load(return_X_y=True)
    model = sl.AdaBoostM1Classifier().fit(X, y)
    bounds = np.cumprod(2 * np.sqrt(model.estimator_errors_ * (1 - model.estimator_errors_)))
    assert (np.array([(stage != y).mean() for stage in model.staged_predict(X)]) <= bounds).all()


def test_m1_stops_at_a_perfect_member_and_refuses_a_useless_one():
    assert sl.AdaBoostM1Classifier().fit([[0], [1]], [0, 1]).estimator_errors_.tolist() == [0]
    with pytest.raises(ValueError, match="Raise max_depth"):
        sl.AdaBoostM1Classifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


@pytest.mark.parametrize("max_depth", [1, 5])
@pytest.mark.parametrize("X", [np.arange(10)[:, None], np.zeros((10, 1))])
def test_rusboost_survives_bad_rounds(X, max_depth):
    for seed in range(30):
        model = sl.RUSBoostClassifier(n_estimators=10, max_depth=max_depth, random_state=seed)
        assert_allclose(
            model.fit(X, [0, 0, 0, 0, 1, 1, 0, 0, 0, 0]).predict_proba(X).sum(axis=1), 1
        )


def test_rusboost_finds_the_rare_class():
    X, y = make_classification(3000, n_informative=5, weights=[0.98], flip_y=0, random_state=0)
    models = sl.RUSBoostClassifier(random_state=0), sl.AdaBoostM1Classifier(random_state=0)
    rus, plain = (
        cross_val_score(model, X, y, scoring=sl.geometric_mean_scorer).mean() for model in models
    )
    assert rus > max(0.75, plain + 0.1)


@boosters
def test_one_minority_row_fits_and_a_single_class_does_not(Model):
    X = np.arange(30)[:, None]
    assert Model(random_state=0).fit(X, X[:, 0] == 29).predict([[0], [29]]).tolist() == [
        False,
        True,
    ]
    with pytest.raises(ValueError, match="one class"):
        Model().fit(X, np.zeros(30))


@boosters
@pytest.mark.parametrize("member", [None, DecisionTreeClassifier(max_depth=2)])
@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_each_stage_is_the_shorter_model(Model, member, method, data):
    X, y, _ = data
    long, short = (Model(member, n_estimators=n, random_state=0).fit(X, y) for n in (8, 3))
    assert_allclose(
        list(getattr(long, f"staged_{method}")(X))[2], getattr(short, method)(X), atol=1e-12
    )


@boosters
def test_boosters_work_in_the_importance_functions(Model, data, capsys):
    X, y, spans = data
    model = Model(n_estimators=10, random_state=0, verbose=1)
    mda = sl.mean_decrease_accuracy(
        model,
        X,
        y,
        spans=spans,
        scoring=sl.geometric_mean_scorer,
        sample_weight=1 + y,
        random_state=0,
    )
    assert "noise" not in mda["mean"].idxmax()
    assert_allclose(sl.mean_decrease_impurity(model.fit(X, y))["mean"], model.feature_importances_)
    assert "10/10" in capsys.readouterr().err


@boosters
@pytest.mark.parametrize("rate", [2, 3, 10])
@pytest.mark.parametrize("seed", range(3))
def test_a_high_rate_still_finds_a_noisy_threshold(Model, rate, seed):
    random = np.random.default_rng(seed)
    X = random.standard_normal((1000, 1))
    y = (X[:, 0] > 0) ^ (random.random(1000) < 0.15)
    model = Model(learning_rate=rate, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.75


@boosters
def test_a_weightless_row_places_no_split(Model):
    X, y = np.r_[[0] * 10, [10] * 10, 1][:, None], np.r_[[0] * 10, [1] * 10, 2]
    model = Model().fit(X, y, np.arange(21) < 20)
    assert model.predict([[2], [4], [6], [8]]).tolist() == [0, 0, 1, 1]
    assert model.classes_.tolist() == [0, 1]


@boosters
@pytest.mark.parametrize(
    "member",
    [
        CatBoostClassifier(iterations=3, verbose=False, thread_count=1, allow_writing_files=False),
        XGBClassifier(n_estimators=2, n_jobs=1),
    ],
    ids=["catboost", "xgboost"],
)
def test_other_libraries_serve_as_members_on_three_classes(Model, member, data):
    X = data[0].to_numpy()
    y = np.sign(X[:, 0].round()).astype(int)
    model = pickle.loads(pickle.dumps(Model(member, n_estimators=2, random_state=0).fit(X, y)))
    assert model.predict(X).shape == y.shape
    assert model.score(X, y) > 0.95


@boosters
def test_a_member_cannot_write_to_x(Model, data):
    X, y = data[0].to_numpy() + 5, data[1]
    intact = X.copy()
    found, expected = (
        Model(
            make_pipeline(StandardScaler(copy=copy), GaussianNB()), n_estimators=3, random_state=0
        )
        .fit(X, y)
        .predict_proba(X)
        for copy in (False, True)
    )
    assert_array_equal(X, intact)
    assert_allclose(found, expected)


@boosters
def test_a_member_that_declines_weights_and_rows_out_of_line_are_refused(Model, data):
    X, y, _ = data
    with sklearn.config_context(enable_metadata_routing=True):
        member = GaussianNB().set_fit_request(sample_weight=False)
    with pytest.raises(ValueError, match="works through sample_weight"):
        Model(member).fit(X, y)
    with pytest.raises(ValueError, match="do not line up"):
        Model().fit(X[::-1], y.sample(frac=1, random_state=0))


@pytest.mark.parametrize(
    ("Model", "method"),
    [(sl.AdaBoostM1Classifier, "decision_function"), (sl.RUSBoostClassifier, "predict_proba")],
)
def test_native_trees_explain_and_shuffle_as_the_model_predicts(Model, method, data):
    X, y, _ = data
    model = Model(n_estimators=8, random_state=0).fit(X, y)
    totals = model.expected_value_ + model.shap_values(X).sum(axis=1)
    assert_allclose(totals, getattr(model, method)(X), atol=1e-12)
    donors = np.arange(len(y))[::-1]
    (found,) = native_trees(model).shuffled_outputs(X, donors, [[0]])
    shuffled = X.assign(**{X.columns[0]: X.iloc[donors, 0].to_numpy()})
    assert_array_equal(found, model.predict_proba(shuffled))


@boosters
@pytest.mark.parametrize("member", [None, GaussianNB()])
def test_pickles_name_no_helper(Model, member, data):
    stored = pickle.dumps(Model(member, n_estimators=2).fit(*data[:2]))
    assert b"_core" not in stored.replace(b"numpy._core", b"")
    assert b"trainers" not in stored
