"""The agent's main loop: it keeps the link up and the jobs going, and rests when the owner's limits say so."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from typing import Any, Protocol

from .errors import AgentError, WireError
from .quotas import DataMeter, battery
from .relevance import Relevance
from .state import State
from .uplink import Uplink
from .wire import Message

log = logging.getLogger(__name__)

_TALLY_SECONDS = 5
_BATTERY_SECONDS = 60
_OFFLINE_SECONDS = 120
_LEAST_ROOM = 4000  # bytes: enough to connect


class Job(Protocol):
    """One kind of work. It is made with the `Agent`, and puts its handlers on `agent.uplink`."""

    name: str
    """Home is told it, and gives a device only the work that it names."""

    async def run(self) -> None:
        """Starts once there is a relevance model. It is cancelled when the agent rests, and called again after."""


async def together(*works: Awaitable[Any]) -> None:
    """Runs them all. If one fails, the others end with it."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        await asyncio.gather(*tasks)
    finally:
        await _cancel(tasks)


async def _first_of(*works: Awaitable[Any]) -> Any:
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()
    finally:
        await _cancel(tasks)


async def _cancel(tasks: Sequence[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class Agent:
    """What the jobs share: the state, the link, the relevance model and the tally of items seen."""

    def __init__(self, state: State, meter: DataMeter, uplink: Uplink, battery_floor: int = 0) -> None:
        self.state = state
        self.meter = meter
        self.uplink = uplink
        self.relevance: Relevance
        """Replaced whenever home renews it."""
        self.model_version = ""
        self._battery_floor = battery_floor
        self._has_model = asyncio.Event()
        self._is_current = asyncio.Event()
        self._tally: list[int] = state.get("tally", [0, 0])
        self._sent_tally: list[int] = []
        uplink.handlers["model"] = self._renew
        uplink.on_connect.append(self._on_welcome)
        if uplink.connector.is_paired and state.get("model_version"):
            self._use(state.get("model_version"), state.get("model"))

    def tally(self, size: int) -> None:
        """Counts one item that was looked at, of `size` bytes."""
        self._tally = [self._tally[0] + 1, self._tally[1] + size]

    def save_tally(self) -> None:
        self.state.set("tally", self._tally)

    async def model_is_current(self) -> None:
        """Waits until the model at hand is the one that home last named. The topic may have changed meanwhile."""
        await self._is_current.wait()

    async def fetch_model(self) -> None:
        """Asks home for nothing but the model. If home is out of reach, the last one will do."""
        fetching = _first_of(self.uplink.run([]), self._is_current.wait())
        try:
            await asyncio.wait_for(fetching, 5 if self.model_version else _OFFLINE_SECONDS)
        except asyncio.TimeoutError:
            if not self.model_version:
                raise AgentError("Home cannot be reached, and only home knows the topic. Start its crawl.") from None
            log.info("Going by the topic as it was at the last connection.")

    async def run(self, jobs: Sequence[Job], *, once: bool = False) -> str | None:
        """Returns when the jobs have ended and home has it all. With `once` it also returns a reason to rest."""
        while True:
            reason = await self._reason_to_pause() or await self._work(jobs, once)
            if reason is None or once:
                return reason
            log.info("Resting: %s.", reason)
            while await self._reason_to_pause():
                await asyncio.sleep(_BATTERY_SECONDS)

    async def _work(self, jobs: Sequence[Job], once: bool) -> str | None:
        linking = self.uplink.run([job.name for job in jobs])
        reason: str | None = await _first_of(linking, self._run_jobs(jobs), self._watch_quotas(once), self._report())
        return reason

    async def _run_jobs(self, jobs: Sequence[Job]) -> None:
        await self._has_model.wait()
        await together(*(job.run() for job in jobs))
        self.save_tally()
        self.uplink.post("tally", items=self._tally[0], seen=self._tally[1])
        await self.uplink.delivered()

    async def _watch_quotas(self, once: bool) -> str:
        while True:
            for _ in range(_BATTERY_SECONDS * 4):
                await asyncio.sleep(0.25)
                if not self.meter.has_room(_LEAST_ROOM):
                    break
                if once and (self.uplink.offline_since or float("inf")) < time.monotonic() - _OFFLINE_SECONDS:
                    return "home has been out of reach for two minutes"
            if reason := await self._reason_to_pause():
                self._send_tally()
                return reason

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_TALLY_SECONDS)
            self._send_tally()

    async def _reason_to_pause(self) -> str | None:
        if self.meter.allowance and not self.meter.has_room(_LEAST_ROOM):
            return f"this {self.meter.allowance.period}'s data allowance is spent"
        charge = await asyncio.to_thread(battery) if self._battery_floor else None
        return f"the battery is at {charge}%" if charge is not None and charge < self._battery_floor else None

    def _send_tally(self) -> None:
        if self._tally != self._sent_tally:
            self.save_tally()
            self.uplink.send("tally", items=self._tally[0], seen=self._tally[1])
            self._sent_tally = self._tally

    def _on_welcome(self, welcome: Message) -> None:
        self._sent_tally = []
        if not self.state.get("tally"):
            self._tally = [0, 0]
            self.save_tally()
        if welcome.text("model") == self.state.get("model_version"):
            self._is_current.set()
        else:
            self._is_current.clear()

    def _renew(self, message: Message) -> None:
        self._use(message.text("version"), message.body)
        with self.state.transaction():
            self.state.set("model", message.body)
            self.state.set("model_version", self.model_version)
        self._is_current.set()

    def _use(self, version: str, model: bytes) -> None:
        try:
            self.relevance = Relevance.from_bytes(model)
        except ValueError as error:
            raise WireError(f"the relevance model cannot be read ({error})") from error
        self.model_version = version
        self._has_model.set()
