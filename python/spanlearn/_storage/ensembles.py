"""Upgrade steps for forests."""

from spanlearn._types import Upgrades

UPGRADES: Upgrades = {}
