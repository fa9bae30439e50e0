"""Rows are matched by position, and checked by label."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import has_fit_parameter

import spanlearn as sl
from tests.strategies import prices

RANDOM = np.random.default_rng(0)
CLOSE = prices(RANDOM, (200, 3)).tz_localize("America/New_York")
LABELS = sl.triple_barrier(CLOSE, horizon=5)
FEATURES = pd.DataFrame({"a": CLOSE.stack(), "b": (1 / CLOSE).stack()})
PANEL = {
    "X": LABELS.align(FEATURES),
    "y": LABELS.y,
    "sample_weight": LABELS.returns.abs(),
    "spans": LABELS.spans,
}
FOREST = sl.SequentialForestClassifier(3, random_state=0)


def without_spans(call):
    return lambda spans, **data: call(**data)


CALLS = {
    "forest": FOREST.fit,
    "purged forest": sl.PurgedForestClassifier(5).fit,
    "bagging": sl.SequentialBaggingClassifier(n_estimators=2).fit,
    "sampler": sl.SequentialBootstrapSampler().fit_resample,
    "adaboost": without_spans(sl.AdaBoostM1Classifier(n_estimators=2).fit),
    "rusboost": without_spans(sl.RUSBoostClassifier(n_estimators=2).fit),
    "scw": without_spans(sl.SCWClassifier().fit),
    "partial_fit": without_spans(
        lambda **data: sl.SCWClassifier().partial_fit(classes=[-1, 1], **data)
    ),
    "prequential": lambda **data: sl.prequential_predict(sl.SCWClassifier(), **data),
    "score": lambda **data: sl.purged_cross_val_score(FOREST, **data),
    "predict": lambda **data: sl.purged_cross_val_predict(FOREST, **data),
    "skill": lambda **data: sl.skill_test(FOREST, **data),
    "mda": lambda **data: sl.mean_decrease_accuracy(FOREST, **data),
    "sfi": lambda **data: sl.single_feature_importance(FOREST, **data),
    "study": lambda **data: sl.study(estimator=FOREST, **data),
}


def by_asset(table):
    return table.swaplevel().sort_index()


def split(X, y=None, spans=LABELS.spans):
    return len(list(sl.PurgedKFold().split(X, y, spans=spans)))


@pytest.mark.parametrize("name", ["X", "y", "sample_weight"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_call_refuses_one_input_out_of_order(call, name):
    call(**PANEL)
    with pytest.raises(ValueError, match=r"do not line up: in row \d+.*labels.align"):
        call(**{**PANEL, name: PANEL[name].sample(frac=1, random_state=0)})


@pytest.mark.parametrize(
    "model",
    [
        sl.SequentialForestClassifier(3),
        sl.SequentialBaggingRegressor(n_estimators=2),
        sl.PurgedForestClassifier(5),
        sl.PurgedForestRegressor(5),
        sl.RUSBoostClassifier(n_estimators=2),
        sl.SCWClassifier(),
    ],
    ids=repr,
)
def test_a_score_is_weighted_and_refuses_rows_out_of_order(model):
    X, y, weights, spans = PANEL.values()
    model.fit(X, y, **{"spans": spans} if has_fit_parameter(model, "spans") else {})
    metric = accuracy_score if is_classifier(model) else r2_score
    assert model.score(X, y, weights) == metric(y, model.predict(X), sample_weight=weights)
    with pytest.raises(ValueError, match="do not line up"):
        model.score(X, y[::-1])


@pytest.mark.parametrize("dated", [True, False])
def test_features_that_lost_their_first_rows_are_refused(dated):
    close = prices(RANDOM, 2000)
    close = close if dated else close.reset_index(drop=True)
    labels, X = sl.triple_barrier(close, horizon=20), close.pct_change(20).to_frame().dropna()
    assert len(X) == len(labels) == 1980
    for y in (labels.y, labels.y.to_numpy()):
        with pytest.raises(ValueError, match="in row 0, X is labelled 20"):
            sl.purged_cross_val_score(LogisticRegression(), X, y, spans=labels.spans)


@pytest.mark.parametrize("spans", [LABELS.spans, pd.Series(LABELS.spans.end, LABELS.y.index)])
def test_tables_sorted_by_asset_are_refused_beside_spans_by_date(spans):
    with pytest.raises(ValueError, match=r"row 1, X is labelled asset_0, .* for asset_1"):
        split(by_asset(PANEL["X"]), by_asset(LABELS.y), spans)


def test_assets_in_another_order_within_each_date_are_refused():
    with pytest.raises(ValueError, match=r"row 0, X is labelled .*asset_2"):
        split(PANEL["X"].sort_index(ascending=[True, False]))


def test_a_reordered_mask_is_refused():
    mask = LABELS.y > 0
    assert len(LABELS.spans[mask]) == mask.sum()
    with pytest.raises(ValueError, match="mask and spans do not line up"):
        LABELS.spans[mask[::-1]]


def test_a_shuffled_integer_index_is_refused_unless_the_spans_went_with_it(data):
    X, y, spans = data
    order = RANDOM.permutation(len(y))
    assert split(X.iloc[order], y.iloc[order], spans[order]) == 5
    with pytest.raises(ValueError, match="do not line up"):
        FOREST.fit(X, y.iloc[order], spans=spans)
    with pytest.raises(ValueError, match="X and y do not line up"):
        sl.SCWClassifier().fit(X[1:], y[1:][::-1])


def retimed(change):
    return lambda table: table.set_axis(
        table.index.set_levels(change(table.index.levels[0]), level=0)
    )


FORMS = {
    "levels swapped": lambda table: table.swaplevel(),
    "seconds": retimed(lambda times: times.as_unit("s")),
    "another zone": retimed(lambda times: times.tz_convert("Asia/Tokyo")),
    "naive local": retimed(lambda times: times.tz_localize(None)),
    "naive UTC": retimed(lambda times: times.tz_convert(None)),
    "dates": retimed(lambda times: times.date),
    "text": retimed(lambda times: times.strftime("%Y-%m-%d")),
    "categories": lambda t: t.set_axis(
        t.index.set_levels(t.index.levels[1].astype("category"), level=1)
    ),
    "times alone": lambda table: table.droplevel(1),
    "assets alone": lambda table: table.droplevel(0),
}


@pytest.mark.parametrize("name", ["X", "y"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_index_passes_in_order_and_fails_out_of_it(form, name):
    table = form(PANEL[name])
    FOREST.fit(**{**PANEL, name: table})
    with pytest.raises(ValueError, match="do not line up"):
        FOREST.fit(**{**PANEL, name: table.sample(frac=1, random_state=0)})


def test_features_may_be_dated_earlier_and_outcomes_may_not():
    earlier, later = (retimed(lambda t, d=days: t + pd.Timedelta(days=d)) for days in (-1, 1))
    assert split(earlier(PANEL["X"]), LABELS.y) == 5
    assert split(earlier(PANEL["X"]), earlier(LABELS.y).swaplevel()) == 5
    for changed in ({"X": later(PANEL["X"])}, {"y": earlier(LABELS.y)}):
        with pytest.raises(ValueError, match="do not line up"):
            FOREST.fit(**PANEL | changed)


def test_arrays_and_row_numbers_carry_no_labels():
    X, kept = PANEL["X"].reset_index(drop=True), np.flatnonzero(LABELS.y > 0)
    assert split(X, LABELS.y) == split(X.to_numpy(), LABELS.y) == 5
    assert split(X.iloc[kept], spans=LABELS.spans[kept]) == 5
    assert split(X[100:], spans=sl.Spans(range(len(X) - 100), range(len(X) - 100))) == 5


def test_a_panel_of_integers_is_checked_too():
    close = pd.DataFrame(CLOSE.to_numpy())
    labels, features = sl.triple_barrier(close, horizon=5), close.stack().to_frame()
    X = labels.align(features)
    assert split(X, labels.y, labels.spans) == split(X.swaplevel(), labels.y, labels.spans) == 5
    for wrong in (by_asset(X), features[15:]):
        with pytest.raises(ValueError, match="do not line up"):
            split(wrong, spans=labels.spans)
