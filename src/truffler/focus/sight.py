"""The evidence about one page and its links, in a form small enough to store for every page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Sight:
    page: float
    links: NDArray[np.float32]

    def only(self, indices: Sequence[int] | NDArray[np.integer]) -> "Sight":
        return Sight(self.page, self.links[np.asarray(indices, dtype=np.intp)])

    def to_bytes(self) -> bytes:
        return np.append(self.links, self.page).astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sight":
        values = np.frombuffer(data, "<f4")
        return cls(float(values[-1]), values[:-1])
