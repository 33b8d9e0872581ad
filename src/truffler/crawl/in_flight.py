"""The requests and other jobs that run between two turns of the crawl's loop."""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")

_BUSY = 8


class InFlight(Generic[T]):
    """A set of running jobs, whose results are taken in batches. A job counts until its result is taken."""

    def __init__(self) -> None:
        self._running: set[asyncio.Future[T]] = set()
        self._done: list[asyncio.Future[T]] = []
        self._wake = asyncio.Event()
        self._enough = 1

    def __len__(self) -> int:
        return len(self._running)

    def start(self, jobs: Iterable[Awaitable[T]]) -> None:
        """A job first runs when the caller next waits, so its lease is committed before its request leaves."""
        for job in jobs:
            task = asyncio.ensure_future(job)
            task.add_done_callback(self._note_done)
            self._running.add(task)

    def take_results(self) -> list[T]:
        results = [job.result() for job in self._done]
        self._running.difference_update(self._done)
        self._done = []
        return results

    async def wait(self, until: float, gather: float) -> None:
        """Waits for a result, or `until` by the monotonic clock. If many run, up to `gather` seconds more for half."""
        await self._wait_for(1, max(until - time.monotonic(), 0.005))
        if self._done and len(self._running) >= _BUSY:
            await self._wait_for(len(self._running) // 2, min(max(until - time.monotonic(), 0.01), gather))

    async def aclose(self) -> None:
        for job in self._running:
            job.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _note_done(self, job: asyncio.Future[T]) -> None:
        self._done.append(job)
        if len(self._done) >= self._enough:
            self._wake.set()

    async def _wait_for(self, enough: int, seconds: float) -> None:
        self._enough = enough
        self._wake.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await (self._wake.wait() if len(self._done) < enough else asyncio.sleep(0))
