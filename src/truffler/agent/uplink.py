"""The link to home, as jobs see it. It comes and goes by itself."""

from __future__ import annotations

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .connecting import Connector
from .errors import AgentError, OfflineError, WireError
from .quotas import DataMeter
from .spool import Spool
from .state import State
from .wire import Channel, Message

log = logging.getLogger(__name__)

_LONGEST_WAIT = 30


class Uplink:
    def __init__(self, state: State, meter: DataMeter, connector: Connector) -> None:
        self.connector = connector
        self._meter = meter
        self._spool = Spool(state)
        self._channel: Channel | None = None
        self._calls: dict[int, asyncio.Future[Message]] = {}
        self._numbers = itertools.count(-1, -1)
        self._posted = asyncio.Event()
        self._delivered = asyncio.Event()
        self.online = asyncio.Event()
        self.connection = 0
        """Counts the connections made."""
        self.offline_since: float | None = time.monotonic()
        self.handlers: dict[str, Callable[[Message], None]] = {}
        """What to call for each kind of message from home. It may raise `WireError`."""
        self.on_connect: list[Callable[[Message], None]] = []
        """Each is called with home's welcome."""
        self.on_disconnect: list[Callable[[], None]] = []

    def send(self, kind: str, body: bytes = b"", **fields: Any) -> None:
        """At most once: it is lost if the link is down."""
        if self._channel:
            self._channel.send(Message(kind, fields, body))

    def post(self, kind: str, body: bytes = b"", **fields: Any) -> None:
        """Exactly once and in order, across cuts and restarts. It joins the state's open transaction, if any."""
        self._spool.put(Message(kind, fields, body))
        self._posted.set()

    async def ask(self, kind: str, body: bytes = b"", **fields: Any) -> Message:
        """Home's answer, of the kind "answer" or "error". Raises `OfflineError` if the link is or goes down."""
        if self._channel is None:
            raise OfflineError
        number = next(self._numbers)
        self._channel.send(Message(kind, fields, body, number))
        self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._calls[number]
        finally:
            del self._calls[number]

    async def drain(self) -> None:
        if self._channel is None:
            raise OfflineError
        await self._channel.drain()

    async def delivered(self) -> None:
        """Waits until home has committed all that was posted."""
        while len(self._spool):
            self._delivered.clear()
            await self._delivered.wait()

    async def run(self, jobs: list[str]) -> None:
        """Stays connected until it is cancelled, or until home refuses the device."""
        wait, last_cause, self.offline_since = 0.25, "", time.monotonic()
        while True:
            try:
                channel, welcome = await self.connector.connect(jobs)
                log.info("Connected as %s, for the topic: %s", welcome.text("name"), welcome.text("topic", 1000))
                wait, last_cause = 0.25, ""
                await self._run_connection(channel, welcome)
            except (OSError, WireError) as error:
                if str(error) != last_cause:
                    log.info("Offline: %s. Trying again.", last_cause := str(error))
                # An exchange that breaks the protocol would break it again, and use up the allowance.
                wait = _LONGEST_WAIT if isinstance(error, WireError) else wait
            await asyncio.sleep(wait)
            wait = min(wait * 1.5, _LONGEST_WAIT)

    async def _run_connection(self, channel: Channel, welcome: Message) -> None:
        self._channel, self.offline_since = channel, None
        self.connection += 1
        tasks = [asyncio.ensure_future(work) for work in (channel.keep_alive(), self._send_spool(channel))]
        try:
            self._confirm(welcome)
            self.online.set()
            for connected in self.on_connect:
                connected(welcome)
            while True:
                self._dispatch(await channel.receive())
        finally:
            self._channel, self.offline_since = None, time.monotonic()
            self.online.clear()
            channel.close()
            for task in tasks:
                task.cancel()
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(OfflineError())
            for disconnected in self.on_disconnect:
                disconnected()
            self._meter.save()

    def _dispatch(self, message: Message) -> None:
        if message.number:
            if (call := self._calls.get(message.number)) and not call.done():
                call.set_result(message)
        elif message.kind == "got":
            self._confirm(message)
        elif message.kind == "refused":
            raise AgentError(f"Home refuses this device: {message.text('why', 500)}")
        elif handler := self.handlers.get(message.kind):
            handler(message)

    def _confirm(self, message: Message) -> None:
        self._spool.confirm(message.count("received"))
        self._delivered.set()

    async def _send_spool(self, channel: Channel) -> None:
        number = 0
        with suppress(OfflineError):
            while True:
                self._posted.clear()
                while message := self._spool.after(number):
                    channel.send(message)
                    number = message.number
                    await channel.drain()
                await self._posted.wait()
