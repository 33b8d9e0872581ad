"""Runs a fetched page's scripts in Chromium, which starts on first use and again after a crash.

All of its traffic, WebSockets included, passes through a proxy on loopback that applies the address guard. WebRTC over
UDP and QUIC would go around that proxy, so they are off.
"""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Outcome, Skipped
from truffler.types.task import Task
from truffler.web import chromium, content_encoding
from truffler.web.chromium import unavailable
from truffler.web.credentials import Credentials, cookie_pairs
from truffler.web.proxy import GuardingProxy
from truffler.web.resolver import GuardedResolver
from truffler.web.robots import Robots, fetch_robots
from truffler.web.settings import FetchSettings
from truffler.web.tab import SETTLE_SECONDS, Tab
from truffler.web.urls import host_of, origin

if TYPE_CHECKING:
    from playwright import async_api

__all__ = ["Browser", "unavailable"]

MAX_TABS = 4
_MAX_FAILED_STARTS = 3
_CLOSE_SECONDS = 10.0
_ROBOTS_SECONDS = 3600
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|script)", re.IGNORECASE)

Fetch = Callable[[Task], Awaitable[Outcome]]


@dataclass(frozen=True, slots=True)
class _Profile:
    """One origin's cache and cookies. It outlasts a page so that a site's scripts are downloaded once."""

    context: async_api.BrowserContext
    proxy: GuardingProxy

    async def close(self) -> None:
        await _ignoring_errors(self.context.close())
        await self.proxy.close()


class Browser:
    """Renders pages in a few tabs, with one browser context for each origin."""

    def __init__(self, settings: FetchSettings, resolver: GuardedResolver, fetch: Fetch) -> None:
        """`fetch` makes plain requests. The page itself comes that way, so all its limits and outcomes hold."""
        self._settings, self._resolver, self._fetch = settings, resolver, fetch
        self._robots = _RobotsCache(fetch)
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._starting = asyncio.Lock()
        self._failed_starts: list[str] = []
        # It admits no host, and is where Chromium's own requests end.
        self._blocking_proxy = GuardingProxy(resolver)
        self._playwright: async_api.Playwright | None = None
        self._chromium: async_api.Browser | None = None
        self._idle: dict[str, _Profile] = {}

    async def render(self, task: Task) -> Outcome:
        if problem := await self._start():
            return Skipped("no browser", problem, requested=False)
        shell = await self._fetch(task)
        if not isinstance(shell, Fetched):
            return shell
        try:
            html = content_encoding.decode(shell, self._settings.max_bytes)
        except UnreadableError:
            return shell
        if not _is_html(shell, html):
            return shell
        async with self._tabs:
            try:
                return await self._show(task, shell, html)
            except TimeoutError:
                return Failed("timeout", f"Its scripts were still busy after {self._settings.timeout:g} seconds.")
            except Exception as error:
                return Failed("browser error", _first_line(error), transient=True)

    async def close(self) -> None:
        await self._robots.close()
        await self._stop()

    async def _start(self) -> str | None:
        """Makes sure that Chromium is running, or says why it is not."""
        async with self._starting:
            if self._chromium and self._chromium.is_connected():
                return None
            if problem := unavailable():
                return problem
            while len(self._failed_starts) < _MAX_FAILED_STARTS:
                await self._stop()
                try:
                    from playwright.async_api import async_playwright

                    self._playwright = await async_playwright().start()
                    self._chromium = await chromium.launch(self._playwright, await self._blocking_proxy.start())
                except Exception as error:
                    self._failed_starts.append(_first_line(error))
                else:
                    self._failed_starts.clear()
                    return None
            return f"Chromium did not start ({self._failed_starts[-1]}). Set TRUFFLER_CHROMIUM to one that works."

    async def _stop(self) -> None:
        while self._idle:
            await self._idle.popitem()[1].proxy.close()
        if self._chromium:
            await _ignoring_errors(self._chromium.close())
        if self._playwright:
            await _ignoring_errors(self._playwright.stop())
        self._chromium = self._playwright = None
        await self._blocking_proxy.close()

    async def _show(self, task: Task, shell: Fetched, html: bytes) -> Outcome:
        settings, root = self._settings, origin(shell.url)
        # Chromium may have crashed while this page waited for a tab.
        await self._start()
        profile: _Profile | None = self._idle.pop(root, None)
        try:
            async with asyncio.timeout(settings.timeout):
                profile = profile or await self._new_profile()
                outcome = await self._run_tab(profile, task, shell, html)
        except BaseException:
            if profile:
                await profile.close()
            raise
        spare = self._idle.pop(root, None)
        self._idle[root] = profile
        if len(self._idle) > MAX_TABS:
            spare = self._idle.pop(next(iter(self._idle)))
        if spare:
            await spare.close()
        return outcome

    async def _new_profile(self) -> _Profile:
        if self._chromium is None:
            raise ConnectionError("Chromium stopped and did not start again.")
        proxy = GuardingProxy(self._resolver)
        try:
            context = await self._chromium.new_context(
                proxy=chromium.proxy_settings(await proxy.start()),
                user_agent=self._settings.user_agent,
                service_workers="block",
                accept_downloads=False,
            )
        except BaseException:
            await proxy.close()
            raise
        return _Profile(context, proxy)

    async def _run_tab(self, profile: _Profile, task: Task, shell: Fetched, html: bytes) -> Outcome:
        settings = self._settings

        async def allows(url: str) -> bool:
            if allowed := await self._robots.allows(url):
                profile.proxy.hosts.add(host_of(url))
            return allowed

        profile.proxy.hosts = {host_of(shell.url)}
        profile.proxy.bytes_left = settings.max_bytes
        for cookie in _cookies(settings.credentials, task, shell):
            # One cookie that Chromium rejects must not cost the others.
            await _ignoring_errors(profile.context.add_cookies([cookie]))
        tab = Tab(await profile.context.new_page(), shell, html, allows, settings.credentials.headers_for(shell.url))
        outcome = await tab.render(min(SETTLE_SECONDS, settings.timeout / 2), settings.max_bytes)
        for page in profile.context.pages:
            await page.close()
        return outcome


class _RobotsCache:
    """robots.txt for what scripts request. The crawl never hears of those requests, so cannot check them itself."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._files: dict[str, asyncio.Task[Robots | None]] = {}
        self._expires = 0.0

    async def allows(self, url: str) -> bool:
        if time.monotonic() > self._expires:
            self._files = {root: file for root, file in self._files.items() if not file.done()}
            self._expires = time.monotonic() + _ROBOTS_SECONDS
        root = origin(url)
        if root not in self._files:
            self._files[root] = asyncio.create_task(self._read(f"{root}/robots.txt"))
        robots = await asyncio.shield(self._files[root])
        if robots is None:
            self._files.pop(root, None)
        return robots is not None and robots.allows(url)

    async def _read(self, url: str) -> Robots | None:
        return Robots.from_outcome(await fetch_robots(self._fetch, Task(url)))

    async def close(self) -> None:
        for file in self._files.values():
            file.cancel()
        await asyncio.gather(*self._files.values(), return_exceptions=True)


def _is_html(shell: Fetched, body: bytes) -> bool:
    labelled = "html" in (shell.header("content-type") or "").lower()
    # Sitemaps, feeds and PDFs are often labelled as HTML.
    other = body.startswith(b"%PDF-") or re.search(rb"<(?:urlset|sitemapindex|rss|feed)[\s>]", body[:512])
    return bool(_HTML_START.match(body)) or (
        labelled and b"<" in body[:512] and not other and content_encoding.is_text(body)
    )


def _cookies(credentials: Credentials, task: Task, shell: Fetched) -> list[Any]:
    """Only the page's own site's cookies, so that its scripts cannot act as the user elsewhere."""
    host = host_of(shell.url)
    saved = [
        {"name": c.name, "value": c.value, "domain": "." * c.subdomains + c.domain, "path": c.path, "secure": c.secure}
        for c in credentials.cookies
        if c.is_for_host(host) and not c.is_expired()
    ]
    typed = [value for name, value in credentials.headers_for(shell.url) if name.lower() == "cookie"]
    pairs = dict([*cookie_pairs(";".join(typed)), *task.cookies, *shell.cookies])
    return saved + [
        {"name": name, "value": value, "url": f"{origin(shell.url)}/"} for name, value in pairs.items() if value
    ]


async def _ignoring_errors(step: Awaitable[None]) -> None:
    """A crashed or hung browser must not stop the tidying up."""
    with suppress(Exception):
        await asyncio.wait_for(step, _CLOSE_SECONDS)


def _first_line(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0][:200]
