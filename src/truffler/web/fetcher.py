"""The HTTP downloader. Each call makes one request; retries, delays and redirects are left to the caller."""

import asyncio
import ssl
import time
from contextlib import suppress
from functools import partial
from typing import NoReturn, Self

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from truffler.types.block import BOT_CHECK, PLACEHOLDER, blocked
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Headers, Outcome, Skipped
from truffler.types.task import Task
from truffler.web import challenges, contact, content_encoding, form_bodies, replies
from truffler.web.browser import Browser
from truffler.web.credentials import cookie_pairs
from truffler.web.lenient_connector import LenientConnector
from truffler.web.media_types import SNIFF_BYTES, media_kind
from truffler.web.resolver import DNS_SECONDS, GuardedResolver
from truffler.web.robots import MAX_ROBOTS_BYTES
from truffler.web.settings import FetchSettings
from truffler.web.tls import TlsContexts, lacks_issuer
from truffler.web.urls import host_of, origin, resolve

__all__ = ["FetchSettings", "Fetcher"]

CONNECT_SECONDS = 20.0
MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 512
# Under the five seconds of Apache and Node, so that a request is seldom sent on a connection about to close.
_KEEP_ALIVE_SECONDS = 4.0
_ERROR_BODY_BYTES, _ERROR_BODY_SECONDS = 64 * 1024, 1.0
_STREAM_TYPES = ("text/event-stream", "multipart/x-mixed-replace")


class Fetcher:
    """Turns a task into an outcome, also when the request fails. Use it with `async with`.

    Any number of `fetch` calls may run at once.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self._resolver = GuardedResolver(settings.guard)
        self._browser = Browser(settings, self._resolver, self._fetch_http)
        self._tls = TlsContexts(lambda url: self._fetch_http(Task(url), may_complete_chain=False))
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._headers = {
            "User-Agent": settings.user_agent,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": "gzip, deflate, br, zstd",
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._tls.close()
        await self._browser.close()
        for session in self._sessions.values():
            await session.close()
        await self._resolver.close()

    async def fetch(self, task: Task) -> Outcome:
        return await (self._browser.render(task) if task.render else self._fetch_http(task))

    async def _fetch_http(self, task: Task, *, may_complete_chain: bool = True) -> Outcome:
        # Parsing once more ensures that the guard and aiohttp see the same host, whoever made the task.
        url = resolve(task.url)
        if url is None:
            return Skipped("bad address", "It is not an http or https address.", requested=False)
        try:
            return await self._request(url, task)
        except aiohttp.ClientConnectorCertificateError as error:
            is_incomplete = may_complete_chain and lacks_issuer(error.certificate_error)
            if is_incomplete and await self._tls.complete_chain(origin(url), partial(self._certificate_of, url)):
                return await self._fetch_http(task, may_complete_chain=False)
            return replies.from_error(error, host_of(url))
        except Exception as error:
            return replies.from_error(error, host_of(url))

    async def _request(self, url: str, task: Task) -> Outcome:
        deadline = asyncio.get_running_loop().time() + self.settings.timeout
        async with asyncio.timeout_at(deadline):
            proxy = await self._resolver.proxy_for(url)
            response = await self._session(proxied=proxy is not None).request(
                task.method,
                _verbatim(url),
                data=_form(task) if task.method == "POST" else None,
                headers=self._request_headers(url, task),
                allow_redirects=False,
                proxy=proxy,
                ssl=self._tls.context_for(origin(url)) if url.startswith("https:") else True,
            )
        try:
            headers = replies.decode_headers(response.raw_headers)
            if not 200 <= response.status < 300:
                start = await _start_of(url, response, headers) if response.status in challenges.REFUSALS else b""
                wants_contact = not self.settings.contact and contact.may_want_contact(url, start)
                return replies.from_status(url, response.status, headers, start, wants_contact=wants_contact)
            return await _Download(url, response, headers, self.settings).run(deadline)
        finally:
            # This closes the connection if any of the body is still to come.
            response.release()

    async def _certificate_of(self, url: str) -> bytes:
        """The server's certificate, unverified, from a handshake after which nothing is sent."""
        unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
        certificate = b""

        async def connect_only(request: aiohttp.ClientRequest, _: aiohttp.ClientHandlerType) -> NoReturn:
            nonlocal certificate
            assert session.connector
            connection = await session.connector.connect(request, [], session.timeout)
            if connection.transport:
                certificate = connection.transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
            connection.close()
            raise aiohttp.ClientConnectionError

        with suppress(aiohttp.ClientConnectionError):
            async with asyncio.timeout(CONNECT_SECONDS):
                proxy = await self._resolver.proxy_for(url)
                session = self._session(proxied=proxy is not None)
                await session.get(_verbatim(url), proxy=proxy, ssl=unverified, middlewares=[connect_only])
        return certificate

    def _session(self, proxied: bool) -> aiohttp.ClientSession:
        if proxied not in self._sessions:
            connector = LenientConnector(
                # Through a proxy, the only name looked up is the proxy's, which may well be private.
                resolver=None if proxied else self._resolver,
                limit=0,
                ttl_dns_cache=DNS_SECONDS,
                keepalive_timeout=_KEEP_ALIVE_SECONDS,
            )
            self._sessions[proxied] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
                max_line_size=MAX_HEADER_BYTES,
                max_field_size=MAX_HEADER_BYTES,
                max_headers=MAX_HEADERS,
                middlewares=[_send_once],
            )
        return self._sessions[proxied]

    def _request_headers(self, url: str, task: Task) -> CIMultiDict[str]:
        credentials = self.settings.credentials
        headers = CIMultiDict(self._headers)
        if task.etag:
            headers["If-None-Match"] = task.etag
        if task.last_modified:
            headers["If-Modified-Since"] = task.last_modified
        headers.update(credentials.headers_for(url))
        headers.update(task.headers)
        if cookies := credentials.cookies_for(url) + task.cookies:
            given = cookie_pairs(headers.pop("Cookie", ""))
            if pairs := [f"{name}={value}" for name, value in dict([*given, *cookies]).items() if value]:
                headers["Cookie"] = "; ".join(pairs)
        return headers


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Hides the errors on which aiohttp would send a GET again, since the page budget would not count that request."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError from error


def _form(task: Task) -> aiohttp.BytesPayload:
    content_type, data = form_bodies.encode(task.body)
    return aiohttp.BytesPayload(data, content_type=content_type)


async def _start_of(url: str, response: aiohttp.ClientResponse, headers: Headers) -> bytes:
    """The start of an error's body, unpacked, as far as it comes promptly."""
    body = b""
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(_ERROR_BODY_SECONDS):
            while len(body) < _ERROR_BODY_BYTES and (chunk := await response.content.readany()):
                body += chunk
    try:
        return content_encoding.decode_start(Fetched(url, response.status, headers, body), _ERROR_BODY_BYTES)
    except UnreadableError:
        return b""


def _verbatim(url: str) -> URL:
    """Left to itself, yarl respells escapes and drops a final question mark."""
    parsed = URL(url, encoded=True)
    return parsed.with_path(url[len(origin(url)) :], encoded=True) if url.endswith("?") else parsed


class _Download:
    """Reads the body of a 2xx reply, and stops as soon as it is clear that it will not be kept."""

    def __init__(self, url: str, response: aiohttp.ClientResponse, headers: Headers, settings: FetchSettings) -> None:
        self._url, self._response, self._headers, self._settings = url, response, headers, settings
        self._type = replies.header(headers, "content-type").lower()
        self._is_robots = url == f"{origin(url)}/robots.txt"
        self._chunks: list[bytes] = []
        self._last_arrival = 0.0

    async def run(self, deadline: float) -> Outcome:
        if challenges.has_challenge_header(self._headers) and not self._is_robots:
            return blocked(BOT_CHECK, status=self._response.status)
        if self._type.startswith(_STREAM_TYPES):
            return Skipped("endless stream", "It is a live feed, not a page.")
        if (self._response.content_length or 0) > self._settings.max_bytes and not self._is_robots:
            return self._too_large()
        try:
            async with asyncio.timeout_at(deadline):
                return await self._read()
        except (TimeoutError, aiohttp.ClientError) as error:
            if fetched := self._complete_anyway():
                return fetched
            if isinstance(error, TimeoutError):
                return self._too_slow()
            raise

    async def _read(self) -> Outcome:
        size = 0
        async for chunk in self._response.content.iter_any():
            self._chunks.append(chunk)
            self._last_arrival = time.monotonic()
            size += len(chunk)
            if size - len(chunk) < SNIFF_BYTES <= size and (skipped := self._as_media()):
                return skipped
            if self._is_robots and size > MAX_ROBOTS_BYTES:
                return self._fetched()
            if size > self._settings.max_bytes and not self._is_robots:
                return self._too_large()
        if not size and self._response.status == 202 and not self._is_robots:
            return blocked(PLACEHOLDER, "The server answered 202 Accepted and sent nothing, as bot checks do.", 202)
        return (self._as_media() if size < SNIFF_BYTES else None) or self._fetched()

    def _fetched(self) -> Fetched:
        body = b"".join(self._chunks)
        headers = replies.archived_headers(self._headers, body)
        return Fetched(self._url, self._response.status, headers, body, replies.cookies_in(self._headers))

    def _as_media(self) -> Skipped | None:
        start = b"".join(self._chunks)[:SNIFF_BYTES]
        if content_encoding.is_compressed(Fetched(self._url, 200, self._headers, start)):
            # Unpacking is left to the reader. Servers seldom compress media.
            return None
        kind = media_kind(start, self._type)
        return Skipped(kind, "It holds no text to read.") if kind else None

    def _complete_anyway(self) -> Fetched | None:
        """Some servers give the uncompressed size as Content-Length. The body is complete if it decompresses."""
        fetched = self._fetched()
        with suppress(UnreadableError):
            if (
                content_encoding.is_compressed(fetched)
                and content_encoding.decode(fetched, self._settings.max_bytes) != fetched.body
            ):
                return fetched
        return None

    def _too_large(self) -> Skipped:
        return Skipped("too large", f"It is over the limit of {self._settings.max_bytes:,} bytes.")

    def _too_slow(self) -> Skipped | Failed:
        timeout = self._settings.timeout
        still_coming = bool(self._chunks) and time.monotonic() - self._last_arrival < timeout / 2
        if still_coming and self._response.content_length is None:
            return Skipped("endless stream", f"It was still sending after {timeout:g} seconds.")
        return Failed("timeout", f"The reply was not complete after {timeout:g} seconds.", transient=True)
