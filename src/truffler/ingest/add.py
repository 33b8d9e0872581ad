"""Adds what a user brings. Adding the same thing again updates it, so an interrupted run is simply run again."""

import hashlib
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from truffler.ingest.aliases import is_declared_alias
from truffler.ingest.block_detector import BlockDetector, replaced, unfitting
from truffler.ingest.document_writer import DocumentWriter, is_short_row, replace_reading
from truffler.ingest.identity import IdentityMatcher
from truffler.ingest.missing_rows import mark_missing_rows
from truffler.ingest.parse import PageParser, ParsedPage
from truffler.ingest.unpack import Item, Unpacker, page_item, without_login
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.block import blocked
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.types.outcome import Failed, Fetched
from truffler.types.progress import Progress
from truffler.types.reading import Original, ReadOptions
from truffler.types.results import AddResult, Problem
from truffler.web import urls
from truffler.web.polite import PoliteFetcher
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)

_ROWS_A_BUNDLE = 64


@dataclass(frozen=True, slots=True)
class _Parsed:
    item: Item
    parsed: ParsedPage
    stored: ParsedPage | None = None
    """Today's reading of the version that is stored, if that still has an earlier release's."""


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


class Adder:
    """One run of `add`: unpacks or fetches each source, parses it in the pool, and commits the results in batches."""

    def __init__(
        self,
        store: Store,
        parser: PageParser,
        pool: WorkerPool,
        web: PoliteFetcher,
        *,
        rows: bool,
        upload: bool,
        replace: bool = False,
        result: AddResult | None = None,
    ) -> None:
        self._store = store
        self._database = store.database
        self._parser = parser
        self._pool = pool
        self._web = web
        self._unpacker = Unpacker(store, rows=rows, upload=upload)
        self._identities = IdentityMatcher(store, upload=upload, replace_uploads=replace)
        self._replaces_tables = replace if upload else None
        self._result = result or AddResult()
        self._blocks = BlockDetector[_Parsed](store.database, clock.now())

    async def add(self, sources: Sequence[str | Path], progress: Progress) -> AddResult:
        done, last_stored = 0, self._database.value("select coalesce(max(id), 0) from documents")
        with DocumentWriter.open(self._store) as writer:
            async with aclosing(in_batches(self._jobs(sources), ahead=8 * self._pool.size)) as batches:
                async for batch in _with_rows_gathered(batches):
                    with writer.transaction():
                        for outcome in batch:
                            self._take_or_hold(writer, outcome)
                        self._take_suspects(writer, final=False)
                    done += len(batch)
                    progress("Adding", done, None)
            with writer.transaction():
                self._take_suspects(writer, final=True)
                for table in self._unpacker.tables:
                    self._result.gone += mark_missing_rows(
                        self._store, table, last_stored, replaces=self._replaces_tables
                    )
        query = f"select id from documents where not mark and id {AMONG}"
        self._result.dropped = self._database.column(query, json.dumps(self._result.documents))
        return self._result

    def _jobs(self, sources: Sequence[str | Path]) -> Iterator[Awaitable[_Parsed | Problem | int]]:
        for source in sources:
            if is_url(source):
                yield self._fetch(str(source))
            else:
                for item in self._unpacker.items(Path(source)):
                    yield self._read(self._identities.with_free_identity(item) if isinstance(item, Item) else item)

    async def _fetch(self, typed: str) -> _Parsed | Problem | int:
        try:
            url = urls.parse_user_url(typed)
        except UsageError:
            return Problem(without_login(typed), "not a web address")
        has_login = typed.count("@") > url.count("@")
        name = url if has_login else typed
        try:
            outcome = await self._read(page_item(await self._web.get(url), "address"))
        except UnreadableError as error:
            hint = "a name and password in an address are not sent" if has_login else ""
            return Problem(name, error.reason, "; ".join(filter(None, [error.detail, hint])))
        return Problem(name, outcome.reason, outcome.detail) if isinstance(outcome, Problem) else outcome

    async def _read(self, item: Item | Problem) -> _Parsed | Problem | int:
        """The parsed item, or why it cannot be, or the id of the document that already holds these very bytes."""
        if isinstance(item, Problem):
            return item
        if (stored := self._stored_unchanged(item)) is not None:
            return stored
        url, date, options = item.provenance.url, item.provenance.date, self._options_for(item)
        try:
            parsed = await self._pool.run(self._parser.take_in, item.payload, url, date, options)
        except UnreadableError as error:
            return Problem(item.name, error.reason, error.detail)
        item = self._under_canonical_url(item, parsed)
        return _Parsed(item, parsed, await self._stored_read_again(item))

    async def _stored_read_again(self, item: Item) -> ParsedPage | None:
        """Until `reread` has reached a page, a better reading of it would be taken for a change."""
        if item.provenance.via != "address" or (reached := self._database.settings.reread_up_to) is None:
            return None
        query = "select id, options from documents where identity = ? and id > ?"
        if (row := self._database.execute(query, item.provenance.identity, reached).fetchone()) is None:
            return None
        try:
            record = self._store.archive.record(row["id"])
            return await self._pool.run(self._parser.read_again, record, ReadOptions.from_json(row["options"]), True)
        except TrufflerError:
            return None

    def _under_canonical_url(self, item: Item, parsed: ParsedPage) -> Item:
        """A wiki's redirect is its target's page. One that is stored under its own URL stays the same document."""
        provenance, canonical = item.provenance, parsed.reading.canonical
        is_alias = isinstance(item.payload, Fetched) and is_declared_alias(provenance.url, parsed.reading)
        if not (canonical and is_alias) or item.source or self._store.documents.with_identity(provenance.identity):
            return item
        return replace(item, provenance=replace(provenance, url=canonical, identity=urls.canonical(canonical)))

    def _options_for(self, item: Item) -> ReadOptions:
        given = self._parser.options
        return item.options if item.options and given == ReadOptions() else given

    def _stored_unchanged(self, item: Item) -> int | None:
        if not isinstance(item.payload, Original) or item.source:
            return None
        id: int | None = self._database.value(
            "select id from documents where identity = ? and hash = ? and options = ? and gone_at is null "
            f"and not {ORIGINAL_IS_LOST}",
            *(item.provenance.identity, hashlib.sha256(item.payload.body).hexdigest()),
            self._options_for(item).to_json(),
        )
        return id

    def _take_or_hold(self, writer: DocumentWriter, outcome: _Parsed | Problem | int) -> None:
        """Stores or reports the outcome. A page from the web that may be a block page is held until that is known."""
        if not isinstance(outcome, _Parsed) or not isinstance(outcome.item.payload, Fetched) or outcome.item.source:
            self._take(writer, outcome)
            return
        provenance, parsed, suspect = outcome.item.provenance, outcome.parsed, None
        if outcome.stored and (id := self._store.documents.with_identity(provenance.identity)):
            replace_reading(self._store, id, outcome.stored)
        url, kind = provenance.url, parsed.reading.block
        failure = blocked(kind) if kind else self._blocks.known_block(url, parsed)
        if provenance.via == "address" and not failure:
            copy = writer.deduplicator.copy_of(parsed)
            if (id := self._store.documents.with_identity(provenance.identity)) is not None:
                suspect = replaced(self._database, id, url, parsed, is_copy=copy not in (None, id))
            elif copy is None:
                suspect = unfitting(url, "", outcome.item.payload, parsed)
            if suspect is None:
                self._blocks.note_page(url)
        if suspect:
            self._blocks.hold(outcome, suspect)
        else:
            self._take_unless(writer, outcome, failure)

    def _take_suspects(self, writer: DocumentWriter, *, final: bool) -> None:
        for ready, failure in self._blocks.verdicts(final=final):
            self._take_unless(writer, ready, failure)

    def _take_unless(self, writer: DocumentWriter, ready: _Parsed, failure: Failed | None) -> None:
        self._take(writer, Problem(ready.item.name, failure.reason, failure.detail) if failure else ready)

    def _take(self, writer: DocumentWriter, outcome: _Parsed | Problem | int) -> None:
        if isinstance(outcome, Problem):
            log.warning("Not added: %s", outcome)
            self._result.problems.append(outcome)
        elif isinstance(outcome, int):
            self._result.unchanged.append(outcome)
        else:
            id = self.store_item(writer, outcome.item, outcome.parsed)
            if unread := outcome.parsed.reading.metadata.get("unread_pages"):
                log.warning("%s: some pages are scans and were not read (%s). Use --ocr.", outcome.item.name, unread)
            if option := outcome.parsed.reading.metadata.get("unmatched"):
                log.warning("%s: %s matches no text in it, so it is stored without any.", outcome.item.name, option)
            if outcome.item.source and id in self._result.new[-1:]:
                self._copy_user_data(*outcome.item.source, to=id)

    def store_item(self, writer: DocumentWriter, item: Item, parsed: ParsedPage) -> int:
        provenance = item.provenance
        in_place = self._store.documents.with_identity(provenance.identity)
        id = in_place or self._identities.moved_document(item, parsed.hash)
        copy_of = writer.deduplicator.group_of(writer.deduplicator.copy_of(parsed))
        columns: dict[str, Any] = {"options": self._options_for(item).to_json()}
        columns |= {} if item.judged else {"added": True}
        columns |= {} if in_place else {"relative_path": item.relative_path}
        if id and not in_place:
            columns["source_id"] = provenance.source_id
        if id is not None and provenance.date:
            # A copy from before a page went is no sign that it is back.
            query = "select gone_at from documents where id = ? and gone_at > ?"
            columns["gone_at"] = self._database.value(query, id, provenance.date)
        if id and provenance.via == "address" and parsed.reading.type == "html" and self._has_text_of(id, parsed):
            # As in a crawl, it gets no new version: the bytes of many pages differ with every request.
            parsed = replace(parsed, finish=None)
        if id is None:
            id = writer.create(parsed, provenance, duplicate_of=copy_of, **columns)
            self._result.new.append(id)
        elif provenance.date and provenance.date < self._database.value(
            "select changed_at from documents where id = ?", id
        ):
            self._result.unchanged.append(id)
        elif (
            writer.renew(id, parsed, provenance.date, identity=provenance.identity, url=provenance.url, **columns)
            == "changed"
        ):
            self._store.documents.forget_uncrawled_score(id)
            self._store.documents.set_duplicate_of(id, copy_of)
            self._result.changed.append(id)
        else:
            self._result.unchanged.append(id)
        return id

    def _has_text_of(self, id: int, parsed: ParsedPage) -> bool:
        return bool(self._database.value("select exact = ? from documents where id = ?", parsed.fingerprint.exact, id))

    def _copy_user_data(self, other: Store, id: int, *, to: int) -> None:
        """Copies a new document's mark and annotations from the collection that it came from."""
        query = "select mark, passes, gone_at, kind from documents where id = ?"
        standing = other.database.execute(query, id).fetchone()
        self._store.documents.copy_standing(to, *standing)
        for row in other.database.execute(
            "select kind, name, value, written_at from annotations where document = ?", id
        ):
            self._store.documents.add_annotation(to, *row)


async def _with_rows_gathered(
    batches: AsyncIterator[list[_Parsed | Problem | int]],
) -> AsyncIterator[list[_Parsed | Problem | int]]:
    """Joins batches of short rows, since those of one transaction are archived together."""
    gathered = []
    async for batch in batches:
        gathered += batch
        is_rows = all(isinstance(outcome, _Parsed) and is_short_row(outcome.parsed) for outcome in batch)
        if not is_rows or len(gathered) >= _ROWS_A_BUNDLE:
            yield gathered
            gathered = []
    if gathered:
        yield gathered
