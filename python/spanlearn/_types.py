"""Names for the arrays that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Codes: TypeAlias = NDArray[np.uint32]
Seeds: TypeAlias = NDArray[np.uint64]
Mask: TypeAlias = NDArray[np.bool_]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
