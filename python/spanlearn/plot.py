"""Plots. They need matplotlib, which the extra `plot` installs."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from spanlearn._docstrings import documented
from spanlearn._inputs.scalars import check_integer
from spanlearn.spans import overlap
from spanlearn.spans.spans import as_spans
from spanlearn.validation.base import ROLES, PurgedSplitter

__all__ = ["concurrency", "folds", "importance"]

_ROLE_COLOURS = ("#56b4e9", "#0b3d66", "#d55e00", "#f0e442", "#eeeeee")
_ROW_INCHES = 0.22
_LETTER_INCHES = 0.09
_MOST_PIXELS = 4000


@documented()
def importance(
    table: pd.DataFrame, *, top: int | None = None, origin: float = 0.0, ax: Axes | None = None
) -> Axes:
    """Draw a bar for each feature's `mean` with a whisker of its `stderr`, the largest first.

    Parameters
    ----------
    table : DataFrame
        The result of an importance function, or one measure of `Study.importance`.
    top : int, optional
        How many features to show. The default is all of them.
    origin : float, default=0.0
        Where the bars start. For SFI, pass the baseline score.
    %(ax)s

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from spanlearn import plot
    >>> table = pd.DataFrame({"mean": [0.2, 0.8], "stderr": [0.1, 0.1]}, ["a", "b"])
    >>> [label.get_text() for label in plot.importance(table).get_yticklabels()]
    ['b', 'a']
    """
    if not (isinstance(table, pd.DataFrame) and {"mean", "stderr"} <= set(table.columns)):
        raise TypeError('table needs the columns mean and stderr, as in study.importance["MDA"].')
    table = _top(table.sort_values("mean", ascending=False, kind="stable"), top)
    ax = ax or plt.subplots(figsize=_size(table, 5), layout="constrained")[1]
    _draw_bars(ax, table, origin)
    ax.set_xlabel("mean ± standard error")
    return ax


def _top(table: pd.DataFrame, top: int | None) -> pd.DataFrame:
    return table if top is None else table.head(check_integer(top, "top", 1))


def _size(table: pd.DataFrame, bar_inches: float) -> tuple[float, float]:
    longest = max((len(str(name)) for name in table.index), default=0)
    return bar_inches + _LETTER_INCHES * longest, 1.2 + _ROW_INCHES * len(table)


def _draw_bars(ax: Axes, table: pd.DataFrame, origin: float) -> None:
    rows, lengths = np.arange(len(table)), table["mean"].to_numpy() - origin
    whiskers = table["stderr"].replace(np.inf, 0.0)
    colours = np.where(lengths >= 0, "#56b4e9", "#e69f00").tolist()
    ax.barh(rows, lengths, left=origin, xerr=whiskers, color=colours, error_kw={"linewidth": 1})
    ax.axvline(origin, color="black", linewidth=0.8)
    ax.set_yticks(rows, [str(name) for name in table.index], parse_math=False, usetex=False)
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.use_sticky_edges = False


def side_by_side(ranked: pd.DataFrame, top: int | None, origins: dict[str, float]) -> Figure:
    """A panel for each measure of a study, for `Study.plot`."""
    table = _top(ranked, top)
    measures = table.columns.unique(0)
    figure, axes = plt.subplots(
        1, len(measures), figsize=_size(table, 9), sharey=True, layout="constrained"
    )
    for ax, measure in zip(axes, measures, strict=True):
        _draw_bars(ax, table[measure], origins.get(measure, 0.0))
        ax.set_title(f"{measure}, from the baseline" if measure in origins else measure)
    return figure


@documented()
def concurrency(spans: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the number of open labels over time.

    For a panel, that is the mean over the assets that have any.

    Parameters
    ----------
    %(spans)s
    %(ax)s

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from spanlearn import plot
    >>> plot.concurrency(sl.Spans([0, 2, 4], [2, 3, 5])).get_ylabel()
    'open labels'
    """
    counts, label = overlap.concurrency(spans), "open labels"
    if counts.ndim == 2:
        counts = counts.sum(axis=1) / (counts > 0).sum(axis=1).clip(lower=1)
        label += " per asset"
    ax = ax or plt.subplots(figsize=(9, 3), layout="constrained")[1]
    ax.plot(
        counts.index,
        counts.to_numpy(),
        drawstyle="steps-mid",
        color=_ROLE_COLOURS[1],
        linewidth=0.8,
    )
    ax.set(ylabel=label, xlabel="time" if isinstance(counts.index, pd.DatetimeIndex) else "bar")
    ax.set_ylim(bottom=0)
    return ax


@documented()
def folds(cv: PurgedSplitter, spans: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw each fold's training, tested, purged and embargoed rows, in order of start.

    Parameters
    ----------
    cv : PurgedKFold, CombinatorialPurgedKFold or PurgedWalkForward
        The splitter whose folds to draw.
    spans : Spans or Series, optional
        The labels' spans. The default is those that the splitter was built with.
    %(ax)s

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from spanlearn import plot
    >>> plot.folds(sl.PurgedKFold(), sl.Spans(range(100), range(5, 105))).get_ylabel()
    'fold'
    """
    if not isinstance(cv, PurgedSplitter):
        raise TypeError(f"cv must be one of spanlearn's splitters, not {cv!r}.")
    spans = as_spans(cv.spans if spans is None else spans)
    order = np.argsort(spans.arrays.start, kind="stable")
    pixels = np.linspace(0, len(spans), min(len(spans), _MOST_PIXELS), endpoint=False).astype(int)
    # Where rows share a pixel, the rarer roles, which come later, win.
    image = np.array([np.maximum.reduceat(roles[order], pixels) for roles in cv.roles(spans)])
    ax = ax or plt.subplots(figsize=(9, min(1.5 + 0.25 * len(image), 12)), layout="constrained")[1]
    ax.imshow(
        image,
        cmap=ListedColormap(_ROLE_COLOURS),
        vmin=-0.5,
        vmax=len(ROLES) - 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=(0, len(spans), len(image) - 0.5, -0.5),
    )
    ax.set(xlabel="rows, in order of start", ylabel="fold")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    patches = [Patch(color=_ROLE_COLOURS[role], label=ROLES[role]) for role in np.unique(image)]
    ax.legend(handles=patches, loc="lower left", bbox_to_anchor=(0, 1), ncols=5, frameon=False)
    return ax
