"""Accepts the malformed replies that browsers accept and aiohttp's parser does not.

aiohttp has no setting for this, so an asyncio protocol between the transport and aiohttp repairs each reply's head.
"""

import asyncio
import re
from typing import Any

import aiohttp
from aiohttp.connector import Connection

MAX_HEAD_BYTES = 256 * 1024

_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP/(1\.[01])[ \t]+(\d{3})(?!\d)", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([^\r\n\0]*)")


class LenientConnector(aiohttp.TCPConnector):
    """Puts a `_RepairingProtocol` in front of each reply."""

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        """Called once for each request, also when a connection is reused."""
        connection = await super().connect(*arguments, **options)
        if connection.transport is not None and connection.protocol is not None:
            connection.transport.set_protocol(_RepairingProtocol(connection.transport, connection.protocol))
        return connection


class _RepairingProtocol(asyncio.Protocol):
    """Passes one reply on to aiohttp's protocol, with a valid head and nothing after its stated length."""

    def __init__(self, transport: asyncio.Transport, inner: asyncio.Protocol) -> None:
        self._transport, self._inner = transport, inner
        # What has arrived of the head, or None once the head is complete.
        self._head: bytes | None = b""
        self._body_left: int | None = None

    def data_received(self, data: bytes) -> None:
        heads = b""
        while self._head is not None and data:
            head, data = self._take_head(self._head + data)
            heads += head
        if self._body_left is not None:
            if len(data) > self._body_left:
                # The surplus would be taken for the next reply.
                data = data[: self._body_left]
                self._transport.close()
            self._body_left -= len(data)
        self._inner.data_received(heads + data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._inner.connection_lost(exc)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def _take_head(self, data: bytes) -> tuple[bytes, bytes]:
        """A repaired head, or nothing while it is incomplete, and the bytes after it."""
        data = data.lstrip()
        end = _END_OF_HEAD.search(data)
        if not end and len(data) <= MAX_HEAD_BYTES:
            self._head = data
            return b"", b""
        self._head = None
        status = _STATUS.match(data)
        if not end or not status:
            return b"", data
        code = int(status[2])
        if code < 200 and code != 101:
            self._head = b""
            return b"", data[end.end() :]
        fields, self._body_left = _repaired(data[: end.start()])
        if code in (204, 304):
            self._body_left = 0
        return b"HTTP/%s %s \r\n%s\r\n" % (status[1], status[2], fields), data[end.end() :]


def _repaired(head: bytes) -> tuple[bytes, int | None]:
    """The lines that are header fields, with at most one statement of the body's length, and that length."""
    lengths: set[bytes] = set()
    lines, chunked = [], False
    for name, value in _FIELD.findall(_FOLD.sub(b" ", head)):
        lower = name.lower()
        if lower == b"content-length":
            lengths.update(part.strip() for part in value.split(b","))
        elif lower == b"transfer-encoding":
            chunked |= b"chunked" in value.lower()
        else:
            lines.append(b"%s: %s\r\n" % (name, value))
    length = None
    if chunked:
        lines.append(b"Transfer-Encoding: chunked\r\n")
    elif len(lengths) == 1 and (stated := lengths.pop()).isdigit() and len(stated) < 19:
        length = int(stated)
        lines.append(b"Content-Length: %d\r\n" % length)
    return b"".join(lines), length
