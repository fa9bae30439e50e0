"""Parameters."""

import math
import sys
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from spanlearn._types import RandomState, Seeds

MAX_ESTIMATORS = 1_000_000


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool | np.timedelta64)


def check_integer(value: Any, name: str, low: int, high: int = 2**62) -> int:
    if not is_integer(value):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value}.")
    return int(value)


def check_number(value: Any, name: str, low: float, high: float, ends: str = "[]") -> float:
    """`ends` tells in interval notation which bounds are allowed."""
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number: Any = value
    on_bound = (number == low and ends[0] == "[") or (number == high and ends[1] == "]")
    if not (low < number < high or on_bound):
        raise ValueError(f"{name} must be in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value}.")
    return float(min(number, sys.float_info.max) if is_integer(value) else number)


def check_choice(value: Any, name: str, *choices: Any) -> Any:
    if not (np.isscalar(value) and value in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    return value


def count_of_rows(value: Any, name: str, n_rows: int, least: int) -> int:
    """A count, or a fraction of the rows rounded up."""
    if is_integer(value):
        return check_integer(value, name, least)
    return max(least, math.ceil(check_number(value, name, 0, 1, "(]") * n_rows))


def count_of_features(max_features: Any, n_features: int) -> int:
    if max_features is None:
        return n_features
    if is_integer(max_features):
        return check_integer(max_features, "max_features", 1, n_features)
    if isinstance(max_features, str):
        check_choice(max_features, "max_features", "sqrt", "log2")
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(n_features)))
    return max(1, int(check_number(max_features, "max_features", 0, 1, "(]") * n_features))


def count_within_group(max_features: Any, n_columns: int) -> int:
    """`count_of_features` for a group of X's columns, which may be fewer than a count asks for."""
    wanted = min(max_features, n_columns) if is_integer(max_features) else max_features
    return count_of_features(wanted, n_columns)


def check_estimator(estimator: Any) -> Any:
    if isinstance(estimator, type) or not (
        hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    ):
        raise TypeError(f"estimator must be a scikit-learn estimator instance, not {estimator!r}.")
    return estimator


def check_depth(max_depth: Any) -> int | None:
    return None if max_depth is None else check_integer(max_depth, "max_depth", 1)


def draw_seeds(random_state: RandomState, n: int) -> Seeds:
    """Independent seeds. Asking for more never changes the earlier ones."""
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**64, size=n, dtype=np.uint64)
    if is_integer(random_state):
        entropy = check_integer(random_state, "random_state", 0, 2**64 - 1)
        return np.random.SeedSequence(entropy).generate_state(n, np.uint64).astype(np.uint64)
    return check_random_state(random_state).randint(2**64, size=n, dtype=np.uint64)
