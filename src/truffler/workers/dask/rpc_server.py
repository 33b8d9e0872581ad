"""A job's end on a Dask worker: it carries out calls on the job's post, any number at once, and holds the answers.

Calls are messages to a handler, not Dask tasks. Dask runs a task again when a worker dies, which would repeat a request
behind the back of the budget and of politeness; and a task's results come all together, at the pace of its slowest.
"""

import asyncio
import pickle
import time
from collections import deque
from contextlib import suppress
from typing import Any, Protocol

from truffler.types.errors import TrufflerError

HANDLER = "truffler"
LEASE_SECONDS = 45.0
"""A station that has not heard from its coordinator for this long closes, and carries out nothing that still comes."""

_BATCH_BYTES = 16_000_000
_GATHER_SECONDS = 0.02
_GATHER_FROM = 8

Parcel = tuple[int, bytes]
"""A call's number, with the pickled call or its pickled answer."""


class WorkerService(Protocol):
    """What a job puts on each worker. Its other coroutine methods are there to be called from afar."""

    async def open(self, threads: int) -> int:
        """Gets ready, and says how much work it can do at once. A `TrufflerError` says why the worker is unfit."""

    async def close(self) -> None: ...


def install(dask_worker: Any) -> None:
    if HANDLER not in dask_worker.handlers:
        dask_worker.handlers[HANDLER] = _Stations().handle


def batch_of(parcels: deque[Parcel]) -> list[Parcel]:
    """Takes as many as go into one message."""
    batch, size = list[Parcel](), 0
    while parcels and size < _BATCH_BYTES:
        batch.append(parcels.popleft())
        size += len(batch[-1][1])
    return batch


class _Stations:
    """Several jobs may use one worker."""

    def __init__(self) -> None:
        self._open: dict[str, _RpcServer] = {}

    async def handle(self, key: str, verb: str, load: Any = None) -> Any:
        """None means that there is no such station, or no longer."""
        if verb == "begin":
            # This imports truffler, which would hold up the worker's heartbeat for seconds.
            post = await asyncio.to_thread(pickle.loads, load)
            self._open[key] = _RpcServer(post)
            self._open[key].life.add_done_callback(lambda _: self._open.pop(key))
        station = self._open.get(key)
        if station is None or station.has_lapsed:
            return None
        match verb:
            case "give":
                station.take(load)
            case "collect":
                return await station.answers()
            case "renew":
                station.lapses_at = time.monotonic() + LEASE_SECONDS
            case "end":
                station.life.cancel()
                await asyncio.wait([station.life])
        return []


class _RpcServer:
    def __init__(self, post: WorkerService) -> None:
        self._post = post
        self._calls: set[asyncio.Task[None]] = set()
        self._answers: deque[Parcel] = deque()
        self._has_answers = asyncio.Event()
        self.lapses_at = time.monotonic() + LEASE_SECONDS
        self.life = asyncio.create_task(self._live())

    @property
    def has_lapsed(self) -> bool:
        return time.monotonic() >= self.lapses_at

    def take(self, parcels: list[Parcel]) -> None:
        for number, call in parcels:
            self._calls.add(task := asyncio.create_task(self._carry_out(number, call)))
            task.add_done_callback(self._calls.discard)

    async def answers(self) -> list[Parcel]:
        await self._has_answers.wait()
        if len(self._calls) >= _GATHER_FROM:
            # A message costs the scheduler about as much as a page costs the coordinator.
            await asyncio.sleep(_GATHER_SECONDS)
        batch = batch_of(self._answers)
        if not self._answers:
            self._has_answers.clear()
        return batch

    async def _carry_out(self, number: int, call: bytes) -> None:
        try:
            method, arguments = pickle.loads(call)
            answer = pickle.dumps(await getattr(self._post, method)(*arguments))
        except TrufflerError as error:
            answer = pickle.dumps(error)
        except Exception as error:
            answer = pickle.dumps(TrufflerError(f"A worker failed ({type(error).__name__}: {error})."))
        self._answers.append((number, answer))
        self._has_answers.set()

    async def _live(self) -> None:
        try:
            while not self.has_lapsed:
                await asyncio.sleep(self.lapses_at - time.monotonic())
        finally:
            self.lapses_at = 0
            self._has_answers.set()
            for call in self._calls:
                call.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)
            with suppress(Exception):
                await self._post.close()
