"""Everything that the package promises, by its dotted name."""

import inspect
from functools import cached_property
from typing import Any

import spanlearn
from spanlearn import datasets, plot


def public_names() -> dict[str, Any]:
    """The functions, classes and scorers."""
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (spanlearn, datasets, plot)
        for name in module.__all__
        if not inspect.ismodule(getattr(module, name))
    }


def public_members() -> dict[str, Any]:
    """The methods and properties of those classes."""
    return {
        f"{owner}.{name}": member
        for owner, kind in public_names().items()
        if inspect.isclass(kind)
        for name, member in inspect.getmembers(kind)
        if not name.startswith("_") and is_ours(member)
    }


def is_ours(member: Any) -> bool:
    """Whether this is a method or property that is written here, and not in scikit-learn."""
    if isinstance(member, property | cached_property):
        member = member.fget if isinstance(member, property) else member.func
    return inspect.isroutine(member) and str(getattr(member, "__module__", "")).startswith(
        "spanlearn"
    )
