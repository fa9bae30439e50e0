"""Stand-ins for the private classes that format 1 pickles name."""

import sys
from types import ModuleType, SimpleNamespace


class Fields(SimpleNamespace):
    """Takes a retired object's fields as attributes, for its owner's upgrade step to read."""


def retire(module_name: str, *class_names: str) -> None:
    """Let pickle find classes of a module that no longer exists."""
    module = sys.modules[module_name] = ModuleType(module_name)
    vars(module).update(dict.fromkeys(class_names, Fields))
