"""Turns what a server sent, or the error that came instead, into outcomes."""

import errno
import math
import re
import socket
import ssl
import time
from collections.abc import Iterable
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from urllib.parse import quote_from_bytes

import aiohttp

from truffler.types.block import BOT_CHECK, blocked
from truffler.types.outcome import Cookies, Failed, Headers, Outcome, Redirected, Skipped, Unchanged
from truffler.web import challenges, contact
from truffler.web.charset import decode_text
from truffler.web.guard import AddressRefusedError
from truffler.web.resolver import ProxyError
from truffler.web.urls import resolve

MAX_RETRY_AFTER = 3600.0
MAX_COOKIES = 50
MAX_COOKIE_LENGTH = 4096

# Secrets, and what describes the connection and not the body.
_NOT_ARCHIVED = re.compile(
    r"(?:set-)?cookie2?|(?:proxy-)?(?:authorization|authentication-info)|(?:x-)?(?:[cx]srf|auth|access)-token"
    r"|connection|keep-alive|transfer-encoding|content-length|trailer",
    re.IGNORECASE,
)
_PRINTABLE = bytes(range(32, 127))
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def decode_headers(raw: Iterable[tuple[bytes, bytes]]) -> Headers:
    return tuple((name.decode("latin-1"), _header_text(name, value).strip(" \t")) for name, value in raw)


def _header_text(name: bytes, value: bytes) -> str:
    if name.lower() == b"location":
        # A URL has to go back to the server as the bytes that it came in.
        return quote_from_bytes(value, _PRINTABLE)
    return value.decode() if value.isascii() else decode_text(value)


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key.lower() == name), "")


def archived_headers(headers: Headers, body: bytes) -> Headers:
    kept = [(name, value) for name, value in headers if not _NOT_ARCHIVED.fullmatch(name)]
    return (*kept, ("Content-Length", str(len(body))))


def cookies_in(headers: Headers) -> Cookies:
    """The cookies that a reply sets. One that it deletes has an empty value."""
    cookies = {}
    for line in (value for name, value in headers if name.lower() == "set-cookie"):
        pair, _, attributes = line.partition(";")
        name, equals, value = pair.partition("=")
        if equals and name.strip() and len(pair) <= MAX_COOKIE_LENGTH and not _CONTROL.search(pair):
            cookies[name.strip()] = "" if _deletes(attributes) else value.strip()
    return tuple(cookies.items())[:MAX_COOKIES]


def _deletes(attributes: str) -> bool:
    if age := re.search(r"max-age\s*=\s*(-?\d{1,18})", attributes, re.IGNORECASE):
        return int(age[1]) <= 0
    expires = re.search(r"expires\s*=([^;]*)", attributes, re.IGNORECASE)
    timestamp = _timestamp(expires[1]) if expires else None
    return timestamp is not None and timestamp < time.time()


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def from_status(url: str, status: int, headers: Headers, start: bytes = b"", *, wants_contact: bool = False) -> Outcome:
    """The outcome of a reply whose status is not 2xx. `start` is as much of its body as was read."""
    if status == 304:
        return Unchanged()
    if 300 <= status < 400 and (target := header(headers, "location")):
        if location := resolve(target, url):
            return Redirected(location, status, cookies_in(headers))
        return Failed("bad redirect", f"It redirects to {target[:100]!r}, which is not a web address.", status)
    transient = status in (408, 425, 429) or (500 <= status < 600 and status not in (501, 505))
    if challenges.has_challenge_header(headers) or challenges.is_challenge(start):
        return replace(blocked(BOT_CHECK, status=status), retry_after=_retry_after(headers))
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    remedy = " If you have a login there, pass --cookies or --header." if status in (401, 403) else ""
    if wants_contact and status in (403, 429):
        remedy = f" It may refuse a crawler that names no contact. {contact.REMEDY}."
    detail = f"The server answered {status}{phrase}.{remedy}"
    return Failed(f"HTTP {status}", detail, status, transient, _retry_after(headers) if transient else None)


def _retry_after(headers: Headers) -> float | None:
    text = header(headers, "retry-after")
    try:
        seconds = float(text)
    except ValueError:
        if (timestamp := _timestamp(text)) is None:
            return None
        # Measured on the server's clock, which may be far from ours.
        seconds = timestamp - (_timestamp(header(headers, "date")) or time.time())
    return None if math.isnan(seconds) else min(max(seconds, 0.0), MAX_RETRY_AFTER)


def from_error(error: Exception, host: str) -> Failed | Skipped:
    """aiohttp's messages can quote headers and proxy addresses, so they are not passed on."""
    match error:
        case AddressRefusedError():
            return Skipped(error.reason, str(error), requested=False)
        case ProxyError():
            return Failed("proxy error", str(error))
        case aiohttp.ClientHttpProxyError(status=status):
            return Failed("proxy error", f"The proxy answered {status} for {host}.", transient=status >= 500)
        case aiohttp.ClientProxyConnectionError():
            return Failed("proxy error", "The proxy is unreachable. Check HTTP_PROXY and HTTPS_PROXY.", transient=True)
        case TimeoutError():
            return Failed("timeout", f"{host} did not answer in time.", transient=True)
        case aiohttp.ClientConnectorCertificateError():
            return _from_os_error(error.certificate_error, host)
        case aiohttp.ClientConnectorError():
            return _from_os_error(error.os_error, host)
        case aiohttp.ClientResponseError():
            # Its status is aiohttp's invention, and must not pass for the server's.
            return Failed("bad reply", f"The reply from {host} is not valid HTTP.")
        case aiohttp.ClientPayloadError() | aiohttp.ClientConnectionError() | OSError():
            return Failed("connection lost", f"{host} hung up before the end of its reply.", transient=True)
    return Failed("request error", f"The request to {host} could not be made ({type(error).__name__}).")


def _from_os_error(error: Exception, host: str) -> Failed:
    match error:
        case ssl.SSLCertVerificationError():
            problem = error.verify_message.rstrip(".")
            remedy = "To trust a private authority, set SSL_CERT_FILE."
            return Failed("TLS error", f"The certificate of {host} is not trusted: {problem}. {remedy}")
        case ssl.SSLError():
            return Failed("TLS error", f"No secure connection to {host} could be made ({error.reason}).")
        case socket.gaierror():
            detail = f"The name {host} was not found. Check its spelling and your connection."
            return Failed("unknown host", detail, transient=error.errno == socket.EAI_AGAIN)
        case OSError(errno=errno.ECONNREFUSED):
            return Failed("connection refused", f"{host} refused the connection.", transient=True)
    return Failed("connection failed", f"{host} cannot be reached ({error}).", transient=True)
