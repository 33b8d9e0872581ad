"""URL dedup: the seen set, as a map from 64-bit URL keys to dense ids, at 12 bytes a URL."""

from collections.abc import Mapping, Sequence
from math import isqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from truffler.store.database import Database

Keys = NDArray[np.int64]

# Every batch copies the recent run, and every merge the main one. At this many times the root of its size, the recent
# run is merged, which about balances the two for batches of a thousand keys.
_MERGE_AT = 32


class _Run(NamedTuple):
    """Keys in rising order, and their ids."""

    keys: Keys
    ids: NDArray[np.int32]

    @classmethod
    def of(cls, keys: Keys) -> Self:
        """`keys` in the order of their ids."""
        order = np.argsort(keys)
        return cls(keys[order], order.astype(np.int32))

    def find(self, keys: Keys) -> NDArray[np.int64]:
        if not len(self.keys):
            return np.full(len(keys), -1)
        at = self.keys.searchsorted(keys)
        return np.where(self.keys.take(at, mode="clip") == keys, self.ids.take(at, mode="clip"), np.int64(-1))

    def merged(self, other: "_Run") -> "_Run":
        at = self.keys.searchsorted(other.keys)
        return _Run(np.insert(self.keys, at, other.keys), np.insert(self.ids, at, other.ids))


_EMPTY = _Run.of(np.zeros(0, np.int64))


class SeenUrls:
    """Two sorted runs, as in a log-structured merge tree: new keys go into the small one. Neither has spare room."""

    def __init__(self, keys: Keys) -> None:
        """`keys` in the order of their ids."""
        self._main, self._recent = _Run.of(keys), _EMPTY

    @classmethod
    def of(cls, database: Database) -> Self:
        return cls(np.fromiter((key for (key,) in database.execute("select key from addresses order by id")), np.int64))

    def __len__(self) -> int:
        return len(self._main.keys) + len(self._recent.keys)

    def find(self, keys: Sequence[int] | Keys) -> NDArray[np.int64]:
        """The id of each key, or -1."""
        wanted = np.asarray(keys, np.int64)
        return np.maximum(self._main.find(wanted), self._recent.find(wanted))

    def enter(self, keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The id of each key, and the places in `keys` of those that were given the next free ones."""
        distinct, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
        ids = self.find(distinct)
        absent = np.flatnonzero(ids < 0)
        in_turn = absent[np.argsort(firsts[absent])]
        if len(absent):
            ids[in_turn] = np.arange(len(self), len(self) + len(absent))
            self._recent = self._recent.merged(_Run(distinct[absent], ids[absent].astype(np.int32)))
            if len(self._recent.keys) > _MERGE_AT * isqrt(len(self._main.keys)):
                self._main, self._recent = self._main.merged(self._recent), _EMPTY
        return ids[copies], firsts[in_turn]

    def replace(self, changes: Mapping[int, int]) -> None:
        """Gives ids other keys, which no id has yet. All keys are sorted again, so make many changes at once."""
        keys = np.empty(len(self), np.int64)
        for run in (self._main, self._recent):
            keys[run.ids] = run.keys
        keys[list(changes)] = list(changes.values())
        self._main, self._recent = _Run.of(keys), _EMPTY
