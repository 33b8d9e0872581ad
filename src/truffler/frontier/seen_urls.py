"""URL dedup: the seen set, as a map from 64-bit URL keys to dense ids, at 16 to 25 bytes a URL."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truffler.store.database import Database

Keys = NDArray[np.int64]


class SeenUrls:
    """A hash table with linear probing, at most half full. A dict would take four times the memory."""

    def __init__(self, keys: Keys) -> None:
        """`keys` in the order of their ids."""
        # With a known hash, a site could choose URLs that all fall on one slot.
        self._factor = np.int64(secrets.randbits(63) | 1)
        self._count, self._keys, self._slots = 0, np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._append(keys)

    @classmethod
    def of(cls, database: Database) -> Self:
        return cls(np.fromiter((key for (key,) in database.execute("select key from addresses order by id")), np.int64))

    def __len__(self) -> int:
        return self._count

    def find(self, keys: Sequence[int] | Keys) -> NDArray[np.int64]:
        """The id of each key, or -1."""
        wanted = np.asarray(keys, np.int64)
        ids, places, at = np.full(len(wanted), -1), np.arange(len(wanted)), self._first_slots(wanted)
        while len(places):
            ids[places] = found = self._slots.take(at, mode="wrap")
            is_other = (found >= 0) & (self._keys.take(found) != wanted)
            wanted, places, at = wanted[is_other], places[is_other], at[is_other] + 1
        return ids

    def keys_of(self, ids: range) -> list[int]:
        return list(self._keys[ids.start : ids.stop].tolist())

    def enter(self, keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The id of each key, and the places in `keys` of those that were given the next free ones."""
        ids = self.find(keys)
        absent = np.flatnonzero(ids < 0)
        _, firsts, copies = np.unique(keys[absent], return_index=True, return_inverse=True)
        fresh = np.sort(firsts)
        ids[absent] = self._count + np.searchsorted(fresh, firsts)[copies]
        self._append(keys[absent[fresh]])
        return ids, absent[fresh]

    def replace(self, changes: Mapping[int, int]) -> None:
        """Gives ids other keys, which no id has yet. The table is rebuilt, so make many changes at once."""
        keys = self._keys[: self._count].copy()
        keys[list(changes)] = list(changes.values())
        self._count, self._slots = 0, np.zeros(0, np.int32)
        self._append(keys)

    def _first_slots(self, keys: Keys) -> NDArray[np.int64]:
        return (keys * self._factor) >> (65 - len(self._slots).bit_length())

    def _append(self, keys: Keys) -> None:
        first = self._count
        self._count += len(keys)
        if self._count >= len(self._keys):
            self._keys = np.pad(self._keys, (0, self._count + self._count // 16 + 64 - len(self._keys)))
        self._keys[first : self._count] = keys
        if 2 * self._count >= len(self._slots):
            first, keys = 0, self._keys[: self._count]
            self._slots = np.full(2 << self._count.bit_length(), -1, np.int32)
        slots, ids, at = self._slots, np.arange(first, self._count, dtype=np.int32), self._first_slots(keys)
        while len(ids):
            is_free = slots[at] < 0
            slots[at[is_free]] = ids[is_free]
            has_lost = slots[at] != ids
            ids, at = ids[has_lost], (at[has_lost] + 1) % len(slots)
