"""Fitting and scoring any estimator on folds."""
