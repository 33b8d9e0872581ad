"""Stable sorting of 32-bit values. numpy sorts plain integers ten times as fast as it finds a stable order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def rising(values: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
    """The places of `values` from the least up, and of equal ones from the first."""
    return np.sort(values.astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF


def falling(values: NDArray[np.floating[Any]]) -> NDArray[np.int64]:
    """The places of `values` from the greatest down, and of equal ones from the first."""
    bits = (0 - values.astype(np.float32)).view(np.int32)
    # The bits of negative floats run backwards.
    return rising(bits ^ (bits >> 31 & 0x7FFFFFFF))
