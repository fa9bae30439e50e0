"""Upgrade steps for boosters and bagging."""

from spanlearn._types import Upgrades

UPGRADES: Upgrades = {}
