"""Models made of native trees: what they share, and the short cuts that they allow."""

from spanlearn._trees.adapter import NativeTrees
from spanlearn._trees.impurity import mean_importance, member_decreases, normalise
from spanlearn._trees.model import TreeModel, native_trees, outputs_alone

__all__ = [
    "NativeTrees",
    "TreeModel",
    "mean_importance",
    "member_decreases",
    "native_trees",
    "normalise",
    "outputs_alone",
]
