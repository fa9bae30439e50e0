"""One view of every fitted model whose output is a weighted mean of native trees."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanlearn import _core
from spanlearn._inputs.features import read_features
from spanlearn._parallel import n_threads, progress
from spanlearn._types import Floats, Ints

# shap's interventional mode numbers a tree's nodes with 16-bit integers.
_MOST_NODES_FOR_SHAP = 32_767


@dataclass(frozen=True, eq=False)
class NativeTrees:
    """A model and its trees. The two functions take the trees' mean, as rows by classes."""

    model: Any
    forest: _core.Forest
    # What `predict_proba` makes of the mean, if it is not the mean itself.
    probabilities: Callable[[Floats], Floats] | None = None
    # An affine function of the mean for SHAP values to explain, if not the mean itself.
    margins: Callable[[Floats], Floats] | None = None

    @property
    def votes(self) -> Floats:
        """Each tree's weight in the mean."""
        return self.forest.votes

    def decreases(self) -> Floats:
        """The impurity that each tree removed with each feature, as trees by features."""
        return self.forest.decreases()

    def shuffled_outputs(self, X: Any, donors: Ints, groups: Iterable[Any]) -> Iterator[Floats]:
        """For each group, the model's output once those columns are taken from rows `donors`.

        That is `predict_proba` for a classifier and `predict` for a regressor, to the last bit.
        An empty group gives the output for X as it is, at almost no cost.
        """
        features = read_features(self.model, X, reset=False)
        bins, donor_rows = self.forest.bin(features), np.asarray(donors).astype(np.uint32)
        n_features = features.shape[1]
        # The outputs for one batch of groups are at most a few times the size of X.
        size = int(np.clip(4 * n_features // self.forest.width, 2, _core.MAX_GROUPS))
        for membership, n_groups in _batches(groups, n_features, size):
            means = self.forest.predict_shuffled(
                bins, donor_rows, membership, n_groups, self._threads()
            )
            yield from map(self._output, means)

    def shap_values(self, X: Any) -> Floats:
        features = read_features(self.model, X, reset=False)
        with progress(getattr(self.model, "verbose", 0), len(features), "row") as report:
            values = self.forest.shap_values(features, self._threads(), report)
        explained = self._explained(values.reshape(-1, self.forest.width))
        if self.margins is not None:
            # The constant part of the margins belongs to the expected value.
            explained -= self.margins(np.zeros((1, self.forest.width)))
        return explained.reshape(*features.shape, *explained.shape[1:])

    def expected_value(self) -> Floats | float:
        expected = self._explained(self.forest.expected_values()[np.newaxis])[0]
        return expected if expected.ndim else float(expected)

    def to_shap(self) -> dict[str, Any]:
        trees = [self.forest.describe(index) for index in range(len(self.forest))]
        for tree, share in zip(trees, self.votes / self.votes.sum(), strict=True):
            tree["values"] = share * self._explained(tree["values"]).reshape(
                len(tree["values"]), -1
            )
        n_nodes = max(len(tree["values"]) for tree in trees)
        if n_nodes > _MOST_NODES_FOR_SHAP:
            warnings.warn(
                f"A tree has {n_nodes:,} nodes, and with more than {_MOST_NODES_FOR_SHAP:,} shap "
                "can crash when it is given background data. Give it none, use the model's own "
                "shap_values, or limit max_depth.",
                stacklevel=3,
            )
        is_probability = hasattr(self.model, "classes_") and self.margins is None
        return {
            "trees": trees,
            "tree_output": "probability" if is_probability else "raw_value",
            "input_dtype": np.float64,
            "internal_dtype": np.float64,
        }

    def _output(self, means: Floats) -> Floats:
        return (self.probabilities or self._shaped)(means)

    def _explained(self, means: Floats) -> Floats:
        return (self.margins or self._shaped)(means)

    def _shaped(self, means: Floats) -> Floats:
        return means if hasattr(self.model, "classes_") else means[:, 0]

    def _threads(self) -> int:
        return n_threads(getattr(self.model, "n_jobs", None))


def _batches(groups: Iterable[Any], n_features: int, size: int) -> Iterator[tuple[Ints, int]]:
    """Runs of groups that share no column: each column's group or -1, and how many there are."""
    membership, n_groups = np.full(n_features, -1, dtype=np.int64), 0
    for group in groups:
        columns = np.asarray(group, dtype=np.int64)
        if n_groups == size or (membership[columns] >= 0).any():
            yield membership, n_groups
            membership, n_groups = np.full(n_features, -1, dtype=np.int64), 0
        membership[columns] = n_groups
        n_groups += 1
    if n_groups:
        yield membership, n_groups
