"""Upgrade steps for spans, labels and splitters."""

from spanlearn._types import State, Upgrades


def _name_span_arrays(state: State) -> State:
    return {field.removeprefix("_"): value for field, value in state.items()}


def _add_t_values(state: State) -> State:
    return {**state, "t_values": None}


def _add_start_and_step(state: State) -> State:
    return {**state, "start": None, "step": None}


UPGRADES: Upgrades = {
    "Spans": [_name_span_arrays],
    "Labels": [_add_t_values],
    "PurgedWalkForward": [_add_start_and_step],
}
