"""Fits an estimator along its route, with each value delivered to the parts that take it.

scikit-learn's metadata routing cuts values to the rows of each inner fit, which only it can do.
But it decides who gets them from the unfitted template, and many parts cannot ask. So for the
length of a fit, each member is wrapped in a `Forwarder`, which asks for everything and finds its
own route once it knows what it holds. The fitted model is made of the user's own parts again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import MetadataRequest

from spanlearn.evaluation.parts import comes_from, has_inner_scores, map_members
from spanlearn.evaluation.responses import model_has
from spanlearn.evaluation.routes import SPANS, Place, Route, find_route
from spanlearn.evaluation.stand_ins import EncodedClassifier, InnerScorer, StandIn, inner_scoring
from spanlearn.validation.base import PurgedSplitter
from spanlearn.validation.splitters import PurgedKFold


def deliver(
    part: Any, method: str, X: Any, y: Any, *, values: dict[str, Any], route: Route, place: Place
) -> tuple[Any, Any]:
    """Call `fit`, or a method like it. Return the fitted part and what the method returned."""
    if route.encodes and not _are_codes(y):
        part = EncodedClassifier(part)
    params = {keyword: values[name] for keyword, name in route.keywords.items()}
    with (
        _prepared(part, route, place, values.get(SPANS)),
        sklearn.config_context(enable_metadata_routing=route.is_routed),
    ):
        result = getattr(part, method)(X, y, **params)
    if has_inner_scores(part) and np.isnan(getattr(part, "best_score_", 0.0)).all():
        raise ValueError(
            f"{type(part).__name__} could score none of its candidates on every inner fold, so "
            "its choice would be arbitrary. A fold may lack a class, or the scorer may take no "
            "sample_weight. Set its error_score='raise' to see the cause."
        )
    return part, result


def _are_codes(y: Any) -> bool:
    classes = np.unique(y)
    return classes.dtype.kind in "iuf" and np.array_equal(classes, np.arange(len(classes)))


@contextmanager
def _prepared(part: Any, route: Route, place: Place, spans: Any) -> Iterator[None]:
    """Give the part purged folds, weighted scorers and forwarding members while it is fitted."""
    settings = {}
    if route.purges:
        settings["cv"] = _purged(part.cv, spans)
    if route.weighs_scores or (route.forwards and has_inner_scores(part)):
        settings["scoring"] = inner_scoring(part, weighted=route.weighs_scores)
    originals = {name: getattr(part, name) for name in settings}
    if route.forwards:
        names = frozenset(route.keywords.values())
        settings |= map_members(
            part,
            lambda label, member: Forwarder(member, names, place.of_member(part, label, member)),
        )
    for name, value in settings.items():
        setattr(part, name, value)
    yield
    for name, value in originals.items():
        setattr(part, name, value)
    if settings:
        vars(part).update(_unwrap(vars(part), part))


def _purged(cv: Any, spans: Any) -> PurgedSplitter:
    if not isinstance(cv, PurgedSplitter):
        return PurgedKFold(spans=spans) if cv is None else PurgedKFold(cv, spans=spans)
    bound = copy(cv)
    bound.spans = spans
    return bound


def _unwrap(value: Any, owner: Any) -> Any:
    """Take the stand-ins out of whatever a meta-estimator keeps its members and scorers in."""
    if isinstance(value, Forwarder):
        return value.model
    if isinstance(value, InnerScorer):
        return value.scoring or check_scoring(_unwrap(owner.estimator, owner))
    if type(value) in (list, tuple):
        return type(value)(_unwrap(item, owner) for item in value)
    # A calibrator keeps each member in a small object of its own.
    is_holder = comes_from(value, "sklearn") and hasattr(value, "estimator")
    entries = value if isinstance(value, dict) else vars(value) if is_holder else {}
    for key, item in entries.items():
        entries[key] = _unwrap(item, owner)
    return value


class Forwarder(StandIn):
    """Stands in for a member, asks for the values called `names`, and delivers those it takes."""

    def __init__(self, model: Any, names: frozenset[str], place: Place) -> None:
        self.model = model
        self.names = names
        self.place = place

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        # Meta-estimators look at it: SelectFromModel has another threshold for a Lasso.
        return type(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Forwarder, (self.model, self.names, self.place)

    def __sklearn_clone__(self) -> "Forwarder":
        return Forwarder(clone(self.model), self.names, self.place)

    def get_metadata_routing(self) -> Any:
        request = MetadataRequest(owner=type(self.model).__name__)
        method = "fit_resample" if hasattr(self.model, "fit_resample") else "fit"
        for name in self.names:
            getattr(request, method).add_request(param=name, alias=True)
        return request

    def _call(self, method: str, X: Any, y: Any, params: dict[str, Any]) -> Any:
        values = {name: value for name, value in params.items() if value is not None}
        model = self.model.model if isinstance(self.model, EncodedClassifier) else self.model
        route = find_route(model, self.names | frozenset(values), self.place)
        if lost := route.names - set(values):
            raise TypeError(
                f"{type(model).__name__} needs {' and '.join(sorted(lost))}, which the estimator "
                "around it did not pass on. Take it out of that estimator."
            )
        self.model, result = deliver(
            model, method, X, y, values=values, route=route, place=self.place
        )
        return result

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Self:
        self._call("fit", X, y, {"sample_weight": sample_weight, **params})
        return self

    @model_has("fit_transform")
    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        return self._call("fit_transform", X, y, params)

    @model_has("fit_resample")
    def fit_resample(self, X: Any, y: Any, **params: Any) -> Any:
        return self._call("fit_resample", X, y, params)
