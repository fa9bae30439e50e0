"""Works out which parts of an estimator take the weights, the spans and other fit parameters.

Nothing is fitted or changed here, so a value that cannot reach its part is an error before any fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from inspect import Parameter, signature
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import WARN, get_routing_for_object

from spanlearn.evaluation.parts import (
    all_parts,
    candidates,
    has_inner_folds,
    has_inner_scores,
    is_router,
    members,
    needs_encoding,
    own_requests,
)
from spanlearn.evaluation.stand_ins import inner_scoring

WEIGHTS, SPANS = "sample_weight", "spans"


@dataclass(frozen=True)
class Place:
    """Where a part stands in the whole estimator."""

    # The steps that lead to it, as in "scale__". A parameter with this prefix is meant for it.
    prefix: str = ""
    # Whether it makes the forecast, and so must take the weights. A transformer need not.
    predicts: bool = True

    def of_member(self, owner: Any, label: str | None, member: Any) -> "Place":
        is_early_step = isinstance(owner, Pipeline) and label != owner.steps[-1][0]
        only_transforms = hasattr(member, "transform") and not hasattr(member, "predict")
        return Place(
            prefix=self.prefix if label is None else f"{self.prefix}{label}__",
            predicts=self.predicts and not (is_early_step or only_transforms),
        )


@dataclass(frozen=True)
class Route:
    """How to fit one part."""

    # Each keyword of its `fit`, and the name of the value that goes there.
    keywords: dict[str, str] = field(default_factory=dict)
    # Its own folds are to be purged.
    purges: bool = False
    # Its own scores are to be weighted.
    weighs_scores: bool = False
    # Its members need something, so each is given a `Forwarder`.
    forwards: bool = False
    # It is fitted with scikit-learn's metadata routing on.
    is_routed: bool = False
    # It takes classes only as 0, 1, 2 and so on.
    encodes: bool = False
    # The user has told a predictor in it to go without the weights.
    declines_weights: bool = False

    @property
    def names(self) -> set[str]:
        """The values that this part uses, itself or through its members."""
        return set(self.keywords.values()) | ({SPANS} if self.purges else set())


def find_route(part: Any, names: frozenset[str], place: Place) -> Route:
    """The route of the values called `names` into a part."""
    if isinstance(part, FrozenEstimator):
        return Route()
    requests = _requests(part)
    declines = WEIGHTS in names and requests.get(WEIGHTS) not in (None, True, WARN)
    if declines:
        names -= {WEIGHTS}
    keywords = _own_keywords(part, requests, names, place)
    if _hands_on_parameters(part):
        inner = [route for model in candidates(part) for route in _inner(model, part, names, place)]
        keywords |= {name: name for route in inner for name in route.names}
    else:
        inner = []
        _check_closed_part(part, keywords, names, place)
    for_splitter = _asked_by_splitter(part, names)
    weighs_scores = WEIGHTS in names and has_inner_scores(part)
    if weighs_scores:
        _check_scores_can_be_weighted(part)
        keywords[WEIGHTS] = WEIGHTS
    keywords |= {name: name for name in for_splitter}
    forwards = any(keywords or route.forwards or route.encodes for route in inner)
    return Route(
        keywords=keywords,
        purges=SPANS in names and has_inner_folds(part),
        weighs_scores=weighs_scores,
        forwards=forwards,
        is_routed=is_router(part) and (forwards or weighs_scores or bool(for_splitter)),
        encodes=needs_encoding(part),
        declines_weights=(declines and place.predicts) or any(r.declines_weights for r in inner),
    )


def _requests(part: Any) -> dict[str, Any]:
    """Each keyword of the part's own `fit`, with the user's metadata request or None."""
    method = "fit_resample" if hasattr(part, "fit_resample") else "fit"
    parameters = list(signature(getattr(part, method)).parameters.values())[1:]
    variadic = Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL
    requests = {p.name: None for p in parameters if p.kind not in variadic and p.name != "y"}
    asked = own_requests(part, method)
    # A subclass inherits requests for keywords that its own `fit` may have dropped.
    if _takes_any_keyword(part):
        return requests | asked
    return {keyword: asked.get(keyword) for keyword in requests}


def _own_keywords(
    part: Any, requests: dict[str, Any], names: frozenset[str], place: Place
) -> dict[str, str]:
    keywords = {}
    for keyword, request in requests.items():
        is_alias = isinstance(request, str) and request != WARN
        name = request if is_alias else keyword
        # A model inside a feature selector is weighted too, and a scaler is not.
        by_default = (
            place.predicts
            or keyword == SPANS
            or (keyword == WEIGHTS and (is_classifier(part) or is_regressor(part)))
        )
        if name in names and (is_alias or request is True or (request is not False and by_default)):
            keywords[keyword] = name
    if _hands_on_parameters(part) or not (place.prefix or place.predicts):
        return keywords
    for name in names - {WEIGHTS, SPANS} - set(keywords.values()):
        keyword = name.removeprefix(place.prefix)
        is_addressed = name.startswith(place.prefix) and "__" not in keyword
        if is_addressed and (_takes_any_keyword(part) or (place.prefix and keyword in requests)):
            keywords[keyword] = name
    return keywords


def _takes_any_keyword(part: Any) -> bool:
    return any(p.kind is Parameter.VAR_KEYWORD for p in signature(part.fit).parameters.values())


def _hands_on_parameters(part: Any) -> bool:
    """Whether the part passes fit parameters to its members, cut to the rows that they get."""
    # An imputer fits its model to the features, on rows of its own choosing.
    imputes = hasattr(part, "estimator") and hasattr(part, "missing_values")
    # What takes spans by name serves its members itself.
    takes_spans = SPANS in _requests(part)
    return _takes_any_keyword(part) and bool(members(part)) and not (imputes or takes_spans)


def _inner(model: Any, owner: Any, names: frozenset[str], place: Place) -> Iterator[Route]:
    """The routes into the members of `model`, which is `owner` or one of its candidates."""
    sampler = None
    for label, member in members(model):
        route = find_route(member, names, place.of_member(owner, label, member))
        if sampler is not None and route.names & {WEIGHTS, SPANS}:
            lost = "weights" if WEIGHTS in route.names else "spans"
            raise ValueError(
                f"A sampler in a Pipeline moves the rows and not their {lost}, which the step "
                f"{label!r} after {sampler!r} needs. Use SequentialBaggingClassifier or a forest, "
                "which resample inside fit."
            )
        if isinstance(model, Pipeline) and hasattr(member, "fit_resample"):
            sampler = label
        yield route


def _check_closed_part(
    part: Any, keywords: dict[str, str], names: frozenset[str], place: Place
) -> None:
    """Check a part that takes only what its own `fit` names."""
    if WEIGHTS in names and place.predicts and WEIGHTS not in keywords:
        raise TypeError(
            f"{part!r} takes no sample_weight, so the weights would be ignored. "
            "Use an estimator that takes them, or pass no weights."
        )
    if SPANS in names and SPANS not in keywords and place.predicts:
        for inner in list(all_parts(part))[1:]:
            if has_inner_folds(inner) or _needs_spans(inner):
                raise TypeError(
                    f"{type(inner).__name__} needs spans, and the {type(part).__name__} around it "
                    "does not pass them on. Take it out, or give it settings that need no spans, "
                    "such as cv=KFold() or bootstrap='uniform'."
                )


def _needs_spans(part: Any) -> bool:
    return SPANS in _requests(part) and getattr(part, "bootstrap", "") != "uniform"


def _asked_by_splitter(part: Any, names: frozenset[str]) -> set[str]:
    """What a splitter from elsewhere asks for, such as `groups`."""
    splitter = getattr(part, "cv", None)
    if splitter is None or has_inner_folds(part):
        return set()
    return set(get_routing_for_object(splitter).consumes("split", names))


def _check_scores_can_be_weighted(part: Any) -> None:
    if not is_router(part):
        raise TypeError(
            f"{type(part).__name__} passes no sample_weight to its scorer, so it would rank its "
            "candidates unweighted. Use one of scikit-learn's searches, or pass no weights."
        )
    inner_scoring(part, weighted=True)
