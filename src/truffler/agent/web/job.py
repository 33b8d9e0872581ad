"""Carries out home's leases, each a single request, and posts what came of them."""

from __future__ import annotations

import asyncio
import hashlib
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

from .. import html
from ..errors import WireError
from ..wire import Message
from . import dictionary_coding, excerpt
from .fetching import BlockingFetcher, FetchError, HttpReply, HttpRequest, unpacked
from .guard import RefusedError

if TYPE_CHECKING:
    from ..agent import Agent

NAME = "web"
SLOTS = 4
"""Leases that a device holds at once."""
DIGEST_CHARACTERS = 12
PART_BYTES = 128_000

_IDLE_SECONDS = 30
_LONGEST_SHELL = 200
_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,1000}?-->\s*)?<(?:!doctype html|html)", re.I | re.S
)
_NO_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:[^<\s\xef]|<\?xml|<(?:\w+:)?(?:rss|feed|urlset|sitemapindex|definitions))"
)
_REPLY_HEADERS = ("set-cookie", "location", "retry-after", "x-robots-tag", "tdm-reservation")
_FILE_HEADERS = ("content-type", "content-encoding", "content-disposition", "content-language", "etag", "last-modified")
_REQUEST_HEADERS = {"cookie": "Cookie", "etag": "If-None-Match", "modified": "If-Modified-Since"}


class WebJob:
    name = NAME

    def __init__(self, agent: Agent, *, allow_private: bool, once: bool) -> None:
        self._agent = agent
        self._allow_private = allow_private
        self._once = once
        self._fetcher = BlockingFetcher()
        self._terms: Message | None = None
        self._epoch = 0
        self._held: dict[int, Message] = {}
        self._waiting: asyncio.Queue[Message] | None = None
        self._active_at = time.monotonic()
        self._fetching = ThreadPoolExecutor(SLOTS)
        # One page at a time is unpacked and read, to bound the memory.
        self._reading = ThreadPoolExecutor(1)
        self._writer: dictionary_coding.Writer | None = None
        self._excerpts = excerpt.ExcerptMaker()
        agent.uplink.handlers |= {"terms": self._take_terms, "lease": self._take_lease}
        agent.uplink.on_connect.append(lambda _: self._send_clock())

    async def run(self) -> None:
        self._waiting = asyncio.Queue()
        workers = [asyncio.ensure_future(self._work(self._waiting)) for _ in range(SLOTS)]
        try:
            self._send_ready()
            while self._held or not self._once or time.monotonic() < self._active_at + _IDLE_SECONDS:
                for failed in (await asyncio.wait(workers, timeout=1))[0]:
                    failed.result()
        finally:
            self._waiting = None
            self._held.clear()
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            self._fetcher.close()

    def _take_terms(self, terms: Message) -> None:
        if terms.count("epoch") != self._epoch:
            self._epoch, self._writer, self._excerpts = terms.count("epoch"), None, excerpt.ExcerptMaker()
            self._held.clear()
        self._terms = terms
        self._send_ready()

    def _send_ready(self) -> None:
        """It follows all earlier results through the spool, so home can tell which leases will never be answered."""
        if self._terms and self._waiting:
            self._post("ready", turn=self._terms.count("turn"), holding=list(self._held))

    def _send_clock(self) -> None:
        self._agent.uplink.send("clock", now=int(time.time()))

    def _take_lease(self, lease: Message) -> None:
        if self._waiting and max(len(self._held), self._waiting.qsize()) < 4 * SLOTS:
            self._held[lease.count("lease")] = lease
            self._waiting.put_nowait(lease)

    async def _work(self, waiting: asyncio.Queue[Message]) -> None:
        while True:
            lease = await waiting.get()
            if self._holds(lease):
                with tempfile.SpooledTemporaryFile(256_000, dir=str(self._agent.state.folder)) as body:
                    await self._serve_lease(lease, body)
            self._active_at = time.monotonic()

    async def _serve_lease(self, lease: Message, body: IO[bytes]) -> None:
        loop = asyncio.get_running_loop()
        try:
            request = self._request(lease)
            try:
                reply = await loop.run_in_executor(self._fetching, self._fetcher.fetch, request, body)
            finally:
                request.stop()
                self._agent.meter.spend(request.size)
        except (FetchError, RefusedError, WireError) as error:
            reason = {RefusedError: "private address", WireError: "request error"}.get(type(error), str(error))
            if reason == "late":
                self._send_clock()
            self._answer(lease, error=reason)
            return
        took = int(1000 * (time.monotonic() - request.sent_at))
        self._agent.tally(body.seek(0, 2))
        found = await loop.run_in_executor(self._reading, self._excerpt, lease, reply, body)
        names = _REPLY_HEADERS + (() if found else _FILE_HEADERS if body.seek(0, 2) else ("date",))
        headers = [(name, value[:4200]) for name, value in reply.headers if name in names][:60]
        fields = {"status": reply.status, "took": took, "headers": headers}
        if found and self._holds(lease):
            is_fresh, self._writer = self._writer is None, self._writer or dictionary_coding.Writer()
            self._answer(lease, self._writer.write(found[0]), **fields, **found[1], fresh=is_fresh)
        else:
            await self._send_whole(lease, body, fields)

    def _request(self, lease: Message) -> HttpRequest:
        terms, asked = self._terms, lease.fields
        if terms is None:
            raise WireError("a lease came before its terms")
        headers = {
            "User-Agent": terms.text("agent", 1000),
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": "gzip, deflate",
        }
        headers |= {header: lease.text(name, 250_000) for name, header in _REQUEST_HEADERS.items() if name in asked}
        form = lease.text("form", 250_000) if "form" in asked else None
        headers |= {} if form is None else {"Content-Type": "application/x-www-form-urlencoded"}
        # Home can tighten the guard, but never relax it.
        private = self._allow_private and terms.fields.get("private") is True
        timeout = min(terms.count("timeout") / 1000, 3600)
        url, start_by = lease.text("url", 10_000), lease.count("by")
        return HttpRequest(url, headers, form, timeout, private, start_by, self._agent.meter.has_room)

    def _excerpt(self, lease: Message, reply: HttpReply, body: IO[bytes]) -> tuple[str, dict[str, Any]] | None:
        """What to send in place of the reply's bytes, if it is a page and home can do without them."""
        asked, kind = lease.fields, reply.header("content-type")
        if asked.get("as") == "bytes" and asked.get("sure"):
            return None
        data = unpacked(body, reply.header("content-encoding"), html.MOST_BYTES)
        if not data or not (_PAGE.match(data) or ("html" in kind.lower() and not _NO_PAGE.match(data))):
            return None
        page = html.read_html(data, lease.text("url", 10_000), kind)
        # A page that scripts would fill, or that shows a service's description, is for home to make out.
        if len(page.text) < _LONGEST_SHELL and b"<script" in data and not any(line.tag == "h1" for line in page.lines):
            return None
        if not (asked.get("sure") or self._excerpts.wants(page, self._agent.relevance)):
            least = html.MOST_LINKS
            with suppress(WireError):
                least = lease.count("links")
            text, fields = (
                excerpt.to_text(self._excerpts.opening(page, self._agent.relevance, least)),
                {"is": "opening"},
            )
        elif asked.get("as") == "bytes" or page.is_cut:
            return None
        else:
            text = excerpt.to_text(self._excerpts.whole(page))
            fields = {"is": "text", "digest": hashlib.sha256(data).hexdigest()[:DIGEST_CHARACTERS]}
        return (text, fields) if len(text.encode(errors="replace")) <= dictionary_coding.MOST_BYTES else None

    async def _send_whole(self, lease: Message, body: IO[bytes], fields: dict[str, Any]) -> None:
        body.seek(0)
        while len(part := body.read(PART_BYTES)) == PART_BYTES and self._holds(lease):
            self._post("part", part, lease=lease.count("lease"))
            await asyncio.sleep(0)
        self._answer(lease, part, **fields)

    def _answer(self, lease: Message, body: bytes = b"", **fields: Any) -> None:
        if self._holds(lease):
            self._post("result", body, lease=lease.count("lease"), **{name: v for name, v in fields.items() if v})
            del self._held[lease.count("lease")]

    def _holds(self, lease: Message) -> bool:
        return self._held.get(lease.count("lease")) is lease

    def _post(self, kind: str, body: bytes = b"", **fields: Any) -> None:
        self._agent.uplink.post(kind, body, epoch=self._epoch, **fields)
