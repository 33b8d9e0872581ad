"""PowerPoint's binary format, after Microsoft's [MS-PPT]: the text in the order in which it is stored."""

import io
import struct
from collections.abc import Iterator

from truffler.model.reading import Original, Reading
from truffler.reading.documents.archive import encrypted
from truffler.reading.documents.draft import Draft
from truffler.reading.documents.word97 import add_properties

_CONTAINER = 0xF
_NOTES, _MASTER, _HANDOUT, _HYPERLINK = 0x03F0, 0x03F8, 0x0FC9, 0x0FD7
_TEXT_ROLE, _WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FBA
_TITLE_ROLES = (b"\0", b"\x06")
_NO_SLIDE = (b"\0\0\0\0", b"\0\0\0\x80")
_LOCKED = b"\xdf\xc4\xd1\xf3"


def read_ppt(original: Original, kind: str) -> Reading:
    import olefile

    container = olefile.OleFileIO(io.BytesIO(original.body))
    if container.exists("Current User") and container.openstream("Current User").read(16)[12:] == _LOCKED:
        raise encrypted()
    draft = Draft(original.url)
    add_properties(container, draft)
    is_title = False
    for parent, record, data in _atoms(memoryview(container.openstream("PowerPoint Document").read()), 0):
        if record == _TEXT_ROLE:
            is_title = bytes(data[:1]) in _TITLE_ROLES
        elif record == _STRING and parent == _HYPERLINK:
            draft.link(str(data, "utf-16-le", "replace"))
        elif record in (_WIDE_TEXT, _NARROW_TEXT):
            text = str(data, "utf-16-le" if record == _WIDE_TEXT else "latin-1", "replace")
            if is_title:
                draft.heading(text, 2)
            elif text != "*":  # It stands for the slide's number or date.
                draft.paragraph(text)
    return draft.reading(kind)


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
