"""The caller's side of the RPC layer, which is the one way in which truffler calls a Dask worker.

The coordinator calls through the scheduler, in batches, and answers come back as they are ready. Workers call each
other directly.
"""

from __future__ import annotations

import asyncio
import pickle
import uuid
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from importlib import metadata
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

from truffler.types.errors import TrufflerError
from truffler.workers.dask import rpc_server
from truffler.workers.dask.rpc_server import Envelope, WorkerService

if TYPE_CHECKING:
    from distributed import Client

P = ParamSpec("P")
T = TypeVar("T")

# Longer than the lease, so that a worker that was given up cannot make a request after its host has moved on.
PATIENCE_SECONDS = rpc_server.LEASE_SECONDS + 15
_RENEW_SECONDS = 3.0
_CLOSE_SECONDS = 3.0
_CHECK_SECONDS = 1.0


class WorkerLostError(Exception):
    """The connection broke. The call may have been carried out, but it is never repeated unasked."""


class RpcClient:
    """The coordinator's connection to the service on one worker."""

    def __init__(self, client: Client, address: str, name: str) -> None:
        self.name = name
        self.size = 0
        """How much work its service can do at once. It is 0 until the service is open."""
        self._client = client
        self.address = address
        self.key = uuid.uuid4().hex
        self._numbers = count()
        self._unsent: deque[Envelope] = deque()
        self._has_unsent = asyncio.Event()
        self._awaited: dict[int, asyncio.Future[bytes | None]] = {}
        self.is_lost = False

    async def call(self, method: Callable[P, Coroutine[Any, Any, T]], *arguments: P.args, **_: P.kwargs) -> T:
        """What `method` of the worker's service gives for `arguments`."""
        if self.is_lost:
            raise WorkerLostError
        number = next(self._numbers)
        self._unsent.append((number, pickle.dumps((method.__name__, arguments))))
        self._has_unsent.set()
        awaited = self._awaited[number] = asyncio.get_running_loop().create_future()
        if (pickled := await awaited) is None:
            raise WorkerLostError
        answer: T = _unpickled(pickled)
        return answer

    async def serve(self, service: WorkerService, on_ready: Callable[[RpcClient], None]) -> None:
        """Keeps the connection up, and returns when it breaks. Raises `TrufflerError` if the worker is unfit."""

        async def open_service() -> None:
            self.size = await self.call(service.open, None)  # The server puts in its worker.
            on_ready(self)

        tasks: list[asyncio.Task[None]] = []
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._begin(service)
            tasks += map(asyncio.create_task, (open_service(), self._submit(), self._collect(), self._renew()))
            await asyncio.gather(*tasks)
        except (OSError, WorkerLostError):
            return
        finally:
            self.is_lost = True
            for task in tasks:
                task.cancel()
            for awaited in self._awaited.values():
                if not awaited.done():
                    awaited.set_result(None)

    async def close(self) -> None:
        """Frees the worker now. Otherwise that happens when the lease runs out."""
        with suppress(OSError, WorkerLostError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self._send("end")

    async def _begin(self, service: WorkerService) -> None:
        ours, theirs = metadata.version("truffler"), await self._run(metadata.version, "truffler")
        if theirs != ours:
            has = f"truffler {theirs}" if isinstance(theirs, str) else "no truffler"
            raise TrufflerError(f"It has {has}, and this is truffler {ours}. Install the same version on it.")
        if error := await self._run(rpc_server.install):
            raise TrufflerError(f"It cannot load truffler ({error}). Install it there again.")
        await self._send("begin", pickle.dumps(service))

    async def _run(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            answers = await self._client.run(function, *arguments, workers=[self.address], on_error="return")
        except Exception as error:
            # That is how Dask reports a function that the worker cannot even import.
            answers = {self.address: error}
        if isinstance(answers[self.address], OSError) or self._client.status != "running":
            raise WorkerLostError
        return answers[self.address]

    async def _submit(self) -> NoReturn:
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            while self._unsent:
                await self._send("submit", rpc_server.batch_of(self._unsent))

    async def _collect(self) -> NoReturn:
        while True:
            for number, answer in await self._send("collect"):
                if not (awaited := self._awaited.pop(number)).done():
                    awaited.set_result(answer)

    async def _renew(self) -> NoReturn:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._send("renew")

    async def _send(self, verb: str, payload: object = None) -> list[Envelope]:
        message = {"op": rpc_server.HANDLER, "key": self.key, "verb": verb, "payload": payload}
        scheduler: Any = self._client.scheduler
        try:
            reply: list[Envelope] | None = await scheduler.proxy(msg=message, worker=self.address)
        except Exception as error:
            # A scheduler or a client that is closing fails in many ways.
            if verb == "begin" and isinstance(error, ImportError):
                raise TrufflerError(f"It cannot load truffler ({error}). Install it there again.") from None
            raise WorkerLostError from error
        if reply is None:
            raise WorkerLostError
        return reply


async def call_directly(
    worker: Any, address: str, key: str, method: Callable[P, Coroutine[Any, Any, T]], *arguments: P.args, **_: P.kwargs
) -> T:
    """Calls, from one Dask `worker`, the service with `key` on the worker at `address`, with Dask's TLS settings."""
    request = pickle.dumps((method.__name__, arguments))
    call = asyncio.ensure_future(
        getattr(worker.rpc(address), rpc_server.HANDLER)(key=key, verb="call", payload=request)
    )
    try:
        # Dask would try a dead worker for half a minute, so the scheduler is asked whether it is still there.
        while not (await asyncio.wait([call], timeout=_CHECK_SECONDS))[0]:
            if address not in await worker.scheduler.ncores():
                raise WorkerLostError
        if (pickled := call.result()) is None:
            raise WorkerLostError
    except OSError as error:
        raise WorkerLostError from error
    finally:
        call.cancel()
    answer: T = _unpickled(pickled)
    return answer


async def replies_of(calls: Mapping[str, Awaitable[T]]) -> dict[str, T]:
    """Awaits a call to each of several workers, and leaves out those that are lost."""
    replies: dict[str, T] = {}
    for worker, reply in zip(calls, await asyncio.gather(*calls.values(), return_exceptions=True), strict=True):
        if not isinstance(reply, BaseException):
            replies[worker] = reply
        elif not isinstance(reply, WorkerLostError):
            raise reply
    return replies


def _unpickled(reply: bytes) -> Any:
    if isinstance(answer := pickle.loads(reply), TrufflerError):
        raise answer
    return answer
