"""The worker's side of the RPC layer: it runs calls on a job's service, any number at once, and queues the answers.

Calls are messages to a handler. Dask's tasks would not do: Dask runs one again when its worker dies, which would repeat
a request behind the back of the budget and of politeness, and one that is tied to a dead worker waits for ever. Nor
would its actors: a worker's actors share one thread, so two that call each other would deadlock.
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
"""A server that has not heard from its coordinator for this long closes, and runs no call that still comes."""

_BATCH_BYTES = 16_000_000
_GATHER_SECONDS = 0.02
_GATHER_FROM = 8

Envelope = tuple[int, bytes]
"""A call's number, with the pickled call or its pickled answer."""


class WorkerService(Protocol):
    """The object that a job puts on each worker. Its other coroutine methods are the remote procedures."""

    async def open(self, worker: Any) -> int:
        """Gets ready on this Dask worker, and returns how much work it can do at once.

        A `TrufflerError` says why the worker is unfit.
        """

    async def close(self) -> None: ...


def install(dask_worker: Any) -> None:
    if HANDLER not in dask_worker.handlers:
        dask_worker.handlers[HANDLER] = _Router(dask_worker).handle


def batch_of(envelopes: deque[Envelope]) -> list[Envelope]:
    """Takes as many as go into one message."""
    batch, size = list[Envelope](), 0
    while envelopes and size < _BATCH_BYTES:
        batch.append(envelopes.popleft())
        size += len(batch[-1][1])
    return batch


class _Router:
    """Passes each message to the server with its key, since several jobs may use one worker."""

    def __init__(self, worker: Any) -> None:
        self._worker = worker
        self._servers: dict[str, _RpcServer] = {}

    async def handle(self, key: str, verb: str, payload: Any = None) -> Any:
        """None means that there is no such server, or no longer."""
        if verb == "begin":
            # This imports truffler, which would hold up the worker's heartbeat for seconds.
            service = await asyncio.to_thread(pickle.loads, payload)
            self._servers[key] = _RpcServer(service, self._worker)
            self._servers[key].task.add_done_callback(lambda _: self._servers.pop(key))
        server = self._servers.get(key)
        if server is None or server.has_expired:
            return None
        match verb:
            case "submit":
                server.submit(payload)
            case "collect":
                return await server.answers()
            case "call":
                return await server.call(payload)
            case "renew":
                server.expires_at = time.monotonic() + LEASE_SECONDS
            case "end":
                server.task.cancel()
                await asyncio.wait([server.task])
        return []


class _RpcServer:
    def __init__(self, service: WorkerService, worker: Any) -> None:
        self._service = service
        self._worker = worker
        self._calls: set[asyncio.Task[None]] = set()
        self._answers: deque[Envelope] = deque()
        self._has_answers = asyncio.Event()
        self.expires_at = time.monotonic() + LEASE_SECONDS
        self.task = asyncio.create_task(self._close_on_expiry())

    @property
    def has_expired(self) -> bool:
        return time.monotonic() >= self.expires_at

    async def call(self, request: bytes) -> bytes:
        """Runs one pickled call, and returns its pickled result or `TrufflerError`."""
        try:
            method, arguments = pickle.loads(request)
            arguments = (self._worker,) if method == "open" else arguments
            return pickle.dumps(await getattr(self._service, method)(*arguments))
        except TrufflerError as error:
            return pickle.dumps(error)
        except Exception as error:
            return pickle.dumps(TrufflerError(f"A worker failed ({type(error).__name__}: {error})."))

    def submit(self, envelopes: list[Envelope]) -> None:
        for number, request in envelopes:
            self._calls.add(task := asyncio.create_task(self._queue_answer(number, request)))
            task.add_done_callback(self._calls.discard)

    async def answers(self) -> list[Envelope]:
        await self._has_answers.wait()
        if len(self._calls) >= _GATHER_FROM:
            # A message costs the scheduler about as much as a page costs the coordinator.
            await asyncio.sleep(_GATHER_SECONDS)
        batch = batch_of(self._answers)
        if not self._answers:
            self._has_answers.clear()
        return batch

    async def _queue_answer(self, number: int, request: bytes) -> None:
        self._answers.append((number, await self.call(request)))
        self._has_answers.set()

    async def _close_on_expiry(self) -> None:
        try:
            while not self.has_expired:
                await asyncio.sleep(self.expires_at - time.monotonic())
        finally:
            self.expires_at = 0
            self._has_answers.set()
            for call in self._calls:
                call.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)
            with suppress(Exception):
                await self._service.close()
