"""Objects that stand in for a user's estimator or scorer, and answer as it would."""

from copy import copy
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, get_scorer, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from spanlearn._inputs.rows import as_indexable, take_rows
from spanlearn._types import Array
from spanlearn.evaluation.parts import members, own_requests


class StandIn:
    """Passes whatever it does not define itself to `model`."""

    model: Any

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)

    def __sklearn_is_fitted__(self) -> bool:
        try:
            check_is_fitted(self.model)
        except NotFittedError:
            return False
        return True

    def set_params(self, **params: Any) -> Self:
        self.model.set_params(**params)
        return self


class EncodedClassifier(StandIn):
    """Fits a classifier on the classes 0, 1, 2 and so on, and answers in the user's own.

    The pickles of ensembles hold it, at any depth, so its name, module and fields must stay.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def __repr__(self) -> str:
        return f"EncodedClassifier({self.model!r})"

    def __sklearn_clone__(self) -> Any:
        return EncodedClassifier(clone(self.model))

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if params.get("eval_set"):
            params["eval_set"] = [self._encode_pair(*pair) for pair in params["eval_set"]]
        self.model.fit(X, codes, **params)
        return self

    def _encode_pair(self, X: Any, y: Any) -> tuple[Any, Array]:
        """Rows for early stopping, less those of a class that the model will never know."""
        known = np.flatnonzero(np.isin(y, self.classes_))
        codes = np.searchsorted(self.classes_, np.asarray(y)[known])
        return take_rows(as_indexable(X, "X"), known), codes

    def predict(self, X: Any, **params: Any) -> Array:
        return self.classes_[np.asarray(self.model.predict(X, **params), dtype=np.intp)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))


class InnerScorer:
    """Stands in for a search's scoring function, or for its estimator's `score` if that is None.

    It asks scikit-learn's routing for the weights, which a plain function cannot do.
    """

    def __init__(self, scoring: Any, *, weighted: bool) -> None:
        self.scoring = scoring
        self.weighted = weighted

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self.weighted)
        return request

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        if isinstance(model, StandIn) and not isinstance(model, EncodedClassifier):
            model = model.model
        params = {} if sample_weight is None else {"sample_weight": sample_weight}
        with sklearn.config_context(enable_metadata_routing=False):
            if self.scoring is not None:
                return self.scoring(model, X, y, **params)
            if not params or "sample_weight" in signature(_last_step(model).score).parameters:
                return model.score(X, y, **params)
            # CatBoost's `score` takes no weights, and nor does a search's.
            metric = accuracy_score if is_classifier(model) else r2_score
            return metric(y, np.ravel(model.predict(X)), **params)


def _last_step(model: Any) -> Any:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def inner_scoring(part: Any, *, weighted: bool) -> Any:
    """The part's `scoring`, set to ask for any weights unless the user has said no."""
    scoring = part.scoring
    if not members(part) and scoring in (None, "warn"):
        # The linear models' default. LogisticRegressionCV spells it "warn".
        scoring = "accuracy" if is_classifier(part) else "r2"
    if scoring is None:
        request = own_requests(_last_step(part.estimator), "score").get("sample_weight")
        return InnerScorer(None, weighted=weighted and request is not False)
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _one_scorer(scorer, weighted) for name, scorer in scoring.items()}
    return _one_scorer(scoring, weighted)


def _one_scorer(scoring: Any, weighted: bool) -> Any:
    scorer = get_scorer(scoring)
    if hasattr(scorer, "set_score_request"):
        requests = get_routing_for_object(scorer).score.requests
        asked = {name: request for name, request in requests.items() if request is not None}
        if not weighted or "sample_weight" in asked:
            return scorer
        with sklearn.config_context(enable_metadata_routing=True):
            return copy(scorer).set_score_request(**asked, sample_weight=True)
    parameters = signature(scorer).parameters.values()
    if weighted and not any(
        p.name == "sample_weight" or p.kind is Parameter.VAR_KEYWORD for p in parameters
    ):
        raise TypeError(
            f"The scoring function {scoring!r} takes no sample_weight, so candidates would be "
            "ranked unweighted. Give it that parameter, or pass no weights."
        )
    return InnerScorer(scorer, weighted=weighted)
