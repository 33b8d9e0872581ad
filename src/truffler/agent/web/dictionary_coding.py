"""Word-level LZ77 over all the pages that a device has sent. Deflate, which packs the rest, remembers only 32 kB.

Both ends keep the same lists. A word or a link is spelt out once and then has a number of two bytes, and a run of
words that came before is sent as its place.
"""

from __future__ import annotations

import re
import struct
from array import array
from zlib import crc32

from ..errors import WireError

MOST_BYTES = 1_500_000
"""Of one text."""
OPEN, CLOSE = "\x02", "\x03"
"""What stands between these counts as one word."""

# Scripts from Thai onward are mostly written without spaces, so each character stands alone.
_WORD = re.compile(rf"{OPEN}[^{CLOSE}]{{0,2500}}{CLOSE}| ?[A-Za-z\xc0-\u0dff]{{1,24}}|[^\0\x01]")
_COPY, _NEW, _NUMBERED = 0, 1, 0x8000
_MOST_WORDS, _MOST_SPELLINGS, _MOST_HISTORY = 0x8000, 1_500_000, 1_500_000
_MIN_MATCH, _LONG_MATCH, _MAX_MATCH = 8, 24, 255
_SLOTS = 1 << 18
_HEAD = struct.Struct(">II")


class _Dictionary:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        # The first numbers stand for the bytes above ASCII, so that anything can be written when the list is full.
        self._spellings = [bytes([n]) for n in range(128, 256)]
        self._spelt = 0
        self._history = array("H")

    def _make_room(self) -> None:
        if len(self._spellings) > 0.9 * _MOST_WORDS or self._spelt > _MOST_SPELLINGS:
            self._reset()
        elif len(self._history) > _MOST_HISTORY:
            del self._history[:]

    def _add_word(self, spelling: bytes) -> int:
        self._spellings.append(spelling)
        self._spelt += len(spelling)
        return _NUMBERED + len(self._spellings) - 1


class Writer(_Dictionary):
    def _reset(self) -> None:
        super()._reset()
        self._numbers: dict[bytes, int] = {}
        self._places = array("I", [0]) * _SLOTS

    def write(self, text: str) -> bytes:
        """Every result must reach one `Reader`, once and in order."""
        self._make_room()
        history, known = self._history, len(self._spellings)
        at, next_new = len(history), _NUMBERED + known
        for found in _WORD.finditer(text):
            self._note(found[0].encode(errors="replace"))
        rest, copies = bytearray(), bytearray()
        while at < len(history):
            length, place = self._find_match(at)
            if length:
                rest.append(_COPY)
                copies += bytes([length]) + (at - place).to_bytes(3, "big")
            elif history[at] == next_new:
                rest.append(_NEW)
                next_new += 1
            else:
                rest += history[at].to_bytes(1 + (history[at] >= _NUMBERED), "big")
            for passed in range(at, at + (length or 1)):
                self._places[self._slot(passed, _MIN_MATCH)] = self._places[self._slot(passed, _LONG_MATCH)] = passed
            at += length or 1
        new = b"\0".join(self._spellings[known:])
        # Each kind of byte is kept together, which deflates better.
        return b"".join([_HEAD.pack(len(copies), len(new)), *(copies[n::4] for n in range(4)), new, rest])

    def _note(self, word: bytes) -> None:
        if len(word) > 1 and word not in self._numbers and len(self._spellings) < _MOST_WORDS:
            self._numbers[word] = self._add_word(word)
        if word in self._numbers:
            self._history.append(self._numbers[word])
        else:
            self._history.extend(byte if byte < 128 else _NUMBERED + byte - 128 for byte in word)

    def _find_match(self, at: int) -> tuple[int, int]:
        """The length and place of an earlier run that is worth pointing to."""
        history, most = self._history, min(_MAX_MATCH, len(self._history) - at)
        for size in (_LONG_MATCH, _MIN_MATCH):
            place = self._places[self._slot(at, size)]
            if place < at and size <= most and history[place : place + size] == history[at : at + size]:
                while size < most and history[place + size] == history[at + size]:
                    size += 1
                return size, place
        return 0, 0

    def _slot(self, at: int, size: int) -> int:
        return crc32(self._history[at : at + size]) % _SLOTS


class Reader(_Dictionary):
    def read(self, data: bytes) -> str:
        """After a `WireError` it is out of step for good."""
        self._make_room()
        start = len(self._history)
        try:
            self._decode(data, start + MOST_BYTES)
            parts = [_ASCII[n] if n < 128 else self._spellings[n - _NUMBERED] for n in self._history[start:]]
        except (struct.error, ValueError, IndexError, OverflowError, StopIteration):
            raise WireError("a page's text is malformed") from None
        if sum(map(len, parts)) > MOST_BYTES:
            raise WireError("a page's text is too long")
        return b"".join(parts).decode(errors="replace")

    def _decode(self, data: bytes, end: int) -> None:
        history = self._history
        size, spelt = _HEAD.unpack_from(data)
        start = _HEAD.size + size
        copies = (data[_HEAD.size + n : start : size // 4] for n in range(size // 4))
        new, rest = iter(data[start : start + spelt].split(b"\0", _MOST_WORDS)), iter(data[start + spelt :])
        for byte in rest:
            if byte == _COPY:
                copy = next(copies)
                back = int.from_bytes(copy[1:], "big")
                if not 0 < back <= len(history):
                    raise ValueError(back)
                run = history[len(history) - back : len(history) - back + copy[0]]
                history.extend((run * (copy[0] // back + 1))[: copy[0]])
            else:
                history.append(
                    self._add_word(next(new)) if byte == _NEW else byte if byte < 128 else byte << 8 | next(rest)
                )
            if len(history) > end:
                raise ValueError(end)


_ASCII = [bytes([n]) for n in range(128)]
