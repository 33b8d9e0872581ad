"""Adds what a user brings. Adding the same thing again updates it, so an interrupted run is simply run again."""

import hashlib
import logging
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from truffler.ingest.background import in_batches
from truffler.ingest.block_detector import BlockDetector, replaced, unfitting
from truffler.ingest.examiner import Examined, Examiner
from truffler.ingest.items import Item, Unpacker, page_item, without_login
from truffler.ingest.namesakes import Namesakes
from truffler.ingest.pool import Readers
from truffler.ingest.shelf import Shelf
from truffler.model import clock
from truffler.model.block import blocked
from truffler.model.errors import UnreadableError, UsageError
from truffler.model.outcome import Failed, Fetched
from truffler.model.progress import Progress
from truffler.model.reading import Original, ReadOptions
from truffler.model.results import AddResult, Problem
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.store import Store
from truffler.web import urls
from truffler.web.polite import PoliteFetcher

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Ready:
    item: Item
    examined: Examined


def is_address(source: str | Path) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


class Adder:
    def __init__(
        self,
        store: Store,
        examiner: Examiner,
        pool: Readers,
        web: PoliteFetcher,
        *,
        rows: bool,
        upload: bool,
        replace: bool = False,
    ) -> None:
        self._store = store
        self._database = store.database
        self._examiner = examiner
        self._pool = pool
        self._web = web
        self._unpacker = Unpacker(store, rows=rows, upload=upload)
        self._namesakes = Namesakes(store, upload=upload, replace_uploads=replace)
        self._result = AddResult()
        self._blocks = BlockDetector[_Ready](store.database, clock.now())

    async def add(self, sources: Sequence[str | Path], progress: Progress) -> AddResult:
        done = 0
        with Shelf.open(self._store) as shelf:
            async with aclosing(in_batches(self._jobs(sources), ahead=8 * self._pool.size)) as batches:
                async for batch in batches:
                    with shelf.transaction():
                        for outcome in batch:
                            self._screen(shelf, outcome)
                        self._take_suspects(shelf, final=False)
                    done += len(batch)
                    progress("Adding", done, None)
            with shelf.transaction():
                self._take_suspects(shelf, final=True)
        return self._result

    def _jobs(self, sources: Sequence[str | Path]) -> Iterator[Awaitable[_Ready | Problem | int]]:
        for source in sources:
            if is_address(source):
                yield self._fetch(str(source))
            else:
                for item in self._unpacker.items(Path(source)):
                    yield self._read(self._namesakes.placed(item) if isinstance(item, Item) else item)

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
            return _Ready(item, await self._pool.run(self._examiner.take_in, item.payload, url, date, options))
        except UnreadableError as error:
            return Problem(item.name, error.reason, error.detail)

    def _options_for(self, item: Item) -> ReadOptions:
        given = self._examiner.options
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

    def _screen(self, shelf: Shelf, outcome: _Ready | Problem | int) -> None:
        """Takes the outcome, unless it is a block page from the web, or must wait to be told from one."""
        if not isinstance(outcome, _Ready) or not isinstance(outcome.item.payload, Fetched) or outcome.item.source:
            self._take(shelf, outcome)
            return
        provenance, examined, suspect = outcome.item.provenance, outcome.examined, None
        url, kind = provenance.url, examined.reading.block
        failure = blocked(kind) if kind else self._blocks.known_block(url, examined)
        if provenance.via == "address" and not failure:
            copy = shelf.copy_of(examined)
            if (id := shelf.find(provenance.identity)) is not None:
                suspect = replaced(self._database, id, url, examined, is_copy=copy not in (None, id))
            elif copy is None:
                suspect = unfitting(url, "", outcome.item.payload, examined)
            if suspect is None:
                self._blocks.note_page(url)
        if suspect:
            self._blocks.hold(outcome, suspect)
        else:
            self._take_unless(shelf, outcome, failure)

    def _take_suspects(self, shelf: Shelf, *, final: bool) -> None:
        for ready, failure in self._blocks.verdicts(final=final):
            self._take_unless(shelf, ready, failure)

    def _take_unless(self, shelf: Shelf, ready: _Ready, failure: Failed | None) -> None:
        self._take(shelf, Problem(ready.item.name, failure.reason, failure.detail) if failure else ready)

    def _take(self, shelf: Shelf, outcome: _Ready | Problem | int) -> None:
        if isinstance(outcome, Problem):
            log.warning("Not added: %s", outcome)
            self._result.problems.append(outcome)
        elif isinstance(outcome, int):
            self._result.unchanged.append(outcome)
        else:
            id = self.shelve(shelf, outcome.item, outcome.examined)
            if unread := outcome.examined.reading.metadata.get("unread_pages"):
                log.warning("%s: some pages are scans and were not read (%s). Use --ocr.", outcome.item.name, unread)
            if outcome.item.source and id in self._result.new[-1:]:
                self._carry_over(*outcome.item.source, to=id)

    def shelve(self, shelf: Shelf, item: Item, examined: Examined) -> int:
        provenance = item.provenance
        in_place = shelf.find(provenance.identity)
        id = in_place or self._namesakes.earlier_self(item, examined.hash)
        copy_of = shelf.first_of_group(shelf.copy_of(examined))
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
            id = shelf.create(examined, provenance, duplicate_of=copy_of, **columns)
            self._result.new.append(id)
        elif provenance.date and provenance.date < self._database.value(
            "select changed_at from documents where id = ?", id
        ):
            self._result.unchanged.append(id)
        elif (
            shelf.renew(id, examined, provenance.date, identity=provenance.identity, url=provenance.url, **columns)
            == "changed"
        ):
            self._database.execute("update documents set score = null where id = ? and address is null", id)
            self._database.update("documents", id, duplicate_of=None if copy_of == id else copy_of)
            self._result.changed.append(id)
        else:
            self._result.unchanged.append(id)
        return id

    def _carry_over(self, other: Store, id: int, *, to: int) -> None:
        """Brings along what people decided and wrote in another collection. Only once, so that edits here last."""
        standing = other.database.execute("select mark, passes, gone_at from documents where id = ?", id).fetchone()
        self._database.update("documents", to, **standing)
        for row in other.database.execute(
            "select kind, name, value, written_at from annotations where document = ?", id
        ):
            self._database.execute(
                "insert or ignore into annotations (document, kind, name, value, written_at) values (?, ?, ?, ?, ?)",
                *(to, *row),
            )
        self._store.documents.touch([to])
