"""The code in the README, the docs and the examples runs."""

import re
import runpy
from pathlib import Path

import pytest

import spanlearn as sl

ROOT = Path(__file__).parents[2]
CODE = {
    page: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


@pytest.mark.parametrize("page", [page for page in CODE if CODE[page]], ids=lambda page: page.name)
def test_pages_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(CODE[page]), names)
    assert names["sl"] is sl


def test_links_lead_somewhere():
    for page in CODE:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("study", "effective sample size"),
        ("online", "always calling up"),
        ("rare_classes", "RUSBoost"),
    ],
)
def test_examples_run(name, finding, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]()
    assert finding in capsys.readouterr().out
