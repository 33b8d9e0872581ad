"""Word's binary format, after Microsoft's [MS-DOC]. From Word 6 and 95 only the text is taken."""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import MAX_TEXT_CHARACTERS, TextBuilder
from truffler.reading.documents.paragraph_writer import ParagraphWriter
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_text

_WORD_97 = 0xC0
_FAST_SAVED, _ENCRYPTED, _SECOND_TABLE = 0x0004, 0x0100, 0x0200
_PIECES_AT, _PARAGRAPH_PAGES_AT = 0x01A2, 0x0102
_NARROW = 0x40000000
_IN_TABLE, _ROW_END, _LIST, _LIST_DEPTH, _TABLE_DEFINITION = 0x2416, 0x2417, 0x460B, 0x260A, 0xD608
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_PARAGRAPH_END = re.compile("[\r\x07\x0c]")
_CELL_END = "\x07"
_PAGE = 512


class _Format(NamedTuple):
    style: int = 0
    properties: dict[int, int] | None = None


def read_doc(original: Original, kind: str) -> Reading:
    import olefile

    container = olefile.OleFileIO(io.BytesIO(original.body))
    main = container.openstream("WordDocument").read()
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & _ENCRYPTED:
        raise encrypted_error()
    builder = TextBuilder(original.url)
    add_properties(container, builder)
    writer = ParagraphWriter(builder)
    if version < _WORD_97:
        for paragraph in _PARAGRAPH_END.split(_word6_text(main, flags)):
            writer.paragraph(paragraph)
    else:
        _add_text(main, container.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read(), writer)
    writer.end_table()
    return builder.reading(kind)


def add_properties(container: Any, builder: TextBuilder) -> None:
    stated = container.get_metadata()
    charset = f"text/plain; charset=windows-{stated.codepage}"
    for key, value in (("title", stated.title), ("author", stated.author), ("keywords", stated.keywords)):
        builder.set_metadata(**{key: decode_text(value, charset) if isinstance(value, bytes) else value})
    builder.set_metadata(date=stated.create_time)


def _word6_text(main: bytes, flags: int) -> str:
    if flags & _FAST_SAVED:
        raise UnreadableError("unsupported format", "it is a fast-saved Word 6 file; save it as DOCX")
    start, end = struct.unpack_from("<II", main, 0x18)
    return decode_text(main[start:end])


def _add_text(main: bytes, table: bytes, writer: ParagraphWriter) -> None:
    """Adds the body, and after it the footnotes, headers and text boxes, which Word keeps in that order."""
    ends, formats = _paragraph_formats(main, table)
    unfinished = []
    for text, offset, width in _pieces(main, table):
        start = 0
        for mark in _PARAGRAPH_END.finditer(text):
            unfinished.append(text[start : mark.start()])
            start = mark.end()
            at = bisect_right(ends, offset + mark.start() * width)
            _add_paragraph("".join(unfinished), mark[0], formats[at] if at < len(formats) else _Format(), writer)
            unfinished = []
        unfinished.append(text[start:])
    _add_paragraph("".join(unfinished), "", _Format(), writer)


def _add_paragraph(text: str, mark: str, form: _Format, writer: ParagraphWriter) -> None:
    properties = form.properties or {}
    if properties.get(_ROW_END):
        writer.end_row()
        return
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    writer.paragraph(
        joined.replace("\x1e", "-"),
        # The first nine styles after Normal are always the headings.
        level=form.style if form.style < 10 else 0,
        depth=properties.get(_LIST_DEPTH, 0) if properties.get(_LIST) else None,
        in_cell=bool(properties.get(_IN_TABLE)) or mark == _CELL_END,
    )
    if mark == _CELL_END:
        writer.end_cell()


def _structure(main: bytes, table: bytes, pointer: int) -> bytes:
    start, size = struct.unpack_from("<II", main, pointer)
    return table[start : start + size]


def _pieces(main: bytes, table: bytes) -> Iterator[tuple[str, int, int]]:
    """The text of each piece in reading order, where it is stored, and the bytes to each of its characters."""
    listing, at = _structure(main, table, _PIECES_AT), 0
    while listing[at] == 1:
        at += 3 + struct.unpack_from("<H", listing, at + 1)[0]
    count = (struct.unpack_from("<I", listing, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", listing, at + 5)
    if positions[-1] > MAX_TEXT_CHARACTERS or list(positions) != sorted(positions):
        raise UnreadableError("damaged", "its table of text pieces is corrupt")
    for piece in range(count):
        (offset,) = struct.unpack_from("<I", listing, at + 5 + 4 * (count + 1) + 8 * piece + 2)
        length = positions[piece + 1] - positions[piece]
        if offset & _NARROW:
            offset = (offset - _NARROW) // 2
            yield main[offset : offset + length].decode("cp1252", "replace"), offset, 1
        else:
            # Unit by unit, so that positions in the text stay positions in the file. Surrogates are joined later.
            yield "".join(map(chr, struct.unpack_from(f"<{length}H", main, offset))), offset, 2


def _paragraph_formats(main: bytes, table: bytes) -> tuple[list[int], list[_Format]]:
    """Where each stored paragraph ends, and its format."""
    listing = _structure(main, table, _PARAGRAPH_PAGES_AT)
    count = max(len(listing) - 4, 0) // 8
    numbers = struct.unpack_from(f"<{count}I", listing, 4 * (count + 1)) if count else ()
    found = {}
    for number in set(numbers):
        page = main[number * _PAGE : (number + 1) * _PAGE]
        runs = page[-1] if len(page) == _PAGE else 0
        for run in range(runs):
            (end,) = struct.unpack_from("<I", page, 4 * (run + 1))
            at = 2 * page[4 * (runs + 1) + 13 * run]
            start, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
            found[end] = _format(page[start : start + size]) if at else _Format()
    ends = sorted(found)
    return ends, [found[end] for end in ends]


def _format(stored: bytes) -> _Format:
    properties, at = {}, 2
    while at + 2 < len(stored):
        code = int.from_bytes(stored[at : at + 2], "little")
        if code == _TABLE_DEFINITION:
            break
        size = _OPERAND_BYTES[code >> 13] or 1 + stored[at + 2]
        properties[code] = int.from_bytes(stored[at + 2 : at + 2 + size], "little")
        at += 2 + size
    return _Format(int.from_bytes(stored[:2], "little"), properties)
