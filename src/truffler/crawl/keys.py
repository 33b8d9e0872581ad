"""The set of addresses seen, as a map from 64-bit keys to dense ids, at 12 bytes an address."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truffler.store.database import Database


class KeyTable:
    """A sorted array for the many, and a dict for the recent."""

    def __init__(self, keys: NDArray[np.int64], recent: int = 50_000) -> None:
        """`keys` in the order of their ids."""
        order = np.argsort(keys)
        self._keys = keys[order]
        self._ids = order.astype(np.int32)
        self._most_recent = recent
        self._recent: dict[int, int] = {}

    @classmethod
    def of(cls, database: Database) -> Self:
        return cls(np.fromiter((key for (key,) in database.execute("select key from addresses order by id")), np.int64))

    def __len__(self) -> int:
        return len(self._keys) + len(self._recent)

    def find(self, keys: Sequence[int]) -> NDArray[np.int64]:
        """The id of each key, or -1."""
        ids = np.array([self._recent.get(key, -1) for key in keys], np.int64)
        if len(self._keys):
            wanted = np.array(keys, np.int64)
            at = self._keys[:-1].searchsorted(wanted)
            ids = np.where(self._keys[at] == wanted, self._ids[at], ids)
        return ids

    def add(self, keys: Sequence[int]) -> list[int]:
        """The ids of keys that are not in the table yet. One that is given twice gets the same id twice."""
        older, recent = len(self._keys), self._recent
        ids = [recent.setdefault(key, older + len(recent)) for key in keys]
        self._compact()
        return ids

    def _compact(self) -> None:
        if len(self._recent) >= self._most_recent:
            keys = np.fromiter(self._recent, np.int64)
            order = np.argsort(keys)
            at = np.searchsorted(self._keys, keys[order])
            self._ids = np.insert(self._ids, at, np.fromiter(self._recent.values(), np.int32)[order])
            self._keys = np.insert(self._keys, at, keys[order])
            self._recent.clear()
