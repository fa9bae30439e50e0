"""The sequential bootstrap."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from spanlearn import _core
from spanlearn._docstrings import documented
from spanlearn._inputs.alignment import check_rows
from spanlearn._inputs.rows import as_indexable, check_length, take_rows
from spanlearn._inputs.scalars import (
    check_choice,
    check_integer,
    check_number,
    draw_seeds,
    is_integer,
)
from spanlearn._inputs.targets import read_weights
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Floats, Ints, RandomState
from spanlearn.spans.overlap import average_uniqueness
from spanlearn.spans.spans import Spans, as_spans, spans_of

_documented = documented(
    draw_weight="""
        sample_weight : array of shape (n_labels,), optional
            A factor on each row's chance of being drawn. A row of zero weight is never drawn, and
            equal weights are the same as none.
    """,
    any_rows="""
        X : DataFrame, array or sparse matrix of shape (n_labels, n_features)
            The rows to draw from. They are moved and never read, so they may hold anything.
    """,
)


@_documented
def sequential_bootstrap(
    spans: Any,
    n_draws: int | None = None,
    *,
    sample_weight: Any = None,
    random_state: RandomState = None,
) -> Ints:
    """Draw rows with replacement, favouring those that overlap little with the rows drawn so far.

    A row's chance is proportional to its weight times the average uniqueness that it would have
    if it were drawn next.

    Parameters
    ----------
    %(spans)s
    n_draws : int, optional
        How many rows to draw. The default is one for each row that has weight.
    %(draw_weight)s
    %(random_state)s

    Returns
    -------
    ndarray of shape (n_draws,)
        Row positions, in the order drawn.

    See Also
    --------
    draw_probabilities : The chances of one draw.
    SequentialBootstrapSampler : Takes the drawn rows of X and y.

    References
    ----------
    M. López de Prado, Advances in Financial Machine Learning, 2018, chapter 4.

    Examples
    --------
    >>> spans = sl.Spans([0, 2, 4], [2, 3, 5])
    >>> sl.sequential_bootstrap(spans, 10, random_state=0).shape
    (10,)
    >>> sl.sequential_bootstrap(spans, 4, sample_weight=[0, 1, 0]).tolist()
    [1, 1, 1, 1]
    """
    spans, weights = _read_rows(spans, sample_weight)
    if n_draws is None:
        n_draws = bag_size(None, spans, len(spans), weights)
    n_draws = check_integer(n_draws, "n_draws", 0, _core.MAX_DRAWS)
    (seed,) = draw_seeds(random_state, 1).tolist()
    return _core.Bags.sequential(spans.arrays.on_bars(), n_draws, weights).positions(seed)


@_documented
def draw_probabilities(spans: Any, drawn: Any, *, sample_weight: Any = None) -> Floats:
    """Give each row's chance of being the sequential bootstrap's next draw.

    Parameters
    ----------
    %(spans)s
    drawn : array of int of shape (n_drawn,)
        The positions of the rows drawn so far, with their repeats.
    %(draw_weight)s

    Returns
    -------
    ndarray of shape (n_labels,)
        The chances, which sum to one.

    See Also
    --------
    sequential_bootstrap : Makes the draws.

    Examples
    --------
    >>> spans = sl.Spans([0, 2, 4], [2, 3, 5])
    >>> (14 * sl.draw_probabilities(spans, [1])).round(9).tolist()
    [5.0, 3.0, 6.0]
    >>> (26 * sl.draw_probabilities(spans, [1], sample_weight=[1, 3, 2])).round(9).tolist()
    [5.0, 9.0, 12.0]
    """
    spans, weights = _read_rows(spans, sample_weight)
    drawn = np.asarray(drawn)
    if drawn.ndim != 1 or (drawn.size and drawn.dtype.kind not in "iu"):
        raise TypeError("drawn must be a list of integer row positions.")
    if drawn.size and not 0 <= drawn.min() <= drawn.max() < len(spans):
        raise ValueError(f"drawn must hold row positions from 0 to {len(spans) - 1:,}.")
    chances = _core.uniqueness_if_drawn(spans.arrays.on_bars(), drawn.astype(np.uint32))
    if weights is not None:
        chances *= weights / weights.max()
    chances /= chances.sum()
    return chances


def _read_rows(spans: Any, sample_weight: Any) -> tuple[Spans, Floats | None]:
    checked = as_spans(spans)
    weights = read_weights(sample_weight, len(checked))
    check_rows(checked, sample_weight=sample_weight)
    return checked, weights


def bag_size(
    max_samples: Any, spans: Spans | None, n_rows: int, weights: Floats | None = None
) -> int:
    """The number of draws that `max_samples` stands for.

    Weightless rows do not count, and rows without spans count as unique.
    """
    if is_integer(max_samples):
        return check_integer(max_samples, "max_samples", 1, _core.MAX_DRAWS)
    n_kept = n_rows if weights is None else int(np.count_nonzero(weights))
    if max_samples is None:
        return n_kept
    if not isinstance(max_samples, str):
        return max(1, round(check_number(max_samples, "max_samples", 0, 1, "(]") * n_kept))
    check_choice(max_samples, "max_samples", "uniqueness")
    if spans is None:
        return n_kept
    kept = spans if weights is None or n_kept == n_rows else spans[weights > 0]
    size = float(average_uniqueness(kept).sum())
    if weights is not None:
        # In a larger bag the heavy rows would use up their uniqueness, and lose their lead.
        relative = weights[weights > 0] / weights.max()
        size = min(size, float(relative.sum() ** 2 / np.square(relative).sum()))
    return max(1, round(size))


@_documented
class SequentialBootstrapSampler(Stored, BaseEstimator):
    """Resample X and y by the sequential bootstrap, as a sampler in imbalanced-learn's style.

    Weights are spent on the draws, so fit the drawn rows without them. In imbalanced-learn's
    Pipeline, no later step may take weights or spans, because the Pipeline does not move those
    along with the rows.

    Parameters
    ----------
    max_samples : int, float or "uniqueness", optional
        How many rows to draw: a count, a fraction of the rows, or the sum of their average
        uniqueness. That sum is capped at the weights' effective number of rows, (Σw)² / Σw². The
        default is one draw for each row. Rows of zero weight are not counted.
    %(random_state)s

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_draws,)
        The positions of the drawn rows, in the order drawn.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        The names of those columns, if all of them are text.

    See Also
    --------
    sequential_bootstrap : Gives the row positions alone.
    SequentialBaggingClassifier : Fits a model on each of many such samples.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(100, random_state=0)
    >>> bag, _ = sl.SequentialBootstrapSampler(max_samples=30).fit_resample(X, y, spans=spans)
    >>> len(bag)
    30
    """

    __metadata_request__fit_resample: ClassVar = {"spans": True, "sample_weight": True}
    __metadata_request__fit: ClassVar = {"spans": True, "sample_weight": True}

    def __init__(
        self, max_samples: float | str | None = None, *, random_state: RandomState = None
    ) -> None:
        self.max_samples = max_samples
        self.random_state = random_state

    @all_or_nothing
    @_documented
    def fit(self, X: Any, y: Any = None, spans: Any = None, sample_weight: Any = None) -> Self:
        """Draw the rows, and keep their positions in `sample_indices_`.

        Parameters
        ----------
        %(any_rows)s
        y : Series or array of shape (n_labels,), optional
            Only checked to line up with X.
        %(spans)s
        %(draw_weight)s

        Returns
        -------
        self
            The fitted sampler.

        Examples
        --------
        >>> sampler = sl.SequentialBootstrapSampler(3)
        >>> spans = sl.Spans([0, 1], [1, 2])
        >>> sampler.fit([[5], [7]], spans=spans, sample_weight=[0, 1]).sample_indices_.tolist()
        [1, 1, 1]
        """
        X = as_indexable(X, "X")
        spans = spans_of(X, spans, y=y, sample_weight=sample_weight)
        if y is not None:
            check_length(as_indexable(y, "y").shape[0], "y", len(spans))
        weights = read_weights(sample_weight, len(spans))
        validate_data(self, X, skip_check_array=True)
        n_draws = bag_size(self.max_samples, spans, len(spans), weights)
        self.sample_indices_ = sequential_bootstrap(
            spans, n_draws, sample_weight=weights, random_state=self.random_state
        )
        return self

    @_documented
    def fit_resample(
        self, X: Any, y: Any, spans: Any = None, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        """Draw the rows, and take them from X and y.

        Parameters
        ----------
        %(any_rows)s
        %(y)s
        %(spans)s
        %(draw_weight)s

        Returns
        -------
        X_resampled : DataFrame, array or sparse matrix of shape (n_draws, n_features)
            The drawn rows of X. A frame stays a frame.
        y_resampled : Series or array of shape (n_draws,)
            The drawn rows of y.

        Examples
        --------
        >>> sampler = sl.SequentialBootstrapSampler(2)
        >>> spans = sl.Spans([0, 1], [1, 2])
        >>> X, y = sampler.fit_resample([[5], [7]], ["a", "b"], spans=spans, sample_weight=[0, 1])
        >>> X.tolist(), y.tolist()
        ([[7], [7]], ['b', 'b'])
        """
        rows = self.fit(X, y, spans, sample_weight).sample_indices_
        labels = None if y is None else take_rows(as_indexable(y, "y"), rows)
        return take_rows(as_indexable(X, "X"), rows), labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Rows are moved and never read, so they may hold anything.
        tags.no_validation = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
