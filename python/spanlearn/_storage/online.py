"""Upgrade steps for the online classifier and the sampler."""

from spanlearn._types import State, Upgrades


def _store_model_as_bytes(state: State) -> State:
    """Format 1 pickled the core's model as an object."""
    return {**state, "_model": state["_model"].to_record()} if "_model" in state else state


UPGRADES: Upgrades = {"SCWClassifier": [_store_model_as_bytes]}
