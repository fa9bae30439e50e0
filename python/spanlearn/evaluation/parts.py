"""The estimators inside an estimator, and what can be told about one by looking at it."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import TargetEncoder

from spanlearn._inputs.scalars import is_integer
from spanlearn.validation.base import PurgedSplitter

# These make a member for themselves where the parameter is None, and pass it fit parameters.
_DEFAULT_MEMBERS = (
    (StackingClassifier, "final_estimator", LogisticRegression),
    (StackingRegressor, "final_estimator", RidgeCV),
    (TransformedTargetRegressor, "regressor", LinearRegression),
)


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type)


def map_members(part: Any, change: Callable[[str | None, Any], Any]) -> dict[str, Any]:
    """The parameters that hold members, with each member replaced by `change(label, member)`.

    A member's label is its name in a list of steps, and otherwise None.
    """
    params = part.get_params(deep=False)
    for kind, name, default in _DEFAULT_MEMBERS:
        if isinstance(part, kind) and params[name] is None:
            params[name] = default()
    changed = {}
    for name, value in params.items():
        if is_estimator(value):
            changed[name] = change(None, value)
        elif isinstance(value, list | tuple) and any(map(_is_step, value)):
            changed[name] = [
                (step[0], change(step[0], step[1]), *step[2:]) if _is_step(step) else step
                for step in value
            ]
    return changed


def _is_step(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) > 1 and is_estimator(item[1])


def members(part: Any) -> list[tuple[str | None, Any]]:
    """The estimators directly inside a part, each with its label."""
    found: list[tuple[str | None, Any]] = []
    map_members(part, lambda label, member: found.append((label, member)))
    return found


def all_parts(value: Any) -> Iterator[Any]:
    """Every estimator that is to be fitted, outermost first, a search's candidates included."""
    if isinstance(value, FrozenEstimator):
        return
    if is_estimator(value):
        yield value
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from all_parts(item)


def candidates(part: Any) -> Iterator[Any]:
    """The part itself or, for a search, a copy with each choice of estimators in its grid."""
    grids = getattr(part, "param_grid", None) or getattr(part, "param_distributions", None) or {}
    for grid in [grids] if isinstance(grids, dict) else grids:
        swaps = {
            name: values for name, values in grid.items() if any(True for _ in all_parts(values))
        }
        if not swaps:
            yield part
            continue
        for choice in ParameterGrid(swaps):
            search = copy(part)
            search.estimator = clone(part.estimator).set_params(**clone(choice, safe=False))
            yield search


def is_native(model: Any) -> bool:
    """Whether the model does its work in Rust, which never writes to its input."""
    # A user's subclass may do anything besides.
    return getattr(model, "_is_native", False) and type(model).__module__.startswith("spanlearn")


def is_router(part: Any) -> bool:
    """Whether the part has its own rules for scikit-learn's metadata routing."""
    plain = BaseEstimator.get_metadata_routing
    return getattr(type(part), "get_metadata_routing", plain) is not plain


def own_requests(part: Any, method: str) -> dict[str, Any]:
    """The metadata requests of a method, such as `set_fit_request` changes."""
    if not (isinstance(part, BaseEstimator) and hasattr(part, f"set_{method}_request")):
        return {}
    # The base class answers for the part alone, and never fails on account of its members.
    return getattr(BaseEstimator.get_metadata_routing(part), method).requests


def has_inner_folds(part: Any) -> bool:
    """Whether the part's `cv` is one of our splitters, or a number or None that stands for one."""
    if not hasattr(part, "cv"):
        return False
    # The encoder's folds judge no model, and before scikit-learn 1.9 it takes only a number.
    takes_splitter = (is_router(part) or hasattr(part, "estimator")) and not isinstance(
        part, TargetEncoder
    )
    is_open = part.cv is None or is_integer(part.cv)
    return isinstance(part.cv, PurgedSplitter) or (takes_splitter and is_open)


def has_inner_scores(part: Any) -> bool:
    """Whether the part chooses among models by their scores on folds of its own."""
    return hasattr(part, "cv") and hasattr(part, "scoring")


def comes_from(part: Any, library: str) -> bool:
    """Whether the part's class, or one of its bases, belongs to a library, without importing it."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(part).__mro__)


def needs_encoding(part: Any) -> bool:
    """Whether the part takes classes only as 0, 1, 2 and so on, or hands them to one that does.

    Every other classifier gets the user's own, to which its `class_weight` may refer.
    """
    if isinstance(part, AdaBoostClassifier):
        return needs_encoding(part.estimator)
    return comes_from(part, "xgboost") and is_classifier(part)
