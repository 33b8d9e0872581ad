"""Dask workers as peers. Each answers under a handler of its own, and they talk directly, with Dask's TLS settings.

Tasks and actors would not do: a task that is tied to a dead worker waits for ever, and a worker's actors share one
thread, so two peers that ask each other would deadlock.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from truffler.language.tfidf import TfIdf
from truffler.organise.cluster.pcp2p.messages import answer
from truffler.organise.cluster.pcp2p.peer import Peer
from truffler.types.errors import TrufflerError
from truffler.workers.dask.connection import connect, fit_workers

_ROLL_CALL_SECONDS = 1
# A coordinator that was killed cannot tell its peers to go.
_IDLE_SECONDS = 3600


@contextmanager
def dask_network(address: str) -> Iterator["DaskNetwork"]:
    with connect(address) as client:
        network = DaskNetwork(client)
        network.workers()
        try:
            yield network
        finally:
            with suppress(TrufflerError):
                network.dismiss()


class DaskNetwork:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._handler = f"truffler-pcp2p-{secrets.token_hex(8)}"
        self._enlisted: set[str] = set()

    def workers(self) -> list[str]:
        with self._explained():
            if workers := fit_workers(self._client):
                return list(workers)
        raise TrufflerError("The Dask cluster has no worker. Start some with `dask worker`, or leave out --cluster.")

    def enlist(self, tfidf: TfIdf) -> list[str]:
        workers = self.workers()
        new = set(workers) - self._enlisted
        self._enlisted |= self._each(
            new, lambda to: self._client.run(_settle, self._handler, tfidf, workers=[to])
        ).keys()
        return [worker for worker in workers if worker in self._enlisted]

    def post(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        def send(to: str) -> Any:
            return self._client.scheduler.broadcast(msg={"op": self._handler, "request": requests[to]}, workers=[to])

        return {worker: reply[worker] for worker, reply in self._each(set(requests), send).items()}

    def dismiss(self) -> None:
        self.post(dict.fromkeys(self._enlisted, b""))

    def _each(self, workers: set[str], send: Callable[[str], Awaitable[Any]]) -> dict[str, Any]:
        with self._explained():
            return dict(self._client.sync(_replies, self._client.scheduler, workers, send))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except OSError:
            raise TrufflerError(
                "The Dask scheduler was lost. The collection is as it was; run the command again when it is back."
            ) from None


async def _replies(scheduler: Any, workers: set[str], send: Callable[[str], Awaitable[Any]]) -> dict[str, Any]:
    """The replies of the workers that stay. Dask would try a dead one for half a minute, so the scheduler is asked."""
    calls = {asyncio.ensure_future(send(worker)): worker for worker in workers}
    waiting = set(calls)
    replies: dict[str, Any] = {}
    try:
        while waiting:
            done, waiting = await asyncio.wait(waiting, timeout=_ROLL_CALL_SECONDS)
            replies |= {calls[call]: call.result() for call in done if not isinstance(call.exception(), OSError)}
            if waiting:
                present = await scheduler.ncores()
                waiting = {call for call in waiting if calls[call] in present}
    finally:
        for call in calls:
            call.cancel()
    return replies


async def _settle(handler: str, tfidf: TfIdf, dask_worker: Any) -> None:
    dask_worker.handlers[handler] = _Lodging(dask_worker, handler, tfidf).receive


class _Lodging:
    """A peer on its worker. It works in threads, so that the worker's heartbeat goes on."""

    def __init__(self, worker: Any, handler: str, tfidf: TfIdf) -> None:
        self._worker = worker
        self._handler = handler
        self._loop = asyncio.get_running_loop()
        # One may be waiting for other peers. Theirs are requests that never wait.
        self._threads = ThreadPoolExecutor(4)
        self._peer = Peer(worker.address, tfidf, self._post)
        self._leaving = self._loop.call_later(_IDLE_SECONDS, self._leave)

    async def receive(self, request: bytes) -> bytes:
        """An empty request dismisses the peer."""
        self._leaving.cancel()
        if not request:
            self._leave()
            return b""
        self._leaving = self._loop.call_later(_IDLE_SECONDS, self._leave)
        return await self._loop.run_in_executor(self._threads, answer, self._peer, request)

    def _leave(self) -> None:
        del self._worker.handlers[self._handler]
        self._threads.shutdown(wait=False)

    def _post(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        def send(to: str) -> Any:
            return getattr(self._worker.rpc(to), self._handler)(request=requests[to])

        replies = _replies(self._worker.scheduler, set(requests), send)
        return asyncio.run_coroutine_threadsafe(replies, self._loop).result()
