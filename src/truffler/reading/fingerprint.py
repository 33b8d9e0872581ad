"""Fingerprints of texts for content dedup (`ingest/dedup/`): a hash, and a b-bit MinHash sketch.

A near match has the same title, nearly all the same phrases, and not much differing text. It only proposes a copy.
"""

import re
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
SKETCH = _HEADER + _BINS // 2
_TITLED_BANDS, _BAND_BYTES = 6, 3
BANDS = _TITLED_BANDS + 1
"""The last is the whole sketch without the title."""
_LOW_BITS = int.from_bytes(b"\x11" * (_BINS // 2))
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FOLD_SPACE = bytes.maketrans(b"\t\n\r\f\v", b"     ")

_MONTH_NAMES = "january|february|march|april|may|june|july|august|september|october|november|december"
# Each pattern begins with its letters, and not with a word boundary, so the search can skip to them.
_MONTHS = {month: re.compile(rf"{month}\b(?<!\w{month})") for month in _MONTH_NAMES.split("|")}
_DIGIT = re.compile(r"\d\d*")


class Fingerprint(NamedTuple):
    exact: int
    """A signed 64-bit hash of the title and text, whatever their case and spacing."""
    near: bytes
    """At most 72 bytes. Empty for a document without text, which is a copy of nothing."""

    @property
    def title(self) -> bytes:
        """The hash of the title, which near copies share."""
        return self.near[:_TITLE]

    @property
    def sketch(self) -> bytes:
        """Of the text alone. Empty for a short one."""
        return self.near[_TITLE:]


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
    opening = text[:6000].lower()
    for month in filter(opening.__contains__, _MONTHS):
        opening = _MONTHS[month].sub("", opening)
    opening = opening if opening.isascii() else _DIGIT.sub("", opening)
    lines = opening.encode(errors="replace").translate(None, b"0123456789").split(b"\n")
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


def differing_bins(one: bytes, other: bytes) -> int:
    bits = int.from_bytes(one[_HEADER:]) ^ int.from_bytes(other[_HEADER:])
    return ((bits | bits >> 1 | bits >> 2 | bits >> 3) & _LOW_BITS).bit_count()


def are_near(one: bytes, other: bytes) -> bool:
    if one[:_TITLE] != other[:_TITLE]:
        return False
    counts = int.from_bytes(one[_TITLE:_HEADER]), int.from_bytes(other[_TITLE:_HEADER])
    bins = differing_bins(one, other)
    # Two bins are forgiven, since in a long text even one stands for many phrases.
    differing = max((bins - 2) / _BINS * max(counts), abs(counts[0] - counts[1]))
    return 1 - bins / _BINS >= _LEAST_SIMILARITY and differing <= _MOST_DIFFERING_PHRASES


@lru_cache(maxsize=1)  # A page is first looked for, then added.
def band_keys(near: bytes) -> list[int]:
    if len(near) != SKETCH:
        return []
    # Bins far apart: neighbours in a short text borrow from the same phrase.
    step = _BINS // 2 // _BAND_BYTES + 1
    keys = [xxh32_intdigest(near[:_TITLE] + near[_HEADER + 3 * band :: step], band) for band in range(_TITLED_BANDS)]
    return [*keys, xxh32_intdigest(near[_TITLE:])]
