"""Names for the arrays that pass between modules."""

from collections.abc import Callable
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
# A pickled object's fields, and by class name the steps that take them to the next format.
State: TypeAlias = dict[str, Any]
Upgrades: TypeAlias = dict[str, list[Callable[[State], State]]]
