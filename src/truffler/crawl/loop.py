"""The crawl's main loop. Each turn commits the batch of replies that came back, and then the next leases."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import numpy as np

from truffler.crawl.block_pages import BlockPageHandler
from truffler.crawl.budget import Budget
from truffler.crawl.commit import PageCommitter, independent_groups
from truffler.crawl.dispatcher import Dispatcher, JobResult
from truffler.crawl.in_flight import InFlight
from truffler.crawl.outcomes import OutcomeRecorder
from truffler.crawl.reservations import ReservationChecks
from truffler.crawl.response import Response
from truffler.discovery.source import UrlSource
from truffler.frontier.frontier import Frontier
from truffler.ingest.document_writer import DocumentWriter
from truffler.steering.journal import CrawlJournal
from truffler.types.crawl import CrawlProgress, Stop, Watcher

_TICK = 0.25
# Each turn costs a sync of the archive and a ranking of the best URLs, so a busy crawl lets replies gather:
# for a few times as long as its last turn took, within these bounds.
_LEAST_GATHER, _MOST_GATHER = 0.03, 0.15
_LARGE_TURN = 64
# Scores that have moved by less are written only when the crawl ends.
_TOLERANCE = 0.05


class CrawlLoop:
    """Takes pages through the steps of a crawl, a batch at a time. The policy of each step lives in its own part."""

    def __init__(
        self,
        frontier: Frontier,
        journal: CrawlJournal,
        budget: Budget,
        url_sources: Sequence[UrlSource],
        dispatcher: Dispatcher,
        outcomes: OutcomeRecorder,
        blocking: BlockPageHandler,
        committer: PageCommitter,
        writer: DocumentWriter,
        reservations: ReservationChecks,
    ) -> None:
        self._frontier = frontier
        self._journal = journal
        self._budget = budget
        self._url_sources = url_sources
        self._dispatcher = dispatcher
        self._outcomes = outcomes
        self._blocking = blocking
        self._committer = committer
        self._writer = writer
        self._reservations = reservations
        self._in_flight = InFlight[JobResult]()
        self._kept = budget.finds()
        # A resumed crawl has just replayed its journal, so rescoring at once costs no second training.
        self._rescore_at = budget.request_number or 32
        self._has_dried_up = False
        self._reported_at = 0.0

    async def run(self, watcher: Watcher | None, *, may_dry_up: bool, listens: bool) -> Stop:
        """Runs until a limit, or until nothing is left to do unless it `listens` for work from outside."""
        async with aclosing(self._in_flight):
            while True:
                began = time.monotonic()
                self._commit_turn()
                with self._writer.transaction():
                    stop = self._budget.exhausted() or ("finds dried up" if may_dry_up and self._has_dried_up else None)
                    stop = stop or self._lease()  # Workers now fetch and parse.
                    self._budget.save()
                self._report(watcher)
                stop = self._budget.exhausted() if listens else stop
                if stop and (not self._in_flight or stop in ("max time", "max storage")):
                    break
                await self._wait(min(max(6 * (time.monotonic() - began), _LEAST_GATHER), _MOST_GATHER))
            with self._writer.transaction():
                self._process([], final=True)
                self._blocking.keep_refused_for_next_run()
        return stop

    def _process(self, responses: list[Response], *, final: bool = False) -> None:
        """The way of a page from its reply to its document. With `final`, no suspected block page waits on.

        Each step is taken for a whole group before the next, so that its code stays in the processor's cache. That
        takes less than half the time of one page after another.
        """
        committer, kept = self._committer, set[int]()
        pages = self._outcomes.record(responses, final=final)  # Is it the page, or a failure, redirect or block page?
        for group in independent_groups(pages):
            new, renewed = committer.deduplicate(committer.skip_non_documents(group))
            links = committer.enqueue_links(new)  # The judge needs their ids, and scores them with their page.
            scores = committer.judge(new, links)
            kept |= renewed | committer.store(new, links, scores)
        for page in pages:
            self._reservations.note_page(page.address.url, page.address.id in kept)
            for url_source in self._url_sources:
                url_source.visited(page.address, page.visit, page.address.id in kept)
        self._frontier.enqueuer.propagate_depths()
        if not self._budget.is_refresh:
            self._frontier.follow_scope()
        self._kept += len(kept)

    def _commit_turn(self) -> None:
        """Stores all that has come back, in one transaction."""
        results, ranking = self._in_flight.take_results(), None
        with ThreadPoolExecutor(1) as thread, self._writer.transaction():
            has_marks = self._journal.follow_marks()
            self._process(self._dispatcher.receive(results))
            if has_marks or self._budget.request_number >= self._rescore_at:
                self._rescore()
            self._budget.save()
            if len(results) >= _LARGE_TURN:
                # SQLite commits without the interpreter's lock, and ranking needs no SQLite.
                ranking = thread.submit(self._dispatcher.scheduler.rank)
        if ranking:
            ranking.result()

    def _lease(self) -> Stop | None:
        """Starts what can be started. With nothing in flight and nothing to wait for, says why."""
        for url_source in self._url_sources:
            self._in_flight.start(url_source.plan(is_idle=False))
        self._in_flight.start(self._dispatcher.jobs())
        if not self._is_idle():
            return None
        if self._blocking.ask_controls():
            return self._lease()
        has_suspects = bool(self._blocking.detector.held())
        self._process([], final=True)
        if has_suspects:
            return self._lease()
        for url_source in self._url_sources:
            self._in_flight.start(url_source.plan(is_idle=True))
        if not self._is_idle():
            return None
        return "hosts unreachable" if len(self._frontier.queued()) else "no links left"

    def _rescore(self) -> None:
        """Scores all pages and links again by what the focus has learned. It gets rarer, as its cost grows."""
        number = self._budget.request_number
        self._rescore_at = number + max(32, number // (8 if number < 2000 else 4 if number < 20_000 else 2))
        coverage = self._journal.update_scores(self._frontier.queued(), _TOLERANCE)
        self._dispatcher.scheduler.invalidate()
        self._kept = self._budget.finds()
        self._has_dried_up = self._budget.requests > 0 and coverage is not None and coverage.has_dried_up

    def _is_idle(self) -> bool:
        """Whether nothing is in flight or awaits a retry, and every host with queued URLs is given up."""
        frontier, hosts = self._frontier, self._frontier.hosts
        if self._in_flight or frontier.next_retry is not None:
            return False
        waiting = np.flatnonzero(np.bincount(frontier.hosts_of(frontier.queued())))
        return all(hosts.is_given_up(hosts[id], self._budget.seconds) for id in waiting.tolist())

    async def _wait(self, gather: float) -> None:
        """Waits for replies, or until a host's delay or a retry's is over."""
        now, free_at = time.monotonic(), self._frontier.hosts.free_at
        until = min(now + _TICK, free_at[free_at > now].min(initial=np.inf), self._frontier.next_retry or np.inf)
        await self._in_flight.wait(until, gather)

    def _report(self, watcher: Watcher | None) -> None:
        if watcher and time.monotonic() > self._reported_at + _TICK:
            self._reported_at = time.monotonic()
            budget, queued = self._budget, len(self._frontier.queued())
            total, latest = budget.limit, tuple(self._committer.latest)
            if budget.is_refresh:
                # Most of its budget is for new links that it may never meet.
                expected = budget.requests + queued
                total = min(total or expected, expected)
            watcher(CrawlProgress(budget.requests, total, self._kept, queued, budget.seconds, latest))
