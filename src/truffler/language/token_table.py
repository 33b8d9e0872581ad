"""A vector for each token of a vocabulary, with a byte for each component. All processes map the same file."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truffler.language.vector_types import TableVectors

_ROWS_AT_ONCE = 1024


class TokenTable:
    """A token's vector is its `codes` times its step. Rounding moves a cosine by about 0.0004."""

    def __init__(self, codes: NDArray[np.int8], steps: NDArray[np.float32]) -> None:
        self._codes, self._steps = codes, steps
        self.width: int = codes.shape[1]

    @classmethod
    def load(cls, path: Path) -> "TokenTable":
        rows = np.asarray(np.load(path, mmap_mode="r"))
        return cls(rows["codes"], rows["step"].copy())

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, tokens: NDArray[np.integer] | list[int] | slice) -> TableVectors:
        rows = self._codes[tokens].astype(np.float32)
        rows *= self._steps[tokens][..., None]
        return cast(TableVectors, rows)

    def sums(self, tokens: NDArray[np.integer], weights: ArrayLike = 1.0) -> TableVectors:
        """The weighted sums of the tokens' vectors, along the last axis of `tokens`."""
        factors = (self._steps[tokens] * weights)[..., None, :]
        return cast(TableVectors, np.matmul(factors, self._codes[tokens].astype(np.float32))[..., 0, :])

    def products(self, directions: TableVectors) -> NDArray[np.float32]:
        """The dot product of every token's vector with each direction, a row for each token."""
        return np.concatenate([self[some] @ directions.T for some in _slices(len(self))])


def write_table(source: Path, path: Path) -> None:
    """Rounds the vectors in the file `source`, and writes them as `TokenTable.load` reads them."""
    vectors = np.load(source, mmap_mode="r")
    rows = np.empty(len(vectors), [("step", "<f4"), ("codes", "i1", vectors.shape[1])])
    for some in _slices(len(vectors)):
        rows["step"][some] = steps = np.abs(vectors[some]).max(axis=1, initial=1e-9) / 127
        rows["codes"][some] = np.rint(vectors[some] / steps[:, None])
    with path.open("wb") as file:
        np.save(file, rows)


def _slices(length: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, length, _ROWS_AT_ONCE))
