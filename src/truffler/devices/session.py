"""One device's connection, from its welcome to its end."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.wire import Channel, Message
from truffler.devices.authentication import REVOKED, LoginRefusedError
from truffler.devices.table import DeviceTable
from truffler.ingest.document_writer import DocumentWriter
from truffler.types.job import Commit

log = logging.getLogger(__name__)

_MAX_CONCURRENT_CALLS = 8
_CONFIRM_SECONDS = 0.5


@dataclass(slots=True)
class Routes:
    """The handlers for each kind of message. They get untrusted input, and refuse it by raising `WireError`."""

    handlers: dict[str, Callable[["DeviceSession", Message], Awaitable[Commit | None]]] = field(default_factory=dict)
    """For what is sent or posted, one at a time. What one returns is called in the transaction that acknowledges it."""
    rpc_handlers: dict[str, Callable[["DeviceSession", Message], Awaitable[dict[str, Any]]]] = field(
        default_factory=dict
    )
    """For what is asked, several at a time."""
    on_join: list[Callable[["DeviceSession"], None]] = field(default_factory=list)
    on_leave: list[Callable[["DeviceSession"], None]] = field(default_factory=list)


class DeviceSession:
    """Reads one device's messages and dispatches them. A numbered message is committed once, however often it comes."""

    def __init__(self, channel: Channel, device: sqlite3.Row, greeting: Message, table: DeviceTable) -> None:
        self.name: str = device["name"]
        jobs = greeting.fields.get("jobs")
        self.jobs = frozenset(job for job in jobs if isinstance(job, str)) if isinstance(jobs, list) else frozenset()
        """The kinds of work that its owner allows."""
        self.model = greeting.text("model")
        """The version of the relevance model that it holds."""
        self.received: int = device["received"]
        self._token: str = device["token"]
        self._channel = channel
        self._table = table
        self._confirmed = self.received
        self._unsaved = 0
        self._room = asyncio.Semaphore(_MAX_CONCURRENT_CALLS)
        channel.on_received = self._count

    def send(self, kind: str, body: bytes = b"", **fields: Any) -> None:
        """At most once: it is lost if the link goes down."""
        self._channel.send(Message(kind, fields, body))

    def note(self, **columns: Any) -> None:
        """Sets `columns` in the device's row, and saves the bytes counted so far."""
        self._table.record_contact(self._token, self._unsaved, **columns)
        self._unsaved = 0

    async def run(self, routes: Routes, document_writer: DocumentWriter) -> None:
        """Ends only by an error, such as that the device has gone."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._channel.keep_alive())
                tasks.create_task(self._confirm())
                while True:
                    message = await self._channel.receive()
                    self._check_token()
                    if message.number < 0:
                        await self._room.acquire()
                        tasks.create_task(self._answer(routes.rpc_handlers, message))
                    elif not 0 < message.number <= self.received:
                        await self._take(routes, document_writer, message)
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    async def _take(self, routes: Routes, document_writer: DocumentWriter, message: Message) -> None:
        try:
            commit = await _handler_for(routes.handlers, message)(self, message)
        except WireError as error:
            # It is acknowledged even so, or it would block the device's spool for ever.
            log.warning("Refused from %s: %s.", self.name, error)
            commit = None
        if commit or message.number:
            with document_writer.transaction():
                if commit:
                    commit()
                self.note(received=message.number or self.received)
            self.received = message.number or self.received

    async def _answer(self, rpc_handlers: Mapping[str, Any], message: Message) -> None:
        try:
            self._channel.send(
                Message("answer", await _handler_for(rpc_handlers, message)(self, message), b"", message.number)
            )
        except WireError as error:
            log.warning("Refused from %s: %s.", self.name, error)
            self._channel.send(Message("error", {"why": str(error)}, b"", message.number))
        # A device that asks and never reads must not fill the memory here.
        await self._channel.drain()
        self._room.release()

    async def _confirm(self) -> None:
        while True:
            await asyncio.sleep(_CONFIRM_SECONDS)
            self._check_token()
            if self._unsaved:
                self.note()
            if self._confirmed != self.received:
                self._confirmed = self.received
                self.send("got", received=self.received)

    def _check_token(self) -> None:
        if not self._table.is_paired(self._token):
            raise LoginRefusedError(REVOKED)

    def _count(self, size: int) -> None:
        self._unsaved += size


def _handler_for(table: Mapping[str, Any], message: Message) -> Any:
    if message.kind not in table:
        raise WireError("a message is of an unknown kind")
    return table[message.kind]
