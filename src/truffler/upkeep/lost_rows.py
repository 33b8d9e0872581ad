"""Reads again, from the archive, the documents whose rows a salvaged database lacks."""

from collections import defaultdict
from contextlib import aclosing
from dataclasses import replace
from typing import Any, NamedTuple, cast

from truffler.ingest.document_writer import DocumentWriter, Provenance
from truffler.ingest.parse import PageParser, ParsedPage
from truffler.ingest.unpack import archived_item
from truffler.language.models import NO_MODEL
from truffler.store import warc
from truffler.store.archive import ArchiveWriter, RecordLocation
from truffler.store.store import Store
from truffler.store.urls import ALIAS
from truffler.types import clock
from truffler.types.errors import UnreadableError
from truffler.types.progress import Progress
from truffler.types.reading import ReadOptions
from truffler.upkeep.integrity import garbled_documents
from truffler.upkeep.orphan_records import orphan_records
from truffler.upkeep.salvage import reserve_ids
from truffler.web import urls
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import ProcessPool

_WITH_GAPS_IN_VERSIONS = """
    select id from documents
    where (select count(*) is not max(number) or total(text is null) != 1 from versions where document = id)
"""
# A page is archived under the URL that was requested, which may be an alias of its own.
_CRAWLED = f"""
    select url as requested, * from addresses where state = 'read' union all
    select a.url, t.* from addresses a join addresses t on t.id = a.target where a.reason = '{ALIAS}' and t.document
"""
_WITHOUT_ROW = "select document from versions union select document from packed_bodies except select id from documents"
_PROVENANCE = ("identity", "url", "via", "source_id", "address")
_KEPT_COLUMNS = (
    *("score", "mark", "added", "passes", "vouched", "options", "canonical", "duplicate_of", "gone_at"),
    *("relative_path", "kind"),
)


class _Orphan(NamedTuple):
    date: str
    place: RecordLocation
    provenance: Provenance
    columns: dict[str, Any]
    """What is still known of its document, the id included."""


class _InPlace:
    """Stands in for the archive's writer, since each record is there already."""

    place: RecordLocation

    def append(self, record: bytes) -> RecordLocation:
        return self.place


class LostRowRebuilder:
    """Rebuilds documents from their archived records, under their old ids.

    Foreign keys must be off, so that annotations outlive the row that is replaced.
    """

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._database = database = store.database
        self._progress = progress
        self._writer = _InPlace()
        self._document_writer = DocumentWriter(store, cast(ArchiveWriter, self._writer))
        self._unreadable = {*garbled_documents(database, progress), *database.column(_WITHOUT_ROW)}
        self._broken = self._unreadable.union(database.column(_WITH_GAPS_IN_VERSIONS))
        self._reread: set[int] = set()
        reserve_ids(database, "documents", max(self._broken, default=0))

    async def run(self) -> tuple[int, list[str]]:
        """Returns how many documents were read again, and the names of those that could not be."""
        by_options = defaultdict(list)
        for orphan in sorted(self._orphans(), key=lambda orphan: orphan[:2]):
            by_options[orphan.columns["options"]].append(orphan)
        for options, group in by_options.items():
            await self._read(PageParser(self._store.model or NO_MODEL, ReadOptions.from_json(options)), group)
        with self._database.transaction():
            names = [self._give_up(id) for id in sorted(self._broken - self._reread)]
        return len(self._reread), list(filter(None, names))

    def _orphans(self) -> list[_Orphan]:
        database, owners, claimed, found = self._database, {}, {}, []
        for id, archive, offset, length, part in database.execute(
            "select document, archive, offset, length, part from versions"
        ):
            if id in self._broken or part is not None:
                owners[archive, offset, part] = id
            else:
                claimed[archive, offset] = length
        crawled = {row["requested"]: row for row in database.execute(_CRAWLED)}
        for place in orphan_records(
            self._store.archive, dict(map(tuple, database.execute("select * from archives"))), claimed
        ):
            owner = owners.get((place.archive, place.offset, place.part))
            if owner and owner not in self._broken:
                continue
            archived = self._archived(place)
            if (item := archived_item(archived)) is None:
                continue
            provenance, columns = item.provenance, {"options": ReadOptions().to_json(), "added": not item.judged}
            id = owner or self._document_of(provenance)
            if item.judged and (address := crawled.get(urls.without_session(archived.payload.url))):
                id = id or address["document"]
                provenance = replace(provenance, address=address["id"], via=address["via"])
                if address["url"] != address["requested"]:
                    provenance = replace(provenance, url=address["url"], identity=urls.canonical(address["url"]))
            if row := database.execute("select * from documents where id = ?", id).fetchone():
                if id not in self._broken:
                    continue
                provenance = replace(provenance, **{name: row[name] for name in _PROVENANCE})
                columns = {name: row[name] for name in _KEPT_COLUMNS}
            found.append(_Orphan(archived.date, place, provenance, columns | {"id": id}))
        return found

    def _document_of(self, provenance: Provenance) -> int | None:
        query = "select id from documents where url = ? and source_id is ?"
        return self._store.documents.with_identity(provenance.identity) or self._database.value(
            query, provenance.url, provenance.source_id
        )

    def _archived(self, place: RecordLocation) -> warc.WarcRecord:
        return warc.unpack(self._store.archive.read(place) or b"")

    async def _read(self, parser: PageParser, group: list[_Orphan]) -> None:
        async def read(orphan: _Orphan) -> tuple[_Orphan, ParsedPage | None]:
            payload = self._archived(orphan.place).payload
            try:
                return orphan, await pool.run(parser.take_in, payload, orphan.provenance.url, None)
            except UnreadableError:
                return orphan, None

        async with (
            ProcessPool.of(parser, None) as pool,
            aclosing(in_batches(map(read, group), 8 * pool.size)) as batches,
        ):
            async for batch in batches:
                with self._database.transaction():
                    for orphan, parsed in batch:
                        if parsed:
                            self._store_again(orphan, parsed)
                self._progress("Reading documents again", len(self._reread), None)

    def _store_again(self, orphan: _Orphan, parsed: ParsedPage) -> None:
        self._writer.place = orphan.place
        id = self._store.documents.with_identity(orphan.provenance.identity) or orphan.columns["id"]
        if id in self._reread:
            self._document_writer.renew(id, parsed, orphan.provenance.date)
            return
        self._delete(id)
        self._reread.add(self._document_writer.create(parsed, orphan.provenance, **orphan.columns | {"id": id}))

    def _give_up(self, id: int) -> str | None:
        """Without a record, a document stays only if its text does. Otherwise this returns its name."""
        database = self._database
        if id in self._unreadable:
            name = database.value("select url from documents where id = ?", id) or f"Document #{id}"
            self._delete(id)
            return str(name)
        database.execute("delete from versions where document = ?", id)
        nowhere = RecordLocation(database.insert("archives", length=0), 0, 0, "")
        database.insert("versions", document=id, number=1, fetched_at=clock.now(), lost=True, **nowhere._asdict())
        return None

    def _delete(self, id: int | None) -> None:
        self._database.execute("delete from documents where id = ?", id)
        for table in ("packed_bodies", "versions", "vectors"):
            self._database.execute(f"delete from {table} where document = ?", id)
