"""Word's binary format, after Microsoft's [MS-DOC]. From Word 6 and 95 only the text is taken."""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import MAX_TEXT_CHARACTERS, TextBuilder, note_mark
from truffler.reading.documents.paragraph_writer import ParagraphWriter, shifted
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading
from truffler.web.charset import decode_text

_WORD_97 = 0xC0
_FAST_SAVED, _ENCRYPTED, _SECOND_TABLE = 0x0004, 0x0100, 0x0200
_PIECES_AT, _CHARACTER_PAGES_AT, _PARAGRAPH_PAGES_AT, _STORY_LENGTHS_AT = 0x01A2, 0x00FA, 0x0102, 0x004C
_NOTES_AT = {1: (0x00AA, 0x00B2), 5: (0x020A, 0x0212)}
"""For the stories of footnotes and of endnotes, the tables of their references and of their texts."""
_DELETED, _HIDDEN, _SCRIPT = 0x0800, 0x083C, 0x2A48
_RISES = {1: 1, 2: -1}
_NARROW = 0x40000000
_IN_TABLE, _ROW_END, _LIST, _LIST_DEPTH, _TABLE_DEFINITION = 0x2416, 0x2417, 0x460B, 0x260A, 0xD608
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_PARAGRAPH_END = re.compile("[\r\x07\x0c]")
_CELL_END = "\x07"
_PAGE = 512


class _Format(NamedTuple):
    style: int = 0
    properties: dict[int, int] | None = None
    cells: bytes = b""
    """The definition of a table's row."""


class _Paragraph(NamedTuple):
    text: str
    mark: str
    form: _Format
    note: int
    """The number of the note that it belongs to, or 0."""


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
    """Adds the body, the headers and the text boxes, which Word keeps in that order, and then the notes."""
    references, bounds = _notes(main, table)
    paragraphs = sorted(_paragraphs(main, table, references, bounds), key=lambda paragraph: paragraph.note)
    for number, group in groupby(paragraphs, key=lambda paragraph: paragraph.note):
        with writer.note(number) if number else nullcontext():
            for text, mark, form, _ in group:
                _add_paragraph(text, "" if number else mark, _Format() if number else form, writer)


def _notes(main: bytes, table: bytes) -> tuple[dict[int, int], list[tuple[int, int]]]:
    """Each note's number by the position of its reference, and the positions at which notes begin or (with 0) end."""
    lengths = struct.unpack_from("<6I", main, _STORY_LENGTHS_AT)
    found: list[tuple[int, tuple[int, int]]] = []
    for story, pointers in _NOTES_AT.items():
        places, texts = (_structure(main, table, pointer) for pointer in pointers)
        if count := min((len(places) - 4) // 6, len(texts) // 4 - 1) if places and texts else 0:
            starts = [sum(lengths[:story]) + at for at in struct.unpack_from(f"<{count + 1}I", texts)]
            found += zip(struct.unpack_from(f"<{count}I", places), pairwise(starts), strict=True)
    numbered = list(enumerate(sorted(found), 1))
    bounds = [bound for number, (_, (start, end)) in numbered for bound in ((start, number), (end, 0))]
    return {place: number for number, (place, _) in numbered}, sorted([(0, 0), *bounds])


def _paragraphs(
    main: bytes, table: bytes, references: dict[int, int], bounds: list[tuple[int, int]]
) -> Iterator[_Paragraph]:
    ends, formats = _formats(main, _structure(main, table, _PARAGRAPH_PAGES_AT), _paragraph_format)
    unfinished: list[str] = []
    for text, position, offset, properties in _runs(main, table, sorted(references)):
        is_shown = not (properties.get(_DELETED, 0) & 1 or properties.get(_HIDDEN, 0) & 1)
        if is_shown and position in references:
            unfinished.append(note_mark(references[position]))
        elif text == _CELL_END or (is_shown and _PARAGRAPH_END.match(text)):
            at = bisect_right(ends, offset)
            note = bounds[bisect_right(bounds, position, key=lambda bound: bound[0]) - 1][1]
            yield _Paragraph("".join(unfinished), text, formats[at] if at < len(formats) else _Format(), note)
            unfinished = []
        elif is_shown:
            unfinished.append(shifted(text, _RISES.get(properties.get(_SCRIPT, 0), 0)))
        else:
            unfinished += re.findall("[\x13-\x15]", text)
    yield _Paragraph("".join(unfinished), "", _Format(), 0)


def _runs(main: bytes, table: bytes, references: list[int]) -> Iterator[tuple[str, int, int, dict[int, int]]]:
    """Stretches of one format, with their position in the text and in the file. Each mark is a stretch of its own."""
    ends, formats = _formats(main, _structure(main, table, _CHARACTER_PAGES_AT), _character_format)
    position = 0
    for text, offset, width in _pieces(main, table):
        changes = ends[bisect_right(ends, offset) : bisect_right(ends, offset + len(text) * width)]
        marks = [mark.start() for mark in _PARAGRAPH_END.finditer(text)]
        within = references[bisect_right(references, position - 1) : bisect_right(references, position + len(text) - 1)]
        marks += [place - position for place in within]
        cuts = {0, len(text), *((end - offset) // width for end in changes), *marks, *(mark + 1 for mark in marks)}
        for start, end in pairwise(sorted(cuts)):
            at = bisect_right(ends, stored := offset + start * width)
            yield text[start:end], position + start, stored, (formats[at].properties if at < len(ends) else None) or {}
        position += len(text)


def _add_paragraph(text: str, mark: str, form: _Format, writer: ParagraphWriter) -> None:
    properties = form.properties or {}
    if properties.get(_ROW_END):
        count = form.cells[0] if form.cells else 0
        edges = [int.from_bytes(form.cells[3 + 2 * at : 5 + 2 * at], "little", signed=True) for at in range(count)]
        flags = form.cells[3 + 2 * count :: 20]
        writer.end_row(edges, [at for at, flag in enumerate(flags) if flag & 0x60 == 0x20])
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


def _formats(main: bytes, listing: bytes, read: Callable[[bytes, int], _Format]) -> tuple[list[int], list[_Format]]:
    """Where each stored paragraph or run of characters ends, and its format."""
    count = max(len(listing) - 4, 0) // 8
    numbers = struct.unpack_from(f"<{count}I", listing, 4 * (count + 1)) if count else ()
    found = {}
    for number in set(numbers):
        page = main[number * _PAGE : (number + 1) * _PAGE]
        for run in range(page[-1] if len(page) == _PAGE else 0):
            found[struct.unpack_from("<I", page, 4 * (run + 1))[0]] = read(page, run)
    ends = sorted(found)
    return ends, [found[end] for end in ends]


def _paragraph_format(page: bytes, run: int) -> _Format:
    at = 2 * page[4 * (page[-1] + 1) + 13 * run]
    start, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
    style = int.from_bytes(page[start : start + 2], "little")
    return _format(page[start + 2 : start + size], style) if at else _Format()


def _character_format(page: bytes, run: int) -> _Format:
    at = 2 * page[4 * (page[-1] + 1) + run]
    return _format(page[at + 1 : at + 1 + page[at]], 0) if at else _Format()


def _format(stored: bytes, style: int) -> _Format:
    properties: dict[int, int] = {}
    at = 0
    while at + 2 < len(stored):
        code = int.from_bytes(stored[at : at + 2], "little")
        if code == _TABLE_DEFINITION:
            return _Format(
                style, properties, stored[at + 4 : at + 3 + int.from_bytes(stored[at + 2 : at + 4], "little")]
            )
        size = _OPERAND_BYTES[code >> 13] or 1 + stored[at + 2]
        properties[code] = int.from_bytes(stored[at + 2 : at + 2 + size], "little")
        at += 2 + size
    return _Format(style, properties)
