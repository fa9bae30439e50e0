"""How a purged forest cuts time: into groups to leave out, and blocks to count evidence in."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from spanlearn._types import Codes, Floats, Ints, Mask
from spanlearn.spans.spans import Spans
from spanlearn.validation.purging import cut_groups


@dataclass(frozen=True, eq=False)
class TimeGroup:
    rows: slice
    # The rows with weight whose spans miss those of the group.
    is_training: Mask


@dataclass(frozen=True, eq=False)
class TimeGroups:
    """The groups and blocks of rows that are in order of time. No block straddles two groups."""

    groups: list[TimeGroup]
    # Each row's block, counted from zero.
    blocks: Codes

    @classmethod
    def cut(cls, spans: Spans, weights: Floats, n_groups: int) -> Self:
        """Rows of zero weight join a group and a block, and have no say in where those lie."""
        start, end, has_weight = spans.arrays.start, spans.arrays.end, weights > 0
        weighted = spans if has_weight.all() else spans[has_weight]
        n_starts = 1 + int(np.count_nonzero(np.diff(weighted.arrays.start)))
        firsts = [first for first, _ in cut_groups(weighted, min(n_groups, n_starts))]
        bounds = [0, *np.searchsorted(start, firsts[1:]).tolist(), len(start)]
        groups = []
        for first, (low, high) in zip(firsts, pairwise(bounds), strict=True):
            last = end[low:high][has_weight[low:high]].max()
            groups.append(
                TimeGroup(slice(low, high), has_weight & ((end < first) | (start > last)))
            )
        if not any(group.is_training.any() for group in groups):
            raise ValueError(
                "A purged forest leaves out stretches of time, and no label is clear of any of "
                f"them (n_samples={len(weighted):,}, on {n_starts:,} distinct starts). Use a "
                "longer history, or shorter labels."
            )
        is_new = np.diff(_periods(spans, has_weight)) != 0
        is_new[np.array(bounds[1:-1], dtype=np.int64) - 1] = True
        return cls(groups, np.r_[0, is_new.cumsum()].astype(np.uint32))


def _periods(spans: Spans, has_weight: Mask) -> Floats | Ints:
    """The period in which each label starts, where a period is twice the mean span."""
    arrays = spans.arrays
    if arrays.first is None or arrays.last is None:
        start, end, own_bar = arrays.start, arrays.end, 0
    else:
        start, end, own_bar = arrays.first, arrays.last, 1
    length = 2 * (np.subtract(end, start, dtype=np.float64)[has_weight].mean() + own_bar)
    if length == 0:
        return start
    return np.floor(np.subtract(start, start[has_weight.argmax()], dtype=np.float64) / length)


def order_of_time(spans: Spans) -> Ints | None:
    """The rows by start, asset and end, or None if they stand so already."""
    arrays = spans.arrays
    keys = [key for key in (arrays.end, arrays.codes, arrays.start) if key is not None]
    rises = np.ones(len(spans) - 1, dtype=bool)
    for key in keys:
        rises = np.where(key[1:] == key[:-1], rises, key[1:] > key[:-1])
    return None if rises.all() else np.lexsort(keys)
