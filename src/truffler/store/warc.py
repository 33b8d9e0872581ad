"""One WARC 1.1 record, as a gzip member of its own: making it, and reading it back.

Most of the record of a table's row would be headers, which compress only beside those of other rows. So short rows are
archived in bundles: a resource record whose content is a WARC file of their own records.
"""

import hashlib
import re
import zlib
from base64 import b32encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO, Any
from urllib.parse import quote, unquote

from isal import igzip
from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.reading import Original
from truffler.types.remote import CONVERTER_FIELD, DIGEST_FIELD, Conversion
from truffler.web.urls import without_session

Payload = Fetched | Original
"""What a record holds: a reply from the web, or a file or a row that the user added."""

_NAME = "Truffler-File-Name"
_RENDERED = "Truffler-Rendered"
_BUNDLE = "urn:truffler:bundle"
_DIGESTS = re.compile(rb"WARC-Payload-Digest: (sha1:\w+)\r\nWARC-Block-Digest: \1\r\n")
_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)\r\n(?:[^\r]+\r\n)*\r\n")


@dataclass(frozen=True, slots=True)
class WarcRecord:
    payload: Payload
    date: str
    series: int = 0
    """How many metadata records came before it. In an export, one ends each document's versions."""


def pack(payload: Payload, uri: str, date: str | None = None) -> bytes:
    """The record of `payload`, dated now unless `date` says otherwise."""
    output, uri = BytesIO(), without_session(uri) if isinstance(payload, Fetched) else uri
    # isal packs several times faster than the zlib that warcio would use.
    writer = WARCWriter(output, gzip=False, warc_version="1.1")
    fields = {"WARC-Date": date} if date else {}
    kind: dict[str, Any]
    if isinstance(payload, Fetched) and payload.conversion:
        kind = {"record_type": "conversion", "warc_content_type": payload.header("Content-Type")}
        fields |= {CONVERTER_FIELD: quote(payload.conversion.converter), DIGEST_FIELD: payload.conversion.digest}
    elif isinstance(payload, Fetched):
        status = f"{payload.status} {'OK' if payload.status == 200 else 'Success'}"
        headers = [(name, value.encode(errors="replace").decode()) for name, value in payload.headers]
        kind = {"record_type": "response", "http_headers": StatusAndHeaders(status, headers, protocol="HTTP/1.1")}
        fields |= {_RENDERED: "true"} if payload.rendered else {}
    else:
        kind = {"record_type": "resource", "warc_content_type": payload.content_type or "application/octet-stream"}
        fields[_NAME] = quote(payload.name)
    body = BytesIO(payload.body)
    writer.write_record(
        writer.create_warc_record(uri, payload=body, length=len(payload.body), warc_headers_dict=fields, **kind)
    )
    return igzip.compress(output.getvalue(), 2, mtime=0)


def unpack(record: bytes) -> WarcRecord:
    """The inverse of `pack`."""
    return _archived(next(ArchiveIterator(BytesIO(igzip.decompress(record)))), None)


def bundle(records: Sequence[bytes]) -> bytes:
    """One record that holds these. Its digest covers theirs, which would take a sixth of the room."""
    plain = (igzip.decompress(record).partition(b"\r\n\r\n") for record in records)
    joined = b"".join(_DIGESTS.sub(b"", head) + blank + rest for head, blank, rest in plain)
    content = Original(joined, content_type="application/warc")
    return zlib.compress(igzip.decompress(pack(content, _BUNDLE)), wbits=31)


def parts(record: bytes) -> list[bytes]:
    """The uncompressed records in a bundle. Any other record has none."""
    plain = igzip.decompress(record)
    head = plain[: plain.find(b"\r\n\r\n") + 4]
    start, found = len(head), []
    if f"\r\nWARC-Target-URI: {_BUNDLE}\r\n".encode() in head:
        while length := _LENGTH.search(plain, start):
            found.append(plain[start : (start := length.end() + int(length[1]) + 4)])
    return found


def part(record: bytes, number: int) -> bytes:
    """One record of a bundle, as `pack` made it."""
    head, blank, rest = parts(record)[number].partition(b"\r\n\r\n")
    if b"\r\nWARC-Block-Digest: " not in head:
        digest = b"sha1:" + b32encode(hashlib.sha1(rest[:-4], usedforsecurity=False).digest())
        digests = b"\r\nWARC-Payload-Digest: %b\r\nWARC-Block-Digest: %b" % (digest, digest)
        head = head.replace(b"\r\nContent-Type: ", digests + b"\r\nContent-Type: ", 1)
    return igzip.compress(head + blank + rest, 2, mtime=0)


def scan(stream: IO[bytes], max_bytes: int) -> Iterator[WarcRecord]:
    """The successful replies and the resources in anyone's WARC file. A body is cut just past `max_bytes`."""
    try:
        yield from _scan(stream, max_bytes)
    except OSError:
        raise
    except Exception as error:
        # A corrupt file can trip warcio anywhere.
        raise UnreadableError("damaged", f"no WARC record could be read after byte {stream.tell()}") from error


def _scan(stream: IO[bytes], max_bytes: int) -> Iterator[WarcRecord]:
    series = 0
    for record in _unbundled(stream):
        series += record.rec_type == "metadata"
        is_reply = record.http_headers is not None and record.http_headers.get_statuscode() in (
            "200",
            "201",
            "202",
            "203",
        )
        is_conversion = record.rec_headers.get_header(CONVERTER_FIELD) is not None
        if record.rec_type == "resource" or is_conversion or (record.rec_type == "response" and is_reply):
            archived = _archived(record, max_bytes + 1)
            while record.raw_stream.read(1 << 20):
                pass
            if getattr(record.raw_stream, "limit", 0) > 0:
                raise EOFError("the file ends within a record")
            yield replace(archived, series=series)


def _unbundled(stream: IO[bytes]) -> Iterator[Any]:
    for record in ArchiveIterator(stream, arc2warc=True):
        if record.rec_headers.get_header("WARC-Target-URI") == _BUNDLE:
            yield from ArchiveIterator(record.raw_stream)
            if record.raw_stream.limit > 0:
                raise EOFError("the file ends within a bundle")
        else:
            yield record


def _archived(record: Any, max_bytes: int | None) -> WarcRecord:
    fields, http = record.rec_headers, record.http_headers
    url, date = fields.get_header("WARC-Target-URI", "").strip("<>"), fields.get_header("WARC-Date", "")
    if (converter := fields.get_header(CONVERTER_FIELD)) is not None:
        conversion = Conversion(unquote(converter), fields.get_header(DIGEST_FIELD, ""))
        kind = record.content_type or ""
        page = Fetched(url, 200, (("Content-Type", kind),), record.raw_stream.read(max_bytes), conversion=conversion)
        return WarcRecord(page, date)
    if record.rec_type == "resource":
        name = unquote(fields.get_header(_NAME, ""))
        return WarcRecord(Original(record.raw_stream.read(max_bytes), url, name, record.content_type or ""), date)
    chunked = "chunked" in http.get_header("Transfer-Encoding", "").lower()
    body = (ChunkedDataReader(record.raw_stream) if chunked else record.raw_stream).read(max_bytes)
    dropped = ("transfer-encoding", "set-cookie")
    headers = tuple((name, value) for name, value in http.headers if name.lower() not in dropped)
    rendered = fields.get_header(_RENDERED) is not None
    return WarcRecord(Fetched(url, int(http.get_statuscode()), headers, body, rendered=rendered), date)
