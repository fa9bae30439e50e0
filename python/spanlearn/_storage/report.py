"""Upgrade steps for studies."""

from scipy.special import stdtr

from spanlearn._types import State, Upgrades


def _keep_fold_verdict(state: State) -> State:
    """Format 1 kept no forecasts to test. Its verdict was a t-test of the folds' gains."""
    gain, stderr = state["scores"].loc["gain"]
    p_value = stdtr(state["n_folds"] - 1, -gain / stderr) if stderr else gain <= 0
    tables = ("evidence", "deciles", "folds", "classes", "gain_alone", "effects")
    absent = dict.fromkeys(("skill", "loss_gain", "about", *tables))
    return {**state, **absent, "p_value": float(p_value)}


UPGRADES: Upgrades = {"Study": [_keep_fold_verdict]}
