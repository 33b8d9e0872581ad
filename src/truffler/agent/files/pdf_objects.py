"""Finds a PDF's objects, reading only those that are asked for. Whatever the file, time and memory are bounded."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple, Optional

_MOST_TOKENS, _MOST_OPERANDS = 600_000, 30_000
_MOST_STREAM, _MOST_INFLATED, _MOST_HELD = 2_000_000, 40_000_000, 6_000_000
_MOST_SECTIONS = 5000
_WINDOWS = (2048, 32_768, 524_288)

_TOKEN = re.compile(
    rb"(?P<reference>\d{1,10}\s+\d{1,5}\s+R\b)|(?P<number>[-+]?(?:\d{1,20}\.?\d{0,20}|\.\d{1,20}))"
    rb"|(?P<name>/[^\s()<>\[\]{}/%]*)|(?P<open><<|\[)|(?P<close>>>|\])|<(?P<hex>[\s0-9A-Fa-f]*)>|(?P<string>\()"
    rb"|%[^\r\n]*|(?P<word>[A-Za-z'\"][\w*]*)"
)
_IN_STRING = re.compile(rb"\\.|[()]", re.DOTALL)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|\r\n?|\n|(.))", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_SUBSECTION = re.compile(rb"\s*(\d+) +(\d+)\s+")


class Reference(NamedTuple):
    number: int


class Stream(NamedTuple):
    head: dict[str, Any]
    offset: int


_Section = Callable[[int], Optional[tuple[int, int]]]
"""For an object's number: (1, its offset), (2, the stream that holds it), (0, …) if it is free, or None."""


class Pdf:
    """Names are `str`, strings are `bytes`. A damaged file may raise nearly anything."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._tokens = self._inflated = self._held = 0
        self._sections: list[_Section] = []
        self._holder: tuple[int, bytes, dict[int, tuple[int, int]]] = (-1, b"", {})
        self.trailer: dict[str, Any] = {}
        end = self._read(max(file.seek(0, 2) - 2048, 0), 2048)
        waiting = [int(re.findall(rb"startxref\s+(\d+)", end)[-1])]
        while waiting:
            trailer = self._read_index(waiting.pop(0))
            self.trailer = self.trailer or trailer
            waiting += [int(trailer[key]) for key in ("XRefStm", "Prev") if trailer.get(key)]

    def get(self, value: Any) -> Any:
        """`value`, or what it refers to."""
        if not isinstance(value, Reference):
            return value
        kind, place = next(filter(None, (section(value.number) for section in self._sections)), (0, 0))
        return self._object_at(place) if kind == 1 else self._held_in(place, value.number) if kind == 2 else None

    def data(self, stream: Stream) -> bytes:
        """The start of a stream, decoded."""
        data = self._read(stream.offset, min(max(int(self.get(stream.head["Length"])), 0), _MOST_STREAM))
        for name in listed(self.get(stream.head.get("Filter"))):
            if name == "FlateDecode":
                data = zlib.decompressobj().decompress(data, _MOST_STREAM)
            elif name == "ASCII85Decode":
                data = base64.a85decode(data.partition(b"~")[0][:100_000])
            else:
                raise ValueError("a filter is not supported")
            self._inflated += len(data)
            self._charge(1)
        for parameters in map(self.get, listed(self.get(stream.head.get("DecodeParms")))):
            if parameters and parameters.get("Predictor", 1) >= 10:
                data = _unpredicted(data, int(parameters.get("Columns", 1)))
        return data

    def operations(self, data: bytes) -> Iterator[tuple[str, list[Any], int]]:
        """Each keyword, with the values before it and the place after it. The end counts as the keyword ""."""
        stack: list[list[Any]] = [[]]
        at = count = 0
        while token := _TOKEN.search(data, at):
            kind, at, count = token.lastgroup, token.end(), count + 1
            if count > _MOST_OPERANDS or len(stack) > 50:
                raise ValueError("an object is too large")
            if kind == "word" and token[0] not in (b"true", b"false", b"null"):
                self._charge(count)
                yield token[0].decode(), stack[0], at
                stack, count = [[]], 0
                if token[0] == b"ID":  # an image's bytes follow
                    at = data.find(b"\nEI", at) + 1 or len(data)
            elif kind == "open":
                stack.append([])
            elif kind == "close" and len(stack) > 1:
                items = stack.pop()
                stack[-1].append(items if token[0] == b"]" else dict(zip(map(str, items[::2]), items[1::2])))
            elif kind == "string":
                value, at = _string(data, at)
                stack[-1].append(value)
            elif kind and kind != "close":
                stack[-1].append(_value(kind, token[kind]))
        self._charge(count + 1)
        yield "", stack[0], len(data)

    def _charge(self, tokens: int) -> None:
        self._tokens += tokens
        if self._tokens > _MOST_TOKENS or self._inflated > _MOST_INFLATED:
            raise ValueError("it takes too much work")

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        data = self._file.read(size)
        self._inflated += len(data)
        return data

    def _until(self, offset: int, endings: tuple[str, ...]) -> tuple[str, Any, int]:
        for size in _WINDOWS:
            for word, values, end in self.operations(window := self._read(offset, size)):
                if word in endings and end + 2 <= len(window):
                    return word, values[0] if values else None, offset + end + 1 + window.startswith(b"\r\n", end)
        raise ValueError("an object does not end")

    def _object_at(self, offset: int) -> Any:
        word, value, end = self._until(offset, ("endobj", "stream"))
        return Stream(value, end) if word == "stream" else value

    def _held_in(self, holder: int, number: int) -> Any:
        if self._holder[0] != holder:
            self._holder = (holder, b"", {})  # so that a stream cannot hold itself
            stream = self.get(Reference(holder))
            data, first = self.data(stream), int(stream.head["First"])
            index = [int(word) for word in data[: min(first, 200_000)].split()]
            self._charge(len(index) // 10)
            starts = [*(first + offset for offset in index[1::2]), len(data)]
            self._holder = (holder, data, dict(zip(index[::2], zip(starts, starts[1:]))))
        start, end = self._holder[2][number]
        return next(self.operations(self._holder[1][start:end]))[1][0]

    def _read_index(self, offset: int) -> dict[str, Any]:
        """Notes where one revision's objects are, and returns its trailer."""
        if not (table := re.match(rb"\s*xref", self._read(offset, 40))):
            stream = self._object_at(offset)
            self._note_stream(stream)
            return dict(stream.head)
        offset += table.end()
        while found := _SUBSECTION.match(self._read(offset, 60)):
            first, count, offset = int(found[1]), int(found[2]), offset + found.end()
            self._note(first, count, self._table_row, offset)
            offset += 20 * count
        return dict(self._until(offset, ("startxref",))[1])

    def _table_row(self, offset: int, row: int) -> tuple[int, int]:
        line = self._read(offset + 20 * row, 18)
        return int(line.endswith(b"n")), int(line[:10])

    def _note_stream(self, stream: Stream) -> None:
        data, (kind, place, rest) = self.data(stream), map(int, stream.head["W"])
        self._held += len(data)

        def row_of(before: int, row: int) -> tuple[int, int]:
            at = (before + row) * (kind + place + rest)
            fields = data[at : at + kind], data[at + kind : at + kind + place]
            return int.from_bytes(fields[0], "big") if kind else 1, int.from_bytes(fields[1], "big")

        index, before = [int(number) for number in stream.head.get("Index") or (0, stream.head["Size"])], 0
        for first, count in zip(index[::2], index[1::2]):
            self._note(first, count, row_of, before)
            before += count

    def _note(self, first: int, count: int, row_of: Callable[[int, int], tuple[int, int]], base: int) -> None:
        if len(self._sections) > _MOST_SECTIONS or self._held > _MOST_HELD:
            raise ValueError("its index is too large")
        self._sections.append(lambda number: row_of(base, number - first) if 0 <= number - first < count else None)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _value(kind: str, token: bytes) -> Any:
    if kind == "number":
        return float(token)
    if kind == "name":
        return token[1:].decode("latin-1")
    if kind == "reference":
        return Reference(int(token.split()[0]))
    if kind == "hex":
        digits = token.translate(None, b" \t\r\n\f\v").decode()
        return bytes.fromhex(digits + "0" * (len(digits) % 2))
    return None


def _string(data: bytes, start: int) -> tuple[bytes, int]:
    depth, end = 1, len(data)
    for mark in _IN_STRING.finditer(data, start):
        depth += (mark[0] == b"(") - (mark[0] == b")")
        if not depth:
            end = mark.start()
            break
    return _ESCAPE.sub(_unescaped, data[start : min(end, start + 32_768)]), end + 1


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8) & 255]) if escape[1] else _ESCAPED.get(escape[2], escape[2] or b"")


def _unpredicted(data: bytes, columns: int) -> bytes:
    """Undoes PNG's filter "up", which is the one that indexes use."""
    if not 0 < columns < 100:
        raise ValueError("a predictor is not supported")
    rows, above = bytearray(), bytes(columns)
    for at in range(0, len(data) - columns, columns + 1):
        row = data[at + 1 : at + 1 + columns]
        if data[at] not in (0, 2):
            raise ValueError("a predictor is not supported")
        above = bytes((a + b) & 255 for a, b in zip(row, above)) if data[at] else row
        rows += above
    return bytes(rows)
