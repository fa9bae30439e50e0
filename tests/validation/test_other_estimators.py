"""Weights, spans, classes and other fit parameters reach every part of anyone's estimator."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import sklearn
from catboost import CatBoostClassifier
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, feature_selection, linear_model, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import spanlearn as sl
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import respond
from spanlearn.evaluation.sample import Sample
from tests.validation.spy import Spy, numbered

pytestmark = [
    pytest.mark.usefixtures("any_routing"),
    pytest.mark.filterwarnings("ignore:X does not have valid feature names"),
    pytest.mark.filterwarnings("ignore::FutureWarning:sklearn.linear_model"),
]

LIGHTGBM = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
XGBOOST = XGBClassifier(n_estimators=5, n_jobs=1)
CATBOOST = CatBoostClassifier(
    iterations=5, depth=2, verbose=False, thread_count=1, allow_writing_files=False
)
ADABOOST = ensemble.AdaBoostClassifier(n_estimators=3, random_state=0)
FOREST = sl.SequentialForestClassifier(5, max_depth=2, random_state=0)
LINEAR = LogisticRegression()


def search(model, grid=None, **settings):
    return GridSearchCV(model, grid or {}, **{"cv": 2, "error_score": "raise", **settings})


def routed(model, method="fit", **requests):
    with sklearn.config_context(enable_metadata_routing=True):
        return getattr(clone(model, safe=False), f"set_{method}_request")(**requests)


def fit(model, sample):
    return Fitter(model, weighted=sample.weights is not None, params=sample.params).fit(sample)


@pytest.fixture
def sample():
    """y is x > 0 on the heavy third of the rows, and the reverse on the others."""
    X, rows = np.random.default_rng(0).standard_normal((300, 3)), np.arange(300)
    is_heavy = rows % 3 == 0
    y = ((X[:, 0] > 0) == is_heavy).astype(int)
    return Sample(X, y, np.where(is_heavy, 1, 0.02), sl.Spans(rows, rows + 3))


def heavy_rule(model, sample):
    return np.mean((np.ravel(model.predict(sample.X)) > 0.5) == (sample.X[:, 0] > 0))


SEARCHED = {
    "lightgbm": LIGHTGBM,
    "xgboost": XGBOOST,
    "catboost": CATBOOST,
    "scaled catboost": make_pipeline(StandardScaler(), CATBOOST),
    "imputed": make_pipeline(IterativeImputer(), LINEAR),
    "imputed by a model": make_pipeline(IterativeImputer(linear_model.Ridge()), LINEAR),
    "adaboost": make_pipeline(StandardScaler(), ADABOOST),
    "bagging": make_pipeline(StandardScaler(), ensemble.BaggingClassifier(random_state=0)),
}


@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
@pytest.mark.parametrize("model", SEARCHED.values(), ids=SEARCHED)
def test_a_search_fits_and_ranks_with_weights_on_purged_folds(model, scoring, sample):
    found = fit(search(model, scoring=scoring), sample)
    train, test = next(sl.PurgedKFold(2).split(sample.X, spans=sample.spans))
    key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    with sklearn.config_context(enable_metadata_routing=False):
        inner = clone(model).fit(sample.X[train], sample.y[train], **{key: sample.weights[train]})
    X, y, weights = sample.X[test], sample.y[test], sample.weights[test]
    expected = (
        accuracy_score(y, inner.predict(X), sample_weight=weights)
        if scoring is None
        else -log_loss(y, inner.predict_proba(X), sample_weight=weights)
    )
    assert found.cv_results_["split0_test_score"][0] == pytest.approx(expected)
    assert type(found.best_estimator_) is type(model)


WEIGHTED = {
    "vote": ensemble.VotingClassifier([("a", CATBOOST), ("b", ADABOOST)], voting="soft"),
    "stack": ensemble.StackingClassifier([("a", LINEAR), ("b", FOREST)], cv=sl.PurgedKFold(2)),
    "stack without spans": ensemble.StackingClassifier([("a", LINEAR)], cv=2),
    "stacked regressors": ensemble.StackingRegressor([("a", linear_model.Ridge())], cv=2),
    "calibrated pipeline": CalibratedClassifierCV(make_pipeline(StandardScaler(), LINEAR), cv=2),
    "calibrated default": CalibratedClassifierCV(cv=2),
    "bagged trees": ensemble.BaggingClassifier(DecisionTreeClassifier(max_depth=1), random_state=0),
    "one against the rest": OneVsRestClassifier(FOREST),
    "threshold": model_selection.TunedThresholdClassifierCV(LINEAR, cv=2, thresholds=9),
    "logistic path": linear_model.LogisticRegressionCV(Cs=[1, 10], cv=2),
    "ridge path": linear_model.RidgeCV(),
    "ridge classes": linear_model.RidgeClassifierCV(cv=2),
    "lasso path": linear_model.LassoCV(cv=2),
    "elimination": feature_selection.RFECV(LINEAR, cv=2),
    "forward selection": make_pipeline(
        feature_selection.SequentialFeatureSelector(LINEAR, n_features_to_select=1, cv=2), LINEAR
    ),
    "selection by a forest": make_pipeline(feature_selection.SelectFromModel(FOREST), LINEAR),
    "target": TransformedTargetRegressor(linear_model.Ridge(), transformer=StandardScaler()),
    "target by default": TransformedTargetRegressor(),
    "encoder": make_pipeline(
        ColumnTransformer([("code", TargetEncoder(), [2])], remainder="passthrough"), FOREST
    ),
    "search in a pipeline": make_pipeline(StandardScaler(), search(FOREST)),
    "search of searches": search(search(CATBOOST), scoring=["accuracy", "f1"], refit="f1"),
}


@pytest.mark.parametrize("model", WEIGHTED.values(), ids=WEIGHTED)
def test_the_heavy_rows_are_followed_and_nothing_of_ours_is_left(model, sample):
    before = repr(model)
    fitted = fit(model, sample)
    assert heavy_rule(fitted, sample) > 0.8
    assert b"spanlearn.evaluation" not in pickle.dumps(fitted)
    assert (type(fitted), repr(model)) == (type(model), before)


class OwnSearch(ClassifierMixin, BaseEstimator):
    """Like the searches of other libraries, it knows nothing of metadata routing."""

    def __init__(self, estimator, cv=2, scoring=None):
        self.estimator, self.cv, self.scoring = estimator, cv, scoring

    def fit(self, X, y, **params):
        self.scores_ = model_selection.cross_val_score(
            self.estimator, X, y, cv=self.cv, params=params, error_score="raise"
        )
        return self


REFUSED = {
    "neighbours in a vote": ensemble.VotingClassifier(
        [("a", LINEAR), ("b", KNeighborsClassifier())]
    ),
    "calibrated neighbours": CalibratedClassifierCV(KNeighborsClassifier()),
    "neighbours in a grid": search(Pipeline([("m", LINEAR)]), {"m": [KNeighborsClassifier()]}),
    "scoring function": search(LINEAR, scoring=lambda model, X, y: 1),
    "search without routing": OwnSearch(LINEAR),
    "sampler": make_sampling_pipeline(RandomUnderSampler(), LINEAR),
}


@pytest.mark.parametrize("model", REFUSED.values(), ids=REFUSED)
def test_weights_that_would_be_lost_are_refused_before_any_fit(model):
    Fitter(model, weighted=False)
    with pytest.raises((TypeError, ValueError), match=r"no sample_weight|not their weights"):
        Fitter(model, weighted=True)


@pytest.mark.parametrize(
    "model",
    [
        make_sampling_pipeline(sl.SequentialBootstrapSampler(), FOREST),
        make_sampling_pipeline(sl.SequentialBootstrapSampler(), search(LINEAR)),
        search(make_sampling_pipeline(RandomUnderSampler(), StandardScaler(), FOREST)),
        ensemble.AdaBoostClassifier(FOREST),
        sl.RUSBoostClassifier(CalibratedClassifierCV()),
    ],
)
def test_spans_that_would_be_lost_are_refused_before_any_fit(model):
    with pytest.raises((TypeError, ValueError), match=r"not their spans|does not pass them on"):
        Fitter(model, weighted=False)


def test_our_sampler_still_serves_a_step_that_takes_no_spans(sample):
    model = make_sampling_pipeline(sl.SequentialBootstrapSampler(40, random_state=0), LINEAR)
    fitted = fit(search(model), replace(sample, weights=None)).best_estimator_
    expected = sl.sequential_bootstrap(sample.spans, 40, random_state=0)
    assert_array_equal(fitted[0].sample_indices_, expected)


def test_a_search_that_can_score_nothing_is_an_error(sample):
    model = search(LINEAR, scoring=make_scorer(lambda a, b: 1), error_score=np.nan)
    with pytest.warns(UserWarning, match="Scoring failed|non-finite"):  # noqa: SIM117
        with pytest.raises(ValueError, match="none of its candidates"):
            fit(model, sample)


@pytest.mark.parametrize("wrap", [clone, make_pipeline, search])
def test_the_users_requests_are_honoured(wrap, sample):
    assert heavy_rule(fit(wrap(routed(LINEAR, sample_weight=False)), sample), sample) < 0.2
    other = replace(sample, params={"other": 1.02 - sample.weights})
    assert heavy_rule(fit(wrap(routed(LINEAR, sample_weight="other")), other), sample) < 0.2


def test_a_transformer_is_weighted_only_on_request(sample):
    for scaler, weights in (
        (StandardScaler(), None),
        (routed(StandardScaler(), sample_weight=True), sample.weights),
    ):
        found = fit(make_pipeline(scaler, LINEAR), sample)[0].mean_
        assert_allclose(found, np.average(sample.X, axis=0, weights=weights))


def test_a_scorer_may_decline_the_weights(sample):
    scorer = routed(make_scorer(accuracy_score), "score", sample_weight=False)
    assert fit(search(LINEAR, scoring=scorer), sample).best_score_ < 0.4
    assert fit(search(routed(LINEAR, "score", sample_weight=False)), sample).best_score_ < 0.4


def test_an_inner_scoring_function_gets_the_users_estimator_and_the_weights(sample):
    def scoring(model, X, y, sample_weight):
        assert type(model) is Pipeline
        assert type(model[-1]) is LogisticRegression
        return accuracy_score(y, model.predict(X), sample_weight=sample_weight)

    assert fit(search(make_pipeline(LINEAR), scoring=scoring), sample).best_score_ > 0.85


class Witness(Spy):
    """Fails if it is asked about a row that overlaps one it was fitted on."""

    def fit(self, X, y, sample_weight=None, spans=None):
        self.rows_ = X[:, 0]
        return super().fit(X, y, sample_weight, spans)

    def predict_proba(self, X):
        assert np.abs(X[:, :1] - self.rows_).min() > 3
        return super().predict_proba(X)


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda cv: search(Witness(), cv=cv, scoring="neg_log_loss"),
        lambda cv: CalibratedClassifierCV(Witness(), cv=cv),
        lambda cv: ensemble.StackingClassifier([("a", Witness())], cv=cv),
        lambda cv: search(CalibratedClassifierCV(Witness(), cv=cv), cv=cv),
        lambda cv: OwnSearch(CalibratedClassifierCV(Witness(), cv=cv), cv=cv),
    ],
)
def test_inner_folds_are_purged_unless_the_user_gives_others(wrap, cv, sample):
    sample = replace(sample, X=numbered(sample.X), weights=None)
    assert fit(wrap(cv), sample).cv == cv
    with pytest.raises((AssertionError, ValueError)):
        fit(wrap(KFold(3)), sample)


def test_a_grid_may_swap_in_a_step_that_takes_spans(sample):
    template = Pipeline([("keep", FunctionTransformer()), ("model", KNeighborsClassifier())])
    grid = [{"model": [LINEAR]}, {"model": [Spy(weighted=True)], "model__C": [1, 2]}]
    sample = replace(sample, X=numbered(sample.X), weights=np.arange(300) + 1.0)
    found = fit(search(template, grid, n_jobs=2), sample).cv_results_["mean_test_score"]
    assert np.isfinite(found).tolist() == [True] * 3


class OpenBagging(sl.SequentialBaggingClassifier):
    def fit(self, X, y, **params):
        return super().fit(X, y, **params)


class ClosedForest(sl.SequentialForestClassifier):
    def fit(self, X, y):
        return super().fit(X, y)


def test_a_subclass_gets_spans_if_its_own_fit_can_take_them(sample):
    sample = replace(sample, X=numbered(sample.X), weights=None)
    assert fit(OpenBagging(Spy(), 2), sample).max_samples_ < 100
    assert fit(ClosedForest(2, bootstrap="uniform"), sample).max_samples_ == 300


def test_a_selector_keeps_the_threshold_of_its_own_kind_of_model(sample):
    model = make_pipeline(feature_selection.SelectFromModel(linear_model.Lasso(1e-9)), LINEAR)
    assert fit(model, sample)[-1].n_features_in_ == 3


def test_a_frozen_model_is_left_alone(sample):
    frozen = KNeighborsClassifier().fit(sample.X, sample.y)
    fitted = fit(CalibratedClassifierCV(FrozenEstimator(frozen)), sample)
    assert fitted.calibrated_classifiers_[0].estimator.estimator is frozen


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (clone, "init_score"),
        (make_pipeline, "init_score"),
        (make_pipeline, "lgbmclassifier__init_score"),
        (lambda model: search(make_pipeline(model)), "lgbmclassifier__init_score"),
    ],
)
def test_other_parameters_arrive(wrap, name, sample):
    start = 3 * sample.X[:, 1]
    found = fit(wrap(LIGHTGBM), replace(sample, params={name: start}))
    expected = clone(LIGHTGBM).fit(sample.X, sample.y, sample.weights, init_score=start)
    assert_allclose(found.predict_proba(sample.X), expected.predict_proba(sample.X))


def test_groups_reach_an_inner_splitter_and_strays_are_refused(sample):
    grouped = replace(sample, params={"groups": np.arange(300) // 50})
    assert fit(search(LINEAR, cv=GroupKFold(3)), grouped).best_score_ > 0.85
    with pytest.raises(TypeError, match=r"takes the params \['groups'\]"):
        fit(search(LINEAR), grouped)
    model = make_sampling_pipeline(sl.SequentialBootstrapSampler(), LIGHTGBM)
    with pytest.raises(ValueError, match="moves the rows"):
        fit(model, replace(sample, weights=None, params={"init_score": sample.weights}))


@pytest.mark.parametrize("labels", [[-1, 1, 5], ["down", "flat", "up"], [0.0, 1.0, 2.0]])
@pytest.mark.parametrize(
    "model",
    [LIGHTGBM, XGBOOST, CATBOOST, search(make_pipeline(XGBOOST))],
    ids=["lightgbm", "xgboost", "catboost", "searched"],
)
def test_any_classes_serve_though_a_fold_lacks_one(model, labels, sample):
    codes = np.where(np.arange(300) < 20, 1, 2 * (sample.X[:, 0] > 0))
    y, settings = np.take(labels, codes), {"spans": sample.spans, "cv": 2}
    predicted = sl.purged_cross_val_predict(model, sample.X, y, **settings)
    assert (predicted == y).mean() > 0.8
    chances = sl.purged_cross_val_predict(model, sample.X, y, method="predict_proba", **settings)
    assert_array_equal(np.take(labels, chances.argmax(axis=1)), predicted)
    assert not chances[:150, 1].any()


def test_xgboost_gets_codes_inside_scikit_learns_adaboost(sample):
    model = ensemble.AdaBoostClassifier(
        clone(XGBOOST).set_params(min_child_weight=0), n_estimators=2
    )
    found = fit(model, replace(sample, y=2 * sample.y - 1)).predict(sample.X)
    assert_array_equal(found, 2 * fit(model, sample).predict(sample.X) - 1)


def test_only_what_needs_codes_is_given_them(sample):
    signs = replace(sample, y=2 * sample.y - 1, weights=None)
    assert (fit(LogisticRegression(class_weight={-1: 1, 1: 99}), signs).predict(signs.X) == 1).all()
    assert type(fit(XGBOOST, sample)) is XGBClassifier
    stopping = clone(XGBOOST).set_params(early_stopping_rounds=2)
    params = {"eval_set": [(signs.X[:3], [-1, 1, 7])], "verbose": False}
    assert fit(stopping, replace(signs, params=params)).classes_.tolist() == [-1, 1]


@pytest.mark.parametrize("as_frame", [False, True])
def test_no_model_writes_to_the_callers_features(as_frame, data):
    X, y, spans = data
    X = X + 5 if as_frame else X.to_numpy() + 5
    intact, sample = X.copy(), Sample(X, y.to_numpy(), None, spans)
    found, expected = (
        respond(fit(make_pipeline(StandardScaler(copy=copy), LINEAR), sample), "predict", X, None)
        for copy in (False, True)
    )
    assert_array_equal(X, intact)
    assert_array_equal(found, expected)


@pytest.mark.parametrize(("only", "sign"), [(0, -1), (1, 1)])
def test_a_fold_with_one_class_decides_for_that_class(only, sign, sample):
    y = np.where(np.arange(300) < 20, 1 - only, only)
    found = sl.purged_cross_val_predict(
        LINEAR, sample.X, y, spans=sample.spans, cv=2, method="decision_function"
    )
    assert found[:150].tolist() == [sign] * 150


def test_a_seed_reaches_the_candidates_of_a_grid(sample):
    model = search(Pipeline([("m", LINEAR)]), {"m": [ensemble.ExtraTreesClassifier(2)]})
    one, two = (Fitter(model, weighted=True).fit(sample, 7) for _ in range(2))
    assert_array_equal(one.predict_proba(sample.X + 0.1), two.predict_proba(sample.X + 0.1))
