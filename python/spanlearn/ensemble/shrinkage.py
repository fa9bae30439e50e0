"""Chooses how far a purged forest shrinks, by what held up out of bag."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spanlearn import _core
from spanlearn._types import Array, Floats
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
N_BINS = 256


def weigh_scales(losses: Floats, block_weights: Floats) -> Floats:
    """The weight that each scale earns by its errors.

    `losses` has a row for each block of time and a column for each scale.
    """
    excess = losses - losses[:, [losses.sum(axis=0).argmin()]]
    total = excess.sum(axis=0)
    deviations = excess - np.outer(block_weights / block_weights.sum(), total)
    stderr = np.sqrt(np.square(deviations).sum(axis=0))
    # The floor keeps rounding from deciding among scales that forecast alike.
    stderr += 1e-9 * losses[:, 0].sum().clip(min=0) + 1e-200
    weights: Floats = PRIOR * np.exp(-SHARPNESS * np.abs(total) / stderr)
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Shrinkage:
    # One for each of SCALES.
    weights: Floats
    # It has the shape of the truth.
    out_of_bag: Floats
    # The share of the constant forecast's squared error that those predictions removed.
    r2: float


class OutOfBagJudge:
    """Judges forests by the groups that their trees left out.

    `truth` has a column for each of three or more classes. Otherwise it has one, for the value or
    for the last class.
    """

    def __init__(self, time: TimeGroups, truth: Floats, weights: Floats) -> None:
        self._groups, self._weights = time.groups, weights
        # Squares of the target itself could overflow, vanish or cancel.
        truth = np.where(weights[:, np.newaxis] > 0, truth, truth[weights.argmax()])
        self._centre = weights / weights.sum() @ truth
        self._varies = bool((truth != truth[0]).any())
        self._unit = float(np.ptp(truth)) or 1.0
        self._truth = (truth - self._centre) / self._unit
        # For each group, a matrix that takes the weighted sums of its rows by block.
        self._sums = []
        for group in time.groups:
            blocks = time.blocks[group.rows]
            bounds = np.r_[0, np.flatnonzero(blocks[1:] != blocks[:-1]) + 1, len(blocks)]
            self._sums.append(
                sparse.csr_array((weights[group.rows], np.arange(len(blocks)), bounds))
            )
        self._block_weights = [np.add.reduceat(s.data, s.indptr[:-1]) for s in self._sums]

    def choose(self, forest: _core.RawForest, bins: Array | None = None) -> Shrinkage:
        """For a forest on one feature, `bins` has each row's bin, and the work is done by bin."""
        outputs = self._predict_groups(forest, by_bin=bins is not None)
        losses = []
        for group, output, sums in zip(self._groups, outputs, self._sums, strict=True):
            truth = self._truth[group.rows]
            if bins is None:
                errors = output - truth[:, np.newaxis]
                losses.append(sums @ np.einsum("isk,isk->is", errors, errors))
            else:
                losses.append(_losses_by_bin(output, truth, sums, bins[group.rows]))

        predicted = np.empty_like(self._truth)
        for index, (group, output) in enumerate(zip(self._groups, outputs, strict=True)):
            mixed = np.einsum("s,isk->ik", self._weigh_without(index, losses), output)
            predicted[group.rows] = mixed if bins is None else mixed.take(bins[group.rows], axis=0)
        left = (self._weights @ np.square(predicted - self._truth)).sum()
        every = np.concatenate(losses)
        constant = every[:, 0].sum()
        return Shrinkage(
            weights=weigh_scales(every, np.concatenate(self._block_weights)),
            out_of_bag=predicted * self._unit + self._centre,
            r2=float(1 - left / constant) if self._varies else 0.0,
        )

    def _predict_groups(self, forest: _core.RawForest, *, by_bin: bool) -> list[Floats]:
        """For each group, rows or bins by scales by outputs, from the trees that left it out."""
        outputs, n_grown = [], 0
        for group in self._groups:
            rows = {} if by_bin else {"start": group.rows.start, "stop": group.rows.stop}
            shape = (len(SCALES), self._truth.shape[1])
            if group.is_training.any():
                output = forest.predict_group(n_grown, scales=SCALES, **rows).reshape(-1, *shape)
                output -= self._centre
                output /= self._unit
                n_grown += 1
            else:
                # Every other label overlaps the group, so it gets the overall mean.
                output = np.zeros((N_BINS if by_bin else len(self._truth[group.rows]), *shape))
            outputs.append(output)
        return outputs

    def _weigh_without(self, index: int, losses: list[Floats]) -> Floats:
        """The weights of the scales, chosen without the luck of one group, which would flatter it.

        Leaving out the group's own losses is not quite enough. An accident that it shares with the
        others lowers their losses too, through the trees that learned from it.
        """
        others = np.concatenate(losses[:index] + losses[index + 1 :])
        weights = np.concatenate(self._block_weights[:index] + self._block_weights[index + 1 :])
        own = losses[index].sum(axis=0)
        echo = ECHO * np.outer(weights / weights.sum(), own - own[0])
        return weigh_scales(others - echo, weights)


def _losses_by_bin(output: Floats, truth: Floats, sums: sparse.csr_array, bins: Array) -> Floats:
    """Each block's Σ w (f - y)² at each scale, as Σ w f² - 2 Σ w f y + Σ w y²."""
    layout = (bins.astype(sums.indptr.dtype), sums.indptr)
    shape = (sums.shape[0], N_BINS)
    losses: Floats = sparse.csr_array((sums.data, *layout), shape) @ np.square(output).sum(axis=2)
    for column, y in enumerate(truth.T):
        losses -= 2 * (sparse.csr_array((sums.data * y, *layout), shape) @ output[:, :, column])
        losses += (sums @ np.square(y))[:, np.newaxis]
    return losses
