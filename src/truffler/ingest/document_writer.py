"""Writes examined items into the collection as documents."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from truffler.ingest.fingerprint import Fingerprint, NearIndex
from truffler.ingest.parse import Enrichment, ParsedPage
from truffler.store.archive import ArchiveWriter, RecordLocation
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.reading import Reading
from truffler.types.remote import CONVERSION_KEY, Conversion

READER_VERSION = 1
"""Stored with each finished document. Raise it when reading changes enough to be worth doing again."""

_RESERVATIONS = frozenset({"noarchive", "nosnippet", "noai", "noimageai", "tdm-reservation"})
_HELD = f"""
    select exact, near, hash, gone_at, json_extract(metadata, '$.{CONVERSION_KEY}.digest') as digest
    from documents join bodies on document = id where id = ?
"""

Change = Literal["new", "changed", "unchanged"]


@dataclass(frozen=True, slots=True)
class Provenance:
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

    @staticmethod
    @contextmanager
    def open(store: Store) -> Iterator["DocumentWriter"]:
        with store.archive.writer() as writer:
            yield DocumentWriter(store, writer)

    def transaction(self) -> AbstractContextManager[None]:
        return self._writer.transaction()

    def find(self, identity: str) -> int | None:
        id: int | None = self._database.value("select id from documents where identity = ?", identity)
        return id

    def copy_of(self, parsed: ParsedPage) -> int | None:
        """The document that has the same text, or nearly."""
        id = self._fingerprints.find(parsed.fingerprint) if parsed.word_count else None
        # Another process may have removed it since.
        return id if id is not None and self._database.value("select 1 from documents where id = ?", id) else None

    def first_of_group(self, id: int | None) -> int | None:
        first: int | None = self._database.value("select coalesce(duplicate_of, id) from documents where id = ?", id)
        return first

    def create(self, parsed: ParsedPage, provenance: Provenance, **columns: Any) -> int:
        return self.create_all([NewDocument(parsed, provenance, columns)])[0]

    def create_all(self, arrivals: Sequence[NewDocument]) -> list[int]:
        now, insert = clock.now(), self._database.insert
        dates = [arrival.provenance.date or now for arrival in arrivals]
        ids = [
            insert(
                "documents",
                identity=provenance.identity,
                url=provenance.url,
                via=provenance.via,
                source_id=provenance.source_id,
                address=provenance.address,
                found_at=date,
                changed_at=date,
                checked_at=date,
                **_head(parsed),
                **columns,
            )
            for (parsed, provenance, columns), date in zip(arrivals, dates, strict=True)
        ]
        items = [arrival.parsed for arrival in arrivals]
        for id, parsed in zip(ids, items, strict=True):
            insert("bodies", document=id, links=parsed.packed_links, **_body(parsed.reading))
        self._add_versions(ids, 1, items, dates)
        return ids

    def renew(self, id: int, parsed: ParsedPage, date: str | None = None, **columns: Any) -> Change:
        """Brings a document up to date. Only a change in its title or main text makes a new version."""
        date = date or clock.now()
        old = self._database.execute(_HELD, id).fetchone()
        self._database.update("documents", id, checked_at=date, **{"gone_at": None} | columns)
        same_text = old["exact"] == parsed.fingerprint.exact
        # A conversion's text is extracted more roughly, so it may differ from that of the same original.
        conversion = Conversion.from_metadata(parsed.reading.metadata)
        digest = conversion.digest if conversion else ""
        if digest or old["digest"]:
            same_text |= (digest or parsed.hash).startswith(old["digest"] or old["hash"][: len(digest)])
        brings_original = old["digest"] and not digest
        # A file's new bytes are archived even so, because its owner may want that very file back.
        if same_text and not brings_original and (old["hash"] == parsed.hash or parsed.finish is None):
            self._restore_original(id, parsed)
            self._database.update("bodies", id, links=parsed.packed_links)
            self._database.update("documents", id, reservations=_reservations(parsed.reading))
            if old["gone_at"] or parsed.finish:
                self._store.documents.touch([id])
            return "unchanged"
        number = self._database.value("select max(number) from versions where document = ?", id)
        self._database.execute(
            "update versions set text = (select text from bodies where document = ?) where document = ? and number = ?",
            *(id, id, number),
        )
        if not same_text:
            self._part_from_copies(id, Fingerprint(old["exact"], old["near"]))
        is_same = same_text and brings_original
        self._database.update("documents", id, finished=0, **_head(parsed), **{} if is_same else {"changed_at": date})
        self._database.update("bodies", id, links=parsed.packed_links, keywords="[]", **_body(parsed.reading))
        self._database.execute("delete from vectors where document = ?", id)
        self._add_versions([id], number + 1, [parsed], [date])
        return "unchanged" if is_same else "changed"

    def _part_from_copies(self, id: int, old: Fingerprint) -> None:
        """The document no longer stands for its old text. Its first copy does, if it has any."""
        self._fingerprints.discard(id, old)
        query = "select id, exact, near from documents where duplicate_of = ? order by id"
        if heir := self._database.execute(query, id).fetchone():
            self._store.documents.hand_over_copies(id, heir["id"])
            self._fingerprints.add(heir["id"], Fingerprint(heir["exact"], heir["near"]))

    def _restore_original(self, id: int, parsed: ParsedPage) -> None:
        if row := self._database.value("select rowid from versions where document = ? and lost and text is null", id):
            self._database.update("versions", row, lost=False, **self._writer.append(parsed.record)._asdict())
            self._database.update("documents", id, hash=parsed.hash)

    def _add_versions(self, ids: list[int], number: int, items: list[ParsedPage], dates: list[str]) -> None:
        places = [self._writer.append(parsed.record) for parsed in items]
        columns = dict(zip(RecordLocation._fields, zip(*places, strict=True), strict=False))
        self._database.insert_many("versions", {"number": number}, document=ids, fetched_at=dates, **columns)
        for id, parsed in zip(ids, items, strict=True):
            if parsed.word_count:
                self._fingerprints.add(id, parsed.fingerprint)
            if parsed.finish:
                store_enrichment(self._store, id, parsed.finish)
        self._store.documents.touch(id for id, parsed in zip(ids, items, strict=True) if not parsed.finish)

    @cached_property
    def _fingerprints(self) -> NearIndex:
        index = NearIndex()
        for id, exact, near in self._database.execute("select id, exact, near from documents where word_count"):
            index.add(id, Fingerprint(exact, near))
        return index


def store_enrichment(store: Store, id: int, finish: Enrichment) -> None:
    database = store.database
    database.update("documents", id, finished=READER_VERSION, description=finish.description)
    database.update("bodies", id, keywords=json.dumps(finish.keywords))
    if finish.vector:
        database.execute("insert or replace into vectors values (?, ?)", id, finish.vector)
    store.documents.touch([id])


def _head(parsed: ParsedPage) -> dict[str, Any]:
    return {
        "type": parsed.reading.type,
        "title": parsed.reading.title,
        "description": parsed.reading.description,
        "language": parsed.reading.language,
        "word_count": parsed.word_count,
        "needs_browser": parsed.reading.needs_browser,
        "exact": parsed.fingerprint.exact,
        "near": parsed.fingerprint.near,
        "hash": parsed.hash,
        "reservations": _reservations(parsed.reading),
    }


def _body(reading: Reading) -> dict[str, Any]:
    return {"text": reading.text, "markdown": reading.markdown, "metadata": json.dumps(reading.metadata)}


def _reservations(reading: Reading) -> str:
    return json.dumps(sorted(reading.robots & _RESERVATIONS)) if reading.robots else "[]"
