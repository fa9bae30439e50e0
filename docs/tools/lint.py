"""Checks that every public docstring is complete. Usage: python -m docs.tools.lint"""

import dataclasses
import inspect
import sys
from typing import Any

from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

from docs.tools.public import public_members, public_names

# numpydoc's codes. Everything has a summary, and its sections are known and in order.
_ALWAYS = {"GL06", "GL07", "GL08", "SS01", "SS03"}
# What is called also explains each parameter and its result, and has an example.
_IF_CALLED = {"PR01", "PR02", "PR03", "PR04", "PR07", "PR10", "RT01", "RT03", "YD01", "EX01"}


def faults(name: str, item: Any) -> list[str]:
    checks = _ALWAYS | _IF_CALLED if inspect.isroutine(item) or inspect.isclass(item) else _ALWAYS
    sections = NumpyDocString(inspect.getdoc(item) or "")
    # What returns an iterator may say what that yields.
    if sections["Yields"]:
        checks = checks - {"RT01"}
    # Users read a result and never build one, so its fields may stand under Attributes.
    attributes = {part for entry in sections["Attributes"] for part in entry.name.split(", ")}
    if dataclasses.is_dataclass(item) and attributes >= {f.name for f in dataclasses.fields(item)}:
        checks = checks - {"PR01"}
    return [f"{name}: {fault}" for code, fault in validate(name)["errors"] if code in checks]


if __name__ == "__main__":
    items = public_names() | public_members()
    sys.exit("\n".join(fault for pair in items.items() for fault in faults(*pair)) or None)
