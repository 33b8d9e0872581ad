"""Dask workers as the peers of PCP2P clustering. The coordinator and the peers all call through the RPC layer."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from truffler.organise.cluster.pcp2p import messages
from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.peer import Peer
from truffler.workers.dask.rpc_client import RpcClient, call_directly, replies_of
from truffler.workers.dask.worker_group import WorkerGroup

T = TypeVar("T")


class PeerService:
    """A peer on its worker. It works in threads, so that the worker's heartbeat goes on."""

    async def open(self, worker: Any) -> int:
        self._worker = worker
        self._loop = asyncio.get_running_loop()
        # One thread may be waiting for other peers. Their own requests never wait.
        self._threads = ThreadPoolExecutor(4)
        self._peer: Peer | None = None
        return 1

    async def close(self) -> None:
        self._threads.shutdown(wait=False)

    async def join(self, features: Features, keys: dict[str, str]) -> None:
        """`keys` has the RPC key of each peer by its address. A peer that has joined before keeps its documents."""
        self._keys = keys
        self._peer = self._peer or Peer(self._worker.address, features, self._send)

    async def answer(self, request: bytes) -> bytes:
        return await self._loop.run_in_executor(self._threads, messages.answer, self._peer, request)

    def _send(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        calls = {to: call_directly(self._worker, to, self._keys[to], self.answer, requests[to]) for to in requests}
        return asyncio.run_coroutine_threadsafe(replies_of(calls), self._loop).result()


class DaskNetwork:
    """The blocking `Network` that the clustering uses, over a worker group that runs on `loop` in another thread."""

    def __init__(self, address: str, loop: asyncio.AbstractEventLoop) -> None:
        self._service = PeerService()
        self._group = WorkerGroup(address, self._service, waits_for_workers=False)
        self._loop = loop
        self._peers: dict[str, RpcClient] = {}

    def connect_peers(self, features: Features) -> list[str]:
        self._wait(self._group.check_workers())
        # A worker that has reconnected has lost its documents, so it stays known by its dead connection.
        peers = self._peers = {client.address: client for client in self._group.members} | self._peers
        keys = {address: client.key for address, client in peers.items()}
        return list(self._wait(replies_of({to: peers[to].call(self._service.join, features, keys) for to in peers})))

    def send(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        return self._wait(replies_of({to: self._peers[to].call(self._service.answer, requests[to]) for to in requests}))

    @contextmanager
    def connected(self) -> Iterator[None]:
        self._wait(self._group.__aenter__())
        try:
            yield
        finally:
            self._wait(self._group.__aexit__())

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


@contextmanager
def dask_network(address: str) -> Iterator[DaskNetwork]:
    """The workers of the scheduler at `address`. A thread keeps their leases alive while the caller computes."""
    loop, is_over = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(is_over.wait())

    (thread := threading.Thread(target=serve, name="truffler-dask", daemon=True)).start()
    try:
        with (network := DaskNetwork(address, loop)).connected():
            yield network
    finally:
        loop.call_soon_threadsafe(is_over.set)
        thread.join()
