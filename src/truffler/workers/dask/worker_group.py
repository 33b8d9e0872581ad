"""The workers that serve one job, as they come and go, through restarts of the scheduler too."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, Self

from truffler.types.errors import TrufflerError
from truffler.workers.dask.connection import CONNECT_SECONDS, UnreachableError, connect
from truffler.workers.dask.rpc_client import PATIENCE_SECONDS, RpcClient
from truffler.workers.dask.rpc_server import WorkerService

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
_STRAGGLER_SECONDS = 10.0


class WorkerGroup:
    """Puts a copy of `service` on every worker. Use it with `async with`, which waits for the first."""

    def __init__(self, address: str, service: WorkerService, *, waits_for_workers: bool = True) -> None:
        """Without `waits_for_workers`, a Dask cluster that has no worker at the start is an error."""
        self.members: tuple[RpcClient, ...] = ()
        """The workers that are ready for calls."""
        self._address = address
        self._service = service
        self._waits_for_workers = waits_for_workers
        self._connections: dict[str, asyncio.Task[None]] = {}
        self._clients: set[RpcClient] = set()
        self._refusals: dict[str, str] = {}
        self._has_begun = False
        self._is_waiting = False
        self._is_ending = False
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._client = await connect(self._address)
        self._task = asyncio.create_task(self._stay_connected())
        self._task.add_done_callback(lambda _: self._notify())
        try:
            if not self._waits_for_workers:
                await self.check_workers()
            await self._await_first_workers()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._has_begun, self._is_ending = False, True
        await asyncio.gather(*(member.close() for member in self._clients))
        self._task.cancel()
        await asyncio.wait([self._task])

    async def change(self) -> None:
        """Waits until a worker comes or goes."""
        if self._task.done():
            self._task.result()
        await self._changed.wait()

    async def check_workers(self) -> None:
        """Raises `TrufflerError` if the scheduler is lost, or has no worker."""
        scheduler: Any = self._client.scheduler
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                workers = await scheduler.ncores()
        except Exception:
            # A scheduler or a client that is closing fails in many ways.
            raise TrufflerError(
                "The Dask scheduler was lost. The collection is as it was; run the command again when it is back."
            ) from None
        if not workers:
            raise TrufflerError(
                "The Dask cluster has no worker. Start some with `dask worker`, or leave out --cluster."
            )

    async def _await_first_workers(self) -> None:
        while not self.members:
            if self._refusals and not self._connections:
                others = " No other worker is fit either." if len(self._refusals) > 1 else ""
                raise TrufflerError(next(iter(self._refusals.values())) + others)
            await self.change()
        # Hosts are shared out among those that are there, and moving them later costs connections.
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                while len(self.members) < len(self._connections):
                    await self.change()
        self._has_begun = True
        for refusal in self._refusals.values():
            log.warning("%s", refusal)

    async def _stay_connected(self) -> NoReturn:
        while True:
            try:
                await self._follow(self._client)
            finally:
                connections = list(self._connections.values())
                for connection in connections:
                    connection.cancel()
                await asyncio.gather(*connections, return_exceptions=True)
                self._connections.clear()
                with suppress(Exception):
                    await self._client.close(timeout=2)
            log.warning("The scheduler at %s is gone. Waiting for it to come back.", self._address)
            self._client = await self._reconnect()

    async def _reconnect(self) -> Client:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(UnreachableError):
                return await connect(self._address)

    async def _follow(self, client: Client) -> None:
        """Keeps a connection to each of the scheduler's workers, until the scheduler no longer answers."""
        while (scheduler := client.scheduler) is not None:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    identity = await scheduler.identity(n_workers=-1)
            except Exception:
                return
            # A worker that has just been released must not be taken on again.
            if not self._is_ending:
                self._update_members(client, identity)
            await asyncio.sleep(_POLL_SECONDS)

    def _update_members(self, client: Client, identity: dict[str, Any]) -> None:
        workers = identity["workers"].items()
        names = {address: str(about["name"]) for address, about in workers if about["status"] in ("running", "paused")}
        self._refusals = {address: why for address, why in self._refusals.items() if address in names}
        for address in self._connections.keys() - names.keys():
            self._connections.pop(address).cancel()
        for address in names.keys() - self._connections.keys() - self._refusals.keys():
            member = RpcClient(client, address, names[address])
            self._connections[address] = asyncio.create_task(self._serve(address, member))
        if self._waits_for_workers and not (self._connections or self._is_waiting):
            log.warning("The cluster at %s has no workers to use. Waiting for one.", self._address)
        self._is_waiting = not self._connections

    async def _serve(self, address: str, member: RpcClient) -> None:
        self._clients.add(member)
        try:
            await member.serve(self._service, self._admit)
            if not (member.size or self._is_ending):
                log.warning("The scheduler cannot get through to the worker %s. Trying again.", member.name)
        except TrufflerError as fault:
            await member.close()
            self._refusals[address] = f"The worker {member.name} is refused. {fault}"
            if self._has_begun:
                log.warning("%s", self._refusals[address])
        finally:
            self._clients.remove(member)
            if self._has_begun and member in self.members:
                log.warning("The worker %s is gone. Its work goes to the others.", member.name)
            self.members = tuple(other for other in self.members if other is not member)
            if self._connections.get(address) is asyncio.current_task():
                del self._connections[address]
            self._notify()

    def _admit(self, member: RpcClient) -> None:
        if self._has_begun:
            log.warning("The worker %s has joined.", member.name)
        self.members += (member,)
        self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
