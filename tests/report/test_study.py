import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import spanlearn as sl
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


def test_names_stay_text_and_the_page_stands_alone(data, tmp_path):
    X, y, spans = data
    names = ["<b>$x_1$", r"$\nope$ é"]
    study = sl.study(X.iloc[:, :2].set_axis(names, axis=1), y, spans=spans)
    study.to_html(tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x_1$" in page
    assert not re.search(r"<b>|<script|src=|href=|url\(", page)
    assert all(name in str(study) for name in names)
    figure = study.plot()
    figure.savefig(io.BytesIO())
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(names)
