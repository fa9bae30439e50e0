"""When each label starts and ends."""

import zlib
from typing import Any, Self

import numpy as np
import pandas as pd

from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import check_length, count_rows, factorize, refuse_rows
from spanlearn._inputs.times import clock_of, from_ticks, is_dated, on_one_clock, read_times, ticks
from spanlearn._storage.stored import Stored
from spanlearn._types import Array, Codes, Ints, State
from spanlearn.spans.arrays import ROW_FIELDS, SpanArrays
from spanlearn.spans.bars import check_positions, locate_times, read_bars, start_level


class Spans(Stored):
    """The closed span of each label, from the bar of its features to the bar of its outcome.

    Rows may come in any order and may tie. Spans never change, and are indexed like an array.

    Parameters
    ----------
    start : integers or timestamps of shape (n_labels,)
        When each label's features are known. Integers are bar positions, counted from 0, unless
        `bars` holds integers too; then they are looked up in it.
    end : integers or timestamps of shape (n_labels,)
        When each label's outcome is known.
    bars : index, optional
        The index of the prices, which must reach over all the spans. Counting bars needs it if
        the spans are timestamps, or integer dates such as 20240131. Splitting does not.
    asset : array of shape (n_labels,), optional
        Each label's asset. Concurrency is then counted within each asset.

    See Also
    --------
    triple_barrier : Makes labels together with their spans.

    Examples
    --------
    >>> spans = sl.Spans([0, 2, 4], [2, 3, 5])
    >>> len(spans[1:]), spans[0]
    (2, (0, 2))
    """

    arrays: SpanArrays

    def __init__(self, start: Any, end: Any, *, bars: Any = None, asset: Any = None) -> None:
        start, end = read_times(start, "start"), read_times(end, "end")
        check_length(len(end), "end", len(start), "start")
        if start.empty:
            raise ValueError("There are no spans: start and end are empty.")
        start, end = on_one_clock(start=start, end=end)
        codes, assets = _read_assets(asset, len(start))
        if bars is not None:
            bars = read_bars(bars, start, is_panel=assets is not None and len(assets) > 1)
            if is_dated(start):
                start, end, bars = on_one_clock(start=start, end=end, bars=bars)
        starts, ends = ticks(start).copy(), ticks(end).copy()
        refuse_rows(ends < starts, "A span ends before it starts", "Swap or drop those rows.")
        first, last = None, None
        if bars is not None and is_dated(bars) == is_dated(start):
            fix = "Pass the whole price index as bars."
            first, last = locate_times(
                starts, ends, ticks(bars), clock_of(bars), name="the bars", fix=fix
            )
        elif not is_dated(start) and check_positions(starts, ends, bars):
            first, last = starts, ends
        self.arrays = SpanArrays(
            start=starts,
            end=ends,
            clock=clock_of(start),
            first=first,
            last=last,
            bars=None if bars is None else ticks(bars).copy(),
            bar_clock=None if bars is None else clock_of(bars),
            codes=codes,
            assets=assets,
        )

    @classmethod
    def from_t1(cls, t1: pd.Series, *, bars: Any = None, asset: Any = None) -> Self:
        """Make spans from a Series of ends that is indexed by the starts.

        Parameters
        ----------
        t1 : Series of shape (n_labels,)
            The ends, indexed by start, or by start and asset in either order.
        bars : index, optional
            The index of the prices, as for `Spans`.
        asset : array of shape (n_labels,), optional
            Each label's asset, in place of any in the index.

        Returns
        -------
        Spans
            One for each row of `t1`.

        Examples
        --------
        >>> sl.Spans.from_t1(pd.Series([2, 3, 5], index=[0, 2, 4]))
        Spans(3 labels, from 0 to 5)
        """
        if not isinstance(t1, pd.Series):
            raise TypeError(
                f"Expected Spans or a t1 Series of ends indexed by start, not {type(t1).__name__}. "
                "Build them with spanlearn.Spans(start, end)."
            )
        start = t1.index
        if start.nlevels > 1:
            level = start_level(t1)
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
        """The bars, in order, or None if they are not known."""
        bars = self.arrays.bars
        return None if bars is None else from_ticks(bars.copy(), self.arrays.bar_clock)

    @property
    def asset(self) -> pd.Index | None:
        """Each label's asset, or None if the spans name no assets."""
        assets = self.arrays.assets
        return None if assets is None else pd.Index(assets[self.arrays.codes])

    @property
    def shape(self) -> tuple[int]:
        """The number of labels as a tuple, by which scikit-learn knows to slice the spans."""
        return (len(self),)

    def to_frame(self) -> pd.DataFrame:
        """Put the spans in a table.

        Returns
        -------
        DataFrame
            The columns `start` and `end`, and `asset` if the spans name assets.

        Examples
        --------
        >>> sl.Spans([2, 4], [3, 5]).to_frame()
           start  end
        0      2    3
        1      4    5
        """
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
                ends = np.array([self.arrays.start[rows], self.arrays.end[rows]])
                return tuple(from_ticks(ends, self.arrays.clock))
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
        fields = dict(vars(state.pop("arrays")))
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
    """Spans from sound positions, one for each event in order. They tell apart tied bars."""
    spans, times = object.__new__(Spans), ticks(bars).copy()
    if isinstance(bars, pd.RangeIndex) and (bars.start, bars.step) == (0, 1):
        start, end = first, last
    elif assets is None and first[-1] - first[0] == len(first) - 1:
        start, end = times[first[0] : first[-1] + 1], times.take(last)
    else:
        start, end = times.take(first), times.take(last)
    spans.arrays = SpanArrays(
        start=start,
        end=end,
        clock=clock_of(bars),
        first=first,
        last=last,
        bars=times,
        bar_clock=clock_of(bars),
        codes=None if assets is None else codes,
        assets=None if assets is None else assets.to_numpy(copy=True),
    )
    return spans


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
