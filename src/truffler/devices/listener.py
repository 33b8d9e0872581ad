"""Listens for devices, on the coordinator's event loop."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from truffler.agent import pairing
from truffler.agent.errors import WireError
from truffler.agent.wire import Channel, Message
from truffler.devices.authentication import REVOKED, Authenticator, LoginRefusedError
from truffler.devices.certificate import tls_identity
from truffler.devices.model_sync import ModelSync
from truffler.devices.session import DeviceSession, Routes
from truffler.devices.table import DeviceTable
from truffler.ingest.document_writer import DocumentWriter
from truffler.store.database import Database
from truffler.types.device import Invitation, Inviter
from truffler.types.errors import TrufflerError
from truffler.types.job import Commit

log = logging.getLogger(__name__)

EVERY_NETWORK = "0.0.0.0"

_GREETING_SECONDS = 20
_MAX_UNAUTHENTICATED = 64


class DeviceListener:
    """The TLS server. It authenticates each connection, and then runs a `DeviceSession` on it."""

    def __init__(self, database: Database, document_writer: DocumentWriter, models: ModelSync) -> None:
        self.routes = Routes(handlers={"tally": _tally})
        self.sessions: dict[str, DeviceSession] = {}
        """The devices that are connected, by name."""
        self._failure: Exception | None = None
        self._invite: Callable[[str], None] | None = None
        self._document_writer = document_writer
        self._database = database
        self._models = models
        self._tls, fingerprint = tls_identity(self._database)
        self._table = DeviceTable(database)
        self._authenticator = Authenticator(self._table, fingerprint)
        self._connections: dict[asyncio.Task[None], DeviceSession | None] = {}

    @asynccontextmanager
    async def listen(self, host: str, port: int, invite: Inviter) -> AsyncIterator[None]:
        self._table.disconnect_all()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._close_connections)
            try:
                server = await asyncio.start_server(
                    self._accept, host, port, ssl=self._tls, ssl_handshake_timeout=_GREETING_SECONDS
                )
            except (OSError, UnicodeError) as error:
                cause = os.strerror(number) if (number := getattr(error, "errno", 0) or 0) > 0 else "no such host"
                raise TrufflerError(
                    f"Cannot listen on {pairing.show_address(host, port)} ({cause}). Give another with --listen."
                ) from None
            stack.callback(server.close)
            host, port = server.sockets[0].getsockname()[:2]
            is_discoverable = (host, port) == (EVERY_NETWORK, pairing.PORT)
            try:
                responder, _ = await asyncio.get_running_loop().create_datagram_endpoint(
                    lambda: _DiscoveryResponder(self._authenticator.code.mark, port), local_addr=(host, port)
                )
                stack.callback(responder.close)
            except OSError as error:
                is_discoverable = False
                log.warning("Devices cannot find this crawl by themselves (%s). Give them --home.", error.strerror)
            self._invite = lambda code: invite(Invitation(code, pairing.show_address(host, port), is_discoverable))
            yield

    async def watch(self) -> None:
        """Shows each new pairing code. Raises when home itself fails while it serves a device, as on a full disk."""
        shown = ""
        while self._failure is None:
            if self._invite and shown != (code := str(self._authenticator.code)):
                self._invite(shown := code)
            await asyncio.sleep(0.2)
        raise self._failure

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        unauthenticated = [task for task, session in self._connections.items() if session is None]
        for task in unauthenticated[:-_MAX_UNAUTHENTICATED]:
            task.cancel()
        channel = Channel(reader, writer)
        task = asyncio.create_task(self._serve(channel, (writer.get_extra_info("peername") or "?")[0]))
        self._connections[task] = None
        task.add_done_callback(self._connections.pop)
        task.add_done_callback(lambda _: channel.close())

    async def _serve(self, channel: Channel, peer: str) -> None:
        try:
            async with asyncio.timeout(_GREETING_SECONDS):
                greeting = await channel.receive()
            await self._run_session(channel, greeting, peer)
        except LoginRefusedError as error:
            log.warning("Refused a device at %s: %s", peer, error)
            channel.send(Message("refused", {"why": str(error), "may_pair": str(error) == REVOKED}))
        except WireError as error:
            log.warning("Refused a device at %s: %s.", peer, error)
            channel.send(Message("refused", {"why": f"{error}."}))
        except (ConnectionError, TimeoutError):
            pass
        except Exception as error:
            self._failure = error

    async def _run_session(self, channel: Channel, greeting: Message, peer: str) -> None:
        name = self._authenticator.admit(greeting, peer)["name"]
        # The device may be back before its old connection is known to be dead.
        while old := [task for task, session in self._connections.items() if session and session.name == name]:
            old[0].cancel()
            await asyncio.wait(old)
        session = DeviceSession(channel, self._authenticator.admit(greeting, peer), greeting, self._table)
        task = asyncio.current_task()
        assert task is not None
        self._connections[task] = self.sessions[name] = session
        try:
            topic = self._database.settings.topic["words"][:300]
            ocr = bool(self._database.settings.policy.get("ocr"))
            model = self._models.version
            session.send("welcome", name=name, topic=topic, ocr=ocr, received=session.received, model=model)
            channel.greeted()
            session.note(connected=1)
            log.warning("%s has %s.", name, "paired" if greeting.kind == "pair" else "connected")
            self._models.offer(session)
            for joined in self.routes.on_join:
                joined(session)
            await session.run(self.routes, self._document_writer)
        finally:
            del self.sessions[name]
            for left in self.routes.on_leave:
                left(session)
            with suppress(sqlite3.Error):
                session.note(connected=0)

    async def _close_connections(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)


async def _tally(session: DeviceSession, message: Message) -> Commit:
    items, seen = message.count("items"), message.count("seen")
    return lambda: session.note(items=items, bytes_seen=seen)


class _DiscoveryResponder(asyncio.DatagramProtocol):
    """Answers the devices that look for this very collection, and nobody else."""

    def __init__(self, mark: str, port: int) -> None:
        self._call, self._answer = pairing.call(mark), pairing.answer(port)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def datagram_received(self, data: bytes, address: Any) -> None:
        if data == self._call:
            self._transport.sendto(self._answer, address)
