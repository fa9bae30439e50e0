"""What the two sequential forests share: growing their trees in Rust."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from spanlearn import _core
from spanlearn._inputs.scalars import (
    check_choice,
    check_depth,
    check_integer,
    check_number,
    count_of_features,
    count_of_rows,
    count_within_group,
)
from spanlearn._parallel import n_threads, progress
from spanlearn._trees import NativeTrees, TreeModel
from spanlearn._types import Array, Floats, Ints
from spanlearn.ensemble.base import Ensemble
from spanlearn.evaluation.sample import Sample

# The outputs for one batch of groups take about this many cells, or those of a few copies of X.
_CELLS_PER_BATCH = 2**22


class Forest(TreeModel, Ensemble):
    _is_native: ClassVar = True
    _criteria: ClassVar[tuple[str, ...]]

    criterion: str
    max_features: Any
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_weight_fraction_leaf: float
    max_bins: int

    def _fit_members(self, sample: Sample, bags: _core.Bags) -> None:
        seeds, threads = self._bag_plan.seeds, n_threads(self.n_jobs)
        trainer = self._trainer(sample)
        with progress(self.verbose, len(seeds), "tree") as report:
            self._forest = trainer.grow_forest(
                bags, seeds, balance=self._balances_each_bag(), threads=threads, progress=report
            )

    def __outputs_alone__(
        self, train: Sample, X_new: Any, groups: Sequence[Ints]
    ) -> Iterator[Floats]:
        trainer = self._trainer(self._plan_bags(train.X, train.y, train.weights, train.spans))
        bags, features = self._bag_plan.bags(), self._read(X_new)
        cells_per_group = getattr(self, "n_classes_", 1) * max(len(features), self.max_bins)
        size = max(1, max(_CELLS_PER_BATCH, 4 * features.size) // cells_per_group)
        for first in range(0, len(groups), size):
            batch = [np.array(columns, dtype=np.int64) for columns in groups[first : first + size]]
            outputs = trainer.predict_alone(
                bags,
                self._bag_plan.seeds,
                features,
                groups=batch,
                max_features=[count_within_group(self.max_features, len(c)) for c in batch],
                balance=self._balances_each_bag(),
                threads=n_threads(self.n_jobs),
            )
            yield from outputs if hasattr(self, "classes_") else (o[:, 0] for o in outputs)

    def _trainer(self, sample: Sample) -> _core.Trainer:
        settings = self._settings()
        if hasattr(self, "classes_"):
            target = _core.Target.classes(sample.y, len(self.classes_))
        else:
            target = _core.Target.values(sample.y)
        data = _core.BinnedData(
            sample.X,
            weights=self._bag_plan.weights,
            max_bins=check_integer(self.max_bins, "max_bins", 2, 255),
            threads=n_threads(self.n_jobs),
        )
        return _core.Trainer(data, target, settings)

    def _settings(self) -> _core.TreeSettings:
        criterion = check_choice(self.criterion, "criterion", *self._criteria)
        n_draws = self._bag_plan.n_draws
        return _core.TreeSettings(
            entropy=criterion in ("entropy", "log_loss"),
            max_features=count_of_features(self.max_features, self.n_features_in_),
            max_depth=check_depth(self.max_depth),
            min_samples_split=count_of_rows(
                self.min_samples_split, "min_samples_split", n_draws, 2
            ),
            min_samples_leaf=count_of_rows(self.min_samples_leaf, "min_samples_leaf", n_draws, 1),
            min_weight_fraction_leaf=check_number(
                self.min_weight_fraction_leaf, "min_weight_fraction_leaf", 0, 0.5
            ),
        )

    def _average(self, X: Any) -> Floats:
        # One row is not worth asking joblib about.
        return self._forest.predict(X, 1 if len(X) == 1 else n_threads(self.n_jobs))

    def _sum_out_of_bag(
        self, X: Any, bags: _core.Bags, rule: _core.OutOfBag
    ) -> tuple[Floats, Array]:
        return self._forest.out_of_bag(X, bags, self._bag_plan.seeds, rule, n_threads(self.n_jobs))

    def __native_trees__(self) -> NativeTrees:
        return NativeTrees(self, self._forest)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
