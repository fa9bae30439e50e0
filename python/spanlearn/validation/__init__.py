"""Purged splitters, and cross-validation on them."""
