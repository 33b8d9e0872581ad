"""A local HTTP proxy for all of the browser's traffic, which applies the IP address guard to each connection."""

import asyncio
import base64
import re
from asyncio import StreamReader, StreamWriter
from contextlib import ExitStack, suppress

from yarl import URL

from truffler.web.guard import AddressRefusedError
from truffler.web.resolver import GuardedResolver, ProxyError
from truffler.web.urls import host_of, origin, resolve

_CONNECT_SECONDS = 10.0
_END_OF_HEAD = b"\r\n\r\n"
_HOP_HEADER = re.compile(rb"(?:(?:proxy-)?connection|keep-alive|proxy-authorization)\s*:", re.IGNORECASE)
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class GuardingProxy:
    """Connects only to `hosts`, which keeps out Chromium's own traffic and other programs on this machine."""

    def __init__(self, resolver: GuardedResolver) -> None:
        self.hosts: set[str] = set()
        self.bytes_left = 0
        """How much more may be downloaded."""
        self._resolver = resolver
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()

    async def start(self) -> str:
        """Starts to listen, and returns the proxy's URL."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        if self._server:
            self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with ExitStack() as cleanup, suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            head = await reader.readuntil(_END_OF_HEAD)
            method, target, _ = head.partition(b"\r\n")[0].decode("latin-1").split(" ")
            tunnel = method == "CONNECT"
            url = resolve(f"https://{target}/" if tunnel else target)
            try:
                if url is None or host_of(url) not in self.hosts:
                    raise AddressRefusedError
                proxy = await self._resolver.proxy_for(url)
                far_reader, far_writer = await self._connect(URL(url, encoded=True), proxy)
            except (AddressRefusedError, ProxyError):
                writer.write(_REFUSAL)
                return
            cleanup.callback(far_writer.close)
            if tunnel and not proxy:
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                far_writer.write(_forwarded(head, method, url, proxy))
            cleanup.callback(asyncio.create_task(_upload(reader, far_writer)).cancel)
            if not tunnel:
                await _relay_head(far_reader, writer)
            while self.bytes_left > 0 and (data := await far_reader.read(65536)):
                self.bytes_left -= len(data)
                writer.write(data)
                await writer.drain()

    async def _connect(self, url: URL, proxy: URL | None) -> tuple[StreamReader, StreamWriter]:
        if proxy:
            return await asyncio.open_connection(proxy.raw_host, proxy.port, ssl=proxy.scheme == "https" or None)
        for address in await self._resolver.allowed_addresses(url.raw_host or ""):
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(str(address), url.port), _CONNECT_SECONDS)
        raise ConnectionError


def _forwarded(head: bytes, method: str, url: str, proxy: URL | None) -> bytes:
    """A request's head, rewritten for the server or for the user's own proxy."""
    if method == "CONNECT":
        target, extra = f"{host_of(url)}:{URL(url).port}", []
    else:
        target, extra = url if proxy else url[len(origin(url)) :], [b"Connection: close"]
    if proxy and proxy.user:
        login = f"{proxy.user}:{proxy.password or ''}".encode()
        extra.append(b"Proxy-Authorization: Basic " + base64.b64encode(login))
    return _rewritten(f"{method} {target} HTTP/1.1\r\n".encode() + head.partition(b"\r\n")[2], extra)


def _rewritten(head: bytes, extra: list[bytes]) -> bytes:
    lines = [line for line in head.splitlines() if line and not _HOP_HEADER.match(line)]
    return b"\r\n".join(lines + extra) + _END_OF_HEAD


async def _relay_head(reader: StreamReader, writer: StreamWriter) -> None:
    """Marks the reply as the connection's last. Otherwise the browser would send other hosts' requests down it."""
    while re.match(rb"\S+\s+1\d\d", head := await reader.readuntil(_END_OF_HEAD)):
        pass
    writer.write(_rewritten(head, [b"Connection: close"]))


async def _upload(reader: StreamReader, writer: StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()
