"""Fetches single URLs outside a crawl, following their redirects and waiting for each host's turn."""

import asyncio
import logging
from collections import defaultdict
from dataclasses import replace
from typing import assert_never

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Outcome, Redirected, Skipped, Unchanged
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.politeness import FORBIDDEN, Politeness, RobotsUnreachableError

log = logging.getLogger(__name__)

MAX_REDIRECTS = 10
_ROBOTS_ATTEMPTS = 3
_LONG_SECONDS = 30


class PoliteFetcher:
    """For `add`, examples, `sites` and `forms`. It makes one request at a time to a site."""

    def __init__(self, fetcher: Fetcher, delay: float = 1.0) -> None:
        self._fetcher = fetcher
        self.requests = 0
        self.politeness = Politeness(delay)
        self._turns = defaultdict[int, asyncio.Lock](asyncio.Lock)
        self._given_up: dict[str, tuple[str, str]] = {}
        """The reason and the detail, by origin. A host that asked for a pause is here by name, for both its schemes."""

    async def get(self, url: str) -> Fetched:
        """Raises UnreadableError, with the reason, if there is no page to be had at `url`."""
        match outcome := await self.follow(url):
            case Fetched():
                return outcome
            case Skipped() | Failed():
                raise UnreadableError(outcome.reason, outcome.detail)
            case Unchanged():
                raise UnreadableError("HTTP 304", "the server sent no page")
            case _:
                assert_never(outcome)

    async def follow(self, url: str, conditional: Task | None = None) -> Fetched | Unchanged | Skipped | Failed:
        """The outcome at the end of the redirects. `conditional` is sent in place of a plain request for its URL."""
        for _ in range(MAX_REDIRECTS + 1):
            try:
                outcome = await self._request(conditional if conditional and conditional.url == url else Task(url))
            except UnreadableError as error:
                return Skipped(error.reason, error.detail)
            if not isinstance(outcome, Redirected):
                return outcome
            url = outcome.location
        return Skipped("too many redirects")

    async def _request(self, task: Task) -> Outcome:
        url = task.url
        politeness, origin = self.politeness, urls.origin(url)
        host = politeness.host_of(url)
        async with self._turns[host.site]:
            if problem := self._given_up.get(origin) or self._given_up.get(host.name):
                raise UnreadableError(*problem)
            if not await self._allows(url):
                return Skipped(FORBIDDEN, requested=False)
            await politeness.wait_for(host)
            outcome = await self._fetcher.fetch(replace(task, cookies=tuple(host.cookies.items())))
            self.requests += 1
            politeness.answered(host, outcome)
            politeness.sending(host)
            if isinstance(outcome, Failed) and outcome.retry_after and outcome.retry_after > _LONG_SECONDS:
                detail = f"it asked for a pause of {outcome.retry_after:,.0f} s; try again then"
                self._given_up[host.name] = "host is resting", detail
        if isinstance(outcome, Fetched | Redirected):
            politeness.keep_cookies(host, outcome.cookies)
        return outcome

    async def _allows(self, url: str) -> bool:
        host, origin = self.politeness.host_of(url), urls.origin(url)
        if robots := self.politeness.robots_of(host, origin):
            return robots.allows(url)
        await self.politeness.wait_for(host)
        try:
            is_allowed = await self.politeness.allows(url, self._fetcher.fetch)
        except RobotsUnreachableError as error:
            if error.asks_for_pause:
                self._given_up[host.name] = error.reason, error.detail
            elif not error.is_transient or host.outages >= _ROBOTS_ATTEMPTS:
                self._given_up[origin] = error.reason, error.detail
            raise
        if host.crawl_delay > _LONG_SECONDS:
            log.warning("%s asks for %s seconds between requests, so this is slow.", origin, f"{host.crawl_delay:,.0f}")
        return is_allowed
