"""The model that a study fits when it is given none."""

from typing import Any

import numpy as np

from spanlearn._types import Array
from spanlearn.ensemble.purged import PurgedForestClassifier, PurgedForestRegressor

# Whole numbers with more distinct values than this are counts or ticks, not classes.
_MOST_CLASSES = 20
# Trees on one feature differ by their bags alone, so fewer of them give the same forecast.
TREES_FOR_ONE_FEATURE = 20


def default_forest(y: Array, seed: int) -> Any:
    forest = PurgedForestClassifier if _holds_classes(y) else PurgedForestRegressor
    return forest(random_state=seed % 2**31)


def _holds_classes(y: Array) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    return bool((y == np.round(y)).all()) and len(np.unique(y)) <= _MOST_CLASSES
