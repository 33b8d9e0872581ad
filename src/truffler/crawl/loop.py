"""The crawl's main loop. Each turn commits what came back, and then the leases of what goes out next."""

import asyncio
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from truffler.crawl.commit import PageCommitter
from truffler.crawl.dispatcher import Dispatcher
from truffler.crawl.ground import Ground
from truffler.discovery.source import UrlSource
from truffler.ingest.document_writer import DocumentWriter
from truffler.types.crawl import CrawlProgress, Stop, Watcher
from truffler.types.job import Commit, Job

_TICK = 0.25
# Each turn costs a sync of the archive and a scoring of the shortlist, so a busy crawl lets replies gather:
# for a few times as long as its last turn took, within these bounds.
_LEAST_GATHER, _MOST_GATHER = 0.03, 0.15
_BUSY = 8
_LARGE_TURN = 64
# Scores that have moved by less are written only when the crawl ends.
_TOLERANCE = 0.05


class CrawlLoop:
    def __init__(
        self,
        ground: Ground,
        document_writer: DocumentWriter,
        dispatcher: Dispatcher,
        pages: PageCommitter,
        url_sources: list[UrlSource],
    ) -> None:
        self._ground = ground
        self._budget = ground.budget
        self._document_writer = document_writer
        self._dispatcher = dispatcher
        self._pages = pages
        self._url_sources = url_sources
        self._running: set[asyncio.Future[Commit]] = set()
        self._done: list[asyncio.Future[Commit]] = []
        self._wake = asyncio.Event()
        self._enough = 1
        # A crawl that goes on has just played back its journal, so a review at once needs no second learning.
        self._review_at = self._budget.request_number or 32
        self._has_dried_up = False
        self._reported_at = 0.0
        self._dispatcher.kept = self._budget.finds()

    async def run(self, watcher: Watcher | None, *, may_dry_up: bool, stays: bool) -> Stop:
        self._ground.store.database.tune_for_crawling(self._ground.policy.max_storage)
        try:
            while True:
                began = time.monotonic()
                self._take_in(may_dry_up)
                with self._document_writer.transaction():
                    stop = self._budget.exhausted() or ("finds dried up" if self._has_dried_up else None)
                    stop = stop or self._dispatch()
                    self._budget.save()
                self._report(watcher)
                if stays:
                    stop = self._budget.exhausted()
                if stop and (not self._running or stop in ("max time", "max storage")):
                    with self._document_writer.transaction():
                        self._dispatcher.end()
                    return stop
                await self._wait(min(max(6 * (time.monotonic() - began), _LEAST_GATHER), _MOST_GATHER))
        finally:
            for job in self._running:
                job.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    def _take_in(self, may_dry_up: bool) -> None:
        is_large, ranking = len(self._done) >= _LARGE_TURN, None
        with ThreadPoolExecutor(1) as beside, self._document_writer.transaction():
            self._commit(may_dry_up)
            self._budget.save()
            if is_large:
                # SQLite writes without the interpreter's lock, and ranking needs no SQLite.
                ranking = beside.submit(self._dispatcher.scheduler.rank)
        if ranking:
            ranking.result()

    def _commit(self, may_dry_up: bool) -> None:
        journal = self._ground.journal
        has_marks = journal.follow_marks()
        done, self._done = self._done, []
        for job in done:
            self._running.remove(job)
            job.result()()
        self._dispatcher.conclude()
        number = self._budget.request_number
        if has_marks or number >= self._review_at:
            # The cost of a review grows with the crawl, so reviews get rarer.
            self._review_at = number + max(32, number // (8 if number < 2000 else 4 if number < 20_000 else 2))
            coverage = journal.judge_again(self._ground.frontier.queued(), _TOLERANCE)
            self._dispatcher.scheduler.invalidate()
            self._dispatcher.kept = self._budget.finds()
            self._has_dried_up = may_dry_up and self._budget.requests > 0 and coverage.has_dried_up

    def _dispatch(self) -> Stop | None:
        """Starts what can be started. With nothing under way and nothing to wait for, says why."""
        for url_source in self._url_sources:
            self._start(url_source.plan(is_idle=False))
        self._start(self._dispatcher.jobs())
        if self._running or not self._is_idle():
            return None
        if self._dispatcher.decide_suspects(may_ask=True):
            return self._dispatch()
        for url_source in self._url_sources:
            self._start(url_source.plan(is_idle=True))
        if self._running or not self._is_idle():
            return None
        return "hosts unreachable" if len(self._ground.frontier.queued()) else "no links left"

    def _is_idle(self) -> bool:
        frontier, hosts = self._ground.frontier, self._ground.hosts
        if frontier.next_retry is not None:
            return False
        waiting = np.flatnonzero(np.bincount(frontier.hosts_of(frontier.queued())))
        return all(hosts.is_given_up(hosts[id], self._budget.seconds) for id in waiting.tolist())

    def _start(self, jobs: Iterable[Job]) -> None:
        # A task first runs when this coroutine next waits, which is after the commit.
        for job in jobs:
            task = asyncio.ensure_future(job)
            task.add_done_callback(self._arrived)
            self._running.add(task)

    def _arrived(self, job: asyncio.Future[Commit]) -> None:
        self._done.append(job)
        if len(self._done) >= self._enough:
            self._wake.set()

    async def _wait(self, gather: float) -> None:
        now = time.monotonic()
        free_at = self._ground.hosts.free_at
        until = min(now + _TICK, free_at[free_at > now].min(initial=np.inf), self._ground.frontier.next_retry or np.inf)
        await self._until(1, max(until - now, 0.005))
        if self._done and len(self._running) >= _BUSY:
            await self._until(len(self._running) // 2, min(max(until - time.monotonic(), 0.01), gather))

    async def _until(self, enough: int, seconds: float) -> None:
        self._enough = enough
        self._wake.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await (self._wake.wait() if len(self._done) < enough else asyncio.sleep(0))

    def _report(self, watcher: Watcher | None) -> None:
        if watcher and time.monotonic() > self._reported_at + _TICK:
            self._reported_at = time.monotonic()
            budget, queued = self._budget, len(self._ground.frontier.queued())
            total, latest = budget.limit, tuple(self._pages.latest)
            if self._ground.is_refresh:
                # Most of its budget is for new links that it may never meet.
                in_sight = budget.requests + queued
                total = min(total or in_sight, in_sight)
            watcher(CrawlProgress(budget.requests, total, self._dispatcher.kept, queued, budget.seconds, latest))
