"""One page in the browser: what it may request, when it is finished, and what it then holds."""

from __future__ import annotations

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from w3lib.encoding import html_to_unicode

from truffler.types.outcome import Fetched, Headers, Redirected, Skipped
from truffler.web import replies
from truffler.web.urls import origin, resolve

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

MAX_REQUESTS = 300
SETTLE_SECONDS = 10.0
_QUIET_SECONDS = 0.5
# A page that still shows next to nothing may be waiting on a timer.
_QUIET_SECONDS_IF_EMPTY = 2.5
_EMPTY_CHARACTERS = 100
_NEEDED = ("Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other")
# These describe the HTML as fetched, which can stay the same while the rendered page changes.
_STALE_HEADERS = ("content-type", "content-encoding", "etag", "last-modified", "content-md5", "content-digest")

_PROGRESS = "[document.readyState, document.body ? document.body.innerText.length : 0]"
# Copies the tree as it is shown, with shadow trees in place, into a document where nothing runs or loads.
_SERIALISE = """([url, limit]) => {
  const inert = document.implementation.createHTMLDocument();
  const copy = node => {
    const twin = inert.importNode(node, node.localName === "template");
    const slotted = node.localName === "slot" && node.assignedNodes ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (node.shadowRoot || node).childNodes) twin.appendChild(copy(child));
    return twin;
  };
  const root = copy(document.documentElement);
  root.querySelectorAll("noscript, meta[charset], meta[http-equiv=content-type i]").forEach(node => node.remove());
  if (document.baseURI.split("#")[0] !== url && !root.querySelector("base[href]")) {
    root.querySelector("head")?.prepend(Object.assign(inert.createElement("base"), {href: document.baseURI}));
  }
  return ("<!DOCTYPE html>" + root.outerHTML).slice(0, limit + 1);
}"""

Allows = Callable[[str], Awaitable[bool]]


class Tab:
    """Renders `shell`, a page that has been fetched already. `allows` decides on each further request."""

    def __init__(self, page: Page, shell: Fetched, html: bytes, allows: Allows, own_headers: Headers) -> None:
        self._page, self._shell, self._html, self._allows = page, shell, html, allows
        self._own_headers = own_headers
        self._frame: str | None = None
        self._redirect: str | None = None
        self._requests = 0
        self._in_flight: set[object] = set()

    async def render(self, seconds: float, max_bytes: int) -> Fetched | Redirected | Skipped:
        # Playwright's own routing turns off the cache, misses redirects, and carries added headers along them.
        session = await self._page.context.new_cdp_session(self._page)
        session.on("Fetch.requestPaused", lambda event: self._answer(session, event))
        await session.send("Fetch.enable")
        self._page.on("request", lambda request: self._in_flight.add(request))
        self._page.on("requestfinished", lambda request: self._in_flight.discard(request))
        self._page.on("requestfailed", lambda request: self._in_flight.discard(request))
        await self._page.goto(self._shell.url, wait_until="commit", timeout=0)
        await self._settle(seconds)
        if self._redirect:
            return Redirected(self._redirect, self._shell.status, self._shell.cookies)
        body = (await self._page.evaluate(_SERIALISE, [self._shell.url, max_bytes])).encode("utf-8", "replace")
        if len(body) > max_bytes:
            return Skipped("too large", f"It is over the limit of {max_bytes:,} bytes when rendered.")
        headers = tuple(pair for pair in self._shell.headers if pair[0].lower() not in _STALE_HEADERS)
        headers = replies.archived_headers((*headers, ("Content-Type", "text/html; charset=utf-8")), body)
        return Fetched(self._shell.url, self._shell.status, headers, body, self._shell.cookies, rendered=True)

    async def _settle(self, seconds: float) -> None:
        """Waits until nothing is loading and the text has stopped changing, or `seconds` are up."""
        start = changed = time.monotonic()
        before = None
        while not self._redirect and time.monotonic() - start < seconds:
            state, characters = await self._page.evaluate(_PROGRESS)
            progress = (characters, self._requests)
            if progress != before or self._in_flight or state != "complete":
                before, changed = progress, time.monotonic()
            elif time.monotonic() - changed > (
                _QUIET_SECONDS_IF_EMPTY if characters < _EMPTY_CHARACTERS else _QUIET_SECONDS
            ):
                return
            await asyncio.sleep(0.1)

    async def _answer(self, session: CDPSession, event: dict[str, Any]) -> None:
        from playwright.async_api import Error

        command, arguments = await self._decide(event)
        # The tab may have closed meanwhile.
        with suppress(Error):
            await session.send(command, {"requestId": event["requestId"], **arguments})

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        request, kind = event["request"], event["resourceType"]
        url = resolve(request["url"])
        if kind == "Document" and self._frame is None:
            self._frame = event["frameId"]
            headers = [{"name": "Content-Type", "value": _content_type(self._shell, self._html)}]
            body = base64.b64encode(self._html).decode()
            return "Fetch.fulfillRequest", {"responseCode": 200, "responseHeaders": headers, "body": body}
        if kind == "Document":
            # Whether to go there is for the crawl to decide, as with any redirect.
            if event["frameId"] == self._frame and request["method"] == "GET" and url != self._shell.url:
                self._redirect = self._redirect or url
        elif url and kind in _NEEDED and not url.endswith("/favicon.ico") and self._requests < MAX_REQUESTS:
            self._requests += 1
            if await self._allows(url):
                return "Fetch.continueRequest", self._with_own_headers(url, request["headers"])
        return "Fetch.failRequest", {"errorReason": "Aborted"}

    def _with_own_headers(self, url: str, headers: dict[str, str]) -> dict[str, Any]:
        if not self._own_headers or origin(url) != origin(self._shell.url):
            return {}
        merged = {name.lower(): value for name, value in (*self._own_headers, *headers.items())}
        return {"headers": [{"name": name, "value": value} for name, value in merged.items()]}


def _content_type(shell: Fetched, html: bytes) -> str:
    """HTML whatever the label says. Left to guess, Chromium would not choose UTF-8."""
    declared = shell.header("content-type") or ""
    is_utf8 = html_to_unicode(declared, html)[0] == "utf-8"
    return "text/html; charset=utf-8" if is_utf8 else f"text/html;{declared.partition(';')[2]}"
