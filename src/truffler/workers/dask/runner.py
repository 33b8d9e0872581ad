"""Fetching on a Dask cluster. Politeness and the budget stay with the coordinator; a worker only does as it is told."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from truffler.crawl.runner import LocalRunner, TaskLostError
from truffler.ingest.parse import PageParser
from truffler.ingest.visit import Visit
from truffler.types.errors import TrufflerError
from truffler.types.outcome import Failed, Fetched, Outcome
from truffler.types.policy import Policy
from truffler.types.task import Task
from truffler.web import browser
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings
from truffler.workers.dask.host_assignment import HostAssignment
from truffler.workers.dask.pool import MAX_LOSSES, DaskPool, ParsingService
from truffler.workers.dask.rpc_client import RpcClient, WorkerLostError

_LOST = Failed("worker lost", "Several workers were lost while they had it.", transient=True)


class FetchingService(ParsingService):
    """A local runner on a worker."""

    def __init__(self, parser: PageParser, workers: int | None, settings: FetchSettings, policy: Policy) -> None:
        super().__init__(parser, workers)
        self._settings = settings
        self.holds_logins = bool(settings.credentials.headers or settings.credentials.cookies)
        self._needs_browser = policy.render == "always"
        # The WARC record holds the same bytes, and only the URL sources for forms and services read them again.
        self._sends_bodies = policy.deep or policy.services
        self._prefetched: dict[str, Fetched] = {}

    def check(self) -> None:
        if self._needs_browser and (lack := browser.unavailable()):
            raise TrufflerError(lack)
        super().check()

    async def open(self, worker: Any) -> int:
        size = await super().open(worker)
        await self.pool.start(self.parser.prepare)
        # Until its readers are warm, a worker would only sit on the hosts that it was given.
        await self.pool.run(self.parser.prepare)
        fetcher = await self._stack.enter_async_context(Fetcher(self._settings))
        self._runner = LocalRunner(fetcher, self.parser, self.pool, self._prefetched, 0)
        return size

    async def visit(self, task: Task, prefetched: Fetched | None) -> Visit:
        if prefetched:
            self._prefetched[task.url] = prefetched
        visit = await self._runner.visit(task)
        if isinstance(visit.outcome, Fetched) and not self._sends_bodies:
            return replace(visit, outcome=replace(visit.outcome, body=b""))
        return visit

    async def robots(self, task: Task) -> Outcome:
        return await self._runner.robots(task)


class DaskRunner:
    """Sends a request only when its host's worker has room, so that none waits there behind others."""

    def __init__(self, pool: DaskPool[FetchingService], policy: Policy, prefetched: dict[str, Fetched]) -> None:
        self._group = pool.group
        self._service = pool.service
        self._policy = policy
        self._prefetched = prefetched
        self._members: tuple[RpcClient, ...] = ()
        self._assignment = HostAssignment[RpcClient]()
        self._busy: Counter[RpcClient] = Counter()
        self._reserved: dict[str, deque[RpcClient]] = {}
        self._losses: Counter[str] = Counter()

    def capacity(self) -> int:
        return self._policy.concurrency * len(self._group.members)

    def reserve(self, url: str) -> bool:
        if self._members is not self._group.members:
            self._members = self._group.members
            self._assignment.share_among({member: member.size for member in self._members})
        worker = self._assignment.of(host := _host(url))
        if worker is None or worker.is_lost or self._busy[worker] >= self._policy.concurrency:
            return False
        self._busy[worker] += 1
        self._reserved.setdefault(host, deque()).append(worker)
        return True

    async def visit(self, task: Task) -> Visit:
        try:
            async with self._slot(task.url) as worker:
                visit = await worker.call(self._service.visit, task, self._prefetched.pop(task.url, None))
        except WorkerLostError:
            self._losses[task.url] += 1
            if self._losses[task.url] < MAX_LOSSES:
                raise TaskLostError from None
            visit = Visit(_LOST, 0)
        # The task may have been held up on its way, so only the answer tells when the host has surely had it.
        return replace(visit, sent_at=time.monotonic())

    async def robots(self, task: Task) -> Outcome:
        for _ in range(MAX_LOSSES):
            try:
                async with self._slot(task.url) as worker:
                    return await worker.call(self._service.robots, task)
            except WorkerLostError:
                await asyncio.sleep(max(1.0, self._policy.delay))
        return _LOST

    @asynccontextmanager
    async def _slot(self, url: str) -> AsyncIterator[RpcClient]:
        """Takes up a reservation, or waits to make one."""
        host = _host(url)
        while host not in self._reserved and not self.reserve(url):
            await asyncio.sleep(0.05)
        worker = self._reserved[host].popleft()
        if not self._reserved[host]:
            del self._reserved[host]
        try:
            yield worker
        finally:
            self._busy[worker] -= 1


def _host(url: str) -> str:
    return url.split("/", 3)[2]
