"""Upgrade steps for forests, and for what bagging shares with them."""

from spanlearn._storage.retired import retire
from spanlearn._types import State, Upgrades

retire("spanlearn.ensemble.bags", "Recipe")


def plan_bags(state: State) -> State:
    """Format 1 held its bags and trees as objects, and its draws took no notice of weights."""
    recipe, forest = state.pop("_recipe", None), state.get("_forest")
    if recipe is not None:
        fields = {name: getattr(recipe, name) for name in ("n_rows", "n_draws", "seeds", "spans")}
        state["_bag_plan"] = {**fields, "weights": None}
    if forest is not None:
        state["_forest"] = forest.to_record()
    return state


UPGRADES: Upgrades = {
    "SequentialForestClassifier": [plan_bags],
    "SequentialForestRegressor": [plan_bags],
}
