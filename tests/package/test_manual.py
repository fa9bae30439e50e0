"""The code in the README, the docs and the examples runs."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import spanlearn as sl

ROOT = Path(__file__).parents[2]
CODE = {
    page: re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
TUTORIAL = ROOT / "docs/tutorial.md"


@pytest.fixture(autouse=True)
def _write_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(page):
    names = {}
    exec("\n".join(CODE[page]), names)
    return names


@pytest.mark.parametrize(
    "page", [page for page in CODE if CODE[page] and page != TUTORIAL], ids=lambda page: page.name
)
def test_pages_run(page):
    assert run(page)["sl"] is sl


def test_the_tutorial_finds_what_its_words_say():
    found = SimpleNamespace(**run(TUTORIAL))
    assert not found.study.beats_baseline
    assert len(found.study.selected) == 0
    model, always_long = found.result.summary().loc["sharpe"]
    assert 0.5 < model < always_long
    assert found.best.name == "high return_120"
    assert found.deflated < 0.95 < sl.probabilistic_sharpe_ratio(found.best)
    assert found.overfitting.probability < 0.25
    assert found.sharpe.median() < 0


def test_links_lead_somewhere():
    for page in CODE:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("online", "always calling up"),
        ("rare_classes", "RUSBoost"),
        ("meta_labelling", "the deflated test"),
    ],
)
def test_examples_run(name, finding, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]()
    assert finding in capsys.readouterr().out


def test_the_example_finds_what_the_readme_says(capsys):
    runpy.run_path(str(ROOT / "examples/study.py"))["main"]()
    real, rest = capsys.readouterr().out.split("RANDOM SIGNS")
    assert "beats the no-skill baseline (p < 0.0001)" in real
    assert "Features that pass their own test: return_1" in real
    assert "effective sample size" in real
    assert "does not beat" in rest
    assert "not worth trading" in rest
