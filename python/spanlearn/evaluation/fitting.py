"""Fits any estimator, delivering weights and spans to the parts that take them."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

import sklearn
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from spanlearn._inputs.scalars import check_estimator
from spanlearn._parallel import check_cancelled
from spanlearn.evaluation.sample import Sample
from spanlearn.validation.splitters import PurgedSplitter


class Fitter:
    """Fits clones of an estimator alike, whether the caller has metadata routing on or off.

    Bare estimators and pipelines of them get their parameters by name. Searches and other
    meta-estimators are fitted with routing on, the only way to reach their splitters and scorers.
    """

    def __init__(self, estimator: Any, *, weighted: bool) -> None:
        self._template = clone(check_estimator(estimator))
        self.is_classifier = is_classifier(estimator)
        parts = list(_parts(self._template))
        # Threads suit what spends its time in Rust.
        self.is_native = getattr(estimator, "_is_native", False)
        with sklearn.config_context(enable_metadata_routing=True):
            # imbalanced-learn's Pipeline reaches fit_resample through routing only.
            nested = [part for part in parts if not isinstance(part, Pipeline) or _resamples(part)]
            routers = [_is_router(part) for part in nested]
            # No request can be set on a member that a meta-estimator makes for itself.
            is_blocked = weighted and any(
                is_router and getattr(part, "estimator", True) is None
                for part, is_router in zip(nested, routers, strict=True)
            )
            self._routed = any(routers) and None not in routers and not is_blocked
            if self._routed and weighted:
                for part in parts:
                    _request_weights(part)
            self._weight_keys = self._keys("sample_weight") if weighted else []
            self._span_keys = self._keys("spans")
        self.takes_spans = bool(self._span_keys) or any(map(_has_purged_cv, parts))
        predictors = [part for part in parts if hasattr(part, "predict")]
        is_heeded = any(has_fit_parameter(part, "sample_weight") for part in predictors or parts)
        if weighted and not (self._weight_keys and is_heeded):
            raise TypeError(
                f"{estimator!r} takes no sample_weight, so the weights would be ignored. "
                "Use an estimator that takes them, or pass no weights."
            )
        if weighted and any(map(_resamples, parts)):
            raise ValueError(
                "A sampler in a Pipeline moves the rows and not their weights. Use "
                "SequentialBaggingClassifier or a forest, which resample inside fit."
            )

    def _keys(self, name: str) -> list[str]:
        if self._routed:
            return list(get_routing_for_object(self._template).consumes("fit", [name]))
        return _prefixed(self._template, name)

    def fit(self, sample: Sample, seed: int | None = None) -> Any:
        """A fitted clone. A seed replaces every `random_state` in it."""
        check_cancelled()
        if sample.weights is not None and not sample.weights.any():
            raise ValueError("All the training rows of a fold have zero weight. Use fewer folds.")
        if self.is_classifier:
            seen = sample.y if sample.weights is None else sample.y[sample.weights > 0]
            if (seen == seen[0]).all():
                # Many classifiers refuse a single class, and there is only one thing to predict.
                return DummyClassifier().fit(seen, seen)
        model = clone(self._template)
        if seed is not None:
            names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
            model.set_params(**{name: (seed + i) % 2**31 for i, name in enumerate(names)})
        params: dict[str, Any] = dict.fromkeys(self._weight_keys, sample.weights)
        if sample.spans is not None:
            params |= dict.fromkeys(self._span_keys, sample.spans)
            if self.takes_spans and not self._routed:
                for part in filter(_has_purged_cv, _parts(model)):
                    part.cv.spans = sample.spans
        with sklearn.config_context(enable_metadata_routing=self._routed):
            model.fit(sample.X, sample.y, **params)
        return model


def _parts(value: Any) -> Iterator[Any]:
    """Every estimator within, the candidates of a parameter grid included."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)


def _is_router(part: Any) -> bool | None:
    """None for an estimator that refuses routing, as scikit-learn's AdaBoost does."""
    try:
        return isinstance(get_routing_for_object(part), MetadataRouter)
    except NotImplementedError:
        return None


def _has_purged_cv(part: Any) -> bool:
    return isinstance(getattr(part, "cv", None), PurgedSplitter)


def _resamples(part: Any) -> bool:
    return isinstance(part, Pipeline) and any(
        hasattr(step, "fit_resample") for _, step in part.steps
    )


def _prefixed(estimator: Any, name: str) -> list[str]:
    """The keys under which `fit` takes a parameter with routing off."""
    if isinstance(estimator, Pipeline):
        steps = estimator.steps if name == "spans" else estimator.steps[-1:]
        return [f"{step}__{key}" for step, part in steps for key in _prefixed(part, name)]
    if has_fit_parameter(estimator, name):
        return [name]
    inner = getattr(estimator, "estimator", None)
    return _prefixed(inner, name) if hasattr(estimator, "refit") else []


def _request_weights(part: Any) -> None:
    """Have predictors and scorers ask for weights, unless the user has said otherwise."""
    routing = get_routing_for_object(part)
    for method in ("fit", "score"):
        request = getattr(part, f"set_{method}_request", None)
        if isinstance(routing, MetadataRouter):
            function = getattr(part, method, None)
            is_unset = function is not None and "sample_weight" in signature(function).parameters
        else:
            is_unset = getattr(routing, method).requests.get("sample_weight", False) is None
        if request and is_unset:
            request(sample_weight=hasattr(part, "predict") or isinstance(routing, MetadataRouter))
    if "scoring" in part.get_params(deep=False) and isinstance(routing, MetadataRouter):
        part.set_params(scoring=_weighted(part.scoring))


def _weighted(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _weighted(scorer) for name, scorer in scoring.items()}
    scorer = get_scorer(scoring)
    if hasattr(scorer, "set_score_request"):
        asked = get_routing_for_object(scorer).score.requests.get("sample_weight")
        return scorer.set_score_request(sample_weight=True) if asked is None else scorer
    return scorer
