"""How an ensemble's bags are drawn, and which rows each bag leaves free."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanlearn import _core
from spanlearn._types import Floats, Seeds, State
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans


@dataclass(frozen=True, eq=False)
class BagPlan:
    """All that it takes to draw the bags again, so that a model need not store them."""

    n_rows: int
    n_draws: int
    # One for each member.
    seeds: Seeds
    # None for uniform bags.
    spans: Spans | None
    # They scale each row's chance of being drawn. None if all rows weigh the same.
    weights: Floats | None

    def bags(self) -> _core.Bags:
        if self.spans is None:
            return _core.Bags.uniform(self.n_rows, self.n_draws, self.weights)
        return _core.Bags.sequential(self.spans.arrays.on_bars(), self.n_draws, self.weights)

    def to_record(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: State) -> Self:
        return cls(**record)


def out_of_bag_rule(spans: Spans | None, n_rows: int) -> _core.OutOfBag:
    """Like purging, it works on times and across assets. Rows without spans overlap nothing."""
    if spans is None:
        rows = np.arange(n_rows, dtype=np.int64)
        return _core.OutOfBag(Intervals(rows, rows, None))
    return _core.OutOfBag(spans.arrays.in_time())
