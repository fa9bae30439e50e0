"""Boosting and scoring for rare classes."""
