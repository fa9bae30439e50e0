"""The sequential bootstrap."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from spanlearn import _core
from spanlearn._inputs.rows import as_indexable, check_length, take_rows
from spanlearn._inputs.scalars import (
    check_choice,
    check_integer,
    check_number,
    draw_seeds,
    is_integer,
)
from spanlearn._state import all_or_nothing
from spanlearn._storage.stored import Stored
from spanlearn._types import Floats, Ints, RandomState
from spanlearn.spans.overlap import average_uniqueness
from spanlearn.spans.spans import Spans, as_spans, spans_of


def sequential_bootstrap(
    spans: Any, n_draws: int | None = None, *, random_state: RandomState = None
) -> Ints:
    """Draw rows with replacement, each in proportion to its uniqueness given the draws so far.

    Parameters
    ----------
    spans : Spans or t1 Series
    n_draws : int, optional
        The default is one for each label.

    Returns
    -------
    Row positions, in the order drawn.

    Examples
    --------
    >>> sl.sequential_bootstrap(sl.Spans([0, 2, 4], [2, 3, 5]), 10, random_state=0).shape
    (10,)
    """
    spans = as_spans(spans)
    n_draws = check_integer(
        len(spans) if n_draws is None else n_draws, "n_draws", 0, _core.MAX_DRAWS
    )
    (seed,) = draw_seeds(random_state, 1).tolist()
    return _core.Bags.sequential(spans.arrays.on_bars(), n_draws).draw(seed).astype(np.int64)


def draw_probabilities(spans: Any, drawn: Any) -> Floats:
    """The chance of each row being drawn next, once the rows in `drawn` have been.

    Examples
    --------
    >>> (14 * sl.draw_probabilities(sl.Spans([0, 2, 4], [2, 3, 5]), [1])).round(9).tolist()
    [5.0, 3.0, 6.0]
    """
    spans, drawn = as_spans(spans), np.asarray(drawn)
    if drawn.ndim != 1 or (drawn.size and drawn.dtype.kind not in "iu"):
        raise TypeError("drawn must be a list of integer row positions.")
    if drawn.size and not 0 <= drawn.min() <= drawn.max() < len(spans):
        raise ValueError(f"drawn must hold row positions from 0 to {len(spans) - 1:,}.")
    return _core.draw_probabilities(spans.arrays.on_bars(), drawn.astype(np.uint32))


def bag_size(max_samples: Any, spans: Spans | None, n_rows: int) -> int:
    """The number of draws that `max_samples` stands for. Rows without spans count as unique."""
    if max_samples is None:
        return n_rows
    if is_integer(max_samples):
        return check_integer(max_samples, "max_samples", 1, _core.MAX_DRAWS)
    if isinstance(max_samples, str):
        check_choice(max_samples, "max_samples", "uniqueness")
        return n_rows if spans is None else max(1, round(float(average_uniqueness(spans).sum())))
    return max(1, round(check_number(max_samples, "max_samples", 0, 1, "(]") * n_rows))


class SequentialBootstrapSampler(Stored, BaseEstimator):
    """Resample X and y by the sequential bootstrap. Frames stay frames.

    imbalanced-learn's Pipeline does not resample weights or spans along with the rows. For
    weighted work use `SequentialBaggingClassifier` or a forest, which resample inside `fit`.

    Parameters
    ----------
    max_samples : int, float, "uniqueness" or None
        Draws: a count, a fraction of the rows, the summed uniqueness, or one for each row.

    Attributes
    ----------
    sample_indices_ : the row positions drawn, in order.

    Examples
    --------
    >>> X, y, spans = make_overlapping_classification(100, random_state=0)
    >>> bag, _ = sl.SequentialBootstrapSampler(max_samples=30).fit_resample(X, y, spans=spans)
    >>> len(bag)
    30
    """

    __metadata_request__fit_resample: ClassVar = {"spans": True}
    __metadata_request__fit: ClassVar = {"spans": True}

    def __init__(
        self, max_samples: float | str | None = None, *, random_state: RandomState = None
    ) -> None:
        self.max_samples = max_samples
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, spans: Any = None) -> Self:
        """Draw `sample_indices_`."""
        X = as_indexable(X, "X")
        spans = spans_of(X, spans)
        if y is not None:
            check_length(as_indexable(y, "y").shape[0], "y", len(spans))
        validate_data(self, X, skip_check_array=True)
        n_draws = bag_size(self.max_samples, spans, len(spans))
        self.sample_indices_ = sequential_bootstrap(spans, n_draws, random_state=self.random_state)
        return self

    def fit_resample(self, X: Any, y: Any, spans: Any = None) -> tuple[Any, Any]:
        """The drawn rows of X and of y."""
        rows = self.fit(X, y, spans).sample_indices_
        labels = None if y is None else take_rows(as_indexable(y, "y"), rows)
        return take_rows(as_indexable(X, "X"), rows), labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Rows are moved and never read, so they may hold anything.
        tags.no_validation = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
