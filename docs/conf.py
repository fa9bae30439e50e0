"""Sphinx's settings. `make docs` builds the site."""

import sys
from pathlib import Path
from typing import Any

import spanlearn

sys.path.append(str(Path(__file__).parents[1]))
from docs.tools.public import is_ours

project = "spanlearn"
release = spanlearn.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["templates"]
templates_path = ["templates"]
myst_heading_anchors = 3
# Docstrings quote values that readers will copy.
smartquotes = False
# A name in single backticks links to its page if it has one, and is set as code if not.
default_role = "py:obj"

autodoc_typehints = "none"
# Some file systems cannot tell these from the functions of the same name.
autosummary_filename_map = {
    f"spanlearn.{name}": f"spanlearn.{name}-class" for name in ("Backtest", "Study")
}
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"spanlearn {release}"
html_static_path = ["static"]
html_css_files = ["wide.css"]
html_show_copyright = False
html_copy_source = False


def _skip_inherited(app: Any, what: str, name: str, member: Any, *_: Any) -> bool | None:
    return True if what == "class" and not is_ours(member) else None


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", _skip_inherited)
