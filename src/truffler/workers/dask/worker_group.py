"""The workers that serve one job, as they come and go, through restarts of the scheduler too."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, Self

from truffler.types.errors import TrufflerError
from truffler.workers.dask.connection import UnreachableError, connected, names_in
from truffler.workers.dask.rpc_client import PATIENCE_SECONDS, RpcClient
from truffler.workers.dask.rpc_server import WorkerService

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

_ROLL_SECONDS = 1.0
_STRAGGLER_SECONDS = 10.0


class WorkerGroup:
    """Puts a copy of `post` on every worker. Use it with `async with`, which waits for the first."""

    def __init__(self, address: str, post: WorkerService) -> None:
        self.members: tuple[RpcClient, ...] = ()
        """Those that are ready for calls."""
        self._address = address
        self._post = post
        self._lines: dict[str, asyncio.Task[None]] = {}
        self._enlisted: set[RpcClient] = set()
        self._refusals: dict[str, str] = {}
        self._has_begun = False
        self._is_waiting = False
        self._is_ending = False
        self._news = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._keeping = asyncio.create_task(self._keep(await connected(self._address)))
        self._keeping.add_done_callback(lambda _: self._announce())
        try:
            await self._muster()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._has_begun, self._is_ending = False, True
        await asyncio.gather(*(member.dismiss() for member in self._enlisted))
        self._keeping.cancel()
        await asyncio.wait([self._keeping])

    async def change(self) -> None:
        """Waits until a worker comes or goes."""
        if self._keeping.done():
            self._keeping.result()
        await self._news.wait()

    async def _muster(self) -> None:
        while not self.members:
            if self._refusals and not self._lines:
                others = " No other worker is fit either." if len(self._refusals) > 1 else ""
                raise TrufflerError(next(iter(self._refusals.values())) + others)
            await self.change()
        # Hosts are shared out among those that are there, and moving them later costs connections.
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                while len(self.members) < len(self._lines):
                    await self.change()
        self._has_begun = True
        for refusal in self._refusals.values():
            log.warning("%s", refusal)

    async def _keep(self, client: Client) -> NoReturn:
        while True:
            try:
                await self._follow(client)
            finally:
                lines = list(self._lines.values())
                for line in lines:
                    line.cancel()
                await asyncio.gather(*lines, return_exceptions=True)
                self._lines.clear()
                with suppress(Exception):
                    await client.close(timeout=2)
            log.warning("The scheduler at %s is gone. Waiting for it to come back.", self._address)
            client = await self._reconnected()

    async def _reconnected(self) -> Client:
        while True:
            await asyncio.sleep(_ROLL_SECONDS)
            with suppress(UnreachableError):
                return await connected(self._address)

    async def _follow(self, client: Client) -> None:
        """Keeps a line to each of the scheduler's workers, until the scheduler no longer answers."""
        while (scheduler := client.scheduler) is not None:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    identity = await scheduler.identity(n_workers=-1)
            except Exception:
                return
            # A worker that has just been dismissed must not be taken on again.
            if not self._is_ending:
                self._call_roll(client, identity)
            await asyncio.sleep(_ROLL_SECONDS)

    def _call_roll(self, client: Client, identity: dict[str, Any]) -> None:
        names = names_in(identity)
        self._refusals = {address: why for address, why in self._refusals.items() if address in names}
        for address in self._lines.keys() - names.keys():
            self._lines.pop(address).cancel()
        for address in names.keys() - self._lines.keys() - self._refusals.keys():
            member = RpcClient(client, address, names[address], identity["workers"][address]["nthreads"])
            self._lines[address] = asyncio.create_task(self._serve(address, member))
        if not (self._lines or self._is_waiting):
            log.warning("The cluster at %s has no workers to use. Waiting for one.", self._address)
        self._is_waiting = not self._lines

    async def _serve(self, address: str, member: RpcClient) -> None:
        self._enlisted.add(member)
        try:
            await member.serve(self._post, self._admit)
            if not (member.size or self._is_ending):
                log.warning("The scheduler cannot get through to the worker %s. Trying again.", member.name)
        except TrufflerError as fault:
            await member.dismiss()
            self._refusals[address] = f"The worker {member.name} is refused. {fault}"
            if self._has_begun:
                log.warning("%s", self._refusals[address])
        finally:
            self._enlisted.remove(member)
            if self._has_begun and member in self.members:
                log.warning("The worker %s is gone. Its work goes to the others.", member.name)
            self.members = tuple(other for other in self.members if other is not member)
            if self._lines.get(address) is asyncio.current_task():
                del self._lines[address]
            self._announce()

    def _admit(self, member: RpcClient) -> None:
        if self._has_begun:
            log.warning("The worker %s has joined.", member.name)
        self.members += (member,)
        self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
