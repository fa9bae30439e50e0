"""The arrays behind `Spans`, for the modules that compute with them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from spanlearn._types import Array, Codes, Ints

ROW_FIELDS = ("start", "end", "first", "last", "codes")


class Intervals(NamedTuple):
    """Closed intervals as the core takes them. Those of different assets never overlap."""

    first: Ints
    last: Ints
    asset: Codes | None


@dataclass(frozen=True, eq=False)
class SpanArrays:
    """Plain read-only arrays, so that a pickle does not depend on the version of pandas."""

    # Integers, or ticks of `clock`, which is the unit and zone of timestamps.
    start: Ints
    end: Ints
    clock: tuple[str, Any] | None
    # Each span's first and last bar. Times without bars have none.
    first: Ints | None
    last: Ints | None
    bars: Ints | None
    bar_clock: tuple[str, Any] | None
    # In a panel, each span's position in `assets`.
    codes: Codes | None
    assets: Array | None

    def __post_init__(self) -> None:
        for values in vars(self).values():
            if isinstance(values, np.ndarray):
                values.flags.writeable = False

    def on_bars(self) -> Intervals:
        """The spans in bars, within each asset, which is how concurrency counts them."""
        if self.first is None or self.last is None:
            kind = "timestamps" if self.clock else "integers that look like dates or epoch times"
            raise ValueError(
                f"Counting bars between {kind} needs the index of the prices. Pass "
                "Spans(start, end, bars=close.index) or Spans.from_t1(t1, bars=close.index)."
            )
        return Intervals(self.first, self.last, self.codes)

    def in_time(self) -> Intervals:
        """The spans in time, across all assets, which is how purging and error bars see them."""
        return Intervals(self.start, self.end, None)

    def take(self, rows: Array | slice) -> Self:
        # Bar positions are often the very arrays of starts and ends.
        taken: dict[int, Any] = {id(None): None}
        fields = {field: getattr(self, field) for field in ROW_FIELDS}
        for values in fields.values():
            if id(values) not in taken:
                taken[id(values)] = np.ascontiguousarray(values[rows])
        return replace(self, **{field: taken[id(values)] for field, values in fields.items()})
