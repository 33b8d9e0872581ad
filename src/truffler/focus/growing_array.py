"""An array that grows as needed."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class GrowingArray:
    """`data` has spare rows at its end, which are zero."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self.data: NDArray[Any] = np.zeros((64, *shape), dtype)

    def reserve(self, rows: int) -> NDArray[Any]:
        if rows > len(self.data):
            shape = rows + rows // 32 + 64, *self.data.shape[1:]
            try:
                # The system can move a large block without copying it, but numpy refuses while it is referred to.
                self.data.resize(shape)
            except ValueError:
                grown = np.zeros(shape, self.data.dtype)
                grown[: len(self.data)] = self.data
                self.data = grown
        return self.data

    def admit(self, highest: int) -> None:
        """Widens an array of small integers if it cannot hold this one."""
        if highest > np.iinfo(self.data.dtype).max:
            self.data = self.data.astype(np.int32 if highest < 2**31 else np.int64)
