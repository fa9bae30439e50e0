import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold

import spanlearn as sl
from benches.worlds import make_world
from spanlearn.datasets import make_overlapping_classification, make_overlapping_regression
from tests.strategies import random_walk


@pytest.mark.parametrize(
    ("make", "scoring"),
    [(make_overlapping_classification, "neg_log_loss"), (make_overlapping_regression, "r2")],
)
def test_planted_skill_is_reported(make, scoring):
    X, y, spans = make(3000, random_state=0)
    study = sl.study(X, y, spans=spans, random_state=0)
    assert (study.beats_baseline, study.scoring) == (True, scoring)
    assert list(study.importance.columns.unique(0)) == ["MDI", "MDA", "SFI"]
    assert study.overlap["effective_sample_size"] == pytest.approx(3010 / 11)
    assert "beats the no-skill baseline" in str(study)


def test_a_random_walk_is_plainly_called_no_skill():
    X, y, spans = random_walk(0)
    study = sl.study(X, y, spans=spans, random_state=0)
    assert study.scores.loc["shuffled", "mean"] > study.scores.loc["purged", "mean"]
    assert "does not beat" in str(study)
    assert "does not beat" in study._repr_html_()


def test_no_fold_is_fitted_twice_and_the_parts_equal_the_functions(data):
    X, y, spans = data
    fits = []

    class Counted(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            fits.append((tuple(X.index), tuple(X.columns)))
            return super().fit(X, y, sample_weight)

    options = {"spans": spans, "sample_weight": np.linspace(1, 2, len(y)), "scoring": "accuracy"}
    study = sl.study(X, y, estimator=Counted(), **options)
    assert len(fits) == len(set(fits)) == 5 * (2 + X.shape[1])
    assert "MDI" not in study.importance
    assert study.scores.loc["purged", "mean"] == pytest.approx(
        sl.purged_cross_val_score(Counted(), X, y, **options).mean()
    )
    assert_allclose(
        study.importance["SFI"], sl.single_feature_importance(Counted(), X, y, **options)
    )


def test_names_stay_text_and_the_page_stands_alone(tmp_path):
    X, y, spans = make_overlapping_classification(3000, random_state=0)
    names = ["<b>$x_1$", r"$\nope$ é"]
    study = sl.study(
        X.iloc[:, :2].set_axis(names, axis=1),
        y.map({0: "<b>", 1: "<script>"}),
        spans=spans,
        random_state=0,
    )
    assert names[0] in study.selected
    study.to_html(tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x_1$" in page
    assert not re.search(r"<b>|<script|src=|href=|url\(", page)
    assert all(name in str(study) for name in names)
    figure = study.plot()
    figure.savefig(io.BytesIO())
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(names)


@pytest.fixture(scope="module")
def planted():
    world = make_world(3, n_assets=4, n_bars=1500, horizon=5, beta=0.15)
    return world, sl.study(world.X, world.y, spans=world.spans, random_state=0)


@pytest.mark.parametrize("scoring", [None, "roc_auc", "accuracy"])
def test_the_verdict_is_the_skill_test_whatever_the_score(scoring):
    X, y, spans = make_overlapping_classification(2000, signal=0.25, random_state=3)
    study = sl.study(X, y, spans=spans, estimator=LogisticRegression(), scoring=scoring)
    assert study.p_value == sl.skill_test(LogisticRegression(), X, y, spans=spans).p_value < 0.05
    assert study.beats_baseline


def test_a_lucky_gain_is_no_verdict_and_a_loss_does_not_hide_skill():
    X, y, spans = random_walk(2)
    lucky = sl.study(X, y, spans=spans, estimator=LogisticRegression(), scoring="roc_auc")
    assert lucky.scores.loc["gain", "mean"] > 0
    assert (lucky.beats_baseline, lucky.selected) == (False, [])
    X, y, spans = make_overlapping_classification(3000, signal=0.4, random_state=0)
    noisy = sl.SequentialForestClassifier(10, random_state=0)
    study = sl.study(X, y, spans=spans, estimator=noisy)
    assert study.scores.loc["gain", "mean"] < 0
    assert study.beats_baseline
    assert "not good enough to clearly lower the baseline's log loss" in study.verdict


def test_the_baseline_and_the_gains_are_those_of_the_purged_folds(data):
    X, y, spans = data
    options = {"spans": spans, "sample_weight": np.linspace(1, 9, len(y))}
    study = sl.study(X, y, estimator=LogisticRegression(), **options)
    baseline, alone = (
        sl.purged_cross_val_score(model, X.iloc[:, :1], y, scoring="neg_log_loss", **options)
        for model in (DummyClassifier(), LogisticRegression())
    )
    assert_allclose(study.folds["baseline"], baseline)
    assert study.scores.loc["baseline", "mean"] == pytest.approx(baseline.mean())
    paired = pd.Series(alone - baseline)
    assert_allclose(study.gain_alone.iloc[0], [paired.mean(), paired.sem()])
    own, prior = (
        sl.purged_cross_val_predict(model, X, y, method="predict_proba", **options)[y.index, y]
        for model in (LogisticRegression(), DummyClassifier())
    )
    gain = sl.mean_test(np.log(own / prior), **options)
    assert_allclose(
        [study.loss_gain.estimate, study.loss_gain.stderr],
        [gain.estimate, gain.stderr * np.sqrt(2)],
    )
    assert "are good enough" in study.verdict


def test_a_selected_feature_is_shown_first_and_a_small_error_keeps_its_digits(planted):
    study = planted[1]
    importance, scores = study.importance.copy(), study.scores.copy()
    importance.loc["z", ("MDA", "mean")] = -1
    scores["stderr"] = [0.04, 0.002, 0.04, 0.00013]
    text = str(replace(study, importance=importance, scores=scores))
    assert re.search(r"SFI p\nz ", text)
    assert re.search(r"minus baseline .* ± 0.00013\n", text)


def test_mdi_pools_the_trees_of_every_fold(data):
    X, y, spans = data
    forest = sl.SequentialForestClassifier(10, random_state=0)
    each = [
        sl.mean_decrease_impurity(forest.fit(X.iloc[rows], y[rows], spans=spans[rows]))["mean"]
        for rows, _ in sl.PurgedKFold().split(X, spans=spans)
    ]
    found = sl.study(X, y, spans=spans, estimator=forest).importance["MDI", "mean"]
    assert_allclose(found, np.mean(each, axis=0))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_score_that_constants_lack_does_not_stop_the_study():
    X, y, spans = make_overlapping_regression(1000, random_state=0)
    scoring = make_scorer(
        lambda y, forecast: np.corrcoef(y, forecast.round(9))[0, 1] if np.ptp(forecast) else np.nan
    )
    study = sl.study(
        X.assign(flat=1.0), y, spans=spans, estimator=LinearRegression(), scoring=scoring
    )
    assert study.beats_baseline
    assert study.scores.index.tolist() == ["purged", "shuffled"]
    assert "undefined" in str(study)
    assert "nan" not in study.to_html()
    assert len(study.plot().axes) == 2


def test_copies_of_an_asset_count_as_one(data):
    X, y, spans = data
    rows = np.arange(len(y)).repeat(20)
    panel = sl.Spans(rows, rows + 10, asset=np.tile(np.arange(20), len(y)))
    one, many = (
        sl.study(
            X.to_numpy()[own], y.to_numpy()[own], spans=own_spans, estimator=DummyClassifier()
        ).overlap
        for own, own_spans in ((rows[::20], spans), (rows, panel))
    )
    assert many["independent_labels"] == pytest.approx(one["independent_labels"])
    assert one["independent_labels"] == pytest.approx(
        y.var(ddof=0) / sl.mean_test(y, spans=spans).stderr ** 2
    )
    assert many["effective_sample_size"] == pytest.approx(20 * one["effective_sample_size"])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [make_overlapping_classification, make_overlapping_regression])
def test_the_default_trees_split_on_very_few_labels_and_no_verdict_is_given(make, seed):
    X, y, spans = make(2520 - 252, horizon=252, signal=0, random_state=seed)
    study = sl.study(X.assign(itself=y), y, spans=spans, random_state=0)
    assert study.importance.xs("mean", axis=1, level=1).idxmax().tolist() == ["itself"] * 3
    assert (study.p_value, study.beats_baseline, study.selected) == (1, False, [])
    assert (
        study.verdict == "There are too few independent labels for a test, so there is no verdict."
    )
    assert "no verdict" in study.to_html()


def test_folds_that_leak_give_no_verdict(data):
    X, y, spans = data
    study = sl.study(X, y, spans=spans, estimator=LogisticRegression(), cv=KFold(shuffle=True))
    assert not study.beats_baseline
    assert "overlap the tested ones" in study.verdict


@pytest.mark.parametrize(
    "cv", [sl.CombinatorialPurgedKFold(4, 2), sl.PurgedWalkForward(start=200, step=100)]
)
def test_every_splitter_serves(cv, data):
    X, y, spans = data
    study = sl.study(X, y, spans=spans, estimator=LogisticRegression(), cv=cv)
    assert study.beats_baseline
    assert len(study.folds) == study.n_folds == cv.get_n_splits(spans=spans)


def test_the_planted_feature_is_selected_and_shown_to_push_up(planted):
    _, study = planted
    assert study.selected[0] == "z"
    assert study.effects.loc["z"].is_monotonic_increasing
    assert "higher pushes up" in study.to_html()


def test_the_tables_add_up_to_the_test(planted):
    world, study = planted
    tests = study.skill.tests
    assert_allclose(study.evidence.iloc[-1][tests.index], tests["estimate"] / tests["stderr"])
    assert study.folds["correlation"].mean() == pytest.approx(study.skill.estimate)
    assert_allclose(study.classes["correlation"], study.skill.estimate)
    assert_allclose(study.classes["share"], world.y.value_counts(normalize=True).sort_index())
    assert study.deciles["mean"].mean() == pytest.approx((world.y > 0).mean(), abs=0.001)
    assert study.deciles.loc[10, "mean"] > study.deciles.loc[1, "mean"] + 0.1
    assert (study.about["assets"], study.about["start"]) == (4, world.spans.start[0])
    page = study.to_html()
    assert all(
        part in page for part in ("4 assets", "Each fold", "Each class", "<polyline", "<circle")
    )


def test_an_effect_that_fades_is_seen():
    X, y, spans = make_overlapping_regression(4000, random_state=0)
    y[2000:] = make_overlapping_regression(4000, signal=0, random_state=1)[1][2000:]
    curve = sl.study(X, y, spans=spans, estimator=LinearRegression()).evidence["overall"]
    assert curve.loc[:2000].iloc[-1] == pytest.approx(curve.iloc[-1], rel=0.2)


def test_columns_of_several_levels_print(data):
    X, y, spans = data
    X.columns = pd.MultiIndex.from_tuples(name.split("_") for name in X)
    study = sl.study(X, y, spans=spans, random_state=0)
    assert "('noise', '1')" in str(study)
    assert "noise" in study.to_html()
    assert set(study.selected) <= set(X.columns)
    assert len(study.plot().axes) == 3
