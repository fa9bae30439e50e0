"""Fits any estimator, delivering weights and spans to the parts that take them."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier

from spanlearn._inputs.scalars import check_estimator
from spanlearn._parallel import check_cancelled
from spanlearn.evaluation.delivery import deliver
from spanlearn.evaluation.parts import all_parts, is_native
from spanlearn.evaluation.responses import private_copy
from spanlearn.evaluation.routes import SPANS, WEIGHTS, Place, find_route
from spanlearn.evaluation.sample import Sample


class Fitter:
    """Fits clones of an estimator alike, whether the caller has metadata routing on or off.

    `weighted`, `has_spans` and the names in `params` say what the samples will hold. Whatever of
    it cannot reach a part that needs it is an error here, before any fit.
    """

    def __init__(
        self, estimator: Any, *, weighted: bool, has_spans: bool = True, params: Iterable[str] = ()
    ) -> None:
        self._template = clone(check_estimator(estimator))
        self.is_classifier = is_classifier(estimator)
        # Threads suit what spends its time in Rust.
        self.is_native = is_native(estimator)
        names = {*params, *[WEIGHTS] * weighted, *[SPANS] * has_spans}
        self._route = find_route(self._template, frozenset(names), Place())
        self.takes_spans = SPANS in self._route.names
        # False also if the user has told a predictor to go without them.
        self.takes_weights = weighted and not self._route.declines_weights
        self.resamples = any(hasattr(part, "fit_resample") for part in all_parts(estimator))
        if unused := sorted(names - {WEIGHTS, SPANS} - self._route.names):
            raise TypeError(
                f"No part of {estimator!r} takes the params {unused} in its fit. Use the name "
                "that fit has for each, with 'step__' before it for an early step of a Pipeline."
            )

    def fit(self, sample: Sample, seed: int | None = None) -> Any:
        """A fitted clone, which answers in the sample's classes. A seed replaces all its own."""
        check_cancelled()
        if sample.weights is not None and not sample.weights.any():
            raise ValueError("All the training rows of a fold have zero weight. Use fewer folds.")
        if self.is_classifier:
            seen = sample.y if sample.weights is None else sample.y[sample.weights > 0]
            if (seen == seen[0]).all():
                # Many classifiers refuse a single class, and there is only one thing to predict.
                return DummyClassifier().fit(seen, seen)
        if self.resamples:
            _refuse_params_by_row(sample)
        model = clone(self._template)
        if seed is not None:
            _reseed(model, seed)
        values = {WEIGHTS: sample.weights, SPANS: sample.spans, **sample.params}
        X, y, values[WEIGHTS] = (
            private_copy(data, model) for data in (sample.X, sample.y, sample.weights)
        )
        return deliver(model, "fit", X, y, values=values, route=self._route, place=Place())[0]


def _refuse_params_by_row(sample: Sample) -> None:
    for name, value in sample.params.items():
        if hasattr(value, "__len__") and not isinstance(value, str) and len(value) == len(sample.y):
            raise ValueError(
                f"A sampler in a Pipeline moves the rows and not their entries in params[{name!r}]."
                " Take out the sampler, or that parameter."
            )


def _reseed(model: Any, seed: int) -> None:
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    model.set_params(**{name: (seed + i) % 2**31 for i, name in enumerate(names)})
    # The estimators in a search's grid are not among its parameters.
    for part in all_parts(getattr(model, "param_grid", getattr(model, "param_distributions", ()))):
        _reseed(part, seed)
