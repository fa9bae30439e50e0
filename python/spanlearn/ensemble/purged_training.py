"""Grows a purged forest: once if its signal is weak, and again, deeper, if it is strong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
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
from spanlearn.ensemble.shrinkage import SCALES, OutOfBagJudge, Shrinkage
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
# The forests of so many trees on single features are held at once.
LONE_TREES = 4000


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
        self._target = (
            _core.Target.values(y) if n_classes is None else _core.Target.classes(y, n_classes)
        )
        self._seeds = draw_seeds(model.random_state, n_trees)
        truth = y[:, np.newaxis]
        if n_classes not in (None, 2):
            truth = truth == np.arange(n_classes)
        self._judge = OutOfBagJudge(self._time, truth.astype(np.float64), self._weights)
        # A forest goes on to the next depth if it is strong.
        self._depths: list[int | None] = [SHALLOW, DEEP]
        if isinstance(model.max_depth, str):
            check_choice(model.max_depth, "max_depth", "auto")
        else:
            self._depths = [check_depth(model.max_depth)]

    def grow(self, max_features: int, columns: Ints | None = None) -> Grown:
        """The forest that a fit on these columns alone would give."""
        chosen = None if columns is None else columns.tolist()
        for depth in self._depths:
            with progress(self._model.verbose, len(self._seeds), "tree") as report:
                raw = self._plan(depth, max_features).grow(columns=chosen, progress=report)
            shrinkage = self._judge.choose(raw)
            if shrinkage.r2 < STRONG:
                break
        if self._order is not None:
            out_of_bag = np.empty_like(shrinkage.out_of_bag)
            out_of_bag[self._order] = shrinkage.out_of_bag
            shrinkage = replace(shrinkage, out_of_bag=out_of_bag)
        forest = raw.shrink(SCALES, shrinkage.weights.tolist())
        return Grown(forest, shrinkage, depth, self._count_draws(depth))

    def predict_alone(self, columns: list[int], X_new: Array) -> Iterator[Floats]:
        """For each column, what a fit on it alone would predict for these rows."""
        plan_for = cache(partial(self._plan, max_features=1))
        bins_of = plan_for(self._depths[0]).bins
        bins, new_bins = (bins_of(X).reshape(-1, X_new.shape[1]) for X in (None, X_new))
        size = max(1, LONE_TREES // len(self._seeds))
        for first in range(0, len(columns), size):
            batch = pending = columns[first : first + size]
            tables: dict[int, Floats] = {}
            for depth in self._depths:
                growing, pending = pending, []
                for column, raw in zip(growing, plan_for(depth).grow_alone(growing), strict=True):
                    shrinkage = self._judge.choose(raw, bins[:, column].copy())
                    tables[column] = raw.predict_bins(SCALES, shrinkage.weights.tolist())
                    if shrinkage.r2 >= STRONG:
                        pending.append(column)
                if not pending:
                    break
            yield from (tables[column].take(new_bins[:, column], axis=0) for column in batch)

    def _count_draws(self, depth: int | None) -> int:
        max_samples = self._model.max_samples
        if not isinstance(max_samples, str):
            return bag_size(max_samples, None, self._n_labels)
        check_choice(max_samples, "max_samples", "auto")
        factor = SHALLOW_DRAWS if depth is not None and depth <= SHALLOW else DEEP_DRAWS
        return min(self._n_labels, round(factor * math.sqrt(self._n_labels)))

    def _plan(self, depth: int | None, max_features: int) -> _core.PurgedPlan:
        n_draws = self._count_draws(depth)
        bags = [
            _core.Bags.uniform(len(self._weights), n_draws, self._weights * group.is_training)
            for group in self._time.groups
            if group.is_training.any()
        ]
        # Draws are whole, so half of one keeps rounding away from the limit.
        min_leaf = min(MIN_LEAF_DRAWS, 1 + n_draws // 50) - 0.5
        settings = _core.TreeSettings(
            max_features=max_features, max_depth=depth, min_weight_fraction_leaf=min_leaf / n_draws
        )
        return _core.PurgedPlan(
            _core.Trainer(self._data, self._target, settings),
            bags=bags,
            seeds=self._seeds,
            blocks=self._time.blocks,
            threads=self._threads,
        )
