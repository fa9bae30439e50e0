"""Every public call, with one argument at a time made odd."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.base import clone

import spanlearn as sl
from spanlearn import datasets, plot

RANDOM = np.random.default_rng(0)
START = np.arange(40)
X = RANDOM.standard_normal((40, 2))
CLOSE = 100 + RANDOM.standard_normal(42).cumsum()
SPANS = {"spans": sl.Spans(START, START + 2)}
FIT = {"X": X, "y": (X[:, 0] > 0).astype(int), "sample_weight": RANDOM.uniform(1, 2, 40)}
FOREST = sl.SequentialForestClassifier(3, random_state=0)
CV = {"estimator": FOREST, **FIT, **SPANS, "cv": 2}
SCORED = {**CV, "scoring": None, "n_jobs": None}


def estimator_call(model, **data):
    def call(X, y, sample_weight, new, **options):
        params = {name: options.pop(name) for name in data}
        return clone(model).set_params(**options).fit(X, y, sample_weight, **params).predict(new)

    options = {
        name: value for name, value in model.get_params(deep=False).items() if name != "verbose"
    }
    return call, {**FIT, "new": X, **data, **options}


def splitter_call(Splitter, **options):
    def call(X, spans, **options):
        return np.concatenate([np.r_[fold] for fold in Splitter(**options).split(X, spans=spans)])

    return call, {"X": X, **SPANS, **options}


def figures_of(test):
    def call(**given):
        result = test(**given)
        return np.array([result.estimate, result.stderr, result.p_value])

    return call


CALLS = {
    "Spans": (
        lambda **given: sl.average_uniqueness(sl.Spans(**given)),
        {"start": START, "end": START + 2, "bars": np.arange(42), "asset": START % 2},
    ),
    "indexing": (lambda rows: len(SPANS["spans"][rows]), {"rows": START}),
    "concurrency": (sl.concurrency, SPANS),
    "indicator_matrix": (lambda spans: sl.indicator_matrix(spans).toarray(), SPANS),
    "bootstrap": (
        sl.sequential_bootstrap,
        {**SPANS, "sample_weight": FIT["sample_weight"], "n_draws": 5, "random_state": 0},
    ),
    "draw_probabilities": (sl.draw_probabilities, {**SPANS, "drawn": START}),
    "sampler": (
        lambda size, **given: len(sl.SequentialBootstrapSampler(size).fit_resample(**given)[0]),
        {"X": X, "y": START, "size": None, **SPANS},
    ),
    "attribution": (sl.return_attribution, {**SPANS, "close": CLOSE}),
    "decay": (sl.time_decay, {**SPANS, "oldest": 0.5}),
    "barrier": (
        lambda **given: sl.triple_barrier(**given).returns,
        {
            "close": CLOSE,
            "horizon": 3,
            "width": np.full(42, 0.01),
            "take_profit": 1,
            "events": START,
            "side": np.ones(42),
            "high": CLOSE + 1,
            "low": CLOSE - 1,
            "timeout": "sign",
            "open": CLOSE,
            "entry": "close",
            "returns": "simple",
        },
    ),
    "volatility": (
        lambda **given: sl.volatility(**given).dropna(),
        {"close": CLOSE, "span": 9, "min_periods": 2},
    ),
    "cusum": (
        lambda **given: len(sl.cusum_events(**given)),
        {"close": CLOSE, "threshold": np.full(42, 0.01)},
    ),
    "k-fold": splitter_call(sl.PurgedKFold, n_splits=2, embargo=0),
    "combinatorial": splitter_call(sl.CombinatorialPurgedKFold, n_splits=4, n_test_splits=2),
    "walk-forward": splitter_call(sl.PurgedWalkForward, n_splits=2, window=None),
    "calendar": splitter_call(sl.PurgedWalkForward, start=10, step=10),
    "score": (sl.purged_cross_val_score, SCORED),
    "predict": (sl.purged_cross_val_predict, {**CV, "method": "predict_proba"}),
    "forest": estimator_call(FOREST, **SPANS),
    "forest regressor": estimator_call(sl.SequentialForestRegressor(3, random_state=0), **SPANS),
    "bagging": estimator_call(
        sl.SequentialBaggingClassifier(n_estimators=2, random_state=0), **SPANS
    ),
    "bagging regressor": estimator_call(
        sl.SequentialBaggingRegressor(n_estimators=2, random_state=0), **SPANS
    ),
    "adaboost": estimator_call(sl.AdaBoostM1Classifier(n_estimators=3, random_state=0)),
    "rusboost": estimator_call(sl.RUSBoostClassifier(n_estimators=3, random_state=0)),
    "scw": estimator_call(sl.SCWClassifier()),
    "partial_fit": (
        lambda **given: sl.SCWClassifier().fit(**FIT).partial_fit(**given).predict_proba(X),
        {**FIT, "classes": np.array([0, 1])},
    ),
    "prequential": (
        lambda **given: sl.prequential_predict(**given)[-5:],
        {"estimator": sl.SCWClassifier(), **FIT, **SPANS, "method": "predict_proba"},
    ),
    "gmean": (
        sl.geometric_mean_score,
        {"y_true": FIT["y"], "y_pred": START % 2, "sample_weight": START + 1.0},
    ),
    "mdi": (
        sl.mean_decrease_impurity,
        {"fitted": clone(FOREST).fit(**FIT, **SPANS), "clusters": None},
    ),
    "mda": (
        sl.mean_decrease_accuracy,
        {**SCORED, "clusters": None, "n_repeats": 1, "random_state": 0},
    ),
    "sfi": (sl.single_feature_importance, SCORED),
    "clusters": (
        lambda **given: len(sl.cluster_features(**given)),
        {"X": X, "min_correlation": 0.5, "n_clusters": None},
    ),
    "study": (lambda **given: sl.study(**given).scores, {**CV, "random_state": 0}),
    "default study": (
        lambda **given: sl.study(**given).importance.xs("mean", axis=1, level=1),
        {**FIT, **SPANS, "cv": 2, "random_state": 0},
    ),
    "purged forest": estimator_call(sl.PurgedForestClassifier(5, random_state=0), **SPANS),
    "purged regressor": estimator_call(sl.PurgedForestRegressor(5, random_state=0), **SPANS),
    "shap": (clone(FOREST).fit(**FIT, **SPANS).shap_values, {"X": X}),
    "mean_test": (
        figures_of(sl.mean_test),
        {"values": X, **SPANS, "sample_weight": FIT["sample_weight"]},
    ),
    "skill_test": (figures_of(sl.skill_test), {**CV, "params": None}),
    "information": (
        figures_of(sl.information_coefficient),
        {
            "signal": X[:, 0],
            "y": X[:, 1],
            "spans": sl.Spans(START // 2, START // 2, asset=START % 2),
            "cross_fitted": True,
        },
    ),
    "trend": (
        lambda **given: sl.trend_scanning(**given).t_values,
        {"close": CLOSE, "min_horizon": 2, "max_horizon": 5, "events": START, "returns": "simple"},
    ),
    "align": (
        lambda features: sl.triple_barrier(CLOSE[:40], horizon=2).align(features).astype(float),
        {"features": X},
    ),
    "bet_size": (
        sl.bet_size,
        {
            "probabilities": np.c_[START / 40, 1 - START / 40],
            "classes": None,
            "side": np.ones(40),
            "step": 0.1,
        },
    ),
    "backtest": (
        lambda **given: sl.backtest(**given).returns.dropna(),
        {"size": X[:, 0], "close": CLOSE, **SPANS, "cost": 0.001, "lag": 0},
    ),
    "psr": (
        sl.probabilistic_sharpe_ratio,
        {"returns": X[:, 0], "benchmark": 0.1, "bars_per_year": 252},
    ),
    "dsr": (sl.deflated_sharpe_ratio, {"returns": X[:, 0], "trials": X}),
    "track record": (sl.minimum_track_record, {"returns": X[:, 0] + 1, "confidence": 0.95}),
    "overfitting": (
        lambda **given: sl.probability_of_overfitting(**given).probability,
        {"trials": X, "n_groups": 4},
    ),
    "datasets": (
        lambda **given: datasets.make_overlapping_regression(**given)[0],
        {
            "n_samples": 9,
            "n_noise": 1,
            "horizon": 2,
            "signal": 1,
            "persistence": 0.5,
            "random_state": 0,
        },
    ),
    "plot": (
        lambda **given: len(plot.folds(**given, ax=Figure().subplots()).images),
        {"cv": sl.PurgedKFold(), **SPANS},
    ),
}
each_call = pytest.mark.parametrize(("call", "arguments"), CALLS.values(), ids=CALLS)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = [
    read_only,
    unaligned,
    np.asfortranarray,
    np.ndarray.tolist,
    lambda a: np.repeat(a, 2, axis=0)[::2],
    lambda a: a[::-1].copy()[::-1],
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: (pd.Series if a.ndim == 1 else pd.DataFrame)(a).convert_dtypes(),
    lambda a: pl.Series(a) if a.ndim == 1 else pl.DataFrame(a),
]


@each_call
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_any_layout_gives_the_same_answer(call, arguments):
    expected = call(**arguments)
    for layout in LAYOUTS:
        changed = {k: layout(v) if isinstance(v, np.ndarray) else v for k, v in arguments.items()}
        assert_allclose(call(**changed), expected, rtol=1e-12)


def poisoned(value, dtype=float):
    def poison(array):
        array = array.astype(dtype)
        array.flat[-1] = value
        return array

    return poison


SPOILERS = [
    lambda a: a[:0],
    lambda a: a[:1],
    lambda a: a[1:],
    lambda a: a[..., None],
    lambda a: a.astype(str),
    lambda a: a.astype(complex),
    np.zeros_like,
    np.negative,
    *map(poisoned, (np.nan, np.inf, -np.inf, 1e308, 5e-324)),
    *(poisoned(value, np.int64) for value in (2**63 - 1, -(2**63), 2**62 - 1)),
    *(poisoned(value, object) for value in (None, pd.NA, "text", 10**30)),
]
ODD_VALUES = [
    *(None, True, "", "text", b"x", [], [[]], {}, object(), len, 1j, pd.NaT, pd.Timedelta(1)),
    *(
        0,
        1,
        -1,
        2**62,
        2**64,
        -(2**64),
        10**400,
        0.5,
        1e-320,
        1e308,
        np.nan,
        np.inf,
        np.float32(0.5),
    ),
    *(
        np.zeros((2, 2)),
        pd.Series(dtype=float),
        pd.DataFrame(),
        sl.Spans([0], [0]),
        SPANS["spans"][:0],
    ),
    sl.Spans(START * 2**55, START * 2**55 + 2**60),
]


@each_call
@settings(max_examples=120)
@given(data=st.data())
@pytest.mark.filterwarnings("ignore")
def test_odd_input_gets_an_answer_without_nan_or_a_plain_error(call, arguments, data):
    name = data.draw(st.sampled_from(sorted(arguments)))
    odd = st.sampled_from(ODD_VALUES)
    if isinstance(arguments[name], np.ndarray):
        odd |= st.sampled_from(SPOILERS).map(lambda spoil: spoil(arguments[name]))
    errors = (ValueError, TypeError, IndexError) if name == "rows" else (ValueError, TypeError)
    try:
        answer = call(**{**arguments, name: data.draw(odd)})
    except errors as error:
        answer = str(error) or None
    assert not np.any(pd.isna(answer))
