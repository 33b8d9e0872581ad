"""The agent's main loop: it keeps the link up and the jobs going, and rests when the owner's limits say so."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from typing import Any, Protocol

from .errors import WireError
from .relevance import Relevance
from .state import State
from .thrift import Meter, battery
from .uplink import Uplink
from .wire import Message

log = logging.getLogger(__name__)

_TALLY_SECONDS = 5
_BATTERY_SECONDS = 60
_LEAST_ROOM = 4000  # bytes: enough to connect


class Job(Protocol):
    """One kind of work. It is made with the `Agent`, and puts its handlers on `agent.uplink`."""

    name: str
    """Home is told it, and gives a device only the work that it names."""

    async def run(self) -> None:
        """Starts once there is a relevance model. It is cancelled when the agent rests, and called again after."""


class Agent:
    def __init__(self, state: State, meter: Meter, uplink: Uplink, battery_floor: int = 0) -> None:
        self.state = state
        self.meter = meter
        self.uplink = uplink
        self.relevance: Relevance
        """Replaced whenever home renews it."""
        self.model_version = ""
        self._battery_floor = battery_floor
        self._has_model = asyncio.Event()
        self._tally: list[int] = state.get("tally", [0, 0])
        self._told: list[int] = []
        uplink.handlers["model"] = self._renew
        uplink.on_connect.append(self._welcomed)

    def tally(self, size: int) -> None:
        """Counts one item that was looked at, of `size` bytes."""
        self._tally = [self._tally[0] + 1, self._tally[1] + size]

    def save_tally(self) -> None:
        self.state.set("tally", self._tally)

    async def run(self, jobs: Sequence[Job], *, once: bool = False) -> str | None:
        """Returns when the jobs have ended and home has it all. With `once` it also returns a reason to rest."""
        while True:
            reason = await self._reason_to_rest() or await self._work(jobs)
            if reason is None or once:
                return reason
            log.info("Resting: %s.", reason)
            while await self._reason_to_rest():
                await asyncio.sleep(_BATTERY_SECONDS)

    async def _work(self, jobs: Sequence[Job]) -> str | None:
        names = [job.name for job in jobs]
        works = (self.uplink.run(names), self._see_through(jobs), self._watch(), self._report())
        tasks: list[asyncio.Future[Any]] = [asyncio.ensure_future(work) for work in works]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            reason: str | None = done.pop().result()
            return reason
        finally:
            self._tell_tally()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _see_through(self, jobs: Sequence[Job]) -> None:
        await self._has_model.wait()
        await asyncio.gather(*(job.run() for job in jobs))
        self.save_tally()
        self.uplink.post("tally", items=self._tally[0], seen=self._tally[1])
        await self.uplink.delivered()

    async def _watch(self) -> str:
        while True:
            for _ in range(_BATTERY_SECONDS * 4):
                await asyncio.sleep(0.25)
                if not self.meter.has_room(_LEAST_ROOM):
                    break
            if reason := await self._reason_to_rest():
                return reason

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_TALLY_SECONDS)
            self._tell_tally()

    async def _reason_to_rest(self) -> str | None:
        if self.meter.allowance and not self.meter.has_room(_LEAST_ROOM):
            return f"this {self.meter.allowance.period}'s data allowance is spent"
        charge = await asyncio.to_thread(battery) if self._battery_floor else None
        return f"the battery is at {charge}%" if charge is not None and charge < self._battery_floor else None

    def _tell_tally(self) -> None:
        if self._tally != self._told:
            self.save_tally()
            self.uplink.send("tally", items=self._tally[0], seen=self._tally[1])
            self._told = self._tally

    def _welcomed(self, welcome: Message) -> None:
        self._told = []
        if not self.state.get("tally"):
            self._tally = [0, 0]
            self.save_tally()
        if welcome.text("model") == self.state.get("model_version"):
            self.recall_model()

    def recall_model(self) -> None:
        """Starts the jobs on the model that was last sent, if there is one."""
        if (version := self.state.get("model_version", "")) != self.model_version:
            self._use(version, self.state.get("model"))

    def _renew(self, message: Message) -> None:
        self._use(message.text("version"), message.body)
        with self.state.transaction():
            self.state.set("model", message.body)
            self.state.set("model_version", self.model_version)

    def _use(self, version: str, model: bytes) -> None:
        try:
            self.relevance = Relevance.from_bytes(model)
        except ValueError as error:
            raise WireError(f"the relevance model cannot be read ({error})") from error
        self.model_version = version
        self._has_model.set()
