"""Feature matrices."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from spanlearn._inputs.rows import from_polars, is_polars

# Other types are converted to the first.
_NATIVE = (np.dtype(np.float64), np.dtype(np.float32))


def read_features(estimator: Any, X: Any, *, reset: bool, accept_sparse: bool = False) -> Any:
    """Floats that the core reads in place. It checks their values itself."""
    if not reset:
        array = _as_fitted(estimator, X)
        if array is not None:
            return array
        check_is_fitted(estimator)
    columns: Any = X.columns if isinstance(X, pd.DataFrame) else None
    formats = "csr" if accept_sparse else False
    try:
        X = validate_data(
            estimator,
            from_polars(X),
            reset=reset,
            dtype=list(_NATIVE),
            ensure_all_finite=False,
            accept_sparse=formats,
        )
    except OverflowError as error:
        raise ValueError(f"X has a value beyond the range of floats: {error}.") from error
    if reset:
        estimator.n_features_in_ = X.shape[1]
        is_labelled = columns is not None and not columns.equals(pd.RangeIndex(X.shape[1]))
        if is_labelled and not hasattr(estimator, "feature_names_in_"):
            # scikit-learn keeps only names that are all text, and MDI reports by any label.
            estimator.feature_labels_ = columns.tolist()
    return np.require(X, requirements=["ALIGNED"]) if isinstance(X, np.ndarray) else X


def _as_fitted(estimator: Any, X: Any) -> Any:
    """X as an array if it plainly matches the fit. Full validation costs many times one row."""
    fitted = vars(estimator)
    names = fitted.get("feature_names_in_")
    if names is not None:
        is_frame = isinstance(X, pd.DataFrame) or (is_polars(X) and hasattr(X, "columns"))
        if not (is_frame and list(X.columns) == names.tolist()):
            return None
        X = X.to_numpy()
    is_ready = (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in _NATIVE
        and X.shape[1] == fitted.get("n_features_in_")
        and X.shape[0] > 0
        and X.flags.aligned
    )
    return X if is_ready else None
