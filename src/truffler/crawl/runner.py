"""Who does the fetching and reading. The coordinator knows runners only by this protocol."""

import time
from typing import Protocol

from truffler.crawl.batch_reader import BatchReader
from truffler.ingest.parse import PageParser
from truffler.ingest.visit import Visit
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched, Outcome, Skipped
from truffler.types.task import Task
from truffler.web.fetcher import Fetcher
from truffler.web.robots import fetch_robots
from truffler.workers.pool import WorkerPool


class TaskLostError(Exception):
    """Whoever had the task is gone, which is no fault of the page or its host.

    The request may have been made, so it stays charged, and its address goes back to the queue.
    """


class Runner(Protocol):
    def capacity(self) -> int:
        """How many requests may be under way at once. It may change at any time, and at 0 the crawl waits."""

    def reserve(self, url: str) -> bool:
        """Whether a request for `url` can start now. If so, one call of `visit` or `robots` on its host follows."""

    async def visit(self, task: Task) -> Visit:
        """Makes one request, and reads the reply. May raise `TaskLostError`."""

    async def robots(self, task: Task) -> Outcome:
        """Asks for a robots.txt, through its redirects."""


async def with_reading(visit: Visit, reader: BatchReader) -> Visit:
    """The visit once its reply, if it has one, is read. One that cannot be read is skipped."""
    if not isinstance(fetched := visit.outcome, Fetched):
        return visit
    try:
        return Visit(fetched, visit.seconds, await reader.read(fetched), visit.sent_at)
    except UnreadableError as error:
        return Visit(Skipped(error.reason, error.detail), visit.seconds, None, visit.sent_at)


class LocalRunner:
    """Fetches in the coordinator's process, where it costs little and timing is exact, and reads in the pool."""

    def __init__(
        self, fetcher: Fetcher, parser: PageParser, pool: WorkerPool, at_hand: dict[str, Fetched], concurrency: int
    ) -> None:
        """`at_hand` holds pages that were fetched before the crawl began, such as the user's examples."""
        self._fetcher = fetcher
        self._reader = BatchReader(parser, pool)
        self._at_hand = at_hand
        self._concurrency = concurrency

    def capacity(self) -> int:
        return self._concurrency

    def reserve(self, url: str) -> bool:
        return True

    async def visit(self, task: Task) -> Visit:
        began = time.monotonic()
        outcome = self._at_hand.pop(task.url, None) or await self._fetcher.fetch(task)
        return await with_reading(Visit(outcome, time.monotonic() - began), self._reader)

    async def robots(self, task: Task) -> Outcome:
        return await fetch_robots(self._fetcher.fetch, task)
