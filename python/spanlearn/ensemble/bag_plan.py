"""How an ensemble's bags are drawn, and which rows each bag leaves free."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanlearn import _core
from spanlearn._types import Array, Floats, Mask, Seeds, State
from spanlearn.spans.arrays import Intervals
from spanlearn.spans.spans import Spans

# With fewer of the rows voted on, a score describes the odd rows that few others overlap.
_LEAST_VOTED_SHARE = 0.1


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


def unless_equal(weights: Floats | None) -> Floats | None:
    """None for equal weights. Others are copied, since the caller may go on to change them."""
    return None if weights is None or (weights == weights[0]).all() else weights.copy()


def out_of_bag_rule(spans: Spans | None, n_rows: int) -> _core.OutOfBag:
    """Like purging, it works on times and across assets. Rows without spans overlap nothing."""
    if spans is None:
        rows = np.arange(n_rows, dtype=np.int64)
        return _core.OutOfBag(Intervals(rows, rows, None))
    return _core.OutOfBag(spans.arrays.in_time())


def voted_rows(n_votes: Array, weights: Floats | None) -> Mask:
    """The rows that an out-of-bag score is taken over, if there are enough of them."""
    counted = np.ones(len(n_votes), dtype=bool) if weights is None else weights > 0
    voted = counted & (n_votes > 0)
    if voted.sum() < max(2, _LEAST_VOTED_SHARE * counted.sum()):
        raise ValueError(
            f"Only {voted.sum():,} of {counted.sum():,} rows are clear of some bag, too few "
            "for an out-of-bag score. That is usual on a wide panel, where every bag covers "
            "every date. Use PurgedForestClassifier or PurgedForestRegressor, which always "
            "have one, or purged_cross_val_score."
        )
    return voted
