"""Fingerprints of texts (a hash, and a b-bit MinHash sketch), and an index of them (banded LSH).

A near match has the same title, nearly all the same phrases, and not much differing text. It only proposes a copy:
`comparison` decides.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_digest, xxh32_digest, xxh32_intdigest

from truffler.types.reading import Reading

_LEAST_PHRASES = 40
"""Below this, a changed word may be all that a record has to say."""
_LEAST_SIMILARITY = 0.9
"""0.86 would take twice as many template-heavy pages for copies, and 0.94 miss half of the copies of 200 words."""
_MOST_DIFFERING_PHRASES = 80

# A sketch: the title's hash, the number of phrases, and four bits of the least hash in each bin (b-bit MinHash).
_BINS = 128
_TITLE, _HEADER = 4, 8
_SKETCH = _HEADER + _BINS // 2
_BANDS, _BAND_BYTES = 6, 3
_LOW_BITS = int.from_bytes(b"\x11" * (_BINS // 2))
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FOLD_SPACE = bytes.maketrans(b"\t\n\r\f\v", b"     ")

_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_FIGURES = re.compile(rf"\d+|\b(?:{_MONTHS})\b")

_SLOTS = 1 << 21
_LONGEST_SEARCH = 40
"""Bounds the work for a site whose pages all share a title and most of their text."""
_DISCARDED = -1


class Fingerprint(NamedTuple):
    exact: int
    """A signed 64-bit hash of the title and text, whatever their case and spacing."""
    near: bytes
    """At most 72 bytes. Empty for a document without text, which is a copy of nothing."""

    @property
    def title(self) -> bytes:
        """The hash of the title, which all copies and near copies share."""
        return self.near[:_TITLE]


def fingerprint(title: str, text: str) -> Fingerprint:
    heading, words = _normalised(title), _normalised(text)
    exact = int.from_bytes(xxh3_64_digest(heading + b"\n" + words), signed=True)
    return Fingerprint(exact, xxh32_digest(heading) + _sketch(words) if words else b"")


def fingerprint_of(reading: Reading) -> Fingerprint:
    """A record's further columns count as part of its title, so rows that differ in any of them are no copies."""
    pairs = reading.metadata.get("pairs", ()) if reading.type == "record" else ()
    return fingerprint("\0".join([reading.title, *sorted(map("\0".join, pairs))]), reading.text)


def line_prints(text: str) -> dict[int, int]:
    """A hash of each opening line, whatever its numbers and months, with the count of its words."""
    lines = _FIGURES.sub("", text[:6000].lower()).encode(errors="replace").split(b"\n")
    return {xxh32_intdigest(line): line.count(b" ") + 1 for line in lines}


def _normalised(text: str) -> bytes:
    words = text.lower().replace("\xa0", " ").encode(errors="replace").translate(_FOLD_SPACE).strip()
    return b" ".join(words.split()) if b"  " in words else words


def _sketch(words: bytes) -> bytes:
    """A phrase is the 16 bytes from the start of a word, or of a character in scripts that have no spaces."""
    padded = b" " + words + bytes(16)
    codes = np.frombuffer(padded, np.uint8, len(words) + 1)
    is_start = codes == 32
    if not words.isascii():
        is_start |= (codes > 0xE2) | ((codes == 0xE0) & (np.roll(codes, -1) >= 0xB8))
    starts = is_start.nonzero()[0]
    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    hashes = np.sort(_mix(_mix(eights[starts]) + eights[starts + 8]))
    count = int(np.count_nonzero(hashes[1:] != hashes[:-1])) + 1
    if count < _LEAST_PHRASES:
        return b""
    # The first hash at or after each bin's edge. An empty bin borrows from the next, under a mix of its own.
    edges = np.arange(_BINS, dtype=np.uint64) << np.uint64(57)
    bits = (_mix(hashes[np.searchsorted(hashes, edges) % len(hashes)] + edges + (edges >> 57)) >> 60).astype(np.uint8)
    return count.to_bytes(_HEADER - _TITLE) + bytes((bits[::2] << 4) | bits[1::2])


def _mix(values: np.ndarray) -> np.ndarray:
    mixed: np.ndarray = values * _ODD
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD
    return mixed


def _differing_bins(one: bytes, other: bytes) -> int:
    bits = int.from_bytes(one[_HEADER:]) ^ int.from_bytes(other[_HEADER:])
    return ((bits | bits >> 1 | bits >> 2 | bits >> 3) & _LOW_BITS).bit_count()


def _are_near(one: bytes, other: bytes) -> bool:
    counts = int.from_bytes(one[_TITLE:_HEADER]), int.from_bytes(other[_TITLE:_HEADER])
    bins = _differing_bins(one, other)
    # Two bins are forgiven, since in a long text even one stands for many phrases.
    differing = max((bins - 2) / _BINS * max(counts), abs(counts[0] - counts[1]))
    return 1 - bins / _BINS >= _LEAST_SIMILARITY and differing <= _MOST_DIFFERING_PHRASES


class _Chains:
    """A hash table of entry numbers that stores no keys: four bytes an entry, where a dict takes a hundred."""

    def __init__(self) -> None:
        self._latest = np.zeros(_SLOTS, np.uint32).data
        self._earlier = array("I", [0])

    def extend(self, keys: Sequence[int]) -> None:
        latest, earlier = self._latest, self._earlier
        for key in keys:
            earlier.append(latest[key % _SLOTS])
            latest[key % _SLOTS] = len(earlier) - 1

    def candidates(self, keys: Sequence[int], most: int) -> list[int]:
        """At `most` so many for each key."""
        found: list[int] = []
        for key in keys:
            entry, enough = self._latest[key % _SLOTS], len(found) + most
            while entry and len(found) < enough:
                found.append(entry - 1)
                entry = self._earlier[entry]
        return found


class NearIndex:
    """The fingerprints seen so far, in about 140 bytes each."""

    def __init__(self) -> None:
        self._ids, self._hashes, self._by_hash = array("q"), array("q"), _Chains()
        self._sketch_ids, self._sketches, self._by_band = array("q"), bytearray(), _Chains()

    def add(self, id: int, fingerprint: Fingerprint) -> None:
        if not fingerprint.near or self._find_exact(fingerprint.exact) is not None:
            return
        self._ids.append(id)
        self._hashes.append(fingerprint.exact)
        self._by_hash.extend([fingerprint.exact])
        if keys := _band_keys(fingerprint.near):
            self._sketch_ids.append(id)
            self._sketches += fingerprint.near
            self._by_band.extend(keys)

    def discard(self, id: int, fingerprint: Fingerprint) -> None:
        for row in self._by_hash.candidates([fingerprint.exact], len(self._ids)):
            if self._ids[row] == id:
                self._ids[row] = _DISCARDED
        for entry in self._by_band.candidates(_band_keys(fingerprint.near)[:1], len(self._sketch_ids) * _BANDS):
            if self._sketch_ids[entry // _BANDS] == id:
                self._sketch_ids[entry // _BANDS] = _DISCARDED

    def matches(self, fingerprint: Fingerprint) -> Iterator[int]:
        """The id of an exact copy, and then those of near matches, the closest first."""
        near = fingerprint.near
        if near and (found := self._find_exact(fingerprint.exact)) is not None:
            yield found
        ranked = []
        for row in {entry // _BANDS for entry in self._by_band.candidates(_band_keys(near), _LONGEST_SEARCH)}:
            other = bytes(self._sketches[row * _SKETCH : (row + 1) * _SKETCH])
            if other[:_TITLE] == near[:_TITLE] and self._sketch_ids[row] != _DISCARDED and _are_near(near, other):
                ranked.append((_differing_bins(near, other), row))
        yield from (self._sketch_ids[row] for _, row in sorted(ranked))

    def _find_exact(self, exact: int) -> int | None:
        for row in self._by_hash.candidates([exact], len(self._ids)):
            if self._hashes[row] == exact and self._ids[row] != _DISCARDED:
                return self._ids[row]
        return None


@lru_cache(maxsize=1)  # A page is first looked for, then added.
def _band_keys(near: bytes) -> list[int]:
    if len(near) != _SKETCH:
        return []
    # Bins far apart: neighbours in a short text borrow from the same phrase.
    step = _BINS // 2 // _BAND_BYTES + 1
    return [xxh32_intdigest(near[:_TITLE] + near[_HEADER + 3 * band :: step], band) for band in range(_BANDS)]
