"""The coordinator's line to one worker. Calls go out in batches, and answers come back as they are ready."""

from __future__ import annotations

import asyncio
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from importlib import metadata
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

from truffler.types.errors import TrufflerError
from truffler.workers.dask import rpc_server
from truffler.workers.dask.connection import version_fault
from truffler.workers.dask.rpc_server import Parcel, WorkerService

if TYPE_CHECKING:
    from distributed import Client

P = ParamSpec("P")
T = TypeVar("T")

# Longer than the lease, so that a worker that was given up cannot make a request after its host has moved on.
PATIENCE_SECONDS = rpc_server.LEASE_SECONDS + 15
_RENEW_SECONDS = 3.0
_FAREWELL_SECONDS = 3.0


class WorkerLostError(Exception):
    """The line broke. The call may have been carried out, but it is never repeated unasked."""


class RpcClient:
    def __init__(self, client: Client, address: str, name: str, threads: int) -> None:
        self.name = name
        self.size = 0
        """What its post said on opening."""
        self._client = client
        self._address = address
        self._threads = threads
        self._key = uuid.uuid4().hex
        self._numbers = count()
        self._unsent: deque[Parcel] = deque()
        self._has_unsent = asyncio.Event()
        self._awaited: dict[int, asyncio.Future[bytes | None]] = {}
        self.is_lost = False

    async def call(self, method: Callable[P, Coroutine[Any, Any, T]], *arguments: P.args, **_: P.kwargs) -> T:
        """What `method` of the worker's post gives for `arguments`."""
        if self.is_lost:
            raise WorkerLostError
        number = next(self._numbers)
        self._unsent.append((number, pickle.dumps((method.__name__, arguments))))
        self._has_unsent.set()
        awaited = self._awaited[number] = asyncio.get_running_loop().create_future()
        if (pickled := await awaited) is None:
            raise WorkerLostError
        answer: T = pickle.loads(pickled)
        if isinstance(answer, TrufflerError):
            raise answer
        return answer

    async def serve(self, post: WorkerService, on_ready: Callable[[RpcClient], None]) -> None:
        """Keeps the line up, and returns when it breaks. Raises `TrufflerError` if the worker is unfit."""

        async def open_post() -> None:
            self.size = await self.call(post.open, self._threads)
            on_ready(self)

        chores: list[asyncio.Task[None]] = []
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._begin(post)
            chores += map(asyncio.create_task, (open_post(), self._give(), self._collect(), self._renew()))
            await asyncio.gather(*chores)
        except (OSError, WorkerLostError):
            return
        finally:
            self.is_lost = True
            for chore in chores:
                chore.cancel()
            for awaited in self._awaited.values():
                if not awaited.done():
                    awaited.set_result(None)

    async def dismiss(self) -> None:
        """Frees the worker now. Otherwise that happens when the lease runs out."""
        with suppress(OSError, WorkerLostError):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self._say("end")

    async def _begin(self, post: WorkerService) -> None:
        if fault := version_fault(await self._run(metadata.version, "truffler")):
            raise TrufflerError(fault)
        if error := await self._run(rpc_server.install):
            raise TrufflerError(f"It cannot load truffler ({error}). Install it there again.")
        await self._say("begin", pickle.dumps(post))

    async def _run(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            answers = await self._client.run(function, *arguments, workers=[self._address], on_error="return")
        except Exception as error:
            # That is how Dask reports a function that the worker cannot even import.
            answers = {self._address: error}
        if isinstance(answers[self._address], OSError) or self._client.status != "running":
            raise WorkerLostError
        return answers[self._address]

    async def _give(self) -> NoReturn:
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            while self._unsent:
                await self._say("give", rpc_server.batch_of(self._unsent))

    async def _collect(self) -> NoReturn:
        while True:
            for number, answer in await self._say("collect"):
                if not (awaited := self._awaited.pop(number)).done():
                    awaited.set_result(answer)

    async def _renew(self) -> NoReturn:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._say("renew")

    async def _say(self, verb: str, load: object = None) -> list[Parcel]:
        message = {"op": rpc_server.HANDLER, "key": self._key, "verb": verb, "load": load}
        scheduler: Any = self._client.scheduler
        try:
            reply: list[Parcel] | None = await scheduler.proxy(msg=message, worker=self._address)
        except Exception as error:
            # A scheduler or a client that is closing fails in many ways.
            if verb == "begin" and isinstance(error, ImportError):
                raise TrufflerError(f"It cannot load truffler ({error}). Install it there again.") from None
            raise WorkerLostError from error
        if reply is None:
            raise WorkerLostError
        return reply
