"""From predicted probabilities to the sizes of bets."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn import _core
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import as_floats, check_length, refuse_rows
from spanlearn._inputs.scalars import check_number
from spanlearn._types import Floats


def bet_size(
    probabilities: Any, *, classes: Any = None, side: Any = None, step: float | None = None
) -> Floats | pd.Series:
    """Turn predicted probabilities into bets from -1 (fully short) to 1 (fully long).

    The size is ``2 * Phi(z) - 1``, where `Phi` is the normal distribution function and `z` is the
    label's mean over its standard deviation under the predicted probabilities. With two classes,
    ``z = (p - 1/2) / sqrt(p * (1 - p))``.

    Parameters
    ----------
    probabilities : array-like of shape (n,), (n, n_classes) or (n, n_paths, n_classes)
        The result of `predict_proba`, or of `purged_cross_val_predict` with that method. A single
        column is the chance of the second of two classes. A row of NaN was never tested.
    classes : array-like of shape (n_classes,), optional
        The class of each column, such as ``model.classes_``. Two classes of any name count as -1
        and 1: the larger number is 1, or else the second column is. Three or more must be given,
        as signed numbers such as ``[-1, 0, 1]``, here or as the columns of a frame.
    side : float or array-like of shape (n,), optional
        For meta-labels, the direction that the primary rule chose: positive for long, negative
        for short. The probabilities are then those of a loss and a gain, and a bet that is
        likelier to lose has size 0.
    step : float up to 1, optional
        Round each size to a multiple of this, so that a small change of mind causes no trade.

    Returns
    -------
    ndarray or Series of shape (n,), or ndarray of shape (n, n_paths)
        The size of each bet, and NaN for an untested row. It is a Series if there are no paths
        and `probabilities` or `side` has a pandas index.

    See Also
    --------
    backtest : The positions and returns of these bets.

    References
    ----------
    López de Prado, M. (2018). Advances in Financial Machine Learning, chapter 10.

    Examples
    --------
    >>> sl.bet_size([0.5, 0.6, 0.1]).round(2).tolist()
    [0.0, 0.16, -0.82]
    >>> sl.bet_size([0.7, 0.7, 0.4], side=[1, -1, 1], step=0.25).tolist()
    [0.25, -0.25, 0.0]
    """
    if classes is None and isinstance(probabilities, pd.DataFrame):
        names = probabilities.columns
        is_numbered = names.equals(pd.RangeIndex(len(names)))
        classes = names if names.dtype.kind in "if" and not is_numbered else None
    size = _size_bets(as_floats(probabilities, "probabilities"), classes)
    # Adding zero makes a flat bet print as 0, not as -0.
    if side is not None:
        size = (np.maximum(size, 0).T * _read_signs(side, probabilities, size)).T + 0.0
    if step is not None:
        step = check_number(step, "step", 1e-9, 1)
        size = np.clip(np.round(size / step) * step, -1, 1) + 0.0
    for source in (probabilities, side):
        if size.ndim == 1 and isinstance(source, pd.Series | pd.DataFrame):
            return pd.Series(size, source.index, name="size", copy=False)
    return size


def _size_bets(chances: Floats, classes: Any) -> Floats:
    if chances.ndim not in (1, 2, 3) or not chances.size:
        raise ValueError(
            "probabilities must have a row for each label and a column for each class, as "
            f"predict_proba gives. Its shape is {chances.shape}."
        )
    outcomes = _read_outcomes(classes, 2 if chances.ndim == 1 else chances.shape[-1])
    *shape, width = (len(chances), 1) if chances.ndim == 1 else chances.shape
    size = _core.bet_sizes(chances.ravel(), width=width, outcomes=outcomes).reshape(shape)
    refuse_rows(
        np.isinf(size),
        "probabilities lie outside 0 to 1, or do not sum to 1,",
        'Pass every column that method="predict_proba" gives.',
    )
    return size


def _read_outcomes(classes: Any, n_classes: int) -> Floats:
    """What a long bet of size 1 earns in each class."""
    if n_classes < 2:
        raise ValueError("probabilities has only one class. Fit the model on two or more.")
    if classes is None and n_classes > 2:
        raise ValueError(
            f"probabilities has {n_classes} classes. Say what they are, as in classes=[-1, 0, 1]."
        )
    names = np.asarray([-1, 1] if classes is None else classes)
    if names.shape != (n_classes,) or not pd.Index(names).is_unique:
        raise ValueError(
            f"classes must name each of the {n_classes} columns of probabilities once, in order, "
            f"not {classes!r}."
        )
    is_numeric = pd.api.types.infer_dtype(names) in ("integer", "floating", "boolean")
    if n_classes == 2:
        return np.array([1.0, -1.0] if is_numeric and names[0] > names[1] else [-1.0, 1.0])
    if not (is_numeric and -np.inf < names.min() < 0 < names.max() < np.inf):
        raise ValueError(
            "Three or more classes must be numbers that are negative for a fall and positive for "
            f"a rise, not {names.tolist()}. Give each column's outcome, as in classes=[-1, 0, 1]."
        )
    outcomes = names.astype(float)
    return outcomes / np.abs(outcomes).max()


def _read_signs(side: Any, probabilities: Any, size: Floats) -> Floats:
    sides = as_floats(side, "side")
    if sides.ndim > 1:
        raise ValueError("side must have one value for each label. Use labels.align(side).")
    if sides.ndim:
        check_length(len(sides), "side", len(size), "probabilities")
        check_rows(None, probabilities=probabilities, side=side)
    refuse_rows((np.isnan(sides) & ~np.isnan(size).T).T, "side is missing", "Use 0 for no bet.")
    return np.sign(sides)
