"""Runs a job's event loop in a thread of its own, so that it works beside a running one, as in a notebook."""

import asyncio
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

from truffler.language.threads import one_thread
from truffler.store.database import Database

T = TypeVar("T")

_OPEN_FILES = 4096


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
            with one_thread(), asyncio.Runner(loop_factory=_new_loop) as runner:
                runner.run(main())
        finally:
            if database:
                database.close()
            ended.set()

    _allow_open_files()
    threading.Thread(target=copy_context().run, args=(work,), name="truffler", daemon=True).start()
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


def _new_loop() -> asyncio.AbstractEventLoop:
    # On Windows, Jupyter and Dask choose a kind of loop that cannot start the readers' processes.
    if sys.platform == "win32":
        return asyncio.ProactorEventLoop()
    else:  # noqa: RET505, since mypy tells platforms apart by their branches.
        return asyncio.new_event_loop()


def _allow_open_files() -> None:
    """macOS starts a process with room for 256, which a wide crawl's connections would use up."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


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
