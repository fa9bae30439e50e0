"""Small charts as inline SVG, so that the page needs no plotting library."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from spanlearn._types import Floats

RISE, FALL = "#56b4e9", "#e69f00"
LINE_COLOURS = {"overall": "#0072b2", "within dates": "#009e73"}
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 510, 10, 200


def moment(time: Any) -> str:
    return str(time).removesuffix(" 00:00:00")


def bars(table: pd.DataFrame, origin: float) -> list[str]:
    """A bar from the origin with an error whisker for each row, all on one scale."""
    mean = table["mean"].fillna(origin).to_numpy()
    stderr = np.nan_to_num(table["stderr"].to_numpy(), posinf=0.0)
    points = np.array([np.full(len(mean), origin), mean, mean - stderr, mean + stderr])
    return [
        f'<svg class="bar" aria-hidden="true"><rect x="{min(zero, end):.1f}" y="2" '
        f'width="{abs(end - zero):.1f}" height="10" fill="{RISE if end >= zero else FALL}"/>'
        f'<path d="M{low:.1f} 7H{high:.1f}M{zero:.1f} 0V14" stroke="currentColor"/></svg>'
        for zero, end, low, high in _scale(points, points, 1, 99).T
    ]


def pushes(effects: pd.DataFrame) -> list[str]:
    """For each row, a column up or down for each of its entries, all on one scale."""
    values = effects.fillna(0.0).to_numpy()
    heights = 17 * values / (np.abs(values).max() or 1.0)
    return [
        '<svg class="push" aria-hidden="true">'
        + "".join(
            f'<rect x="{2 + 24 * place}" y="{18 - max(height, 0):.1f}" width="20" '
            f'height="{abs(height):.1f}" fill="{RISE if height >= 0 else FALL}"/>'
            for place, height in enumerate(row)
        )
        + '<path d="M0 18H120" stroke="currentColor"/></svg>'
        for row in heights
    ]


def evidence(curves: pd.DataFrame) -> str:
    """The running totals, over a band that chance seldom leaves."""
    times = curves.index.asi8 if isinstance(curves.index, pd.DatetimeIndex) else curves.index
    x = _scale(np.asarray(times, dtype=float), np.asarray(times, dtype=float), _LEFT, _RIGHT)
    chance = curves["chance"].to_numpy()
    extent = np.r_[curves.to_numpy().ravel(), -chance]

    def points(x: Floats, values: Floats) -> str:
        y = _scale(values, extent, _BOTTOM, _TOP)
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True))

    band = points(np.r_[x, x[::-1]], np.r_[chance, -chance[::-1]])
    marks = [f'<polygon points="{band}" fill="#8883"/>']
    for place, name in enumerate(curves.columns.drop("chance")):
        colour, line = LINE_COLOURS[name], points(x, curves[name].to_numpy())
        marks.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        marks.append(f'<text x="{_LEFT + 8}" y="{24 + 16 * place}" fill="{colour}">{name}</text>')
    middle = len(x) // 2
    for row, anchor in ((0, "start"), (middle, "middle"), (-1, "end")):
        marks.append(_text(x[row], _BOTTOM + 18, moment(curves.index[row]), anchor))
    return _chart("The evidence through time", extent, marks)


def deciles(table: pd.DataFrame) -> str:
    mean = table["mean"].to_numpy()
    stderr = np.nan_to_num(table["stderr"].to_numpy(), posinf=0.0)
    points = np.array([mean, mean - stderr, mean + stderr])
    x = _scale(table.index.to_numpy(float), np.array([0.5, 10.5]), _LEFT, _RIGHT)
    marks = [
        f'<path d="M{at:.1f} {low:.1f}V{high:.1f}" stroke="currentColor"/>'
        f'<circle cx="{at:.1f}" cy="{middle:.1f}" r="4" fill="{LINE_COLOURS["overall"]}"/>'
        + _text(at, _BOTTOM + 18, decile, "middle")
        for decile, at, middle, low, high in zip(
            table.index, x, *_scale(points, points, _BOTTOM, _TOP), strict=True
        )
    ]
    return _chart("Outcomes by decile of forecast", points, marks)


def _scale(values: Floats, extent: Floats, start: float, end: float) -> Floats:
    return start + (end - start) * (values - extent.min()) / (np.ptp(extent) or 1.0)


def _text(x: float, y: float, text: Any, anchor: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="currentColor">{escape(str(text))}</text>'


def _chart(title: str, extent: Floats, marks: list[str]) -> str:
    """The marks over grid lines at round values."""
    low, high = extent.min(), extent.max()
    rough = (high - low) / 6 or 1.0
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
    grid = [
        f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="#8884"/>'
        + _text(_LEFT - 6, y + 4, f"{tick:.6g}", "end")
        for tick, y in zip(ticks, _scale(ticks, extent, _BOTTOM, _TOP), strict=True)
    ]
    content = "".join(grid + marks)
    return (
        f'<svg class="chart" viewBox="0 0 520 226" role="img" aria-label="{title}">{content}</svg>'
    )
