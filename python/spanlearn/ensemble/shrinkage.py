"""Chooses how far a purged forest shrinks, by what held up out of bag."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanlearn import _core
from spanlearn._types import Floats
from spanlearn.ensemble.time_groups import TimeGroups

# The deviations that a split's true effect may have, in deviations of the target. Zero gives the
# constant forecast, and infinity the plain forest.
SCALES = [0.0, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 4.0, 16.0, np.inf]
# Larger effects are less likely. Without this, one shared accident in a short history can pass for
# a strong signal.
PRIOR = np.r_[0.5, 0.6 ** np.arange(len(SCALES) - 1)]
# A scale's log weight falls by this much for each standard error by which it loses to the best.
SHARPNESS = 1.5
# The share of a group's gain that is taken to echo in the other groups' gains. It is set so that
# on worlds with no effect the out-of-bag R² is no higher than the R² on later data.
ECHO = 0.5


def weigh_scales(losses: Floats, block_weights: Floats) -> Floats:
    """The weight that each scale earns by its errors.

    `losses` has a row for each block of time and a column for each scale.
    """
    excess = losses - losses[:, [losses.sum(axis=0).argmin()]]
    total = excess.sum(axis=0)
    deviations = excess - np.outer(block_weights / block_weights.sum(), total)
    stderr = np.sqrt(np.square(deviations).sum(axis=0))
    weights: Floats = PRIOR * np.exp(-SHARPNESS * np.abs(total) / np.maximum(stderr, 1e-300))
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Shrinkage:
    # One for each of SCALES.
    weights: Floats
    # A row for each label. There is a column for each of three or more classes, and otherwise one:
    # the value, or the probability of the last class.
    out_of_bag: Floats
    # The share of the constant forecast's squared error that those predictions removed.
    r2: float

    @classmethod
    def choose(
        cls, forest: _core.RawForest, time: TimeGroups, truth: Floats, weights: Floats
    ) -> Self:
        """`truth` has the shape of `out_of_bag`."""
        outputs = _predict_groups(forest, time, truth, weights)
        # Squares of the target itself could overflow or vanish.
        has_weight = weights > 0
        unit = float(np.ptp(truth[has_weight])) or 1.0
        losses, block_weights = [], []
        for group, output in zip(time.groups, outputs, strict=True):
            rows = group.rows
            errors = output - truth[rows, np.newaxis]
            errors[~has_weight[rows]] = 0
            errors /= unit
            squares = np.einsum("isk,isk->is", errors, errors) * weights[rows, np.newaxis]
            starts = np.flatnonzero(np.diff(time.blocks[rows].astype(np.int64), prepend=-1))
            losses.append(np.add.reduceat(squares, starts))
            block_weights.append(np.add.reduceat(weights[rows], starts))

        mixes = (_weigh_without(index, losses, block_weights) for index in range(len(outputs)))
        out_of_bag = np.concatenate([mix @ out for mix, out in zip(mixes, outputs, strict=True)])
        left = weights[has_weight] @ np.square((out_of_bag - truth)[has_weight] / unit).sum(axis=1)
        every = np.concatenate(losses)
        constant = every[:, 0].sum()
        r2 = float(1 - left / constant) if constant > 0 else 0.0
        return cls(weigh_scales(every, np.concatenate(block_weights)), out_of_bag, r2)


def _predict_groups(
    forest: _core.RawForest, time: TimeGroups, truth: Floats, weights: Floats
) -> list[Floats]:
    """For each group, its rows by scales by outputs, from the trees that left it out."""
    outputs, n_grown = [], 0
    for group in time.groups:
        start, stop = group.rows.start, group.rows.stop
        shape = (stop - start, len(SCALES), truth.shape[1])
        if group.is_training.any():
            output = forest.predict_group(n_grown, start=start, stop=stop, scales=SCALES)
            outputs.append(output.reshape(shape))
            n_grown += 1
        else:
            # Every other label overlaps the group, so no tree may speak for it.
            outputs.append(np.broadcast_to(np.average(truth, axis=0, weights=weights), shape))
    return outputs


def _weigh_without(index: int, losses: list[Floats], block_weights: list[Floats]) -> Floats:
    """The weights of the scales, chosen without the luck of one group, which would flatter it.

    Leaving out the group's own losses is not quite enough. An accident that it shares with the
    others lowers their losses too, through the trees that learned from it.
    """
    others = np.concatenate(losses[:index] + losses[index + 1 :])
    weights = np.concatenate(block_weights[:index] + block_weights[index + 1 :])
    own = losses[index].sum(axis=0)
    echo = ECHO * np.outer(weights / weights.sum(), own - own[0])
    return weigh_scales(others - echo, weights)
