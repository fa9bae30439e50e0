"""Upgrade steps for spans, labels and splitters."""

from spanlearn._types import State, Upgrades


def _name_span_arrays(state: State) -> State:
    return {field.removeprefix("_"): value for field, value in state.items()}


UPGRADES: Upgrades = {"Spans": [_name_span_arrays]}
