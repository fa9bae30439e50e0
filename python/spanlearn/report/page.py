"""A study as HTML, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from spanlearn.report import charts, words

_MEANINGS = {
    "MDI": "share of the impurity removed, in sample",
    "MDA": "drop in the purged score when shuffled",
    "SFI": "purged score alone",
}
# Every rule is scoped, because a notebook puts this into its own page.
_STYLE = """
.spanlearn { font: 15px/1.45 system-ui, sans-serif; max-width: 1200px; margin: auto; }
.spanlearn h2 { font-size: 1.1em; margin: 1.5em 0 .4em; }
.spanlearn p { margin: .3em 0; overflow-wrap: anywhere; }
.spanlearn .verdict { padding: .5em 1em; border-left: 4px solid #d55e00; background: #d55e0018; }
.spanlearn .verdict.good { border-color: #009e73; background: #009e7318; }
.spanlearn .pair { display: flex; flex-wrap: wrap; column-gap: 3em; }
.spanlearn .pair > section { flex: 1 1 min-content; min-width: min(440px, 100%); }
.spanlearn section { overflow-x: auto; }
.spanlearn table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.spanlearn th, .spanlearn td { padding: .2em .6em; border-bottom: 1px solid #8883; }
.spanlearn th { text-align: left; vertical-align: top; }
.spanlearn tbody th { font-weight: 400; vertical-align: middle; }
.spanlearn tbody th { white-space: pre-wrap; overflow-wrap: break-word; max-width: 22em; }
.spanlearn .passes { font-weight: 600; background: #009e7318; }
.spanlearn small { display: block; font-weight: 400; opacity: .7; }
.spanlearn td { text-align: right; white-space: nowrap; font-size: .9em; }
.spanlearn svg { display: block; }
.spanlearn .bar { width: 100px; height: 14px; }
.spanlearn .push { width: 120px; height: 36px; }
.spanlearn .chart { width: 100%; max-width: 620px; font-size: 12px; }
"""


def fragment(study: Any) -> str:
    verdict = "".join(f"<p>{escape(finding)}</p>" for finding in words.findings(study))
    parts = [
        f'<div class="verdict{" good" if study.beats_baseline else ""}">{verdict}</div>',
        _data(study),
        _pair(_evidence(study), _deciles(study)),
        _features(study),
        _pair(_effects(study), _folds(study)),
        _pair(_scores(study), _classes(study)),
    ]
    # The two "ignore" classes keep a notebook's MathJax away from dollar signs in names.
    opening = f'<div class="spanlearn tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>'
    return "\n".join([opening, *parts, "</div>"])


def document(body: str) -> str:
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>spanlearn study</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"></head>
<body style="margin: 1.5em">{body}</body></html>
"""


def _section(title: str, note: str, content: str) -> str:
    return f"<section><h2>{title}<small>{escape(note)}</small></h2>{content}</section>"


def _pair(*sections: str) -> str:
    return f'<div class="pair">{"".join(sections)}</div>'


def _table(
    headings: str, names: Iterable[Any], columns: list[list[str]], marked: Iterable[Any] = ()
) -> str:
    """The names are users' text, and everything else is HTML."""
    passed = set(marked)
    rows = (
        ('<tr class="passes">' if name in passed else "<tr>")
        + f"<th>{escape(str(name))}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        for name, *cells in zip(names, *columns, strict=True)
    )
    body = "\n".join(rows)
    return f"<table><thead><tr>{headings}</tr></thead><tbody>{body}</tbody></table>"


def _headings(*titles: str) -> str:
    return "".join(f"<th>{title}</th>" for title in titles)


def _data(study: Any) -> str:
    about, lines = study.about, []
    if about is not None:
        assets = "One asset" if about["assets"] == 1 else f"{about['assets']:,} assets"
        dates = f"from {charts.moment(about['start'])} to {charts.moment(about['end'])}"
        lines = [f"{about['model']}, on {study.n_folds} folds.", f"{assets}, {dates}."]
    if study.classes is not None:
        shares = (f"{share:.1%} are {name}" for name, share in study.classes["share"].items())
        lines[-1] += f" Of the labels, {', '.join(shares)}."
    content = "".join(f"<p>{escape(line)}</p>" for line in (*lines, words.overlap(study)))
    return _section("Model and data", "", content)


def _evidence(study: Any) -> str:
    if study.evidence is None:
        return ""
    note = (
        "The running total, in standard errors. A line that stops rising is an effect that faded. "
        "Chance alone mostly stays in the grey."
    )
    return _section("Evidence through time", note, charts.evidence(study.evidence))


def _deciles(study: Any) -> str:
    if study.deciles is None:
        return ""
    note = (
        f"The {study.about['outcome']} ± its standard error, from the lowest tenth of the "
        "out-of-fold forecasts to the highest."
    )
    return _section("Outcomes by decile of forecast", note, charts.deciles(study.deciles))


def _features(study: Any) -> str:
    rows = words.ranking(study)
    importance, headings, columns = study.importance.iloc[rows], "<th>Feature</th>", []
    for measure in importance.columns.unique(0):
        table, meaning, origin = importance[measure], _MEANINGS[measure], 0.0
        if measure == "SFI" and words.has_gain_alone(study):
            table, meaning = study.gain_alone.iloc[rows], "gain over the baseline, alone"
        elif measure == "SFI":
            origin = study.scores["mean"].get("baseline", 0.0)
        headings += f'<th colspan="2">{measure}<small>{meaning}</small></th>'
        columns += [charts.bars(table, origin), words.figures(table)]
        if "p_adjusted" in importance[measure]:
            headings += "<th>p<small>adjusted</small></th>"
            columns.append(list(map(escape, words.p_figures(importance[measure, "p_adjusted"]))))
    note = "Those that pass their own test are marked, and come first. The order is by MDA."
    return _section("Features", note, _table(headings, importance.index, columns, study.selected))


def _effects(study: Any) -> str:
    if study.effects is None:
        return ""
    note = (
        f"What each adds to the forecast {study.about['outcome']} on test rows (mean SHAP value), "
        "from the lowest fifth of its values to the highest."
    )
    columns = [charts.pushes(study.effects), [_push(row) for row in study.effects.to_numpy()]]
    table = _table(_headings("Feature", "Low to high", ""), study.effects.index, columns)
    return _section("Which way the selected features push", note, table)


def _push(fifths: Any) -> str:
    known = fifths[~np.isnan(fifths)]
    change = known[-1] - known[0] if len(known) else 0.0
    if not change or abs(change) < np.ptp(known) / 2:
        return "no single way"
    return f"higher pushes {'up' if change > 0 else 'down'}, by {abs(change):.2g}"


def _folds(study: Any) -> str:
    folds = study.folds
    if folds is None:
        return ""
    columns = [[escape(charts.moment(time)) for time in folds[name]] for name in ("start", "end")]
    columns.append([f"{count:,}" for count in folds["labels"]])
    columns += [[f"{value:.4f}" for value in folds[name]] for name in folds.columns[3:]]
    table = _table(_headings("Fold", *folds.columns.str.capitalize()), folds.index, columns)
    return _section("Each fold", f"The score is {study.scoring}.", table)


def _scores(study: Any) -> str:
    note = f"{study.scoring}: mean ± standard error over folds. Higher is better."
    names = study.scores.index.map(words.SCORE_NAMES)
    return _section("Scores", note, _table("", names, [words.figures(study.scores)]))


def _classes(study: Any) -> str:
    classes: pd.DataFrame | None = study.classes
    if classes is None:
        return ""
    shares = [f"{share:.1%}" for share in classes["share"]]
    figures = words.figures(classes.rename(columns={"correlation": "mean"}))
    table = _table(_headings("Class", "Share", "Correlation"), classes.index, [shares, figures])
    return _section("Each class", "How its forecasts go with its occurring.", table)
