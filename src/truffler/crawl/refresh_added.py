"""Asks again for the pages that came by `add`. They are not in the frontier, and their links are not followed."""

import sqlite3
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from itertools import groupby, takewhile

from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import RunOptions
from truffler.crawl.refresh_report import note_failure
from truffler.ingest import block_detector
from truffler.ingest.add import Adder
from truffler.ingest.block_detector import BlockDetector
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.parse import PageParser, ParsedPage
from truffler.ingest.unpack import Item, page_item
from truffler.language.models import NO_MODEL
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Outcome, Skipped
from truffler.types.reading import ReadOptions
from truffler.web.fetcher import Fetcher
from truffler.web.polite import PoliteFetcher
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

ADDED = "via = 'address' and address is null"
PAGES = f"""
    select id, url, identity, options, exact, found_at, checked_at, gone_at, {ORIGINAL_IS_LOST} as is_lost,
    (select count(*) - 1 from versions where document = documents.id) as changes
    from documents where {ADDED} and checked_at < ?
"""

_GONE = ("HTTP 404", "HTTP 410")
_NO_BUDGET = "budget spent"
_AHEAD = 8

Answer = tuple[Item, ParsedPage] | UnreadableError


class AddedPages:
    def __init__(self, store: Store, means: RunOptions, budget: Budget, fetcher: Fetcher, delay: float) -> None:
        self._store = store
        self._means = means
        self._budget = budget
        self._web = _ChargedFetcher(fetcher, delay, budget)
        self._detector = BlockDetector[tuple[sqlite3.Row, Answer]](store.database, budget.started_at)

    async def refresh(self, pages: Sequence[sqlite3.Row]) -> None:
        """`pages` are rows of `PAGES`. Each is read with the options that it was added with."""
        done, means = 0, self._means
        for options, alike in groupby(sorted(pages, key=lambda page: page["options"]), lambda page: page["options"]):
            parser = PageParser(self._store.model or NO_MODEL, ReadOptions.from_json(options))
            async with means.backend.parsing_pool(parser) as pool:
                adder = Adder(self._store, parser, pool, self._web, rows=False, upload=False)
                affordable = takewhile(lambda _: not self._budget.exhausted(), alike)
                jobs = (self._ask(page, parser, pool) for page in affordable)
                with DocumentWriter.open(self._store) as document_writer:
                    async with aclosing(in_batches(jobs, _AHEAD)) as batches:
                        async for batch in batches:
                            with document_writer.transaction():
                                for page, answer in batch:
                                    self._take(adder, document_writer, page, answer)
                                self._decide_suspects(adder, document_writer, final=False)
                            done += len(batch)
                            means.progress("Refreshing added pages", done, len(pages))
                    with document_writer.transaction():
                        self._decide_suspects(adder, document_writer, final=True)

    async def _ask(self, page: sqlite3.Row, parser: PageParser, pool: WorkerPool) -> tuple[sqlite3.Row, Answer]:
        try:
            item = page_item(await self._web.get(page["url"]), "address")
            parsed = await pool.run(parser.take_in, item.payload, item.provenance.url, None)
        except UnreadableError as error:
            return page, error
        # Wherever it redirects, it stays the same document at the address that the user gave.
        provenance = replace(item.provenance, identity=page["identity"], url=page["url"])
        return page, (replace(item, provenance=provenance), parsed)

    def _take(self, adder: Adder, document_writer: DocumentWriter, page: sqlite3.Row, answer: Answer) -> None:
        """Records the answer, unless it is a block page or must wait to be told from one."""
        database, id, url = self._store.database, page["id"], page["url"]
        if isinstance(answer, UnreadableError):
            is_missing = answer.reason in _GONE and not page["gone_at"]
            suspect = block_detector.missing(url, page["exact"]) if is_missing else None
        else:
            parsed = answer[1]
            known = self._detector.known_block(url, parsed)
            if reason := parsed.reading.block or (known and known.reason):
                note_failure(database, id, reason)
                return
            is_copy = document_writer.deduplicator.copy_of(parsed) not in (None, id)
            suspect = block_detector.replaced(database, id, url, parsed, is_copy=is_copy)
            if suspect is None:
                self._detector.note_page(url)
        if suspect:
            self._detector.hold((page, answer), suspect)
        else:
            self._record(adder, document_writer, page, answer)

    def _decide_suspects(self, adder: Adder, document_writer: DocumentWriter, *, final: bool) -> None:
        for (page, answer), failure in self._detector.verdicts(final=final):
            if failure:
                note_failure(self._store.database, page["id"], failure.reason)
            else:
                self._record(adder, document_writer, page, answer)

    def _record(self, adder: Adder, document_writer: DocumentWriter, page: sqlite3.Row, answer: Answer) -> None:
        database, id = self._store.database, page["id"]
        if isinstance(answer, UnreadableError):
            if answer.reason in _GONE:
                self._mark_gone(page)
            elif answer.reason != _NO_BUDGET:
                note_failure(database, id, answer.reason)
            return
        item, parsed = answer
        if parsed.reading.is_error_page and parsed.fingerprint.exact != page["exact"]:
            self._mark_gone(page)
            return
        if page["gone_at"]:
            database.update("documents", id, changed_at=clock.now())
        # As for a crawled page, other bytes with the same text make no new version.
        is_same = parsed.fingerprint.exact == page["exact"]
        adder.shelve(document_writer, item, replace(parsed, finish=None) if is_same else parsed)

    def _mark_gone(self, page: sqlite3.Row) -> None:
        self._store.documents.set_checked_at(page["id"], clock.now())
        self._store.documents.mark_gone(page["id"])


class _ChargedFetcher(PoliteFetcher):
    """Charges each request, redirects too, before it leaves."""

    def __init__(self, fetcher: Fetcher, delay: float, budget: Budget) -> None:
        super().__init__(fetcher, delay)
        self._budget = budget

    async def _request(self, url: str) -> Outcome:
        if self._budget.exhausted():
            return Skipped(_NO_BUDGET, requested=False)
        self._budget.requests += 1
        self._budget.save()
        return await super()._request(url)
