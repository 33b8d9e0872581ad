"""Messages over a TLS stream. Both ends use this, and neither trusts what it reads.

A frame is a length of seven bits a byte, then a piece of one deflate stream that lasts as long as the connection, so
that a message pays little for words that earlier ones had. Unpacked, it is a line of JSON and then any bytes.
"""

from __future__ import annotations

import asyncio
import json
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .errors import OfflineError, WireError

PROTOCOL = 2
MAX_MESSAGE = 4_000_000
"""Bytes, packed or unpacked."""
MAX_GREETING = 2000
PING_SECONDS = 20
SILENT_SECONDS = 60

_MAX_FIELDS = 1_000_000  # JSON takes up to thirty times its size in memory
_FLUSH_MARK = b"\0\0\xff\xff"  # ends every flushed piece, so it need not travel
_TLS_RECORD, _TLS_OVERHEAD = 16384, 22


@dataclass(frozen=True)
class Message:
    kind: str
    fields: dict[str, Any] = field(default_factory=dict)
    body: bytes = b""
    number: int = 0
    """Set by the link: above 0 its place in the spool, below 0 the question that it is or answers."""

    def pack(self) -> bytes:
        head = [self.kind, self.fields, self.number] if self.number else [self.kind, self.fields]
        line = json.dumps(head, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
        if len(line) > _MAX_FIELDS or len(line) + len(self.body) > MAX_MESSAGE - 2000:
            raise ValueError(f"a {self.kind} message is too large to send")
        return line + b"\n" + self.body

    @classmethod
    def unpack(cls, packed: bytes) -> Message:
        line, _, body = packed.partition(b"\n")
        if len(line) > _MAX_FIELDS:
            raise WireError("a message is too large")
        try:
            kind, fields, number = [*json.loads(line), 0][:3]
        except (ValueError, TypeError, RecursionError):
            raise WireError("a message is malformed") from None
        if not (isinstance(kind, str) and isinstance(fields, dict) and type(number) is int and abs(number) < 2**53):
            raise WireError("a message is malformed")
        return cls(kind, fields, body, number)

    def text(self, name: str, longest: int = 200) -> str:
        value = self.fields.get(name)
        if not isinstance(value, str) or len(value) > longest or value.encode(errors="replace").decode() != value:
            raise WireError(f"'{name}' must be text of at most {longest:,} characters")
        return value

    def count(self, name: str, most: int = 2**53) -> int:
        value = self.fields.get(name)
        if type(value) is not int or not 0 <= value <= most:
            raise WireError(f"'{name}' must be a whole number from 0 to {most:,}")
        return value


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        # What waits here holds up more urgent messages, and is paid for even if the link is cut.
        writer.transport.set_write_buffer_limits(32_768)
        self._frames: list[bytes] = []
        self._sent_at = time.monotonic()
        self._draining = asyncio.Lock()
        self.on_sent: Callable[[int], None] = lambda size: None
        self.on_received: Callable[[int], None] = lambda size: None
        self._restart(MAX_GREETING)

    def greeted(self) -> None:
        """Lifts the limit on size. Compression starts anew, or the sizes of messages could give the token away."""
        self._restart(MAX_MESSAGE)

    def send(self, message: Message) -> None:
        """Never waits. What is sent in one turn of the event loop leaves as one TLS record."""
        packed = message.pack()
        piece = (self._packer.compress(packed) + self._packer.flush(zlib.Z_SYNC_FLUSH))[: -len(_FLUSH_MARK)]
        if not self._frames:
            asyncio.get_running_loop().call_soon(self._flush)
        self._frames += [_length(len(piece)), piece]

    async def drain(self) -> None:
        """Waits until the link has room for more."""
        self._flush()
        async with self._draining:
            try:
                await self._writer.drain()
            except OSError as error:
                raise OfflineError(str(error)) from error
        # A closed writer never makes its caller wait.
        await asyncio.sleep(0)

    async def receive(self) -> Message:
        while (message := await self._next()).kind == "ping":
            pass
        return message

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(self._sent_at + PING_SECONDS - time.monotonic())
            if time.monotonic() >= self._sent_at + PING_SECONDS:
                self.send(Message("ping"))
                self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def _restart(self, limit: int) -> None:
        self._limit = limit
        self._packer = zlib.compressobj(9, wbits=-15)
        self._unpacker = zlib.decompressobj(wbits=-15)

    def _flush(self) -> None:
        data, self._frames = b"".join(self._frames), []
        self._sent_at = time.monotonic()
        if data and not self._writer.is_closing():
            self._writer.write(data)
            self.on_sent(_on_link(len(data)))

    async def _next(self) -> Message:
        size = 0
        for shift in (0, 7, 14, 21):
            (byte,) = await self._read(1)
            size |= (byte & 127) << shift
            if byte < 128:
                break
        if byte >= 128 or size > self._limit:
            raise WireError("a message is too large")
        piece = await self._read(size)
        self.on_received(_on_link(size + 1 + shift // 7))
        try:
            packed = self._unpacker.decompress(piece + _FLUSH_MARK, self._limit + 1)
        except zlib.error:
            raise WireError("a message is malformed") from None
        if len(packed) > self._limit:
            raise WireError("a message is too large")
        return Message.unpack(packed)

    async def _read(self, size: int) -> bytes:
        """A slow link may take any time over a message, as long as it is never silent."""
        data = bytearray()
        while len(data) < size:
            reading = asyncio.ensure_future(self._reader.read(size - len(data)))
            try:
                await asyncio.wait([reading], timeout=SILENT_SECONDS)
            finally:
                is_silent = reading.cancel()
                failure = None if is_silent else reading.exception()
            if is_silent or failure or not reading.result():
                raise OfflineError("it has gone silent" if is_silent else "the connection was closed")
            data += reading.result()
        return bytes(data)


def _length(size: int) -> bytes:
    return bytes([size]) if size < 128 else bytes([size & 127 | 128]) + _length(size >> 7)


def _on_link(size: int) -> int:
    return size + _TLS_OVERHEAD * (1 + size // _TLS_RECORD)
