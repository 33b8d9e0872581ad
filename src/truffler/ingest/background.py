"""Runs a job's event loop in a thread of its own, so that it works beside a running one, as in a notebook."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Awaitable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from truffler.language.threads import one_thread
from truffler.store.database import Database

T = TypeVar("T")


def run(job: Coroutine[Any, Any, T], database: Database | None = None) -> T:
    """The result of `job`. Ctrl-C cancels it, lets it clean up, and is then raised as usual."""
    started: Future[asyncio.Task[T]] = Future()
    ended = threading.Event()

    async def main() -> None:
        task = asyncio.create_task(job)
        started.set_result(task)
        await asyncio.wait([task])

    def work() -> None:
        try:
            with one_thread():
                asyncio.run(main())
        finally:
            if database:
                database.close()
            ended.set()

    threading.Thread(target=work, name="truffler", daemon=True).start()
    try:
        # Windows delivers Ctrl-C only between waits.
        while not ended.wait(0.2):
            pass
    except KeyboardInterrupt:
        task = started.result()
        with suppress(RuntimeError):
            task.get_loop().call_soon_threadsafe(task.cancel)
        ended.wait()
        raise
    return started.result().result()


async def in_batches(jobs: Iterable[Awaitable[T]], ahead: int) -> AsyncGenerator[list[T], None]:
    """The results of `jobs` in their own order, with `ahead` of them under way; those ready together come together."""
    running: list[asyncio.Future[T]] = []
    waiting = iter(jobs)
    try:
        while True:
            while len(running) < ahead and (job := next(waiting, None)) is not None:
                running.append(asyncio.ensure_future(job))
            if not running:
                return
            await asyncio.wait(running[:1])
            await asyncio.wait(running[: ahead // 2 + 1], timeout=0.2)
            ready = next((n for n, job in enumerate(running) if not job.done()), len(running))
            batch, running = running[:ready], running[ready:]
            yield [job.result() for job in batch]
    finally:
        for job in running:
            job.cancel()
