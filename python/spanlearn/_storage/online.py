"""Upgrade steps for the online classifier and the sampler."""

from spanlearn._types import Upgrades

UPGRADES: Upgrades = {}
