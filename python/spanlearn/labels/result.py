"""Labels with their returns and spans."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._inputs.grid import Grid
from spanlearn._storage.stored import Stored
from spanlearn._types import Array
from spanlearn.labels.features import align_features
from spanlearn.spans.spans import Spans, between_bars

# In the order of the core's outcome codes.
_BARRIERS = pd.CategoricalDtype(["timeout", "take_profit", "stop_loss", "both", "delisted"])
TIMEOUT, TAKE_PROFIT, STOP_LOSS, BOTH, DELISTED = range(5)


@dataclass(frozen=True, eq=False, repr=False)
class Labels(Stored):
    """What `triple_barrier` and `trend_scanning` return: a label, return and span for each event.

    The rows are in order of time, and then of asset. Index the labels with a slice, a boolean
    mask or row positions to select the same rows from all of their parts.

    Parameters
    ----------
    y : Series of shape (n_labels,)
        The classes, indexed by the event's time, or by (time, asset) if there are several assets.
    returns : Series of shape (n_labels,)
        The position's return from its entry to its exit.
    barrier : Series of shape (n_labels,)
        Why each label ended: "take_profit", "stop_loss", "timeout", "both" for a bar that touched
        the two barriers, or "delisted" if the asset's prices stopped first.
    spans : Spans
        When each label starts and ends, with the bars and assets of the prices.
    t_values : Series of shape (n_labels,), optional
        The t-value of each trend, from `trend_scanning`. Other labels have None.

    Attributes
    ----------
    y, returns, barrier, spans, t_values
        The parameters above.

    See Also
    --------
    triple_barrier : Label events by the barrier that their price touches first.
    trend_scanning : Label events by the clearest trend that follows them.

    Examples
    --------
    >>> labels = sl.triple_barrier([100, 101, 99, 102], horizon=1)
    >>> labels[labels.y > 0].returns.round(2).to_dict()
    {0: 0.01, 2: 0.03}
    """

    y: pd.Series
    returns: pd.Series
    barrier: pd.Series
    spans: Spans
    t_values: pd.Series | None = None

    def align(self, features: Any) -> Any:
        """Take each label's row of the features, by its time and asset.

        Parameters
        ----------
        features : DataFrame or Series, from pandas or polars
            Rows in any order and any time unit or zone. Spare rows are dropped. The times, and
            the assets if there are several, may be in the index, in either order, or in columns.
            Features that have times alone are shared by all the assets, unless the columns are
            the assets, or (feature, asset) pairs; then each label takes its own asset's. Where
            bars share a time, that time's rows are matched to them from the last one back.

        Returns
        -------
        DataFrame of shape (n_labels, n_features), or Series
            A pandas table with the index of `y`, and without any columns of times and assets.
            It is a Series if the features are one, or have just a column for each asset.

        Raises
        ------
        ValueError
            If a label has no row of features. Missing values within a row are kept.

        Examples
        --------
        >>> close = pd.Series([100, 101, 99, 102], pd.date_range("2024-01-01", periods=4))
        >>> features = close.diff().to_frame("change")
        >>> sl.triple_barrier(close[1:], horizon=1).align(features[::-1])
                    change
        2024-01-02     1.0
        2024-01-03    -2.0
        """
        return align_features(features, "features", self.y.index, self.spans.arrays)

    def to_frame(self) -> pd.DataFrame:
        """Put the labels in one table.

        Returns
        -------
        DataFrame
            The columns `y`, `returns`, `barrier`, `start` and `end`, and `t_values` if there are
            any, with the index of `y`.

        Examples
        --------
        >>> sl.triple_barrier([100, 101, 99], horizon=1).to_frame().round(2)
           y  returns  barrier  start  end
        0  1     0.01  timeout      0    1
        1 -1    -0.02  timeout      1    2
        """
        parts = {"y": self.y, "returns": self.returns, "barrier": self.barrier}
        parts |= {"start": self.spans.start, "end": self.spans.end, "t_values": self.t_values}
        columns = {name: part.array for name, part in parts.items() if part is not None}
        return pd.DataFrame(columns, index=self.y.index)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Labels":
        if isinstance(rows, pd.Series) and rows.dtype.kind == "b":
            rows = align_features(rows, "mask", self.y.index, self.spans.arrays)
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows)
        return Labels(
            spans=self.spans[rows],
            y=self.y.iloc[rows],
            returns=self.returns.iloc[rows],
            barrier=self.barrier.iloc[rows],
            t_values=None if self.t_values is None else self.t_values.iloc[rows],
        )

    def __repr__(self) -> str:
        return f"Labels({self.y.value_counts().sort_index().to_dict()}, {self.spans!r})"


def make_labels(grid: Grid, found: Mapping[str, Any], y: Array) -> Labels:
    """Labels from the arrays that the core has found, and their classes."""
    index = grid.label(found["first"], found["asset"])
    barrier = pd.Categorical.from_codes(found["outcome"], dtype=_BARRIERS, validate=False)

    def series(values: Any, name: str) -> Any:
        return None if values is None else pd.Series(values, index, name=name, copy=False)

    return Labels(
        y=series(y.astype(np.int64), "y"),
        returns=series(found["returns"], "returns"),
        barrier=series(barrier, "barrier"),
        spans=between_bars(found["first"], found["last"], grid.times, found["asset"], grid.assets),
        t_values=series(found["t_values"], "t_values"),
    )


def signs(values: Array) -> Array:
    """-1, 0 or 1, in a byte each."""
    return (values > 0).view(np.int8) - (values < 0).view(np.int8)
