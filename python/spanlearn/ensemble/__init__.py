"""Forests and bagging on the sequential bootstrap."""
