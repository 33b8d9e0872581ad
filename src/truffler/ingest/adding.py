"""Adds what a user brings. Adding the same thing again updates it, so an interrupted run is simply run again."""

import hashlib
import logging
import os
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from truffler.ingest.background import in_batches
from truffler.ingest.examiner import Examined, Examiner
from truffler.ingest.items import Item, Unpacker, page_item
from truffler.ingest.pool import Readers
from truffler.ingest.shelf import Shelf
from truffler.model.errors import UnreadableError, UsageError
from truffler.model.progress import Progress
from truffler.model.reading import Original, ReadOptions
from truffler.model.results import AddResult, Problem
from truffler.store import local_paths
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


def _is_there(identity: str) -> bool | None:
    """Whether the file that a document came from exists. None if it came from no file of this machine."""
    path = local_paths.whole_path(identity)
    # Path.exists raises where it may not look.
    return None if path is None else os.path.exists(path)  # noqa: PTH110


class Adder:
    def __init__(
        self, store: Store, examiner: Examiner, pool: Readers, web: PoliteFetcher, *, rows: bool, upload: bool
    ) -> None:
        self._store = store
        self._database = store.database
        self._examiner = examiner
        self._pool = pool
        self._web = web
        self._unpacker = Unpacker(store, rows=rows, upload=upload)
        self._upload = upload
        self._result = AddResult()

    async def add(self, sources: Sequence[str | Path], progress: Progress) -> AddResult:
        done = 0
        with Shelf.open(self._store) as shelf:
            async with aclosing(in_batches(self._jobs(sources), ahead=8 * self._pool.size)) as batches:
                async for batch in batches:
                    with shelf.transaction():
                        for outcome in batch:
                            self._take(shelf, outcome)
                    done += len(batch)
                    progress("Adding", done, None)
        return self._result

    def _jobs(self, sources: Sequence[str | Path]) -> Iterator[Awaitable[_Ready | Problem | int]]:
        for source in sources:
            if is_address(source):
                yield self._fetch(str(source))
            else:
                yield from map(self._read, self._unpacker.items(Path(source)))

    async def _fetch(self, url: str) -> _Ready | Problem | int:
        try:
            return await self._read(page_item(await self._web.get(urls.parse_user_url(url)), "address"))
        except UnreadableError as error:
            return Problem(url, error.reason, error.detail)
        except UsageError:
            return Problem(url, "not a web address")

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
        id = shelf.find(provenance.identity) or self._known_from_elsewhere(item, examined)
        copy_of = shelf.first_of_group(shelf.copy_of(examined))
        columns: dict[str, Any] = {"options": self._options_for(item).to_json()}
        columns |= {} if item.judged else {"added": True}
        columns |= {"relative_path": item.relative_path}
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

    def _known_from_elsewhere(self, item: Item, examined: Examined) -> int | None:
        """The document that this file or record was under another path.

        It has the same name or id, but that alone will not do, since many tables count from 1. So it is either the
        same record word for word, or its old file is no longer there and its title is the same. Paths that come from
        another machine are not there either, so the new one must be.
        """
        if self._upload:
            return None
        provenance = item.provenance
        rows = self._database.execute(
            "select id, identity, exact = ?1 from documents where via = ?3 and id in ("
            "select id from documents where source_id = ?2 and exact = ?1 union "
            "select id from documents where source_id = ?2 and title = ?4) order by 3 desc, 1",
            *(examined.fingerprint.exact, provenance.source_id, provenance.via, examined.reading.title or None),
        )
        for id, identity, is_same in rows.fetchall():
            has_moved = _is_there(identity) is False and _is_there(provenance.identity)
            if has_moved or (is_same and provenance.via == "record"):
                return int(id)
        return None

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
