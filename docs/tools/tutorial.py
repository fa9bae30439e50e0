"""Runs the tutorial, and writes what its code prints and draws back into the docs.

Usage: python -m docs.tools.tutorial [--check]

A text block straight after a block of code holds what that code prints, and a picture after those
is the figure that it draws. With --check, nothing is written, and anything out of date is an error.
"""

import contextlib
import difflib
import io
import re
import sys
import zlib
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from docs.tools.drawing import draw_spans

DOCS = Path(__file__).parents[1]
_STEP = re.compile(
    r"```python\n(?P<code>.*?)```\n(?:\n```text\n.*?```\n)?"
    r"(?P<link>\n!\[[^]]*]\((?P<picture>[^)]+)\)\n)?",
    re.DOTALL,
)


def run(page: str) -> tuple[str, dict[str, Figure]]:
    """The page with fresh outputs, and its figures by file name."""
    names: dict[str, Any] = {}
    figures = {}

    def refresh(step: re.Match[str]) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(step["code"], names)
        if step["picture"]:
            figures[step["picture"]] = plt.gcf()
        plt.close("all")
        text = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        output = f"\n```text\n{text}```\n" if text else ""
        return f"```python\n{step['code']}```\n{output}{step['link'] or ''}"

    return _STEP.sub(refresh, page), figures


def fingerprint(figure: Figure) -> str:
    """A checksum of what is plotted. Pixels would change with the version of matplotlib."""
    words, numbers = [], []
    for ax in figure.axes:
        words += [ax.get_title(), ax.get_xlabel(), ax.get_ylabel()]
        words += [text.get_text() for text in ax.texts]
        numbers += [line.get_xydata() for line in ax.lines]
        numbers += [patch.get_bbox().bounds for patch in ax.patches]
        numbers += [image.get_array() for image in ax.images]
    rounded = [(np.round(values, 3) + 0.0).tolist() for values in numbers]
    return str(zlib.crc32(repr((words, rounded)).encode()))


def main(check: bool) -> None:
    plt.switch_backend("Agg")
    path = DOCS / "tutorial.md"
    old = path.read_text(encoding="utf-8")
    new, figures = run(old)
    figures["pictures/spans.png"] = draw_spans()
    if check:
        stale = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))
        for name, figure in figures.items():
            with Image.open(DOCS / name) as picture:
                stale += [name] if picture.info.get("Comment") != fingerprint(figure) else []
        if stale:
            sys.exit("\n".join([*stale, "The tutorial is out of date. Run: make tutorial"]))
        return
    path.write_text(new, encoding="utf-8")
    for name, figure in figures.items():
        figure.savefig(DOCS / name, dpi=110, metadata={"Comment": fingerprint(figure)})


if __name__ == "__main__":
    main(check="--check" in sys.argv)
