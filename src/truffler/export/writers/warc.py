"""WARC 1.1: the archive's own records, byte for byte, each document's followed by a record on how it was found."""

from io import BytesIO
from typing import IO, Any

from isal import igzip
from warcio.archiveiterator import ArchiveIterator
from warcio.warcwriter import WARCWriter

from truffler.export.batch import Batch
from truffler.export.records import fact, one_line
from truffler.model.document import Document
from truffler.model.errors import TrufflerError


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
    plain = [igzip.decompress(record) for record in packed]
    latest = next(ArchiveIterator(BytesIO(plain[-1]), no_record_parse=True)).rec_headers
    headers = {"WARC-Target-URI": latest["WARC-Target-URI"], "WARC-Refers-To": latest["WARC-Record-ID"]}
    found = {
        "via": document.found_on,
        "found-by": document.via,
        "found-at": document.found_at,
        "score": document.score,
        "sha-256": document.hash,
        "licence": fact(document, "licence"),
        "reservations": ", ".join(document.reservations),
    }
    return [*(packed if batch.compressed else plain), _note(batch, "metadata", found, headers)]


def _note(batch: Batch, kind: str, fields: dict[str, Any], headers: dict[str, str]) -> bytes:
    lines = (f"{name}: {one_line(str(value))}\r\n" for name, value in fields.items() if value not in (None, ""))
    body, output = "".join(lines).encode(), BytesIO()
    writer = WARCWriter(output, gzip=False, warc_version="1.1")
    writer.write_record(
        writer.create_warc_record(
            headers.pop("WARC-Target-URI", ""), kind, BytesIO(body), len(body), "application/warc-fields", headers
        )
    )
    return igzip.compress(output.getvalue(), 2, mtime=0) if batch.compressed else output.getvalue()
