"""One spans= reaches every splitter and estimator inside scikit-learn's meta-estimators."""

import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import spanlearn as sl
from tests.validation.spy import Spy, numbered

GRID = {"C": [0.1, 1.0]}
CV = sl.PurgedKFold(3)
WRAPPERS = {
    "pipeline": make_pipeline(FunctionTransformer(), Spy()),
    "search": GridSearchCV(Spy(), GRID, cv=CV, error_score="raise"),
    "halving": HalvingGridSearchCV(
        Spy(), GRID, cv=CV, min_resources=200, factor=2, error_score="raise", random_state=0
    ),
    "calibration": CalibratedClassifierCV(Spy(), cv=CV),
    "elimination": RFECV(Spy(), cv=CV, min_features_to_select=6),
    "stacking": StackingClassifier(
        [("spy", Spy())], sl.SequentialForestClassifier(max_depth=2, random_state=0), cv=CV
    ),
}


@pytest.mark.parametrize("model", WRAPPERS.values(), ids=WRAPPERS)
def test_spans_arrive_sliced_through_scikit_learn(model, data):
    X, y, spans = data
    with sklearn.config_context(enable_metadata_routing=True):
        predicted = cross_val_predict(
            model, numbered(X), y, cv=sl.PurgedKFold(), params={"spans": spans}
        )
    assert (predicted == y).mean() > 0.7


@pytest.mark.parametrize("model", WRAPPERS.values(), ids=WRAPPERS)
def test_spans_arrive_sliced_through_our_functions(model, data, any_routing):
    X, y, spans = data
    assert sl.purged_cross_val_score(model, numbered(X), y, spans=spans).mean() > 0.7


def test_without_routing_spans_go_to_constructor_and_fit(data):
    X, y, spans = data
    cv = sl.PurgedKFold(spans=spans)
    scores = cross_val_score(
        Spy(), numbered(X), y, cv=cv, params={"spans": spans}, error_score="raise"
    )
    assert scores.tolist() == sl.purged_cross_val_score(Spy(), numbered(X), y, spans=spans).tolist()
