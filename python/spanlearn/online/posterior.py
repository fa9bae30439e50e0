"""The attributes of a fitted online classifier, which are read from the core when asked for."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._types import Floats


class Posterior(BaseEstimator):
    """Learners see ``(x - centres) / units``. These properties undo that."""

    _model: _core.OnlineModel
    # The covariance, fit_intercept and scale with which the stream began.
    _layout: tuple[str, bool, bool]

    def _fitted(self) -> _core.OnlineModel:
        check_is_fitted(self)
        return self._model

    @property
    def coef_(self) -> Floats:
        """The mean weights of the features, in the features' own units."""
        means, _, units = self._fitted().weights()
        return means[:, : len(units)] / units

    @property
    def intercept_(self) -> Floats:
        """The mean intercept for each row of ``coef_``, or zero if none is fitted."""
        means, centres, units = self._fitted().weights()
        return means[:, len(units) :].sum(axis=1) - means[:, : len(units)] / units @ centres

    @property
    def covariance_(self) -> Floats:
        """A covariance matrix, or its diagonal, for each row of ``coef_`` with its intercept."""
        means, centres, units = self._fitted().weights()
        spreads = np.stack([self._model.spread(learner) for learner in range(len(means))])
        if self._layout[0] == "diagonal":
            return _in_own_units(spreads.swapaxes(1, 2), centres**2, units**2)[..., 0]
        roots = _in_own_units(spreads, -centres, units)
        return roots @ roots.swapaxes(1, 2)

    @property
    def n_updates_(self) -> int:
        """The number of rows that moved the model."""
        return self._fitted().counts()[0]

    @property
    def n_mistakes_(self) -> int:
        """The number of rows that were misclassified just before they were learned."""
        return self._fitted().counts()[1]


def _in_own_units(spreads: Floats, shifts: Floats, units: Floats) -> Floats:
    """Divide each feature's row by its unit, and add it, times its shift, to the intercept's."""
    features, intercept = np.split(spreads, [len(units)], axis=1)
    features /= units[:, np.newaxis]
    intercept += (shifts @ features)[:, np.newaxis]
    return spreads
