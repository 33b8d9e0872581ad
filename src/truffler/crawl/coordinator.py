"""Wires the parts of one run, be it a crawl or a refresh, and sees it through to the end."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from typing import NoReturn

from truffler.crawl.backend import Backend, LocalBackend, RunnerInputs
from truffler.crawl.block_pages import BlockPageHandler
from truffler.crawl.budget import Budget
from truffler.crawl.commit import PageCommitter
from truffler.crawl.dispatcher import Dispatcher
from truffler.crawl.ground import Ground
from truffler.crawl.loop import CrawlLoop
from truffler.crawl.outcomes import OutcomeRecorder
from truffler.discovery.source import UrlSource
from truffler.focus.features.links import READINGS
from truffler.focus.focus import THRESHOLD
from truffler.frontier.arrays import Ids
from truffler.frontier.frontier import Frontier
from truffler.frontier.hosts import Hosts
from truffler.frontier.trap_detector import TrapDetector
from truffler.frontier.url_filter import UrlFilter
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.enrich import Enricher
from truffler.ingest.parse import PageParser
from truffler.ingest.scoring import extractor_of, score_uncrawled
from truffler.ingest.stages import Stage
from truffler.language.models import NO_MODEL
from truffler.steering.journal import FocusJournal
from truffler.steering.rescore import rescore
from truffler.store.store import Store
from truffler.types.crawl import Stop, Watcher
from truffler.types.errors import TrufflerError
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.types.progress import Progress
from truffler.types.topic import Topic
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings

_FINISH_SECONDS = 0.5
_LOOK_SECONDS = 0.1
_DERIVE_SECONDS, _DERIVE_REQUESTS = 4.0, 1500
_BUSY = 100  # requests in that time
_FOLD_REQUESTS = 500
# Few pages whose text scores under this share of the threshold are kept in the end, and those are read twice.
LIKELY = 0.7
# The transformer's readings of anchors shorten the search for a way in, which is a small part of a budget this large.
_LARGE_BUDGET = 2000


@dataclass(frozen=True, slots=True)
class RunOptions:
    """What a run is carried out with, and whom it reports to."""

    stages: Sequence[Stage]
    url_sources: Callable[[Store, Policy, Fetcher, Frontier, FocusJournal, Budget], list[UrlSource]]
    progress: Progress
    watcher: Watcher | None = None
    backend: Backend = field(default_factory=LocalBackend)

    @property
    def workers(self) -> int | None:
        return getattr(self.backend, "workers", None)


class Coordinator:
    def __init__(
        self, store: Store, topic: Topic, policy: Policy, means: RunOptions, settings: FetchSettings | None = None
    ) -> None:
        self._store = store
        self._topic = topic
        self._policy = policy
        self._means = means
        threshold = store.database.settings.threshold
        likely = LIKELY * (THRESHOLD if threshold is None else threshold)
        readings = READINGS / 6 if (policy.max_pages or 0) > _LARGE_BUDGET else READINGS
        self._parser = PageParser(store.model or NO_MODEL, policy.read_options, topic, likely, readings)
        self.pool = means.backend.crawl_pool(self._parser, policy, settings or FetchSettings())
        self._enricher = Enricher(store, self._parser, self.pool, means.stages)

    async def journal(self) -> FocusJournal:
        """The focus as it stood, or as it now stands if the topic has changed."""
        extractor = extractor_of(self._store, self._topic)
        await rescore(self._store, self._parser, extractor, self.pool, self._means.progress)
        return FocusJournal(self._store, extractor, self._means.progress)

    async def ground(self, fetcher: Fetcher, budget: Callable[[], Budget]) -> Ground:
        await self.pool.start(self._parser.prepare)
        journal = await self.journal()
        hosts = Hosts(self._store.database, self._policy.delay)
        frontier = Frontier(self._store.database, UrlFilter(self._policy), hosts)
        return Ground(self._store, self._policy, budget(), hosts, frontier, journal, fetcher)

    async def run(self, ground: Ground, at_hand: dict[str, Fetched]) -> Stop:
        async with aclosing(self._enricher.stage_runner):
            stopped = await self._crawl(ground, at_hand)
            await self._enricher.finish(self._means.progress)
            await self.settle(ground.journal, ground.frontier.queued())
        ground.budget.save(stopped)
        return stopped

    async def _crawl(self, ground: Ground, at_hand: dict[str, Fetched]) -> Stop:
        policy, is_refresh = self._policy, ground.is_refresh
        url_sources = self._means.url_sources(
            self._store, policy, ground.fetcher, ground.frontier, ground.journal, ground.budget
        )
        no_browser = policy.render != "never" and self._means.backend.missing_browser()
        if no_browser and policy.render == "always":
            raise TrufflerError(no_browser)
        async with AsyncExitStack() as stack:
            inputs = RunnerInputs(
                policy, ground.fetcher, self._parser, self.pool, at_hand, self._store, ground.frontier, ground.budget
            )
            runner = await stack.enter_async_context(self._means.backend.runner(inputs))
            document_writer = stack.enter_context(DocumentWriter.open(self._store))
            trap_detector = TrapDetector(self._store.database, ground.frontier)
            pages = PageCommitter(ground, document_writer, trap_detector)
            recorder = OutcomeRecorder(
                ground, pages, BlockPageHandler(ground, document_writer), url_sources, can_render=not no_browser
            )
            dispatcher = Dispatcher(ground, runner, recorder, trap_detector)
            may_dry_up = policy.max_pages is None and policy.strategy == "focused" and not is_refresh
            loop = CrawlLoop(ground, document_writer, dispatcher, pages, url_sources)
            crawling = loop.run(self._means.watcher, may_dry_up=may_dry_up, stays=self._means.backend.listens)
            budget = ground.budget
            chores = self._finish_meanwhile(), self._derive_meanwhile(budget), self._fold_meanwhile(budget)
            tasks = [asyncio.create_task(job) for job in (crawling, *chores)]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                stopped: Stop = done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
        return stopped

    async def settle(self, journal: FocusJournal, queued: Ids) -> None:
        """Gives every document its final score, and leaves no work over."""
        async with self._enricher.stage_runner.meanwhile():
            journal.follow_marks()
            journal.judge_again(queued)
        await score_uncrawled(self._store, self._parser, self.pool, self._means.progress)
        await self._enricher.drain(self._means.progress)

    async def _finish_meanwhile(self) -> NoReturn:
        while True:
            await asyncio.sleep(_FINISH_SECONDS)
            await self._enricher.finish()

    async def _fold_meanwhile(self, budget: Budget) -> NoReturn:
        """Spares a busy crawl's commits the copying of the write-ahead log, and the wait for the disk."""
        while True:
            await _until(budget, budget.requests + _FOLD_REQUESTS, math.inf)
            await asyncio.to_thread(self._store.database.copy_log)

    async def _derive_meanwhile(self, budget: Budget) -> NoReturn:
        """Keeps the collection searchable while it grows."""
        requests, seconds = budget.requests, budget.seconds
        while True:
            await _until(budget, requests + _DERIVE_REQUESTS, seconds + _DERIVE_SECONDS)
            is_busy = budget.requests - requests > _BUSY
            requests, seconds = budget.requests, budget.seconds
            await self._enricher.stage_runner.derive(apart=is_busy)


async def _until(budget: Budget, requests: int, seconds: float) -> None:
    """Waits for the run to reach either figure."""
    while budget.requests < requests and budget.seconds < seconds:
        await asyncio.sleep(_LOOK_SECONDS)
