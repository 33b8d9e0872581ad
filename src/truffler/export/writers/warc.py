"""WARC 1.1: the archive's records with their headers redacted, and for each document one on how it was found."""

import re
from io import BytesIO
from typing import IO, Any
from urllib.parse import quote

from isal import igzip
from warcio.archiveiterator import ArchiveIterator
from warcio.recordbuilder import RecordBuilder
from warcio.utils import Digester
from warcio.warcwriter import WARCWriter

from truffler.export.batch import Batch
from truffler.export.records import fact, one_line, site
from truffler.store import local_paths
from truffler.types.document import UPLOADS, Document
from truffler.types.errors import TrufflerError

_BLANK_LINE = b"\r\n\r\n"
_BUILDER = RecordBuilder(warc_version="1.1")


def write_warc(batch: Batch, stream: IO[bytes]) -> None:
    about = {"software": "truffler", "format": "WARC File Format 1.1"}
    stream.write(_note(batch, "warcinfo", about, {}))
    for document in batch.documents:
        try:
            stream.writelines(_records(batch, document))
        except TrufflerError as error:
            batch.leave_out(document, error)


def _records(batch: Batch, document: Document) -> list[bytes]:
    numbers = batch.store.database.column(
        "select number from versions where document = ? and (fetched_at >= ? and not lost or text is null) "
        "order by number",
        *(document.id, batch.since),
    )
    packed = [batch.store.archive.record(document.id, number) for number in numbers]
    if not packed:
        raise TrufflerError("It was removed meanwhile.")
    stored = [igzip.decompress(record) for record in packed]
    plain = [_redacted(batch, document, record) for record in stored]
    latest = next(ArchiveIterator(BytesIO(plain[-1]), no_record_parse=True)).rec_headers
    headers = {"WARC-Target-URI": latest["WARC-Target-URI"], "WARC-Refers-To": latest["WARC-Record-ID"]}
    former = {_former_url(batch, document, _fields(old)): new for old, new in zip(stored, plain, strict=True)}
    revisits = [_revisit(batch, url, _fields(record)) for url, record in former.items() if site(url)]
    found = {
        "via": document.found_on,
        "found-by": document.via,
        "found-at": document.found_at,
        "score": document.score,
        "sha-256": document.hash,
        "licence": fact(document, "licence"),
        "reservations": ", ".join(document.reservations),
    }
    if batch.compressed:
        states = zip(packed, stored, plain, strict=True)
        plain = [ready if new == old else igzip.compress(new, 2, mtime=0) for ready, old, new in states]
    return [*plain, *revisits, _note(batch, "metadata", found, headers)]


def _redacted(batch: Batch, document: Document, record: bytes) -> bytes:
    """Only headers change, so the payload and its digest stay as they are."""
    head, _, block = record.removesuffix(_BLANK_LINE).partition(_BLANK_LINE)
    version, fields = head.partition(b"\r\n")[0].decode(), _fields(record)
    stored = document.url if _former_url(batch, document, fields) else fields["WARC-Target-URI"]
    fields["WARC-Target-URI"] = _target(batch, document, stored)
    if fields["WARC-Type"] == "response":
        http, blank, payload = block.partition(_BLANK_LINE)
        # Link, Refresh and Content-Location may repeat the address, whole or from its path on.
        shown = re.sub(r"[^\s<>\"]+", lambda word: batch.redactor.text(word[0]), http.decode("latin-1"))
        if (new := shown.encode("latin-1", "replace")) != http:
            block, digest = new + blank + payload, Digester("sha1")
            digest.update(block)
            fields |= {"Content-Length": str(len(block)), "WARC-Block-Digest": str(digest)}
    head = "\r\n".join([version, *(f"{name}: {value}" for name, value in fields.items())]).encode()
    return head + _BLANK_LINE + block + _BLANK_LINE


def _fields(record: bytes) -> dict[str, str]:
    _, *lines = record[: record.index(_BLANK_LINE)].decode().split("\r\n")
    return dict(line.partition(": ")[::2] for line in lines)


def _former_url(batch: Batch, document: Document, fields: dict[str, str]) -> str:
    """The URL from which a page was fetched, if the page has another now. Otherwise ""."""
    stored = fields["WARC-Target-URI"]
    is_page = fields["WARC-Type"] != "resource" and site(stored) and site(document.url)
    return batch.redactor.address(stored) if is_page and batch.redactor.text(stored) != document.url else ""


def _target(batch: Batch, document: Document, stored: str) -> str:
    if local_paths.is_local(stored):
        shown = UPLOADS + quote(document.url, safe="/!#")
    elif (shown := batch.redactor.text(stored)) == stored:
        return stored
    if not batch.redactor.is_shared(document.url):
        return shown
    # A reader of WARC files takes the records of one address for versions of one document.
    address, mark, fragment = shown.partition("#")
    return f"{address}{'&' if '?' in address else '?'}truffler-document={document.id}{mark}{fragment}"


def _note(batch: Batch, kind: str, fields: dict[str, Any], headers: dict[str, str]) -> bytes:
    lines = (f"{name}: {one_line(str(value))}\r\n" for name, value in fields.items() if value not in (None, ""))
    body, url = "".join(lines).encode(), headers.pop("WARC-Target-URI", "")
    record = _BUILDER.create_warc_record(url, kind, BytesIO(body), len(body), "application/warc-fields", headers)
    return _written(batch, record)


def _revisit(batch: Batch, url: str, original: dict[str, str]) -> bytes:
    """Says that `url` gave the original's payload. In a replay, links to a page's former URL then lead to it."""
    digest, target, date = (original[f"WARC-{name}"] for name in ("Payload-Digest", "Target-URI", "Date"))
    headers = {"WARC-Date": date, "WARC-Refers-To": original["WARC-Record-ID"]}
    return _written(batch, _BUILDER.create_revisit_record(url, digest, target, date, warc_headers_dict=headers))


def _written(batch: Batch, record: Any) -> bytes:
    WARCWriter(output := BytesIO(), gzip=False, warc_version="1.1").write_record(record)
    return igzip.compress(output.getvalue(), 2, mtime=0) if batch.compressed else output.getvalue()
