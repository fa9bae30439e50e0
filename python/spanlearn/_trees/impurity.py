"""Impurity decreases per tree, which forests, boosting and MDI all read."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from spanlearn._types import Floats, Ints


def normalise(decreases: Floats) -> Floats:
    """Scale along the last axis to sum to 1. Zeros stay zeros."""
    totals = decreases.sum(axis=-1, keepdims=True)
    return decreases / np.where(totals > 0, totals, 1.0)


def mean_importance(decreases: Floats, votes: Any = None) -> Floats:
    return normalise(np.average(normalise(decreases), axis=0, weights=votes))


def member_decreases(members: Any, n_features: int, subsets: Any = None) -> Floats:
    """Members by features. Raises AttributeError unless each has a decrease for each feature."""
    decreases = np.zeros((len(members), n_features))
    for index, member in enumerate(members):
        if type(member).__module__ == "sklearn.dummy":
            continue
        inside = look_inside(member)
        gains = boosted_gains(inside.model)
        own = getattr(inside.model, "feature_importances_", None) if gains is None else gains.sum(0)
        if own is None or inside.positions is None:
            raise AttributeError(
                f"{type(member).__name__} has no impurity decrease for each feature. "
                "Use mean_decrease_accuracy, which serves any estimator."
            )
        columns = np.arange(n_features) if subsets is None else subsets[index]
        np.add.at(decreases[index], columns[inside.positions], own)
    return decreases


def boosted_gains(model: Any) -> Floats | None:
    """The gain of gradient-boosted trees, as trees by features, or None for any other model.

    Their `feature_importances_` may count splits, or average the gain over them.
    """
    if hasattr(model, "booster_"):
        splits = model.booster_.trees_to_dataframe()
        names = model.booster_.feature_name()
        return _tabulate(splits["tree_index"], splits["split_feature"], splits["split_gain"], names)
    if hasattr(model, "get_booster") and model.booster != "gblinear":
        booster = model.get_booster()
        n_used = getattr(booster, "best_iteration", booster.num_boosted_rounds() - 1) + 1
        splits = booster[:n_used].trees_to_dataframe().dropna(subset="Yes")
        names = booster.feature_names or [f"f{i}" for i in range(booster.num_features())]
        return _tabulate(splits["Tree"], splits["Feature"], splits["Gain"], names)
    stages = getattr(model, "estimators_", None)
    if isinstance(stages, np.ndarray):
        return np.array([t.tree_.compute_feature_importances(normalize=False) for t in stages.flat])
    return None


def _tabulate(trees: Any, features: Any, gains: Any, names: list[str]) -> Floats:
    """Sum the gains of splits. A leaf has no feature."""
    rows, columns = pd.factorize(trees)[0], pd.Index(names).get_indexer(features)
    is_split = columns >= 0
    table = np.zeros((rows.max(initial=0) + 1, len(names)))
    np.add.at(table, (rows[is_split], columns[is_split]), gains.to_numpy()[is_split].astype(float))
    return table


class Inside(NamedTuple):
    """The model at the end of any Pipelines and searches, and the columns that it was given."""

    model: Any
    # The columns that came in, or if `positions` is None, the new ones that were made of them.
    names: pd.Index
    # For each of the model's columns, its place among those that came in.
    positions: Ints | None


def look_inside(model: Any) -> Inside:
    steps: list[Any] = []
    while any(hasattr(model, name) for name in ("best_estimator_", "validation_rows_", "steps")):
        if hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        elif hasattr(model, "validation_rows_"):
            # Early stopping.
            model = model.estimator_
        else:
            *early, model = (step for _, step in model.steps)
            steps += filter(_may_change_columns, early)
    if not steps:
        return Inside(model, _labels(model), np.arange(model.n_features_in_))
    labels = _labels(steps[0])
    inputs = pd.Index([label if isinstance(label, str) else f"x{label}" for label in labels])
    outputs = _names_after(steps, inputs if len(inputs) else None, model)
    # A ColumnTransformer puts its own step's name before each column's.
    found = [name if name in inputs else name.split("__", 1)[-1] for name in outputs]
    positions = inputs.get_indexer(pd.Index(found))
    if (positions < 0).any():
        return Inside(model, pd.Index(outputs), None)
    return Inside(model, labels, positions.astype(np.int64))


def _may_change_columns(step: Any) -> bool:
    is_identity = isinstance(step, FunctionTransformer) and step.func is None
    return not (step in (None, "passthrough") or is_identity or hasattr(step, "fit_resample"))


def _labels(model: Any) -> pd.Index:
    """The columns that a model was fitted on, or their numbers if it knows no names."""
    numbers = pd.RangeIndex(getattr(model, "n_features_in_", 0))
    for attribute in ("feature_labels_", "feature_names_in_", "feature_names_"):
        names = list(getattr(model, attribute, ()))
        # LightGBM and CatBoost make up names for the columns of an array.
        if names and all(names != [f"{stem}{i}" for i in numbers] for stem in ("Column_", "")):
            return pd.Index(names)
    return numbers


def _names_after(steps: list[Any], names: Any, model: Any) -> list[str]:
    """Follow the columns' names through the transformers, as far as these tell."""
    for step in steps:
        names = getattr(step, "feature_names_in_", names)
        try:
            names = None if names is None else step.get_feature_names_out(np.array(names, object))
        except AttributeError:
            names = None
    if names is None:
        names = [f"transformed_{n}" if isinstance(n, int) else n for n in _labels(model).tolist()]
    return list(names)
