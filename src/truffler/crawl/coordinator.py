"""Builds the parts of one crawl or refresh, and runs its loop beside the background work."""

import asyncio
import math
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from truffler.crawl.backend import Backend, LocalBackend, RunnerInputs
from truffler.crawl.block_pages import BlockPageHandler
from truffler.crawl.budget import Budget
from truffler.crawl.commit import PageCommitter
from truffler.crawl.dispatcher import Dispatcher
from truffler.crawl.judging_runner import JudgingRunner
from truffler.crawl.loop import CrawlLoop
from truffler.crawl.outcomes import OutcomeRecorder
from truffler.crawl.reservations import ReservationChecks
from truffler.discovery.source import UrlSource
from truffler.focus.focus import THRESHOLD
from truffler.frontier.frontier import Frontier
from truffler.frontier.hosts import Hosts
from truffler.frontier.kind_patterns import KindPatterns
from truffler.frontier.trap_detector import TrapDetector
from truffler.frontier.url_filter import UrlFilter
from truffler.ingest.document_writer import DocumentWriter
from truffler.ingest.parse import PageParser, has_time_for_care
from truffler.ingest.stages import Stage
from truffler.language.models import NO_MODEL
from truffler.plugins.run_plugins import RunPlugins
from truffler.steering.final_scores import FinalScores
from truffler.steering.journal import CrawlJournal
from truffler.steering.verdicts import ModelCalls, adopt
from truffler.store.store import Store
from truffler.types.crawl import Stop, Watcher
from truffler.types.errors import TrufflerError
from truffler.types.garbage_collection import return_memory
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.types.progress import Progress
from truffler.types.topic import Topic
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings

_ENRICH_SECONDS = 0.5
_POLL_SECONDS = 0.1
_STAGES_SECONDS, _STAGES_REQUESTS = 4.0, 1500
_BUSY = 100  # requests between two runs of the stages
_CHECKPOINT_REQUESTS = 500
_TRIM_SECONDS = 3.0
# Few pages whose text scores under this share of the threshold are kept in the end, and those are read twice.
LIKELY = 0.7

UrlSourceFactory = Callable[[Store, Policy, Fetcher, Frontier, CrawlJournal, Budget], list[UrlSource]]


@dataclass(frozen=True, slots=True)
class RunOptions:
    """The implementations that `wiring.py` chose for a run, and whom the run reports to."""

    stages: Sequence[Stage]
    url_sources: UrlSourceFactory
    progress: Progress
    watcher: Watcher | None = None
    backend: Backend = field(default_factory=LocalBackend)
    plugins: RunPlugins = field(default_factory=RunPlugins)


class Coordinator:
    """The one place where a run's parts are built, each with what it uses. Open `pool`, then restore and crawl."""

    def __init__(
        self, store: Store, topic: Topic | None, policy: Policy, options: RunOptions, settings: FetchSettings
    ) -> None:
        self._store = store
        self._policy = policy
        self._options = options
        threshold = store.database.settings.threshold
        judge = options.plugins.judge
        # A judge may go by a page's pairs, which come with its Markdown, so then no page's are put off.
        likely = 0.0 if judge else LIKELY * (THRESHOLD if threshold is None else threshold)
        careful = has_time_for_care(policy)
        installed = judge.name if judge and judge.is_installed else None
        self.parser = PageParser(
            store.model or NO_MODEL, policy.read_options, topic, likely, careful, store.policy.selectors, installed
        )
        self.pool = options.backend.crawl_pool(self.parser, policy, settings)
        self._scores = FinalScores(store, self.parser, self.pool, options.stages, options.progress)
        self._enricher = self._scores.enricher

    async def restore(self, topic: Topic | None) -> tuple[Frontier, CrawlJournal]:
        """The frontier and the focus, as the last run left them."""
        await self.pool.start(self.parser.prepare)
        plugins = self._options.plugins
        await adopt(self._store, plugins, self._options.progress)
        journal, database = await self._scores.journal(topic), self._store.database
        return Frontier(
            database, UrlFilter(self._policy, plugins.url_filter), Hosts(database, self._policy.delay)
        ), journal

    async def crawl(
        self,
        frontier: Frontier,
        journal: CrawlJournal,
        budget: Budget,
        fetcher: Fetcher,
        prefetched: dict[str, Fetched],
    ) -> Stop:
        """Runs the loop until it stops, and then leaves every document scored, enriched and indexed."""
        store, policy, backend = self._store, self._policy, self._options.backend
        sources = self._options.url_sources(store, policy, fetcher, frontier, journal, budget)
        no_browser = policy.render != "never" and backend.missing_browser()
        if no_browser and policy.render == "always":
            raise TrufflerError(no_browser)
        inputs = RunnerInputs(policy, fetcher, self.parser, self.pool, prefetched, store, frontier, budget)
        # Devices may reach sites that this machine cannot, or must not.
        checks = ReservationChecks(store, frontier.hosts, budget, may_ask=not backend.listens)
        judge, endpoint, progress = self._options.plugins.judge, self._options.plugins.endpoint, self._options.progress
        calls = ModelCalls(store, endpoint, budget.judge_calls, budget.charge_judge_call, progress)
        since = budget.started_at if budget.is_refresh else ""
        async with aclosing(self._enricher.stage_runner), aclosing(calls):
            async with calls.verdicts(journal, budget.share_spent, since), backend.runner(inputs) as runner:
                runner = JudgingRunner(runner, judge) if judge and not judge.is_installed else runner
                with DocumentWriter.open(store) as writer:
                    traps = TrapDetector(store.database, frontier)
                    kinds = KindPatterns(store.database, frontier, policy.keep_rules)
                    blocking = BlockPageHandler(store, frontier, writer.deduplicator, budget.started_at)
                    dispatcher = Dispatcher(
                        store.database, policy, budget, frontier, journal, traps, kinds, blocking, runner
                    )
                    committer = PageCommitter(store, policy, budget, frontier, journal, traps, kinds, writer)
                    outcomes = OutcomeRecorder(
                        store.database, policy, budget, frontier, journal, sources, blocking, committer, not no_browser
                    )
                    loop = CrawlLoop(
                        frontier, journal, budget, sources, dispatcher, outcomes, blocking, committer, writer, checks
                    )
                    stopped = await self._run(loop, budget)
            await checks.finish(fetcher)
            await self._enricher.enrich(progress)
            await self._scores.write(journal, frontier.queued())
            if await calls.questions():
                await self._enricher.stage_runner.run()
        return stopped

    async def finish_uncrawled(self) -> None:
        """Scores, enriches and indexes the added documents that have changed."""
        await self._scores.write(None, np.empty(0, np.int64))

    async def _run(self, loop: CrawlLoop, budget: Budget) -> Stop:
        policy, options = self._policy, self._options
        may_dry_up = policy.max_pages is None and policy.strategy == "focused" and not budget.is_refresh
        crawling = loop.run(options.watcher, may_dry_up=may_dry_up, listens=options.backend.listens)
        background = self._keep_enriching(), self._keep_running_stages(budget), self._keep_checkpointing(budget)
        tasks = [asyncio.create_task(job) for job in (crawling, *background)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            stopped: Stop = done.pop().result()
            return stopped
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_enriching(self) -> NoReturn:
        while True:
            await asyncio.sleep(_ENRICH_SECONDS)
            await self._enricher.enrich()

    async def _keep_checkpointing(self, budget: Budget) -> NoReturn:
        """Checkpoints SQLite's write-ahead log in a thread, so that commits need not, and gives back freed memory."""
        trimmed_at = budget.seconds
        while True:
            self._store.database.tune_for_crawling(self._policy.max_storage)
            await _until(budget, budget.requests + _CHECKPOINT_REQUESTS, math.inf)
            await asyncio.to_thread(self._store.database.checkpoint_passively)
            if budget.seconds > trimmed_at + _TRIM_SECONDS:
                trimmed_at = budget.seconds
                return_memory()

    async def _keep_running_stages(self, budget: Budget) -> NoReturn:
        """Keeps the collection searchable while it grows."""
        requests, seconds = budget.requests, budget.seconds
        while True:
            await _until(budget, requests + _STAGES_REQUESTS, seconds + _STAGES_SECONDS)
            is_busy = budget.requests - requests > _BUSY
            requests, seconds = budget.requests, budget.seconds
            await self._enricher.stage_runner.run(apart=is_busy)


async def _until(budget: Budget, requests: int, seconds: float) -> None:
    """Waits for the run to reach either figure."""
    while budget.requests < requests and budget.seconds < seconds:
        await asyncio.sleep(_POLL_SECONDS)
