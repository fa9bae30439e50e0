"""The base of every class that users may pickle."""

from typing import Any, ClassVar

from spanlearn._storage import boosters, data, ensembles, online, report
from spanlearn._types import State

# Each class's steps from format 1 to format 2, from 2 to 3, and so on.
UPGRADES = (
    boosters.UPGRADES | data.UPGRADES | ensembles.UPGRADES | online.UPGRADES | report.UPGRADES
)


class Stored:
    """Pickles with its class's format number, and upgrades an earlier format as it loads."""

    # Fields that hold private objects, and their types. These are stored as the plain data of
    # `to_record` and made again by `from_record`, so that no pickle names them.
    _helpers: ClassVar[dict[str, Any]] = {}

    def _upgrades(self) -> list[Any]:
        ours = (kind for kind in type(self).__mro__ if kind.__module__.split(".")[0] == "spanlearn")
        return UPGRADES.get(next(ours).__name__, [])

    def __getstate__(self) -> State:
        state = {**vars(self), "_format": 1 + len(self._upgrades())}
        for field in self._helpers:
            if state.get(field) is not None:
                state[field] = state[field].to_record()
        return state

    def __setstate__(self, state: State) -> None:
        vars(self).update(self._restore(state))

    def _restore(self, state: State) -> State:
        """The fields of today's class, from a state in any format."""
        state, upgrades = dict(state), self._upgrades()
        found, latest = state.pop("_format", None), 1 + len(upgrades)
        if found not in range(1, latest + 1):
            raise ValueError(
                f"This {type(self).__name__} is stored in format {found!r}, and this spanlearn "
                f"reads formats up to {latest}. Upgrade spanlearn, or load another copy if it is "
                "damaged."
            )
        for upgrade in upgrades[found - 1 :]:
            state = upgrade(state)
        for field, kind in self._helpers.items():
            if state.get(field) is not None:
                state[field] = kind.from_record(state[field])
        return state
