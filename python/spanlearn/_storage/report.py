"""Upgrade steps for studies."""

from spanlearn._types import Upgrades

UPGRADES: Upgrades = {}
