"""The opening text of a zipped document: Word, Excel, PowerPoint, OpenDocument or EPUB."""

from __future__ import annotations

import codecs
import html
import re
import zipfile
from typing import IO, Any, BinaryIO, cast

from ..errors import EncryptedError
from .ole import text_runs

_MOST_XML, _MOST_PARTS, _LARGEST_READ = 2_000_000, 30, 2_100_000
_MOST_DIRECTORY = 1_000_000
# The parts that hold text, in the order of reading.
_PARTS = re.compile(
    r"(word/document\d*\.xml|content\.xml|xl/sharedStrings\.(?:xml|bin))"
    r"|(?:xl/worksheets/sheet|ppt/slides/slide)\d+\.xml|.*\.x?html?",
    re.IGNORECASE,
)
_PIECE = re.compile(rb"<(/?)(?:\w+:)?(\w*)[^<>]*>?|([^<]+)")
_BREAKS = frozenset(b"p h si c tab br s line td li div h1 h2 h3 title".split())
# Field codes, deleted text, positions, formulas, and the numbers that stand for a sheet's strings.
_NOT_TEXT = frozenset(b"instrText delText posOffset align f v style script binary".split())


class _LimitedReader:
    """Refuses large reads. `zipfile` reads a directory of any size at once, into ten times as much memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.largest = _MOST_DIRECTORY

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(self.largest + 1 if not 0 <= size <= self.largest else size)
        if len(data) > self.largest:
            raise ValueError("it has too many parts")
        return data


def office_text(file: BinaryIO, enough: int) -> str | None:
    limited, text = _LimitedReader(file), ""
    with zipfile.ZipFile(cast(IO[bytes], limited)) as archive:
        limited.largest = _LARGEST_READ
        if any(part.flag_bits & 1 for part in archive.infolist()):
            raise EncryptedError
        parts = [(found, part) for part in archive.infolist() if (found := _PARTS.fullmatch(part.filename))]
        parts.sort(key=lambda pair: (not pair[0][1], len(pair[1].filename), pair[1].filename))
        for _, part in parts[:_MOST_PARTS]:
            # The other methods cannot be unpacked a little at a time.
            if len(text) < enough and part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with archive.open(part) as content:
                    if part.filename.endswith(".bin"):
                        text += text_runs(cast(BinaryIO, content), enough) or ""
                    else:
                        text += markup_text(content.read(_MOST_XML), enough)
    return text.strip() or None


def markup_text(xml: bytes, enough: int) -> str:
    """No XML parser is used, so no entity is expanded and nothing is fetched."""
    if not xml or xml.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ""
    # OpenDocument and EPUB encrypt each part within an ordinary zip.
    if not xml.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
        raise EncryptedError
    text, is_hidden = bytearray(), False
    for piece in _PIECE.finditer(xml):
        if piece[3] is None:
            is_hidden = not piece[1] and piece[2] in _NOT_TEXT and not piece[0].endswith(b"/>")
            if piece[2] in _BREAKS and not text.endswith(b" "):
                text += b" "
        elif not is_hidden:
            text += piece[3][: 3 * enough] if not piece[3].isspace() else b"" if text.endswith(b" ") else b" "
            if len(text) > 2 * enough:
                break
    return html.unescape(text.decode(errors="replace")) + " "
