"""`refresh`: asks again for the pages from the web, crawled or added, those most likely to have changed first."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from truffler.crawl import revisits
from truffler.crawl.block_pages import revisit_suspect
from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import Coordinator, RunOptions
from truffler.crawl.outcomes import GONE, retry_wait
from truffler.crawl.refresh_report import failed_added, note_due, note_failure, note_kept, refresh_report
from truffler.discovery.fetch_settings import fetch_settings
from truffler.ingest.add_job import guard_for_added
from truffler.ingest.block_detector import BlockDetector, forget_blocks
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.model_choice import ready_model
from truffler.ingest.parse import PageParser
from truffler.ingest.visit import Visit
from truffler.store import warc
from truffler.store.document_reader import LANGUAGE_MODEL
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.block import blocked
from truffler.types.crawl import RefreshResult
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.outcome import Failed, Fetched, Outcome, Skipped, Unchanged
from truffler.types.progress import Progress
from truffler.types.reading import ReadOptions
from truffler.types.task import Task
from truffler.web.fetcher import Fetcher
from truffler.web.polite import PoliteFetcher
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)

_NO_BUDGET = "budget spent"
_AHEAD = 8
_VALIDATORS = ("ETag", "Last-Modified")


async def refresh(
    store: Store,
    changes: Mapping[str, Any],
    options: RunOptions,
    *,
    only_due: bool,
    is_turn: bool,
    headers: Sequence[str],
    cookies: Path | None,
) -> RefreshResult:
    database, topic, seeds = store.database, store.topic, store.database.settings.seeds
    has_crawled = database.value("select 1 from addresses where state = 'read'")
    if not (has_crawled or revisits.count_added(database)):
        raise TrufflerError(f"{store.folder} holds nothing from the web. To update added files, add them again.")
    with crawl_lock(store):
        options.plugins.require(database.settings.plugins)
        stored = store.policy
        barred = revisits.barred_urls(database, stored.changed(changes))
        pages = revisits.count_added(database) + revisits.count_crawled(database) - len(barred)
        # Every page gets its turn, and new links get as much again as a crawl would.
        limits = {"max_pages": stored.max_pages and pages + stored.max_pages, "max_time": None}
        policy = stored.changed(limits | {"strategy": "focused"}).changed(changes)
        settings = fetch_settings(policy, store.database.settings.seed_networks, seeds, headers, cookies)
        ready_model(store, options.progress)
        coordinator = Coordinator(store, topic, policy, options, settings)
        async with coordinator.pool:
            crawled = await coordinator.restore(topic) if has_crawled else None
            with database.transaction():
                budget, failed = (
                    Budget(store, "refresh", topic.words if topic else "", policy, seeds),
                    failed_added(database),
                )
                if not budget.is_resumed:
                    note_kept(database)
                if is_turn:
                    plan = revisits.turn_revisits(database, budget.started_at, failed, barred, policy.max_pages)
                else:
                    plan = revisits.revisits(database, budget.started_at, failed, barred, only_due=only_due)
                note_due(database, (page.document for page in plan.first + plan.last if page.document))
                if crawled:
                    revisits.enqueue_revisits(database, crawled[0], budget, plan, is_turn=is_turn)
            async with Fetcher(replace(settings, guard=guard_for_added(store))) as fetcher:
                added = _AddedPages(store, budget, fetcher, policy.delay, coordinator.parser, coordinator.pool)
                await added.revisit(plan.first, options.progress)
                stopped = budget.exhausted() or "no links left"
                if crawled:
                    async with Fetcher(settings) as crawling:
                        stopped = await coordinator.crawl(*crawled, budget, crawling, {})
                if has_added_last := await added.revisit(plan.last, options.progress):
                    stopped = budget.exhausted() or stopped
            if added.decide_suspects() or has_added_last or not crawled:
                await coordinator.finish_uncrawled()
            budget.save(stopped)
    if stopped == "no links left":
        forget_blocks(database, budget.started_at)
    result = refresh_report(database)
    assert result is not None
    if result.new and not options.plugins.endpoint and (model := database.settings.plugins.get(LANGUAGE_MODEL)):
        log.warning("The model %s has not seen the new pages. --judge-url and --judge-model have it judge them.", model)
    return result


class _Answer(NamedTuple):
    document: int
    url: str
    visit: Visit


class _AddedPages:
    """Revisits the pages that came by `add`, by the crawl's rules for validators, retries, block pages and limits.

    They stay outside the frontier: each has its own reading options, `add`'s address guard holds, no link is followed,
    and wherever a URL redirects, it stays the same document.
    """

    def __init__(
        self, store: Store, budget: Budget, fetcher: Fetcher, delay: float, parser: PageParser, pool: WorkerPool
    ) -> None:
        self._store = store
        self._database = store.database
        self._budget = budget
        self._web = _ChargedFetcher(fetcher, delay, budget)
        self._delay = delay
        self._parser = parser
        self._pool = pool
        self._detector = BlockDetector[_Answer](store.database, budget.started_at)

    async def revisit(self, pages: Sequence[revisits.Revisit], progress: Progress) -> bool:
        """Asks for the added ones among `pages`, as far as the budget goes. False if there are none."""
        if not (documents := [id for address, id in pages if id and address is None]):
            return False
        done, affordable = 0, takewhile(lambda _: not self._budget.exhausted(), documents)
        with DocumentWriter.open(self._store) as writer:
            async with aclosing(in_batches(map(self._fetch, affordable), _AHEAD)) as batches:
                async for batch in batches:
                    with writer.transaction():
                        for answer in batch:
                            self._screen(writer, answer)
                        self._record_verdicts(writer, final=False)
                        self._budget.save()
                    done += len(batch)
                    progress("Refreshing added pages", done, len(documents))
        return True

    def decide_suspects(self) -> bool:
        """Call it last, when the block pages that the crawled pages met are known too. False if none was held."""
        if not self._detector.held():
            return False
        with DocumentWriter.open(self._store) as writer, writer.transaction():
            self._record_verdicts(writer, final=True)
        return True

    async def _fetch(self, id: int) -> _Answer:
        row = self._database.execute("select url, options from documents where id = ?", id).fetchone()
        if row is None:
            return _Answer(id, "", Visit(Skipped("removed"), 0))
        (url, options), conditional = row, self._conditional_request(id)
        outcome: Outcome = await self._web.follow(url, conditional)
        for attempts in count(1):
            wait = retry_wait(outcome, attempts, self._delay) if isinstance(outcome, Failed) else None
            if wait is None or self._budget.exhausted():
                break
            await asyncio.sleep(wait)
            outcome = await self._web.follow(url, conditional)
        if isinstance(outcome, Unchanged) and conditional is None:
            outcome = Failed("HTTP 304", "the server sent no page")
        parsed = None
        if isinstance(outcome, Fetched):
            try:
                read_options = ReadOptions.from_json(options)
                parsed = await self._pool.run(self._parser.take_in, outcome, outcome.url, None, read_options)
            except UnreadableError as error:
                outcome = Skipped(error.reason, error.detail)
        return _Answer(id, url, Visit(outcome, 0, parsed))

    def _conditional_request(self, id: int) -> Task | None:
        """The request with the validators of the archived reply, if it had any."""
        with suppress(TrufflerError):
            if isinstance(reply := warc.unpack(self._store.archive.record(id)).payload, Fetched):
                stated = (value if value and value.isascii() else None for value in map(reply.header, _VALIDATORS))
                etag, last_modified = revisits.safe_validators(self._database, id, *stated)
                return Task(reply.url, etag=etag, last_modified=last_modified) if etag or last_modified else None
        return None

    def _screen(self, writer: DocumentWriter, answer: _Answer) -> None:
        """Records the answer, unless it is a block page, or is held as a suspect."""
        id, url, visit = answer
        outcome, parsed, suspect = visit.outcome, visit.parsed, None
        if not self._database.value("select 1 from documents where id = ?", id):
            return
        if parsed and (
            failure := blocked(parsed.reading.block)
            if parsed.reading.block
            else self._detector.known_block(url, parsed)
        ):
            note_failure(self._database, id, failure.reason)
            return
        if parsed or (isinstance(outcome, Failed) and outcome.status in GONE):
            suspect = revisit_suspect(self._database, writer.deduplicator, id, url, visit)
        if suspect:
            self._detector.hold(answer, suspect)
            return
        if isinstance(outcome, Fetched | Unchanged):
            self._detector.note_page(url)
        self._record(writer, id, visit)

    def _record_verdicts(self, writer: DocumentWriter, *, final: bool) -> None:
        for (id, _, visit), failure in self._detector.verdicts(final=final):
            self._record(writer, id, Visit(failure, 0) if failure else visit)

    def _record(self, writer: DocumentWriter, id: int, visit: Visit) -> None:
        documents, outcome, parsed = self._store.documents, visit.outcome, visit.parsed
        stored = self._database.execute("select exact, gone_at from documents where id = ?", id).fetchone()
        if stored is None:
            return  # It was removed meanwhile.
        is_same = parsed is not None and parsed.fingerprint.exact == stored["exact"]
        if (isinstance(outcome, Failed) and outcome.status in GONE) or (
            parsed and parsed.reading.is_error_page and not is_same
        ):
            documents.mark_gone(id)
            documents.set_checked_at(id, clock.now())
        elif isinstance(outcome, Unchanged):
            documents.set_checked_at(id, clock.now())
        elif parsed and self._budget.has_room_for(parsed):
            if stored["gone_at"]:
                documents.set_changed_at(id, clock.now())
            group = writer.deduplicator.group_of(writer.deduplicator.copy_of(parsed))
            # As for a crawled page, other bytes with the same text make no new version.
            if writer.renew(id, replace(parsed, finish=None) if is_same else parsed) == "changed":
                documents.forget_uncrawled_score(id)
                documents.set_duplicate_of(id, group)
        elif isinstance(outcome, Failed | Skipped) and outcome.reason != _NO_BUDGET:
            note_failure(self._database, id, outcome.reason)


class _ChargedFetcher(PoliteFetcher):
    """Charges each request to the budget, redirects too, before it leaves."""

    def __init__(self, fetcher: Fetcher, delay: float, budget: Budget) -> None:
        super().__init__(fetcher, delay)
        self._budget = budget

    async def _request(self, task: Task) -> Outcome:
        if self._budget.exhausted():
            return Skipped(_NO_BUDGET, requested=False)
        self._budget.requests += 1
        self._budget.save()
        return await super()._request(task)
