"""The one rule by which every splitter cuts folds and purges them."""

import numpy as np

from spanlearn._core import select_rows
from spanlearn._types import Ints
from spanlearn.spans.spans import Spans
from spanlearn.validation.extents import Extent

# The earliest and latest start of each run of labels.
Blocks = list[tuple[int, int]]
_BALANCING_SWEEPS = 1000


def cut_groups(spans: Spans, n_groups: int) -> Blocks:
    """Runs of labels in order of start, as equal in size as tied starts allow."""
    starts = _sorted_starts(spans)
    options = np.flatnonzero(starts[1:] != starts[:-1]) + 1
    if len(options) + 1 < n_groups:
        raise ValueError(
            f"{n_groups:,} groups of labels need as many distinct starts, and there are "
            f"{len(options) + 1:,}. Lower n_splits."
        )
    cuts = np.arange(1, n_groups)
    size, extra = divmod(len(starts), n_groups)
    nearest = _nearest(options, 2 * (cuts * size + np.minimum(cuts, extra)))
    # Heavy ties can draw two cuts to one place, so each keeps room for its neighbours.
    slack = np.maximum.accumulate(nearest - cuts + 1).clip(0, len(options) - len(cuts))
    bounds = np.r_[0, options[slack + cuts - 1], len(starts)]
    for _ in range(_BALANCING_SWEEPS):
        # Moving a cut towards the middle of its neighbours evens out its two groups.
        before = bounds.copy()
        for moved in (cuts[::2], cuts[1::2]):
            doubled = bounds[moved - 1] + bounds[moved + 1]
            better = options[_nearest(options, doubled)]
            is_better = np.abs(2 * better - doubled) < np.abs(2 * bounds[moved] - doubled)
            bounds[moved] = np.where(is_better, better, bounds[moved])
        if (bounds == before).all():
            break
    return _runs(starts, bounds)


def cut_steps(spans: Spans, origin: int, step: Extent, most: int) -> Blocks:
    """The runs of labels that start within each step from the origin on, if there are any."""
    starts = _sorted_starts(spans)
    starts = starts[starts.searchsorted(origin) :]
    steps = step.count(origin, starts)
    bounds = np.r_[0, np.flatnonzero(steps[1:] != steps[:-1]) + 1, len(starts)]
    if len(bounds) - 1 > most:
        raise ValueError(
            f"This step gives {len(bounds) - 1:,} folds, and the limit is {most:,}. Use a longer "
            "step or a later start."
        )
    return _runs(starts, bounds)


def _sorted_starts(spans: Spans) -> Ints:
    starts = spans.arrays.start
    return np.sort(starts) if (starts[1:] < starts[:-1]).any() else starts


def _runs(starts: Ints, bounds: Ints) -> Blocks:
    return list(zip(starts[bounds[:-1]].tolist(), starts[bounds[1:] - 1].tolist(), strict=True))


def _nearest(options: Ints, doubled: Ints) -> Ints:
    """The position of the option nearest to each half of `doubled`, the later one on a tie."""
    above = np.searchsorted(options, (doubled + 1) // 2).clip(max=len(options) - 1)
    below = (above - 1).clip(min=0)
    return np.where(doubled < options[below] + options[above], below, above)


def rows_of(spans: Spans, blocks: Blocks) -> Ints:
    return select_rows(spans.arrays.start, spans.arrays.start, blocks, True)


# With an embargo of 1, a block that tests the labels C and D has the window 4 to 8:
#
#     bar      0  1  2  3  4  5  6  7  8  9  10
#     window               [-----------]
#     A        [--------]                         trains
#     B              [-----]                      purged: it shares bar 4 with C
#     C                    [--------]             tested; its end is the block's latest
#     D                       [--]                tested
#     E                             [--------]    purged: it shares bar 7 with C
#     F                                [-----]    embargoed
#     G                                   [--]    trains
def purge(spans: Spans, blocks: Blocks, embargo: Extent) -> tuple[Ints, Ints]:
    """The rows whose spans miss every block's window, and the rows that the blocks test.

    A block's window runs from its earliest start to its latest end, plus the embargo.
    """
    tested = rows_of(spans, blocks)
    parts = [tested] if len(blocks) == 1 else [rows_of(spans, [block]) for block in blocks]
    ends = [embargo.after(int(spans.arrays.end.take(rows).max())) for rows in parts]
    windows = [(earliest, end) for (earliest, _), end in zip(blocks, ends, strict=True)]
    return select_rows(spans.arrays.start, spans.arrays.end, windows, False), tested
