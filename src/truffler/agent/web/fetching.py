"""One request, with the standard library. It blocks, and leaves redirects, retries and delays to home."""

from __future__ import annotations

import http.client
import re
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from urllib.parse import urlsplit

from . import guard

MOST_BYTES = 20_000_000
"""The largest reply that a device takes."""

_CONNECT_SECONDS = 20
# Under the five seconds of Apache and Node, so that a request is seldom sent on a connection about to close.
_KEEP_ALIVE_SECONDS = 4
_CHUNK = 65_536
_STREAMS = ("text/event-stream", "multipart/x-mixed-replace")
_MEDIA = {
    "image": rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*",
    "audio or video": rb"ID3[\x02-\x04]|OggS\x00|fLaC|RIFF....(?:WAVE|AVI )|\x00...ftyp|\x1a\x45\xdf\xa3",
    "unsupported format": rb"\x7fELF|MZ.\x00|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|!<arch>|\x00asm|wOF[F2]",
}
_DOCUMENT = re.compile(rb"\s*(?:\xef\xbb\xbf)?(?:<|%PDF|PK\x03\x04)")


class FetchError(Exception):
    """Its argument is the reason, in the words that home uses."""


@dataclass
class HttpRequest:
    url: str
    headers: dict[str, str]
    form: str | None
    timeout: float
    private: bool
    """Whether private addresses are allowed."""
    start_by: float
    """After this time, by the wall clock, the host may be another's."""
    has_room: Callable[[int], bool]
    """Whether the owner's allowance covers that many more bytes."""
    size: int = 0
    """Bytes moved so far, roughly."""
    sent_at: float = 0.0
    is_stopped: bool = False
    sock: socket.socket | None = field(default=None, repr=False)

    def stop(self) -> None:
        """Ends the request, from any thread."""
        self.is_stopped = True
        if sock := self.sock:
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)


@dataclass
class HttpReply:
    status: int
    headers: list[tuple[str, str]]

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")


class BlockingFetcher:
    """Any number of threads may use it."""

    def __init__(self) -> None:
        self._idle: list[tuple[tuple[str, str, bool], float, http.client.HTTPConnection]] = []
        self._lock = threading.Lock()

    def fetch(self, request: HttpRequest, body: IO[bytes]) -> HttpReply:
        """Writes the body of a 2xx reply, still content-encoded. Raises `FetchError` or `guard.RefusedError`."""
        # A socket's own timeout starts anew with each byte.
        timer = threading.Timer(request.timeout, request.stop)
        timer.daemon = True
        timer.start()
        try:
            return self._exchange(request, body)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise FetchError("timeout" if request.is_stopped else _reason(error)) from None
        finally:
            timer.cancel()
            request.sock = None

    def close(self) -> None:
        self._take_idle(None, 0)

    def _exchange(self, request: HttpRequest, body: IO[bytes]) -> HttpReply:
        parts = urlsplit(request.url)
        route = parts.scheme, parts.netloc, request.private
        connection = self._take_idle(route, _KEEP_ALIVE_SECONDS) or _open(request)
        request.sock, is_reusable = connection.sock, False
        try:
            if request.is_stopped:
                raise TimeoutError
            if time.time() > request.start_by:
                raise FetchError("late")
            target = request.url[len(f"{parts.scheme}://{parts.netloc}") :] or "/"
            method, form = ("GET", None) if request.form is None else ("POST", request.form.encode())
            connection.request(method, target, form, {name: value.encode() for name, value in request.headers.items()})
            request.sent_at = time.monotonic()
            with connection.getresponse() as response:
                reply = HttpReply(response.status, [(name.lower(), value) for name, value in response.getheaders()])
                request.size += len(target) + len(str(request.headers)) + len(str(reply.headers))
                if 200 <= reply.status < 300:
                    _download(response, reply, request, body)
                    is_reusable = not (response.will_close or response.length or request.is_stopped)
            return reply
        finally:
            if is_reusable:
                with self._lock:
                    self._idle.append((route, time.monotonic(), connection))
            else:
                connection.close()

    def _take_idle(self, route: tuple[str, str, bool] | None, seconds: float) -> http.client.HTTPConnection | None:
        with self._lock:
            while self._idle and (len(self._idle) > 8 or self._idle[0][1] + seconds <= time.monotonic()):
                self._idle.pop(0)[2].close()
            return next((self._idle.pop(n)[2] for n, idle in enumerate(self._idle) if idle[0] == route), None)


def unpacked(body: IO[bytes], coding: str, limit: int) -> bytes | None:
    """The body without its content coding. None if it is longer than `limit`, or is not what it is said to be."""
    if coding.strip().lower() in ("", "identity"):
        size = body.seek(0, 2)
        body.seek(0)
        return body.read(size) if size <= limit else None
    # Servers say "deflate" for both forms of it.
    for bits in (47, -15):
        body.seek(0)
        unpacker, data = zlib.decompressobj(bits), b""
        with suppress(zlib.error):
            while len(data) <= limit and not unpacker.eof and (chunk := body.read(_CHUNK)):
                data += unpacker.decompress(chunk, limit + 1 - len(data))
            return data if unpacker.eof and not unpacker.unused_data and len(data) <= limit else None
    return None


def _open(request: HttpRequest) -> http.client.HTTPConnection:
    parts = urlsplit(request.url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise FetchError("request error")
    is_secure = parts.scheme == "https"
    connection = http.client.HTTPConnection(parts.hostname, parts.port or (443 if is_secure else 80))
    # It must never open a socket by itself, past the guard.
    connection.auto_open, connection.default_port = False, 443 if is_secure else 80
    sock = guard.connect(parts.hostname, connection.port, request.private, min(_CONNECT_SECONDS, request.timeout))
    if is_secure:
        request.size += 6000
        sock = _tls().wrap_socket(sock, server_hostname=parts.hostname)
    sock.settimeout(request.timeout)
    connection.sock = sock
    return connection


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Browsers accept certificates with minor faults of form.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _download(response: http.client.HTTPResponse, reply: HttpReply, request: HttpRequest, body: IO[bytes]) -> None:
    kind, coding = reply.header("content-type").lower(), reply.header("content-encoding")
    if kind.startswith(_STREAMS):
        raise FetchError("endless stream")
    if (response.length or 0) > MOST_BYTES:
        raise FetchError("too large")
    is_endless = response.length is None
    while chunk := response.read1(_CHUNK):
        if not body.tell() and not coding and (media := _media(chunk, kind)):
            raise FetchError(media)
        request.size += body.write(chunk)
        if body.tell() > MOST_BYTES:
            raise FetchError("too large")
        if not request.has_room(request.size + (response.length or 0)):
            raise FetchError("allowance")
    # Some servers state the unpacked length of a packed body. The packing itself shows whether all has come.
    if (response.length or request.is_stopped) and not (coding and unpacked(body, coding, 4_000_000)):
        if is_endless and body.tell():
            raise FetchError("endless stream")
        raise ConnectionResetError


def _media(start: bytes, content_type: str) -> str | None:
    for reason, signature in _MEDIA.items():
        if re.match(signature, start, re.DOTALL):
            return reason
    family = content_type.partition("/")[0]
    if family in ("audio", "video", "image") and not _DOCUMENT.match(start):
        return "image" if family == "image" else "audio or video"
    return None


def _reason(error: Exception) -> str:
    reasons = (
        (socket.timeout, "timeout"),
        (socket.gaierror, "unknown host"),
        (ssl.SSLEOFError, "connection lost"),
        (ssl.SSLError, "TLS error"),
        (ConnectionRefusedError, "connection refused"),
        ((ConnectionError, http.client.IncompleteRead), "connection lost"),
        (OSError, "connection failed"),
        ((ValueError, http.client.InvalidURL), "request error"),
    )
    return next((reason for kinds, reason in reasons if isinstance(error, kinds)), "bad reply")
