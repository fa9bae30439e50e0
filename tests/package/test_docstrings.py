"""Every example in a docstring runs, and every public name is in the reference."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import spanlearn as sl
from docs.tools.public import public_members, public_names

NAMES = {"np": np, "pd": pd, "sl": sl} | {n: getattr(sl.datasets, n) for n in sl.datasets.__all__}


def examples():
    """One name for each text. A search by module misses the classes, which claim `spanlearn`."""
    texts = {name: item.__doc__ for name, item in (public_names() | public_members()).items()}
    for module in pkgutil.walk_packages(sl.__path__, "spanlearn."):
        found = doctest.DocTestFinder().find(importlib.import_module(module.name))
        texts |= {test.name: test.docstring for test in found}
    names = {inspect.cleandoc(text or ""): name for name, text in reversed(texts.items())}
    return [pytest.param(name, text, id=name) for text, name in names.items() if ">>>" in text]


@pytest.mark.parametrize(("name", "text"), examples())
def test_examples_print_what_they_show(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test, report = doctest.DocTestParser().get_doctest(text, NAMES, name, None, 0), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append).failed, "".join(report)


def test_the_reference_lists_every_public_name():
    page = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
    listed = [f"spanlearn.{name}" for name in re.findall(r"(?m)^   (\w[\w.]*)$", page)]
    assert sorted(listed) == sorted(public_names())
