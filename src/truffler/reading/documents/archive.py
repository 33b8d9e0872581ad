"""Zip and gzip containers, unpacked within limits."""

import io
import posixpath
import zipfile
import zlib
from urllib.parse import unquote

from truffler.reading.xml import Element, parse_xml
from truffler.types.errors import UnreadableError

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_TAGS = 4_000_000
"""In one part. A parsed element takes some hundred bytes, however few it took in the file."""
MAX_PARTS = 20_000
GZIP = b"\x1f\x8b"


def encrypted_error() -> UnreadableError:
    return UnreadableError("encrypted", "open it with its password and save a copy without one")


def _too_large() -> UnreadableError:
    return UnreadableError("too large", f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; split it")


def gunzip(body: bytes) -> bytes:
    import gzip

    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise UnreadableError("damaged", "the gzip data is cut short or corrupt") from None
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise _too_large()
    return unpacked


class ZipParts:
    """The parts of a zip file. All reads share one allowance, so a part that is named many times is no way round it."""

    def __init__(self, body: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(body))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise UnreadableError("damaged", "its zip container is cut short or corrupt") from None
        if len(self._zip.infolist()) > MAX_PARTS:
            raise UnreadableError("too large", f"it has over {MAX_PARTS:,} parts")
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in self._zip.infolist()}
        self._bytes_left = MAX_UNPACKED_BYTES

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def names(self) -> list[str]:
        return list(self._parts)

    def read(self, name: str) -> bytes:
        part = self._parts.get(name.lower())
        if part is None:
            raise UnreadableError("damaged", f"its part {name!r} is missing")
        if part.flag_bits & 1:
            raise encrypted_error()
        self._bytes_left -= part.file_size
        if self._bytes_left < 0:
            raise _too_large()
        # zipfile bounds its output for these two methods only, and no office format uses another.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("unsupported format", "its parts are packed by an unusual method")
        try:
            with self._zip.open(part) as stream:
                return stream.read(part.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
            raise UnreadableError("damaged", f"its part {name!r} is corrupt") from None

    def xml(self, name: str) -> Element:
        body = self.read(name)
        if body.count(b"<") > MAX_TAGS:
            raise UnreadableError("too large", f"one of its parts has over {MAX_TAGS:,} XML tags; split it")
        return parse_xml(body)

    def relationships(self, part: str) -> dict[str, tuple[str, str]]:
        """What a part of an Office file refers to: by id, the kind and the part's name or the outside URL."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for entry in self.xml(listing) if listing in self else ():
            target = entry.get("Target", "")
            if entry.get("TargetMode") != "External":
                target = resolve_part(part, target)
            found[entry.get("Id", "")] = (entry.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, part: str, *kinds: str) -> list[str]:
        return [name for kind, name in self.relationships(part).values() if kind in kinds and name in self]


def resolve_part(part: str, reference: str) -> str:
    """The name of the part that a relative reference in `part` means."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(reference))).lstrip("/")
