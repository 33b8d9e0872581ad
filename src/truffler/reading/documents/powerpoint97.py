"""PowerPoint's binary format, after Microsoft's [MS-PPT]: the text of the slides and notes as last saved."""

import io
import struct
from collections.abc import Iterator
from itertools import chain, pairwise

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.paragraph_writer import shifted, with_scripts
from truffler.reading.documents.word97 import add_properties
from truffler.types.reading import Original, Reading

_CONTAINER = 0xF
_NOTES, _MASTER, _HANDOUT, _HYPERLINK = 0x03F0, 0x03F8, 0x0FC9, 0x0FD7
_TEXT_ROLE, _WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FBA
_SLIDE_REFERENCE, _TEXT_STYLES = 0x03F3, 0x0FA1
# The bytes that each property of a paragraph or a run takes, by the bits that say it is there, in their stored order.
_BEFORE_TAB_STOPS = {0xF: 2, 0x20: 4} | dict.fromkeys(
    (0x10, 0x40, 0x80, 0x100, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000), 2
)
_TAB_STOPS, _AFTER_TAB_STOPS = 0x100000, dict.fromkeys((0x10000, 0xE0000, 0x200000), 2)
_BEFORE_RISE = {0x40000: 4} | dict.fromkeys((0xFFFF, 0x10000, 0x20000, 0x200000, 0x400000, 0x800000), 2)
_RISE = 0x80000
_TITLE_ROLES = (b"\0", b"\x06")
_NO_SLIDE = (b"\0\0\0\0", b"\0\0\0\x80")
_LOCKED = b"\xdf\xc4\xd1\xf3"


def read_ppt(original: Original, kind: str) -> Reading:
    import olefile

    container = olefile.OleFileIO(io.BytesIO(original.body))
    user = container.openstream("Current User").read(20) if container.exists("Current User") else b""
    if user[12:16] == _LOCKED:
        raise encrypted_error()
    builder = TextBuilder(original.url)
    add_properties(container, builder)
    is_title = False
    stream = memoryview(container.openstream("PowerPoint Document").read())
    try:
        parts = _live_parts(stream, *struct.unpack_from("<I", user, 16))
    except (struct.error, KeyError):
        parts = [stream]
    atoms = chain(*(_atoms(part, 0) for part in parts), [(0, 0, stream)])
    for (parent, record, data), (_, following, styles) in pairwise(atoms):
        if record == _TEXT_ROLE:
            is_title = bytes(data[:1]) in _TITLE_ROLES
        elif record == _STRING and parent == _HYPERLINK:
            builder.link(str(data, "utf-16-le", "replace"))
        elif record in (_WIDE_TEXT, _NARROW_TEXT):
            text = str(data, "utf-16-le" if record == _WIDE_TEXT else "latin-1", "replace")
            text = _with_scripts(text, styles) if following == _TEXT_STYLES else text
            if is_title:
                builder.heading(text, 2)
            elif text != "*":  # It stands for the slide's number or date.
                builder.paragraph(text)
    return builder.reading(kind)


def _with_scripts(text: str, styles: memoryview) -> str:
    """Reads past the formats of the paragraphs to those of the runs, which say what is raised or lowered."""

    def size(mask: int, sizes: dict[int, int]) -> int:
        return sum(count for bits, count in sizes.items() if mask & bits)

    at = covered = start = 0
    runs = []
    try:
        while covered <= len(text):
            count, mask = struct.unpack_from("<I2xI", styles, at)
            at, covered = at + 10 + size(mask, _BEFORE_TAB_STOPS), covered + count
            at += 2 + 4 * struct.unpack_from("<H", styles, at)[0] if mask & _TAB_STOPS else 0
            at += size(mask, _AFTER_TAB_STOPS)
        while start < len(text):
            count, mask = struct.unpack_from("<II", styles, at)
            at += 8 + size(mask, _BEFORE_RISE)
            runs.append(
                shifted(text[start : start + count], struct.unpack_from("<h", styles, at)[0] if mask & _RISE else 0)
            )
            at, start = at + 2 * bool(mask & _RISE), start + count
    except struct.error:
        return text
    return with_scripts("".join(runs))


def _live_parts(stream: memoryview, edit: int) -> list[memoryview]:
    """The presentation's own record and the slides that it lists, by the persist object directory ([MS-PPT] 2.1.2).

    Each save may append to the stream, which so keeps deleted slides and earlier versions of the others.
    """

    def record_at(offset: int) -> memoryview:
        return stream[offset : offset + 8 + struct.unpack_from("<I", stream, offset + 4)[0]]

    (presentation,) = struct.unpack_from("<I", stream, edit + 24)
    offsets: dict[int, int] = {}
    while edit:
        earlier, directory = struct.unpack_from("<II", stream, edit + 16)
        words = (word for (word,) in struct.iter_unpack("<I", record_at(directory)[8:]))
        for entry in words:
            first, count = entry & 0xFFFFF, entry >> 20
            for id, offset in zip(range(first, first + count), words, strict=False):
                offsets.setdefault(id, offset)
        edit = earlier if earlier < edit else 0
    own = record_at(offsets[presentation])
    listed = (struct.unpack_from("<I", data)[0] for _, record, data in _atoms(own, 0) if record == _SLIDE_REFERENCE)
    return [own, *map(record_at, dict.fromkeys(offsets[id] for id in listed))]


def _atoms(stream: memoryview, parent: int) -> Iterator[tuple[int, int, memoryview]]:
    """Each record that holds data, after the type of its container. Templates are passed over."""
    at = 0
    while at + 8 <= len(stream):
        flags, record, size = struct.unpack_from("<HHI", stream, at)
        data = stream[at + 8 : at + 8 + size]
        at += 8 + size
        if flags & _CONTAINER != _CONTAINER:
            yield parent, record, data
        elif record not in (_MASTER, _HANDOUT) and not (record == _NOTES and bytes(data[8:12]) in _NO_SLIDE):
            yield from _atoms(data, record)
