"""Reads a file of bookmarks. Its content tells its format."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from truffler.discovery.bookmarks import netscape, records
from truffler.discovery.bookmarks.entry import BookmarkEntry
from truffler.discovery.bookmarks.feeds import read_feed
from truffler.reading import json_rows, tables
from truffler.reading.columns import Row
from truffler.reading.documents.archive import GZIP, ZipParts, gunzip
from truffler.reading.feed_parser import FEED_ROOTS, root_name
from truffler.types.errors import UnreadableError
from truffler.web.charset import decode_markup

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000

_ZIP, _FIREFOX_PACKED, _SQLITE = b"PK\x03\x04", b"mozLz40\0", b"SQLite format 3"
_NETSCAPE = re.compile(r"<!doctype netscape|<dt>\s*<(?:a|h3)\s", re.IGNORECASE)
_TREE = re.compile(r'"(?:roots|children)"\s*:')
_MAX_NOTICES = 10


def read_file(path: Path) -> list[BookmarkEntry]:
    """Raises UnreadableError."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableError("too large", f"it is over {MAX_BYTES // 1_000_000} MB")
        body = path.read_bytes()
    except OSError as error:
        raise UnreadableError("cannot be opened", error.strerror or "") from None
    body = gunzip(body) if body.startswith(GZIP) else body
    if body.startswith((_FIREFOX_PACKED, _SQLITE, b"bplist")):
        raise UnreadableError("unsupported format", "it is the browser's own store; export the bookmarks as HTML")
    found = _from_zip(path, body) if body.startswith(_ZIP) else _from_text(path, body)
    if not found:
        raise UnreadableError("empty", "it holds no bookmarks")
    return found


def _from_text(path: Path, body: bytes) -> list[BookmarkEntry]:
    content = decode_markup(body)
    start = content[:20_000].lstrip()
    if root_name(start) in FEED_ROOTS:
        return read_feed(content)[0]
    if start.startswith("<") or (_NETSCAPE.search(start) and not start.startswith(("{", "["))):
        return netscape.entries(content)
    if _TREE.search(start):
        # Inside an array, a folder is not taken for a mere wrapper of rows.
        values = [value for _, value in json_rows.items([content if start[0] == "[" else f"[{content}\n]"], len)]
        if faults := [value for value in values if isinstance(value, ValueError)]:
            raise UnreadableError("damaged", str(faults[0]))
        if trees := [value for value in values if records.is_tree(value)]:
            return [entry for tree in trees for entry in records.from_tree(tree)]
    return list(_from_table(path))


def _from_table(path: Path) -> Iterator[BookmarkEntry]:
    bad = 0
    for row in tables.rows(path, records.COLUMNS, ["url"], headerless=["url", "title"]):
        if isinstance(row, Row):
            yield records.from_row(row)
            continue
        yield BookmarkEntry("")
        if (bad := bad + 1) <= _MAX_NOTICES:
            log.warning("%s: skipped %s.", path.name, row)


def _from_zip(path: Path, body: bytes) -> list[BookmarkEntry]:
    """A workbook, or an export in parts, as Pocket and Safari make."""
    archive = ZipParts(body)
    if "[Content_Types].xml" in archive or "mimetype" in archive:
        return list(_from_table(path))
    parts = [name for name in archive.names() if re.fullmatch(r"(?!__macosx).*\.(csv|html?)", name)]
    found = []
    with TemporaryDirectory() as scratch:
        # Safari's export also holds passwords, in a table with a column of URLs.
        for name in [name for name in parts if not name.endswith(".csv")] or parts:
            copy = Path(scratch, f"part{Path(name).suffix}")
            copy.write_bytes(content := archive.read(name))
            found += _from_text(copy, content)
    return found
