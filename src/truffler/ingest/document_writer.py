"""Stores parsed pages as documents: archives the original, and decides whether a document gets a new version."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from truffler.ingest.dedup.deduplicator import Deduplicator
from truffler.ingest.parse import ParsedPage
from truffler.ingest.reservations import reservations_of
from truffler.reading.fingerprint import Fingerprint
from truffler.store.archive import ORIGINAL_IS_LOST, ArchiveWriter, RecordLocation
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.remote import CONVERSION_KEY, Conversion

_HELD = f"""
    select exact, near, hash, json_extract(metadata, '$.{CONVERSION_KEY}.digest') as digest
    from documents join bodies on document = id where id = ?
"""

_SHORT_ROW_BYTES = 1200
"""Of its packed record. Longer rows gain little from a bundle."""

Change = Literal["new", "changed", "unchanged"]


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where a document came from. The fields are columns of `documents`."""

    identity: str
    url: str
    via: str
    source_id: str | None = None
    address: int | None = None
    date: str | None = None
    """When it was fetched, if that was not just now."""


class NewDocument(NamedTuple):
    parsed: ParsedPage
    provenance: Provenance
    columns: dict[str, Any]
    """Any others of the table `documents`."""


class DocumentWriter:
    def __init__(self, store: Store, writer: ArchiveWriter) -> None:
        self._store = store
        self._database = store.database
        self._writer = writer
        self.deduplicator = Deduplicator(store.database)
        self._short_rows: dict[int, RecordLocation] = {}

    @staticmethod
    @contextmanager
    def open(store: Store) -> Iterator["DocumentWriter"]:
        with store.archive.writer() as writer:
            yield DocumentWriter(store, writer)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The short rows of a table that it ends with are archived as one bundle."""
        rows: dict[int, RecordLocation] = {}
        self._short_rows = rows
        with self._writer.transaction():
            yield
            if rows and (places := self._writer.bundle_last([*rows.values()])):
                self._store.documents.move_first_records(dict(zip([*rows][-len(places) :], places, strict=True)))

    def create(self, parsed: ParsedPage, provenance: Provenance, **columns: Any) -> int:
        return self.create_all([NewDocument(parsed, provenance, columns)])[0]

    def create_all(self, arrivals: Sequence[NewDocument]) -> list[int]:
        now, items = clock.now(), [arrival.parsed for arrival in arrivals]
        heads = [
            {
                "identity": provenance.identity,
                "url": provenance.url,
                "via": provenance.via,
                "source_id": provenance.source_id,
                "address": provenance.address,
                **dict.fromkeys(("found_at", "changed_at", "checked_at"), provenance.date or now),
                **_head(parsed),
                "reservations": json.dumps(reservations_of(self._store, parsed.reading, provenance.url)),
                **columns,
            }
            for parsed, provenance, columns in arrivals
        ]
        places = [self._writer.append(parsed.record) for parsed in items]
        ids = self._store.documents.insert_all(heads, list(map(_body, items)), places)
        for id, parsed, place in zip(ids, items, places, strict=True):
            if is_short_row(parsed):
                self._short_rows[id] = place
            self._note_content(id, parsed)
        return ids

    def renew(self, id: int, parsed: ParsedPage, date: str | None = None, **columns: Any) -> Change:
        """Brings a document up to date. Only a change in its title, main text or named fields makes a new version."""
        date, documents = date or clock.now(), self._store.documents
        old = self._database.execute(_HELD, id).fetchone()
        documents.mark_seen(id, date, kind=parsed.reading.kind, **columns)
        url = self._database.value("select url from documents where id = ?", id)
        reservations = json.dumps(reservations_of(self._store, parsed.reading, url))
        same_text = old["exact"] == parsed.fingerprint.exact
        # A conversion's text is extracted more roughly, so it may differ from that of the same original.
        conversion = Conversion.from_metadata(parsed.reading.metadata)
        digest = conversion.digest if conversion else ""
        if digest or old["digest"]:
            same_text |= (digest or parsed.hash).startswith(old["digest"] or old["hash"][: len(digest)])
        same_text &= not documents.differs_in_fields(id, parsed.fields)
        brings_original = old["digest"] and not digest
        # A file's new bytes are archived even so, because its owner may want that very file back.
        if same_text and not brings_original and (old["hash"] == parsed.hash or parsed.finish is None):
            self._restore_original(id, parsed)
            documents.keep_version(id, parsed.packed_links, reservations, is_added_again=parsed.finish is not None)
            self._note_findings(id, old["hash"], parsed)
            return "unchanged"
        if not same_text:
            self._part_from_copies(id, Fingerprint(old["exact"], old["near"]))
        is_same = same_text and brings_original
        head = _head(parsed) | {"reservations": reservations} | ({} if is_same else {"changed_at": date})
        documents.add_version(id, head, _body(parsed), self._writer.append(parsed.record), date)
        self._note_content(id, parsed)
        return "unchanged" if is_same else "changed"

    def _part_from_copies(self, id: int, old: Fingerprint) -> None:
        """The document no longer stands for its old text. Its first copy does, if it has any."""
        self.deduplicator.discard(id, old)
        query = "select id, exact, near from documents where duplicate_of = ? order by id"
        if heir := self._database.execute(query, id).fetchone():
            self._store.documents.hand_over_copies(id, heir["id"])
            self.deduplicator.add(heir["id"], Fingerprint(heir["exact"], heir["near"]))

    def _restore_original(self, id: int, parsed: ParsedPage) -> None:
        if self._database.value(f"select {ORIGINAL_IS_LOST} from documents where id = ?", id):
            self._store.documents.restore_original(id, self._writer.append(parsed.record), parsed.hash)

    def _note_content(self, id: int, parsed: ParsedPage) -> None:
        if parsed.word_count:
            self.deduplicator.add(id, parsed.fingerprint)
        if made := parsed.finish:
            self._store.documents.set_enrichment(id, made.description, made.keywords, made.vector)
        self._note_findings(id, parsed.hash, parsed)

    def _note_findings(self, id: int, hash: str, parsed: ParsedPage) -> None:
        self._store.documents.set_fields(id, hash, parsed.fields)
        if parsed.verdict:
            self._store.documents.set_verdict(id, parsed.verdict)


def is_short_row(parsed: ParsedPage) -> bool:
    return parsed.reading.type == "record" and len(parsed.record) <= _SHORT_ROW_BYTES


def replace_reading(store: Store, id: int, parsed: ParsedPage, **columns: Any) -> bool:
    """Gives a document a new reading of the same original, which makes no new version. True if it differs."""
    return store.documents.set_reading(id, _head(parsed) | columns, _body(parsed))


def _head(parsed: ParsedPage) -> dict[str, Any]:
    return {
        "type": parsed.reading.type,
        "kind": parsed.reading.kind,
        "title": parsed.reading.title,
        "language": parsed.reading.language,
        "word_count": parsed.word_count,
        "needs_browser": parsed.reading.needs_browser,
        "exact": parsed.fingerprint.exact,
        "near": parsed.fingerprint.near,
        "hash": parsed.hash,
    }


def _body(parsed: ParsedPage) -> dict[str, Any]:
    reading, made = parsed.reading, parsed.finish
    body = {"text": reading.text, "markdown": reading.markdown, "description": reading.description}
    # With the enrichment in it from the start, the body is compressed only once.
    body |= {"description": made.description, "keywords": json.dumps(made.keywords)} if made else {}
    return {**body, "metadata": json.dumps(reading.metadata), "links": parsed.packed_links}
