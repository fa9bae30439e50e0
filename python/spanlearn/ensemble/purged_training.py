"""Grows a purged forest: once if its signal is weak, and again, deeper, if it is strong."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanlearn import _core
from spanlearn._inputs.scalars import (
    MAX_ESTIMATORS,
    check_choice,
    check_depth,
    check_integer,
    draw_seeds,
)
from spanlearn._parallel import n_threads, progress
from spanlearn._types import Array, Floats, Ints
from spanlearn.ensemble.shrinkage import SCALES, Shrinkage
from spanlearn.ensemble.time_groups import TimeGroups, order_of_time
from spanlearn.sampling import bag_size
from spanlearn.spans.spans import Spans

N_GROUPS = 5
MAX_BINS = 64
SHALLOW, DEEP = 5, 12
# The out-of-bag R² of shallow trees above which deep ones are worth their time.
STRONG = 0.1
# A bag holds this many draws for each unit of the square root of the number of labels.
SHALLOW_DRAWS, DEEP_DRAWS = 40, 160
MIN_LEAF_DRAWS = 5


@dataclass(frozen=True, eq=False)
class Grown:
    forest: _core.Forest
    # Its out-of-bag predictions are in the caller's order of rows.
    shrinkage: Shrinkage
    max_depth: int | None
    n_draws: int


class PurgedTraining:
    """Rows that are sorted, grouped and binned once, for forests on any of their columns.

    `y` holds class codes if there is an `n_classes`. `model` supplies the parameters.
    """

    def __init__(
        self,
        model: Any,
        X: Array,
        y: Array,
        *,
        n_classes: int | None,
        weights: Floats | None,
        spans: Spans,
    ) -> None:
        n_trees = check_integer(model.n_estimators, "n_estimators", 2, MAX_ESTIMATORS)
        self._model, self._threads = model, n_threads(model.n_jobs)
        self._weights = np.ones(len(y)) if weights is None else weights / weights.max()
        self._order = order = order_of_time(spans)
        if order is not None:
            X, y, spans, self._weights = X[order], y[order], spans[order], self._weights[order]
        self._n_labels = int(np.count_nonzero(self._weights))
        self._time = TimeGroups.cut(spans, self._weights, min(N_GROUPS, n_trees))
        self._data = _core.BinnedData(
            X, weights=self._weights, max_bins=MAX_BINS, threads=self._threads
        )
        self._y, self._n_classes = y, n_classes
        self._target = (
            _core.Target.values(y) if n_classes is None else _core.Target.classes(y, n_classes)
        )
        self._seeds = draw_seeds(model.random_state, n_trees)

    def grow(self, max_features: int, columns: Ints | None = None) -> Grown:
        """The forest that a fit on these columns alone would give."""
        max_depth = self._model.max_depth
        if not isinstance(max_depth, str):
            depth = check_depth(max_depth)
            is_shallow = depth is not None and depth <= SHALLOW
            factor = SHALLOW_DRAWS if is_shallow else DEEP_DRAWS
            return self._grow(max_features, columns, depth, factor)
        check_choice(max_depth, "max_depth", "auto")
        shallow = self._grow(max_features, columns, SHALLOW, SHALLOW_DRAWS)
        if shallow.shrinkage.r2 < STRONG:
            return shallow
        return self._grow(max_features, columns, DEEP, DEEP_DRAWS)

    def _count_draws(self, factor: int) -> int:
        max_samples = self._model.max_samples
        if not isinstance(max_samples, str):
            return bag_size(max_samples, None, self._n_labels)
        check_choice(max_samples, "max_samples", "auto")
        return min(self._n_labels, round(factor * math.sqrt(self._n_labels)))

    def _grow(
        self, max_features: int, columns: Ints | None, max_depth: int | None, factor: int
    ) -> Grown:
        n_draws = self._count_draws(factor)
        bags = [
            _core.Bags.uniform(len(self._y), n_draws, self._weights * group.is_training)
            for group in self._time.groups
            if group.is_training.any()
        ]
        # Draws are whole, so half of one keeps rounding away from the limit.
        min_leaf = min(MIN_LEAF_DRAWS, 1 + n_draws // 50) - 0.5
        settings = _core.TreeSettings(
            max_features=max_features,
            max_depth=max_depth,
            min_weight_fraction_leaf=min_leaf / n_draws,
        )
        with progress(self._model.verbose, len(self._seeds), "tree") as report:
            raw = _core.RawForest(
                _core.Trainer(self._data, self._target, settings),
                bags=bags,
                seeds=self._seeds,
                blocks=self._time.blocks,
                columns=None if columns is None else columns.tolist(),
                threads=self._threads,
                progress=report,
            )
        truth = self._y[:, np.newaxis]
        if self._n_classes not in (None, 2):
            truth = truth == np.arange(self._n_classes)
        truth = truth.astype(np.float64)
        shrinkage = Shrinkage.choose(raw, self._time, truth, self._weights)
        if self._order is not None:
            out_of_bag = np.empty_like(shrinkage.out_of_bag)
            out_of_bag[self._order] = shrinkage.out_of_bag
            shrinkage = replace(shrinkage, out_of_bag=out_of_bag)
        return Grown(raw.shrink(SCALES, shrinkage.weights.tolist()), shrinkage, max_depth, n_draws)
