"""Worker processes for the readers. One that hangs or crashes takes down only the task that it was on."""

import asyncio
import logging
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ParamSpec, Protocol, Self, TypeVar

from truffler.language.threads import ONE_THREAD
from truffler.types.errors import UnreadableError, UsageError
from truffler.types.reading import ReadOptions
from truffler.workers.process import HEADER, Noticed, frame

P = ParamSpec("P")
T = TypeVar("T")

TASK_SECONDS = 120.0
OCR_TASK_SECONDS = 1800.0

# A worker has its next tasks at hand, so that it does not idle while the parent is busy committing.
# A task takes one of its places, or up to four if it is large.
_PLACES, _MOST_PLACES_A_TASK, _BYTES_A_PLACE = 16, 4, 20_000


def default_workers() -> int:
    """One for each core, up to eight: beyond that, one coordinator cannot keep them busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise UsageError("The number of workers must be at least 1.")


class WorkerPool(Protocol):
    """Runs a `PageParser`'s methods in other processes, here or elsewhere. Use it with `async with`."""

    @property
    def size(self) -> int:
        """How many calls are worked on at once."""

    async def __aenter__(self) -> Self: ...

    async def __aexit__(self, *_: object) -> None: ...

    async def start(self, prepare: Callable[[], None]) -> None: ...

    async def run(self, method: Callable[P, T], *arguments: P.args, **_: P.kwargs) -> T: ...


class _Parser(Protocol):
    """What the pool needs to know of a `PageParser`: OCR takes longer."""

    @property
    def options(self) -> ReadOptions: ...


@dataclass(slots=True)
class _Job:
    request: bytes
    answer: asyncio.Future[Any]
    load: int = 1
    """How many of a worker's places it takes."""
    has_time_limit: bool = True


class ProcessPool:
    """Runs the methods of `target` in copies of it."""

    def __init__(self, target: object, workers: int | None = None, task_seconds: float = TASK_SECONDS) -> None:
        check_workers(workers)
        self.size = workers or default_workers()
        self._pickled_target = frame(target)
        self._task_seconds = task_seconds
        self._waiting: deque[_Job] = deque()
        self._workers: list[_Worker] = []

    @classmethod
    def of(cls, parser: _Parser, workers: int | None) -> Self:
        return cls(parser, workers, OCR_TASK_SECONDS if parser.options.ocr else TASK_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.task.cancel()
        await asyncio.gather(*(worker.task for worker in self._workers), return_exceptions=True)

    async def start(self, prepare: Callable[[], None]) -> None:
        """Starts all the workers now, and has each call `prepare`. Otherwise each starts with its first task."""
        while len(self._workers) < self.size:
            self._add_worker()
            ignored = asyncio.get_running_loop().create_future()
            ignored.cancel()
            self._workers[-1].submit(_Job(frame((prepare.__name__, ())), ignored))
        # Long enough for the requests to be written, before the caller gets busy with its own preparations.
        await asyncio.sleep(0.02)

    async def run(self, method: Callable[P, T], *arguments: P.args, **_: P.kwargs) -> T:
        """What `method` of the target gives for `arguments`. A hang or a crash raises `UnreadableError`."""
        request = frame((method.__name__, arguments))
        load = min(1 + len(request) // _BYTES_A_PLACE, _MOST_PLACES_A_TASK)
        job = _Job(request, asyncio.get_running_loop().create_future(), load)
        self._waiting.append(job)
        self._dispatch()
        answer: T = await job.answer
        return answer

    async def run_long(self, function: Callable[[], None]) -> None:
        """Calls any function that can be pickled, while the other workers take the new tasks.

        It is always the first worker that does, so that only one loads what the function needs. The tasks' time
        limit holds only in a pool of one worker, where they all have to wait.
        """
        answer = asyncio.get_running_loop().create_future()
        job = _Job(frame((function, ())), answer, _PLACES, has_time_limit=self.size == 1)
        if not self._workers:
            self._add_worker()
        self._workers[0].submit(job)
        await job.answer

    def _add_worker(self) -> None:
        self._workers.append(_Worker(self._pickled_target, self._task_seconds, self._waiting, self._dispatch))

    def _dispatch(self) -> None:
        while self._waiting:
            if len(self._workers) < self.size and all(worker.jobs for worker in self._workers):
                self._add_worker()
            worker = min(self._workers, key=_Worker.load)
            if worker.load() >= _PLACES:
                return
            worker.submit(self._waiting.popleft())


async def _start_process(environment: dict[str, str]) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", "from truffler.workers.process import main; main()"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=environment,
        limit=1 << 22,
        start_new_session=True,
    )


class _Worker:
    """One child process, which is started anew after a crash or a timeout."""

    def __init__(
        self, pickled_target: bytes, task_seconds: float, waiting: deque[_Job], dispatch: Callable[[], None]
    ) -> None:
        self.jobs: deque[_Job] = deque()
        self._pickled_target = pickled_target
        self._task_seconds = task_seconds
        self._waiting = waiting
        self._dispatch = dispatch
        self._input: asyncio.StreamWriter | None = None
        self._has_work = asyncio.Event()
        self.task = asyncio.create_task(self._supervise())

    def load(self) -> int:
        return sum(job.load for job in self.jobs)

    def submit(self, job: _Job) -> None:
        self.jobs.append(job)
        self._has_work.set()
        if self._input and not self._input.is_closing():
            self._input.write(job.request)

    async def _supervise(self) -> None:
        while True:
            try:
                await self._serve()
            except TimeoutError:
                error = UnreadableError("reader timed out", f"it took over {self._task_seconds:g} seconds")
            except (asyncio.IncompleteReadError, OSError):
                error = UnreadableError("reader crashed")
            if self.jobs:
                self._answer(error)
            self._waiting.extendleft(reversed(self.jobs))
            self.jobs.clear()
            self._has_work.clear()
            self._dispatch()
            await self._has_work.wait()

    async def _serve(self) -> None:
        # The child must find the same truffler, and whatever else the target needs, as this process did.
        paths = os.pathsep.join(path or str(os.curdir) for path in sys.path)
        process = await _start_process(os.environ | ONE_THREAD | {"PYTHONPATH": paths})
        assert process.stdin and process.stdout
        try:
            self._input = process.stdin
            self._input.write(b"".join([self._pickled_target, *(job.request for job in self.jobs)]))
            while True:
                await self._has_work.wait()
                async with asyncio.timeout(self._task_seconds if self.jobs[0].has_time_limit else None):
                    (size,) = HEADER.unpack(await process.stdout.readexactly(HEADER.size))
                    answer = await process.stdout.readexactly(size)
                self._answer(pickle.loads(answer))
                self._dispatch()
        finally:
            self._input = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    def _answer(self, answer: Any) -> None:
        if isinstance(answer, Noticed):
            for notice in answer.notices:
                logging.getLogger(__name__).warning("%s", notice)
            answer = pickle.loads(answer.answer)
        future = self.jobs.popleft().answer
        if not self.jobs:
            self._has_work.clear()
        if future.cancelled():
            return
        if isinstance(answer, Exception):
            future.set_exception(answer)
        else:
            future.set_result(answer)
