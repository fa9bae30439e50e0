"""How a round's member is fitted: as a native tree, or as a clone of any classifier."""

from typing import Any

from spanlearn import _core
from spanlearn._types import Array, Codes, Floats
from spanlearn.evaluation.fitting import Fitter
from spanlearn.evaluation.responses import votes
from spanlearn.evaluation.sample import Sample


class TreeTrainer:
    """Grows trees on data that is binned once. With `hard`, each casts a whole vote."""

    def __init__(
        self, X: Array, codes: Codes, *, n_classes: int, max_depth: int | None, hard: bool
    ) -> None:
        self._trainer = _core.Trainer(
            _core.BinnedData(X),
            _core.Target.classes(codes, n_classes),
            _core.TreeSettings(max_depth=max_depth),
        )
        self._hard = hard

    def fit(self, rows: Codes, weights: Floats, seed: int) -> tuple[Any, Floats]:
        """A member fitted on some rows, and its output for all of them."""
        return self._trainer.grow_tree(rows, weights, self._hard, seed)

    def assemble(self, trees: list[Any], votes: list[float]) -> _core.Forest:
        return self._trainer.assemble(trees, votes)


class EstimatorTrainer:
    """Fits clones of a classifier, through the same `fit`."""

    def __init__(
        self, estimator: Any, X: Array, codes: Codes, *, classes: Array, hard: bool
    ) -> None:
        self._fitter = Fitter(estimator, weighted=True, has_spans=False)
        if not self._fitter.is_classifier:
            raise TypeError(f"estimator must be a classifier, and {estimator!r} is not.")
        if not self._fitter.takes_weights:
            raise ValueError(
                f"Boosting works through sample_weight, which {estimator!r} is set to go without. "
                "Take out its set_fit_request(sample_weight=...)."
            )
        self._X = X
        self._y = classes[codes]
        self._classes = classes
        self._hard = hard

    def fit(self, rows: Codes, weights: Floats, seed: int) -> tuple[Any, Floats]:
        # Penalties and least leaf weights are meant for rows that weigh 1 on average.
        sample = Sample(self._X[rows], self._y[rows], weights / weights.mean(), None)
        member = self._fitter.fit(sample, seed)
        return member, votes(member, self._X, self._classes, hard=self._hard)


Trainer = TreeTrainer | EstimatorTrainer
