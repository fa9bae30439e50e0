"""pandas crashes if a hash table finds no memory, so room is found before it builds one."""

from typing import Any

import numpy as np
import pandas as pd

from spanlearn._types import Array

# A table that is half empty, while it grows beside the old one.
_BYTES_PER_VALUE = 96


def with_room(values: Any) -> Any:
    """The values, once there is memory to hash them all. Raises MemoryError if there is not."""
    np.empty(_BYTES_PER_VALUE * len(values), np.uint8)
    return values


def factorize_few(values: Any, *, sort: bool = False) -> tuple[Array, Any]:
    """`pd.factorize` for classes or assets, whose table need not be as large as the rows."""
    return pd.factorize(values, sort=sort, size_hint=64)
