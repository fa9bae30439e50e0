"""Upgrade steps for boosters and bagging."""

from spanlearn._storage.ensembles import plan_bags
from spanlearn._storage.retired import retire
from spanlearn._types import State, Upgrades

retire("spanlearn.boosting.learners", "TreeCommittee", "EstimatorCommittee")


def unpack_committee(state: State) -> State:
    """Format 1 held a booster's trees, or its other members, in an object of their own."""
    committee = state.pop("_committee", None)
    if committee is not None:
        forest = getattr(committee, "forest", None)
        state["_forest"] = None if forest is None else forest.to_record()
        state["_members"] = getattr(committee, "members", None)
    return state


def allow_native_trees(state: State) -> State:
    """In format 1, bagging's members were always Python objects."""
    state = plan_bags(state)
    if "estimators_" in state:
        state |= {"_members": state.pop("estimators_"), "_forest": None}
    return state


UPGRADES: Upgrades = {
    "AdaBoostM1Classifier": [unpack_committee],
    "RUSBoostClassifier": [unpack_committee],
    "SequentialBaggingClassifier": [allow_native_trees],
    "SequentialBaggingRegressor": [allow_native_trees],
}
