"""When each label starts and ends."""

import zlib
from typing import Any, Self

import numpy as np
import pandas as pd

from spanlearn._core import locate
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import (
    check_length,
    count_rows,
    factorize,
    refuse_rows,
)
from spanlearn._inputs.times import clock_of, from_ticks, is_dated, on_one_clock, read_times, ticks
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Codes, Ints, State
from spanlearn.spans.arrays import ROW_FIELDS, SpanArrays


class Spans(Stored):
    """The closed span of each label, from the bar of its features to the bar of its outcome.

    Rows may come in any order and may tie. Spans never change, and are indexed like an array.

    Parameters
    ----------
    start, end : integers or timestamps
        Integers are bar positions, unless `bars` holds integers too; then they are looked up in it.
    bars : index, optional
        The index of the prices. Counting bars between timestamps needs it; splitting does not.
    asset : labels, optional
        Each row's asset. Concurrency is then counted within each asset.

    Examples
    --------
    >>> spans = sl.Spans([0, 2, 4], [2, 3, 5])
    >>> spans[1:].to_frame()
       start  end
    0      2    3
    1      4    5
    """

    arrays: SpanArrays

    def __init__(self, start: Any, end: Any, *, bars: Any = None, asset: Any = None) -> None:
        start, end = read_times(start, "start"), read_times(end, "end")
        check_length(len(end), "end", len(start), "start")
        if start.empty:
            raise ValueError("There are no spans: start and end are empty.")
        start, end = on_one_clock(start=start, end=end)
        if bars is not None:
            bars = read_times(bars, "bars")
            if is_dated(start):
                start, end, bars = on_one_clock(start=start, end=end, bars=bars)
            bars = bars if bars.is_monotonic_increasing else bars.sort_values()
        starts, ends = ticks(start).copy(), ticks(end).copy()
        refuse_rows(ends < starts, "A span ends before it starts", "Swap or drop those rows.")
        positions: tuple[Ints | None, Ints | None]
        if bars is not None and is_dated(bars) == is_dated(start):
            positions = _locate(starts, ends, ticks(bars))
        elif is_dated(start):
            positions = None, None
        else:
            positions = _check_positions(starts, ends, bars)
        codes, assets = _read_assets(asset, len(starts))
        self.arrays = SpanArrays(
            start=starts,
            end=ends,
            clock=clock_of(start),
            first=positions[0],
            last=positions[1],
            bars=None if bars is None else ticks(bars).copy(),
            bar_clock=None if bars is None else clock_of(bars),
            codes=codes,
            assets=assets,
        )

    @classmethod
    def from_t1(cls, t1: pd.Series, *, bars: Any = None, asset: Any = None) -> Self:
        """Spans from a Series of ends, indexed by start or by (start, asset)."""
        if not isinstance(t1, pd.Series):
            raise TypeError(
                f"Expected Spans or a t1 Series of ends indexed by start, not {type(t1).__name__}. "
                "Build them with spanlearn.Spans(start, end)."
            )
        start = t1.index
        if start.nlevels == 2:
            level = int(is_dated(start.levels[1]) or start.levels[0].inferred_type == "string")
            asset = start.get_level_values(1 - level) if asset is None else asset
            start = start.get_level_values(level)
        return cls(start, t1, bars=bars, asset=asset)

    @property
    def start(self) -> pd.Index:
        """Each label's start."""
        return from_ticks(self.arrays.start.copy(), self.arrays.clock)

    @property
    def end(self) -> pd.Index:
        """Each label's end."""
        return from_ticks(self.arrays.end.copy(), self.arrays.clock)

    @property
    def bars(self) -> pd.Index | None:
        """The bars, in order, if they are known."""
        return (
            None
            if self.arrays.bars is None
            else from_ticks(self.arrays.bars.copy(), self.arrays.bar_clock)
        )

    @property
    def asset(self) -> pd.Index | None:
        """Each label's asset, in a panel."""
        return (
            None if self.arrays.assets is None else pd.Index(self.arrays.assets[self.arrays.codes])
        )

    @property
    def shape(self) -> tuple[int]:
        """`(len(self),)`, by which scikit-learn knows to slice the spans."""
        return (len(self),)

    def to_frame(self) -> pd.DataFrame:
        """The columns `start` and `end`, and `asset` in a panel."""
        frame = pd.DataFrame({"start": self.start, "end": self.end})
        return frame if self.arrays.assets is None else frame.assign(asset=self.asset)

    def __len__(self) -> int:
        return len(self.arrays.start)

    def __getitem__(self, rows: Any) -> Any:
        """The chosen rows, as Spans. A single position gives the pair (start, end)."""
        if isinstance(rows, tuple) and len(rows) == 2 and rows[1] is Ellipsis:
            rows = rows[0]
        if not isinstance(rows, slice):
            if isinstance(rows, pd.Series) and rows.dtype.kind == "b":
                check_rows(self, mask=rows)
            rows = np.asarray(rows)
            if rows.ndim == 0 and rows.dtype.kind in "iu":
                return tuple(
                    from_ticks(
                        np.array([self.arrays.start[rows], self.arrays.end[rows]]),
                        self.arrays.clock,
                    )
                )
            if rows.ndim != 1:
                raise IndexError("Index spans with a slice, a boolean mask or row positions.")
            rows = rows if rows.size else rows.astype(np.intp)
        chosen = object.__new__(type(self))
        chosen.arrays = self.arrays.take(rows)
        return chosen

    def __repr__(self) -> str:
        if not len(self):
            return "Spans(0 labels)"
        first, last = from_ticks(
            np.array([self.arrays.start.min(), self.arrays.end.max()]), self.arrays.clock
        )
        assets = "" if self.arrays.assets is None else f", {len(self.arrays.assets):,} assets"
        return f"Spans({len(self):,} labels{assets}, from {first} to {last})"

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __getstate__(self) -> State:
        state = super().__getstate__()
        fields = vars(state.pop("arrays"))
        return {**state, **fields, "checksum": _checksum(fields)}

    def __setstate__(self, state: State) -> None:
        fields = self._restore(state)
        if fields.pop("checksum", None) != _checksum(fields):
            raise ValueError("The stored spans are damaged. Load another copy.")
        for field in ROW_FIELDS:
            if fields[field] is not None:
                # joblib can map arrays from disk at any offset.
                fields[field] = np.require(fields[field], requirements="A")
        self.arrays = SpanArrays(**fields)


def _checksum(fields: State) -> int:
    checksum = 0
    for values in map(fields.get, (*ROW_FIELDS, "bars")):
        checksum = checksum if values is None else zlib.crc32(values, checksum)
    return checksum


def between_bars(
    first: Ints, last: Ints, bars: pd.Index, codes: Codes, assets: pd.Index | None
) -> Spans:
    """Spans from positions that are known to be sound. They tell apart bars of equal time."""
    spans, times = object.__new__(Spans), ticks(bars)
    spans.arrays = SpanArrays(
        start=times[first],
        end=times[last],
        clock=clock_of(bars),
        first=first,
        last=last,
        bars=times.copy(),
        bar_clock=clock_of(bars),
        codes=None if assets is None else codes,
        assets=None if assets is None else assets.to_numpy(copy=True),
    )
    return spans


def _locate(starts: Ints, ends: Ints, bars: Ints) -> tuple[Ints, Ints]:
    first, last = locate(starts, ends, bars)
    refuse_rows(last < first, "A span covers no bar", "Pass the whole price index as bars.")
    return first, last


def _check_positions(starts: Ints, ends: Ints, bars: pd.Index | None) -> tuple[Ints, Ints]:
    refuse_rows(starts < 0, "A bar position is negative", "Count bars from 0.")
    if bars is not None:
        refuse_rows(ends >= len(bars), "A span ends after the last bar", "Pass all the bars.")
    return starts, ends


def _read_assets(asset: Any, n_rows: int) -> tuple[Codes | None, Array | None]:
    if asset is None:
        return None, None
    if len(np.shape(asset)) != 1:
        raise TypeError("asset must be one column, with a name for each row.")
    codes, names = factorize(asset)
    check_length(len(codes), "asset", n_rows, "start")
    refuse_rows(codes < 0, "asset is missing", "Drop those rows, or name their asset.")
    return codes.astype(np.uint32), np.asarray(names)


def as_spans(spans: Any) -> Spans:
    """Spans, from Spans or a t1 Series."""
    if spans is None:
        raise ValueError(
            "This needs the labels' spans. Pass spans=labels.spans, spans=Spans(start, end) or a "
            "t1 Series. Inside scikit-learn, give a splitter its spans when you build it, as in "
            "PurgedKFold(spans=spans), and an estimator as a fit parameter; or turn on "
            "sklearn.set_config(enable_metadata_routing=True) and pass spans= once."
        )
    spans = spans if isinstance(spans, Spans) else Spans.from_t1(spans)
    if not len(spans):
        raise ValueError("There are no spans: the selection is empty.")
    return spans


def spans_of(X: Any, spans: Any, **others: Any) -> Spans:
    """Spans whose rows line up with those of X, and of the other inputs that are named."""
    checked = as_spans(spans)
    check_length(len(checked), "spans", count_rows(X))
    check_rows(checked, X=X, **others)
    return checked
