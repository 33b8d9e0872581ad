"""Fetching single addresses outside a crawl, with the same manners: robots.txt, a pause per host, bounded redirects."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from typing import assert_never

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Failed, Fetched, Outcome, Redirected, Skipped, Unchanged
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.robots import Robots, fetch_robots

log = logging.getLogger(__name__)

MAX_REDIRECTS = 10
_ROBOTS_ATTEMPTS = 3
_LONG_SECONDS = 30


class PoliteFetcher:
    def __init__(self, fetcher: Fetcher, delay: float = 1.0) -> None:
        self._fetcher = fetcher
        self._delay = delay
        self.requests = 0
        self._robots: dict[str, Robots] = {}
        self._outages: Counter[str] = Counter()
        self._given_up: dict[str, tuple[str, str]] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._free_at: defaultdict[str, float] = defaultdict(float)
        self._cookies: defaultdict[str, dict[str, str]] = defaultdict(dict)

    async def get(self, url: str) -> Fetched:
        """Raises UnreadableError, with the reason, if there is no page to be had at `url`."""
        for _ in range(MAX_REDIRECTS + 1):
            match outcome := await self._request(url):
                case Fetched():
                    return outcome
                case Redirected():
                    url = outcome.location
                case Skipped() | Failed():
                    raise UnreadableError(outcome.reason, outcome.detail)
                case Unchanged():
                    raise UnreadableError("HTTP 304", "the server sent no page")
                case _:
                    assert_never(outcome)
        raise UnreadableError("too many redirects")

    async def _request(self, url: str) -> Outcome:
        origin = urls.origin(url)
        async with self._turns[origin]:
            if origin in self._given_up:
                raise UnreadableError(*self._given_up[origin])
            robots = self._robots.get(origin) or await self._read_robots(origin)
            if not robots.allows(url):
                return Skipped("forbidden by robots.txt", requested=False)
            await asyncio.sleep(self._free_at[origin] - time.monotonic())
            outcome = await self._fetcher.fetch(Task(url, cookies=tuple(self._cookies[origin].items())))
            self.requests += 1
            asked = outcome.retry_after if isinstance(outcome, Failed) else None
            self._free_at[origin] = time.monotonic() + max(self._delay, robots.delay or 0, asked or 0)
            if asked and asked > _LONG_SECONDS:
                self._given_up[origin] = "host is resting", f"it asked for a pause of {asked:,.0f} s; try again then"
        if isinstance(outcome, Fetched | Redirected):
            self._cookies[origin].update(outcome.cookies)
        return outcome

    async def _read_robots(self, origin: str) -> Robots:
        await asyncio.sleep(self._free_at[origin] - time.monotonic())
        outcome = await fetch_robots(self._fetcher.fetch, Task(f"{origin}/robots.txt"))
        robots = Robots.from_outcome(outcome)
        if robots is None:
            self._outages[origin] += 1
            self._free_at[origin] = time.monotonic() + self._delay
            may_pass = isinstance(outcome, Failed) and outcome.transient and not outcome.retry_after
            if not may_pass or self._outages[origin] == _ROBOTS_ATTEMPTS:
                self._given_up[origin] = why_unreachable(outcome)
            raise UnreadableError(*why_unreachable(outcome))
        self._robots[origin] = robots
        if robots.delay and robots.delay > _LONG_SECONDS:
            log.warning("%s asks for %s seconds between requests, so this is slow.", origin, f"{robots.delay:,.0f}")
        self._free_at[origin] = time.monotonic() + (robots.delay or 0)
        return robots


def why_unreachable(outcome: Outcome) -> tuple[str, str]:
    """The reason and the detail for a host whose robots.txt could not be read."""
    if isinstance(outcome, Skipped) or (isinstance(outcome, Failed) and outcome.status is None):
        return outcome.reason, outcome.detail
    answer = outcome.reason if isinstance(outcome, Failed) else "something unreadable"
    return "robots.txt unreachable", f"it answers {answer}, and nothing may be fetched until it can be read"
