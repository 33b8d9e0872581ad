"""Finds fingerprints that match exactly, or nearly by banded locality-sensitive hashing."""

from array import array
from collections.abc import Iterator, Sequence

from truffler.reading.fingerprint import BANDS, SKETCH, Fingerprint, are_near, band_keys, differing_bins

_FIRST_SLOTS, _MOST_SLOTS = 1 << 12, 1 << 21
_LONGEST_SEARCH = 40
"""Bounds the work for a site whose pages all share a title and most of their text."""
_DISCARDED = -1


class _Chains:
    """A hash table of entry numbers and parts of their keys: eight bytes an entry, where a dict takes a hundred."""

    def __init__(self) -> None:
        self._latest = array("I", [0]) * _FIRST_SLOTS
        self._earlier, self._keys = array("I", [0]), array("I")

    def extend(self, keys: Sequence[int]) -> None:
        self._keys.extend([key & 0xFFFFFFFF for key in keys])
        if len(self._latest) < min(len(self._keys), _MOST_SLOTS):
            self._latest, self._earlier = array("I", [0]) * (8 * len(self._latest)), array("I", [0])
        latest, earlier, slots = self._latest, self._earlier, len(self._latest)
        for key in self._keys[len(earlier) - 1 :]:
            earlier.append(latest[key % slots])
            latest[key % slots] = len(earlier) - 1

    def candidates(self, keys: Sequence[int], most: int) -> list[int]:
        """At `most` so many for each key."""
        found: list[int] = []
        for key in keys:
            entry, enough = self._latest[key % len(self._latest)], len(found) + most
            while entry and len(found) < enough:
                if self._keys[entry - 1] == key & 0xFFFFFFFF:
                    found.append(entry - 1)
                entry = self._earlier[entry]
        return found


class NearIndex:
    """The fingerprints seen so far, in about 180 bytes each."""

    def __init__(self) -> None:
        self._ids, self._hashes, self._by_hash = array("q"), array("q"), _Chains()
        self._sketch_ids, self._sketches, self._by_band = array("q"), bytearray(), _Chains()

    def add(self, id: int, fingerprint: Fingerprint) -> None:
        if not fingerprint.near or self._find_exact(fingerprint.exact) is not None:
            return
        self._ids.append(id)
        self._hashes.append(fingerprint.exact)
        self._by_hash.extend([fingerprint.exact])
        if keys := band_keys(fingerprint.near):
            self._sketch_ids.append(id)
            self._sketches += fingerprint.near
            self._by_band.extend(keys)

    def discard(self, id: int, fingerprint: Fingerprint) -> None:
        for row in self._by_hash.candidates([fingerprint.exact], len(self._ids)):
            if self._ids[row] == id:
                self._ids[row] = _DISCARDED
        for entry in self._by_band.candidates(band_keys(fingerprint.near)[:1], len(self._sketch_ids) * BANDS):
            if self._sketch_ids[entry // BANDS] == id:
                self._sketch_ids[entry // BANDS] = _DISCARDED

    def matches(self, fingerprint: Fingerprint, *, any_title: bool = False) -> Iterator[int]:
        """The id of an exact copy, and then those of near matches, the closest first.

        With `any_title`, those that have the very same sketch under another title follow.
        """
        near = fingerprint.near
        if near and (found := self._find_exact(fingerprint.exact)) is not None:
            yield found
        ranked, retitled = [], []
        for row in {entry // BANDS for entry in self._by_band.candidates(band_keys(near), _LONGEST_SEARCH)}:
            other = bytes(self._sketches[row * SKETCH : (row + 1) * SKETCH])
            if self._sketch_ids[row] == _DISCARDED:
                continue
            if are_near(near, other):
                ranked.append((differing_bins(near, other), row))
            elif any_title and other.endswith(fingerprint.sketch):
                retitled.append((0, row))
        yield from (self._sketch_ids[row] for _, row in sorted(ranked) + sorted(retitled))

    def _find_exact(self, exact: int) -> int | None:
        for row in self._by_hash.candidates([exact], len(self._ids)):
            if self._hashes[row] == exact and self._ids[row] != _DISCARDED:
                return self._ids[row]
        return None
