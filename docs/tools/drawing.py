"""The drawing that opens the tutorial. A real splitter decides which label gets which colour."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import spanlearn as sl

_EMBARGO = 5
_ROLES = {
    "train": ("#56b4e9", "used for training"),
    "test": ("#0b3d66", "tested"),
    "purged": ("#d55e00", "purged: overlaps a tested label"),
    "embargoed": ("#e6c700", "embargoed: starts too soon after"),
}


def _trains(spans: sl.Spans, embargo: int) -> tuple[np.ndarray, np.ndarray]:
    return list(sl.PurgedKFold(5, embargo=embargo).split(spans, spans=spans))[2]


def draw_spans() -> Figure:
    start = 3 * np.arange(15)
    end = start + np.array([7, 6, 8, 5, 7, 8, 7, 6, 7, 5, 8, 6, 7, 5, 6])
    spans = sl.Spans(start, end)
    train, test = _trains(spans, _EMBARGO)
    roles = np.full(len(spans), "purged", dtype=object)
    roles[_trains(spans, 0)[0]], roles[train], roles[test] = "embargoed", "train", "test"

    figure, ax = plt.subplots(figsize=(9, 4.8), layout="constrained")
    opens, closes = start[test].min(), end[test].max()
    for left, width, role, name in (
        (opens, closes - opens, "test", "test period"),
        (closes, _EMBARGO, "embargoed", "embargo"),
    ):
        ax.add_patch(Rectangle((left, -3), width, 19, color=_ROLES[role][0], alpha=0.14, lw=0))
        ax.text(left + width / 2, -2.2, name, ha="center", va="center")
    for role, (colour, meaning) in _ROLES.items():
        rows = np.flatnonzero(roles == role)
        ax.barh(rows, (end - start)[rows], 0.55, start[rows], color=colour, label=meaning)

    arrow = {"arrowstyle": "->", "linewidth": 0.8}
    for words, point, place in (
        ("a span starts when its\nfeatures are known", (start[0], -0.3), (-0.5, -1.5)),
        ("and ends when its\noutcome is known", (end[0], 0), (end[0] + 3, 0.3)),
        ("neighbours overlap: the same\nprice moves decide both labels", (10, 3.3), (-0.5, 7)),
    ):
        ax.annotate(words, point, place, arrowprops=arrow, fontsize=9)
    ax.set(xlim=(-1, 49), ylim=(15, -3), xlabel="time, in bars", ylabel="labels", yticks=[])
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.legend(loc="lower left", frameon=False)
    return figure
