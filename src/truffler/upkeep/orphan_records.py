"""Finds the records of the archive that no row of the database accounts for."""

import mmap
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from truffler.store import warc
from truffler.store.archive import Archive, RecordLocation, digest

_GZIP = b"\x1f\x8b\x08"
_CHUNK = 1 << 14


def orphan_records(
    archive: Archive, lengths: Mapping[int, int], claimed: Mapping[tuple[int, int], int]
) -> Iterator[RecordLocation]:
    """`lengths` are the committed ones of the files, and `claimed` has the records' lengths by file and offset.

    Of a bundle that is not claimed, each record is given.
    """
    for number, length in lengths.items():
        if (path := archive.path(number)).exists() and (length := min(length, path.stat().st_size)):
            yield from _in_file(path, number, length, claimed)


def _in_file(path: Path, number: int, length: int, claimed: Mapping[tuple[int, int], int]) -> Iterator[RecordLocation]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ) as data:
        start = 0
        while (start := data.find(_GZIP, start)) >= 0:
            size = claimed.get((number, start))
            if size is None and (size := _size_of_member(data, start)):
                record = data[start : start + size]
                parts: Sequence[int | None] = range(len(warc.parts(record))) or [None]
                yield from (RecordLocation(number, start, size, digest(record), part) for part in parts)
            start += size or 1


def _size_of_member(data: mmap.mmap, start: int) -> int | None:
    unpacker = zlib.decompressobj(31)
    try:
        for at in range(start, len(data), _CHUNK):
            plain = unpacker.decompress(chunk := data[at : at + _CHUNK])
            if at == start and not plain.startswith(b"WARC/"):
                return None
            if unpacker.eof:
                return at + len(chunk) - len(unpacker.unused_data) - start
    except zlib.error:
        pass
    return None
