"""The recipe from which an ensemble's bags are drawn, again whenever they are needed."""

from dataclasses import dataclass

import numpy as np

from spanlearn import _core
from spanlearn._storage.stored import Stored
from spanlearn._types import Seeds
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans


@dataclass(frozen=True, eq=False)
class Recipe(Stored):
    n_rows: int
    n_draws: int
    seeds: Seeds
    # None for uniform bags.
    spans: Spans | None

    def bags(self) -> _core.Bags:
        if self.spans is None:
            return _core.Bags.uniform(self.n_rows, self.n_draws)
        return _core.Bags.sequential(self.spans.arrays.on_bars(), self.n_draws)


def out_of_bag_rule(spans: Spans | None, n_rows: int) -> _core.OutOfBag:
    """Like purging, it works on times and across assets. Rows without spans overlap nothing."""
    if spans is None:
        rows = np.arange(n_rows, dtype=np.int64)
        return _core.OutOfBag(Intervals(rows, rows, None))
    return _core.OutOfBag(spans.arrays.in_time())
