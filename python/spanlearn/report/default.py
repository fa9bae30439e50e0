"""The model that a study fits when it is given none."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._types import Array
from spanlearn.ensemble.forest import SequentialForestClassifier, SequentialForestRegressor

# Whole numbers with more distinct values than this are counts or ticks, not classes.
_MOST_CLASSES = 20


def default_forest(y: Array, seed: int) -> Any:
    forest = SequentialForestClassifier if _holds_classes(y) else SequentialForestRegressor
    return forest(
        max_features="sqrt", min_samples_leaf=5, min_weight_fraction_leaf=0.01, random_state=seed
    )


def _holds_classes(y: Array) -> bool:
    if y.dtype.kind not in "iuf":
        return True
    distinct = pd.unique(y)
    return len(distinct) <= _MOST_CLASSES and bool((distinct == np.round(distinct)).all())
