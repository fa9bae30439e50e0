"""A study as HTML, with no script and nothing to fetch."""

from html import escape

import numpy as np
import pandas as pd

SCORE_NAMES = {
    "purged": "purged folds",
    "shuffled": "shuffled k-fold (leaks)",
    "baseline": "no-skill baseline",
    "gain": "purged minus baseline",
}
_MEANINGS = {
    "MDI": "share of the impurity removed, in sample",
    "MDA": "drop in the purged score when shuffled",
    "SFI": "purged score alone; bars start at the baseline",
}
# Every rule is scoped, because a notebook puts this into its own page.
_STYLE = """
.spanlearn { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: auto; }
.spanlearn h2 { font-size: 1.1em; margin: 1.5em 0 .4em; }
.spanlearn .verdict { padding: .7em 1em; border-left: 4px solid #d55e00; background: #d55e0018; }
.spanlearn .verdict.good { border-color: #009e73; background: #009e7318; }
.spanlearn .wide { overflow-x: auto; }
.spanlearn .wide table { width: 100%; }
.spanlearn table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.spanlearn th, .spanlearn td { padding: .2em .6em; border-bottom: 1px solid #8883; }
.spanlearn th { text-align: left; vertical-align: top; }
.spanlearn tbody th { font-weight: 400; min-width: 9em; }
.spanlearn tbody th { white-space: pre-wrap; overflow-wrap: anywhere; }
.spanlearn small { display: block; font-weight: 400; opacity: .7; }
.spanlearn td { text-align: right; white-space: nowrap; font-size: .9em; }
.spanlearn svg { display: block; width: 130px; height: 14px; }
"""


def figures(table: pd.DataFrame) -> list[str]:
    return [f"{mean:.4f} ± {stderr:.4f}" for mean, stderr in table.to_numpy()]


def _bars(table: pd.DataFrame, origin: float) -> list[str]:
    """A bar from the origin with an error whisker for each row, all on one scale."""
    mean, stderr = table.to_numpy().T
    stderr = np.where(np.isfinite(stderr), stderr, 0.0)
    points = np.array([np.full(len(mean), origin), mean, mean - stderr, mean + stderr])
    points = 1 + 128 * (points - points.min()) / (np.ptp(points) or 1.0)
    return [
        f'<svg aria-hidden="true"><rect x="{min(zero, end):.1f}" y="2" '
        f'width="{abs(end - zero):.1f}" height="10" '
        f'fill="{"#56b4e9" if end >= zero else "#e69f00"}"/>'
        f'<path d="M{low:.1f} 7H{high:.1f}M{zero:.1f} 0V14" stroke="currentColor"/></svg>'
        for zero, end, low, high in points.T
    ]


def _rows(names: pd.Index, columns: list[list[str]]) -> str:
    rows = (
        f"<tr><th>{escape(str(name))}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        for name, *cells in zip(names, *columns, strict=True)
    )
    return "<tbody>" + "\n".join(rows) + "</tbody>"


def fragment(
    verdict: str,
    is_good: bool,
    overlap: str,
    scoring: str,
    scores: pd.DataFrame,
    importance: pd.DataFrame,
) -> str:
    headings, columns = "", []
    for measure in importance.columns.unique(0):
        origin = scores.loc["baseline", "mean"] if measure == "SFI" else 0.0
        headings += f'<th colspan="2">{measure}<small>{_MEANINGS[measure]}</small></th>'
        columns += [_bars(importance[measure], origin), figures(importance[measure])]
    # The two "ignore" classes keep a notebook's MathJax away from dollar signs in names.
    return f"""<div class="spanlearn tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>
<p class="verdict{" good" if is_good else ""}">{escape(verdict)}</p>
<h2>Overlap</h2><p>{escape(overlap)}</p>
<h2>Scores<small>{escape(scoring)}: mean ± standard error over folds. Higher is better.</small></h2>
<table>{_rows(scores.index.map(SCORE_NAMES), [figures(scores)])}</table>
<h2>Importance<small>In order of MDA.</small></h2>
<div class="wide"><table><thead><tr><th>Feature</th>{headings}</tr></thead>
{_rows(importance.index, columns)}</table></div></div>"""


def document(body: str) -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>spanlearn study</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"></head>
<body style="margin: 1.5em">{body}</body></html>
"""
