"""How each boosting library is told to stop early, and on which rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from spanlearn._types import Floats
from spanlearn.evaluation.parts import comes_from, needs_encoding
from spanlearn.evaluation.sample import Sample
from spanlearn.evaluation.stand_ins import EncodedClassifier

# The rounds without progress to wait for, where the estimator has no setting of its own.
PATIENCE = 20
_LIGHTGBM_PATIENCE = (
    "early_stopping_round",
    "early_stopping_rounds",
    "early_stopping",
    "n_iter_no_change",
)

# Takes an unfitted clone, the rows to learn from and those to stop on. Returns the fitted model.
FitAndStop = Callable[[Any, Sample, Sample], Any]


def find_library(estimator: Any) -> FitAndStop:
    """The way to fit an estimator with early stopping. Raises if there is none."""
    name, params = type(estimator).__name__, estimator.get_params(deep=False)
    if isinstance(estimator, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
        if not has_fit_parameter(estimator, "X_val"):
            raise TypeError(
                f"This {name} cannot stop early on rows that it is given. Upgrade to "
                "scikit-learn 1.7 or later, or use LightGBM, XGBoost or CatBoost."
            )
        return _fit_histogram_boosting
    if is_classifier(estimator) or is_regressor(estimator):
        if comes_from(estimator, "lightgbm"):
            if "dart" in (params.get(key) for key in ("boosting_type", "boosting", "boost")):
                raise TypeError("LightGBM cannot stop early in dart mode. Use 'gbdt'.")
            return _fit_lightgbm
        is_forest = any(kind.__name__.startswith("XGBRF") for kind in type(estimator).__mro__)
        if comes_from(estimator, "xgboost") and not is_forest:
            return _fit_xgboost
        if comes_from(estimator, "catboost"):
            return _fit_catboost
    raise TypeError(
        f"{name} cannot stop early on rows that it is given. PurgedEarlyStopping takes the "
        "boosted classifiers and regressors of LightGBM, XGBoost and CatBoost, and scikit-learn's "
        "histogram boosting. In a Pipeline or a search, wrap the booster itself."
    )


def _fit_histogram_boosting(model: Any, train: Sample, held: Sample) -> Any:
    return model.set_params(early_stopping=True).fit(
        train.X,
        train.y,
        sample_weight=train.weights,
        X_val=held.X,
        y_val=held.y,
        sample_weight_val=_held_weights(model, train, held),
    )


def _fit_lightgbm(model: Any, train: Sample, held: Sample) -> Any:
    params, weights = model.get_params(), _held_weights(model, train, held)
    patience = next(filter(None, map(params.get, _LIGHTGBM_PATIENCE)), PATIENCE)
    model.set_params(early_stopping_round=patience)
    rows: dict[str, Any] = {"eval_set": [(held.X, held.y)]}
    if has_fit_parameter(model, "eval_X"):
        rows = {"eval_X": held.X, "eval_y": held.y}
        classes = np.unique(train.y) if is_classifier(model) else None
        # LightGBM 4.7 encodes the classes of y and not those of eval_y, so it gets codes for both.
        if classes is not None and classes.tolist() != list(range(len(classes))):
            rows["eval_y"] = np.searchsorted(classes, held.y)
            if isinstance(by_class := params["class_weight"], dict):
                by_code = {code: by_class.get(name, 1.0) for code, name in enumerate(classes)}
                model.set_params(class_weight=by_code)
            model = EncodedClassifier(model)
    return model.fit(
        train.X, train.y, sample_weight=train.weights, eval_sample_weight=[weights], **rows
    )


def _fit_xgboost(model: Any, train: Sample, held: Sample) -> Any:
    weights = _held_weights(model, train, held)
    model.set_params(early_stopping_rounds=model.early_stopping_rounds or PATIENCE)
    if needs_encoding(model) and (classes := np.unique(train.y).tolist()) != [*range(len(classes))]:
        model = EncodedClassifier(model)
    return model.fit(
        train.X,
        train.y,
        sample_weight=train.weights,
        eval_set=[(held.X, held.y)],
        sample_weight_eval_set=None if weights is None else [weights],
        verbose=False,
    )


def _fit_catboost(model: Any, train: Sample, held: Sample) -> Any:
    from catboost import Pool

    params = model.get_params()
    kinds = {
        key: params.get(key) for key in ("cat_features", "text_features", "embedding_features")
    }
    is_set = params.keys() & {"early_stopping_rounds", "od_type", "od_wait", "od_pval"}
    # CatBoost applies its class weights to the held rows itself.
    model.fit(
        train.X,
        train.y,
        sample_weight=train.weights,
        eval_set=Pool(held.X, held.y, weight=held.weights, **kinds),
        early_stopping_rounds=None if is_set else PATIENCE,
    )
    return model


def _held_weights(model: Any, train: Sample, held: Sample) -> Floats | None:
    """The held rows' weights, times those that the model gives their classes in training.

    Judged without them, a model that favours a rare class would seem to get worse from the start.
    """
    params, weights = model.get_params(), held.weights
    if not is_classifier(model):
        return weights
    settings = [params.get("class_weight"), "balanced" if params.get("is_unbalance") else None]
    classes = np.unique(train.y)
    if params.get("scale_pos_weight") and len(classes) == 2:
        settings.append({classes[0]: 1.0, classes[1]: params["scale_pos_weight"]})
    for setting in filter(None, settings):
        first_rows = np.unique(train.y, return_index=True)[1]
        by_class = compute_sample_weight(setting, train.y)[first_rows]
        weights = by_class[np.searchsorted(classes, held.y)] * (1.0 if weights is None else weights)
    return weights
