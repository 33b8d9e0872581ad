"""Adds what a user brings. Adding the same thing again updates it, so an interrupted run is simply run again."""

import hashlib
import logging
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from truffler.ingest.block_detector import BlockDetector, replaced, unfitting
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.identity import IdentityMatcher
from truffler.ingest.parse import PageParser, ParsedPage
from truffler.ingest.unpack import Item, Unpacker, page_item, without_login
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.block import blocked
from truffler.types.errors import UnreadableError, UsageError
from truffler.types.outcome import Failed, Fetched
from truffler.types.progress import Progress
from truffler.types.reading import Original, ReadOptions
from truffler.types.results import AddResult, Problem
from truffler.web import urls
from truffler.web.polite import PoliteFetcher
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Ready:
    item: Item
    parsed: ParsedPage


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


class Adder:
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
    ) -> None:
        self._store = store
        self._database = store.database
        self._parser = parser
        self._pool = pool
        self._web = web
        self._unpacker = Unpacker(store, rows=rows, upload=upload)
        self._anchor_similarity = IdentityMatcher(store, upload=upload, replace_uploads=replace)
        self._result = AddResult()
        self._blocks = BlockDetector[_Ready](store.database, clock.now())

    async def add(self, sources: Sequence[str | Path], progress: Progress) -> AddResult:
        done = 0
        with DocumentWriter.open(self._store) as document_writer:
            async with aclosing(in_batches(self._jobs(sources), ahead=8 * self._pool.size)) as batches:
                async for batch in batches:
                    with document_writer.transaction():
                        for outcome in batch:
                            self._screen(document_writer, outcome)
                        self._take_suspects(document_writer, final=False)
                    done += len(batch)
                    progress("Adding", done, None)
            with document_writer.transaction():
                self._take_suspects(document_writer, final=True)
        return self._result

    def _jobs(self, sources: Sequence[str | Path]) -> Iterator[Awaitable[_Ready | Problem | int]]:
        for source in sources:
            if is_url(source):
                yield self._fetch(str(source))
            else:
                for item in self._unpacker.items(Path(source)):
                    yield self._read(self._anchor_similarity.placed(item) if isinstance(item, Item) else item)

    async def _fetch(self, typed: str) -> _Ready | Problem | int:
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

    async def _read(self, item: Item | Problem) -> _Ready | Problem | int:
        """The item examined, or why it cannot be, or the id of the document that already holds these very bytes."""
        if isinstance(item, Problem):
            return item
        if (stored := self._stored_as_it_is(item)) is not None:
            return stored
        url, date, options = item.provenance.url, item.provenance.date, self._options_for(item)
        try:
            return _Ready(item, await self._pool.run(self._parser.take_in, item.payload, url, date, options))
        except UnreadableError as error:
            return Problem(item.name, error.reason, error.detail)

    def _options_for(self, item: Item) -> ReadOptions:
        given = self._parser.options
        return item.options if item.options and given == ReadOptions() else given

    def _stored_as_it_is(self, item: Item) -> int | None:
        if not isinstance(item.payload, Original) or item.source:
            return None
        id: int | None = self._database.value(
            f"select id from documents where identity = ? and hash = ? and options = ? and not {ORIGINAL_IS_LOST}",
            *(item.provenance.identity, hashlib.sha256(item.payload.body).hexdigest()),
            self._options_for(item).to_json(),
        )
        return id

    def _screen(self, document_writer: DocumentWriter, outcome: _Ready | Problem | int) -> None:
        """Takes the outcome, unless it is a block page from the web, or must wait to be told from one."""
        if not isinstance(outcome, _Ready) or not isinstance(outcome.item.payload, Fetched) or outcome.item.source:
            self._take(document_writer, outcome)
            return
        provenance, parsed, suspect = outcome.item.provenance, outcome.parsed, None
        url, kind = provenance.url, parsed.reading.block
        failure = blocked(kind) if kind else self._blocks.known_block(url, parsed)
        if provenance.via == "address" and not failure:
            copy = document_writer.deduplicator.copy_of(parsed)
            if (id := document_writer.find(provenance.identity)) is not None:
                suspect = replaced(self._database, id, url, parsed, is_copy=copy not in (None, id))
            elif copy is None:
                suspect = unfitting(url, "", outcome.item.payload, parsed)
            if suspect is None:
                self._blocks.note_page(url)
        if suspect:
            self._blocks.hold(outcome, suspect)
        else:
            self._take_unless(document_writer, outcome, failure)

    def _take_suspects(self, document_writer: DocumentWriter, *, final: bool) -> None:
        for ready, failure in self._blocks.verdicts(final=final):
            self._take_unless(document_writer, ready, failure)

    def _take_unless(self, document_writer: DocumentWriter, ready: _Ready, failure: Failed | None) -> None:
        self._take(document_writer, Problem(ready.item.name, failure.reason, failure.detail) if failure else ready)

    def _take(self, document_writer: DocumentWriter, outcome: _Ready | Problem | int) -> None:
        if isinstance(outcome, Problem):
            log.warning("Not added: %s", outcome)
            self._result.problems.append(outcome)
        elif isinstance(outcome, int):
            self._result.unchanged.append(outcome)
        else:
            id = self.shelve(document_writer, outcome.item, outcome.parsed)
            if unread := outcome.parsed.reading.metadata.get("unread_pages"):
                log.warning("%s: some pages are scans and were not read (%s). Use --ocr.", outcome.item.name, unread)
            if outcome.item.source and id in self._result.new[-1:]:
                self._carry_over(*outcome.item.source, to=id)

    def shelve(self, document_writer: DocumentWriter, item: Item, parsed: ParsedPage) -> int:
        provenance = item.provenance
        in_place = document_writer.find(provenance.identity)
        id = in_place or self._anchor_similarity.earlier_self(item, parsed.hash)
        copy_of = document_writer.deduplicator.group_of(document_writer.deduplicator.copy_of(parsed))
        columns: dict[str, Any] = {"options": self._options_for(item).to_json()}
        columns |= {} if item.judged else {"added": True}
        columns |= {} if in_place else {"relative_path": item.relative_path}
        if id and not in_place:
            columns["source_id"] = provenance.source_id
        if id is not None and provenance.date:
            # A copy from before a page went is no sign that it is back.
            query = "select gone_at from documents where id = ? and gone_at > ?"
            columns["gone_at"] = self._database.value(query, id, provenance.date)
        if id is None:
            id = document_writer.create(parsed, provenance, duplicate_of=copy_of, **columns)
            self._result.new.append(id)
        elif provenance.date and provenance.date < self._database.value(
            "select changed_at from documents where id = ?", id
        ):
            self._result.unchanged.append(id)
        elif (
            document_writer.renew(
                id, parsed, provenance.date, identity=provenance.identity, url=provenance.url, **columns
            )
            == "changed"
        ):
            self._store.documents.forget_uncrawled_score(id)
            self._store.documents.set_duplicate_of(id, copy_of)
            self._result.changed.append(id)
        else:
            self._result.unchanged.append(id)
        return id

    def _carry_over(self, other: Store, id: int, *, to: int) -> None:
        """Brings along what people decided and wrote in another collection. Only once, so that edits here last."""
        standing = other.database.execute("select mark, passes, gone_at from documents where id = ?", id).fetchone()
        self._store.documents.copy_standing(to, *standing)
        for row in other.database.execute(
            "select kind, name, value, written_at from annotations where document = ?", id
        ):
            self._store.documents.add_annotation(to, *row)
