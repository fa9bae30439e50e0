"""Writes api.md from the docstrings. Usage: python docs/make_reference.py"""

import inspect
import re
from pathlib import Path
from typing import Any

import spanlearn
from spanlearn import datasets, plot

HEADER = """# API reference

Written from the docstrings by `docs/make_reference.py`. The examples assume
`import spanlearn as sl`, `import pandas as pd` and the names in `spanlearn.datasets`.

`random_state`, `n_jobs`, `verbose`, `sample_weight`, `class_weight`, `scoring` and `cv` mean what
they do in scikit-learn.
"""


def signature(name: str, item: Any) -> str:
    if isinstance(item, property):
        return name
    parameters = inspect.signature(item).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(plain)}"


def members(cls: type) -> list[str]:
    lines = []
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else member
        is_ours = str(getattr(function, "__module__", "")).startswith("spanlearn")
        if is_ours and not name.startswith("_") and member.__doc__:
            summary = inspect.cleandoc(member.__doc__).splitlines()[0]
            lines.append(f"- `{signature(name, member)}`: {summary}")
    return lines


def entry(name: str, item: Any) -> str:
    summary, *sections = re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(item.__doc__))
    parts = [f"## {name}", f"`{signature(name, item)}`", summary]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        parts.append(
            f"```pycon\n{body}\n```" if title == "Examples" else f"{title}:\n\n```text\n{body}\n```"
        )
    if inspect.isclass(item):
        parts.append("\n".join(members(item)))
    return "\n\n".join(filter(None, parts)) + "\n"


def render() -> str:
    entries = [HEADER]
    for prefix, module in (("", spanlearn), ("datasets.", datasets), ("plot.", plot)):
        for name in module.__all__:
            item = getattr(module, name)
            if inspect.isclass(item) or inspect.isfunction(item):
                entries.append(entry(prefix + name, item))
    return "\n".join(entries)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(render(), encoding="utf-8")
