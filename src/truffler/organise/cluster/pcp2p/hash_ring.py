"""Consistent hashing: which peer has a document, holds a cluster, or owns a term."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

Numbers = NDArray[np.int64]

# With so many places on the ring for each peer, their shares differ by about a tenth.
_PLACES = 128


class Kind(IntEnum):
    DOCUMENT = 1
    CLUSTER = 2
    TERM = 3


class HashRing:
    """When a peer leaves, only its own keys move."""

    def __init__(self, peers: Iterable[str]) -> None:
        self.peers = sorted(peers)
        names = (f"{peer} {place}".encode() for peer in self.peers for place in range(_PLACES))
        places = np.fromiter(map(xxh3_64_intdigest, names), np.uint64)
        self._peer_at = np.argsort(places) // _PLACES
        self._places = np.sort(places)

    def split(self, kind: Kind, keys: ArrayLike) -> dict[str, Numbers]:
        """For each peer that has any of `keys`, their positions among them."""
        owners = self._peer_at[np.searchsorted(self._places, _hashed(kind, keys)) % len(self._places)]
        return {self.peers[owner]: np.flatnonzero(owners == owner) for owner in np.unique(owners)}

    def own(self, peer: str, kind: Kind, keys: ArrayLike) -> Numbers:
        """The positions among `keys` of those that `peer` has."""
        return self.split(kind, keys).get(peer, np.zeros(0, np.int64))


def _hashed(kind: Kind, keys: ArrayLike) -> NDArray[np.uint64]:
    """SplitMix64's mixing step, which takes a whole array at once."""
    mixed = (np.asarray(keys).astype(np.uint64) * np.uint64(4) + np.uint64(kind)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))
