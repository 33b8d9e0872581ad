"""Politeness: what robots.txt allows, and when each host may next be asked.

Everything that requests pages or calls an API keeps its pace here. `PoliteFetcher` and `ApiClient` wait for their
turn, and a crawl's scheduler asks which hosts are ready.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.types.errors import UnreadableError
from truffler.types.outcome import Cookies, Failed, Outcome, Skipped
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.domains import registrable_domain
from truffler.web.robots import Robots, fetch_robots

FORBIDDEN = "forbidden by robots.txt"

_ROBOTS_SECONDS = 24 * 3600  # RFC 9309, 2.4
_MAX_COOKIES = 50


@dataclass(slots=True)
class Host:
    """A host name with its port, and how it has been answering."""

    id: int
    name: str
    site: int
    """The same for the hosts of one registrable domain and port, which share the delay."""
    robots: dict[str, tuple[Robots, float]] = field(default_factory=dict)
    """By origin, each with the time at which it expires."""
    cookies: dict[str, str] = field(default_factory=dict)
    crawl_delay: float = 0.0
    penalty: float = 0.0
    """A delay of our own, which grows when the host says that we are too quick."""
    outages: int = 0
    """Times in a row that its robots.txt could not be read."""
    has_answered: bool = False

    # The rest is kept only in a crawl.
    requests: int = 0
    active: int = 0
    latency: float = 0.0
    failures: int = 0
    """Transient ones in a row."""
    recoveries: int = 0
    """URLs that failed and later came."""
    problem: str | None = None
    is_asked_for_robots: bool = False


class RobotsUnreachableError(UnreadableError):
    """A robots.txt could not be read, so nothing may be fetched from its origin."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(*why_unreachable(outcome))
        self.is_transient = isinstance(outcome, Failed) and outcome.transient
        self.asks_for_pause = isinstance(outcome, Failed) and bool(outcome.retry_after)


class Politeness:
    """`delay` lies between any two requests to one site. Crawl-delay and Retry-After hold for the host that asks."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self._all: list[Host] = []
        self._ids: dict[str, int] = {}
        self._site_ids: dict[str, int] = {}
        self.free_at = np.zeros(64)
        """By host id, the monotonic time from which the host itself allows the next request."""
        self._sites = np.zeros(64, np.int64)
        self._site_free_at = np.zeros(64)

    def __getitem__(self, id: int) -> Host:
        return self._all[id]

    def __len__(self) -> int:
        return len(self._all)

    def host_of(self, url: str) -> Host:
        name = url.split("/", 3)[2]
        return self._all[self._ids[name]] if name in self._ids else self._register(name)

    def seconds_until_free(self, host: Host) -> float:
        return float(max(self.free_at.item(host.id), self._site_free_at.item(host.site)) - time.monotonic())

    def are_free(self, ids: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(np.maximum(self.free_at[ids], self._site_free_at[self._sites[ids]]) <= time.monotonic())

    async def wait_for(self, host: Host) -> None:
        await asyncio.sleep(self.seconds_until_free(host))

    def sending(self, host: Host, at: float | None = None) -> None:
        """Starts the delays from a request that leaves now, or that left by the monotonic time `at`."""
        at = time.monotonic() if at is None else at
        # The little extra makes up for jitter between here and the server.
        own = 1.01 * max(self.delay, host.crawl_delay, host.penalty)
        self.free_at[host.id] = max(self.free_at.item(host.id), at + own)
        if self.delay:
            self._site_free_at[host.site] = max(self._site_free_at.item(host.site), at + 1.01 * self.delay)

    def answered(self, host: Host, outcome: Outcome) -> None:
        """Obeys Retry-After and 429, and speeds up again as the host recovers."""
        if isinstance(outcome, Failed) and (outcome.retry_after or outcome.status == 429):
            host.penalty = min(max(2 * host.penalty, 1.5 * self.delay, 0.1), 60)
            self.pause(host, outcome.retry_after or max(1.0, host.penalty))
        elif host.penalty and not (isinstance(outcome, Failed) and outcome.transient):
            host.penalty = 0.8 * host.penalty if host.penalty > 0.05 else 0

    def pause(self, host: Host, seconds: float) -> None:
        self.free_at[host.id] = max(self.free_at.item(host.id), time.monotonic() + seconds)

    def keep_cookies(self, host: Host, cookies: Cookies) -> bool:
        """Whether any of them is new or changed."""
        news = {name: value for name, value in cookies if host.cookies.get(name) != value}
        host.cookies = dict([*(host.cookies | news).items()][-_MAX_COOKIES:])
        return bool(news)

    def robots_of(self, host: Host, origin: str) -> Robots | None:
        """None if robots.txt has to be asked for first."""
        robots, expires = host.robots.get(origin, (None, 0.0))
        return robots if expires > time.monotonic() else None

    def set_robots(self, host: Host, origin: str, robots: Robots) -> None:
        host.robots[origin] = robots, time.monotonic() + _ROBOTS_SECONDS
        host.crawl_delay = max(each.delay or 0 for each, _ in host.robots.values())
        host.outages, host.has_answered = 0, True

    def note_outage(self, host: Host, outcome: Outcome) -> None:
        """The host's robots.txt could not be read."""
        host.outages += 1
        self.answered(host, outcome)
        self.sending(host)

    async def allows(self, url: str, fetch: Callable[[Task], Awaitable[Outcome]]) -> bool:
        """Whether robots.txt allows `url`. It is fetched if need be. Raises RobotsUnreachableError."""
        host, origin = self.host_of(url), urls.origin(url)
        if (robots := self.robots_of(host, origin)) is None:
            outcome = await fetch_robots(fetch, Task(f"{origin}/robots.txt"))
            if (robots := Robots.from_outcome(outcome)) is None:
                self.note_outage(host, outcome)
                raise RobotsUnreachableError(outcome)
            self.set_robots(host, origin, robots)
            self.pause(host, host.crawl_delay)
        return robots.allows(url)

    def _register(self, name: str) -> Host:
        # With no delay to share, the Public Suffix List need not be loaded.
        site = self._site_ids.setdefault(registrable_domain(name) if self.delay else name, len(self._site_ids))
        self._all.append(host := Host(len(self._all), name, site))
        self._ids[name] = host.id
        if host.id == len(self.free_at):
            self._grow(host.id)
        self._sites[host.id] = site
        return host

    def _grow(self, more: int) -> None:
        self.free_at = np.pad(self.free_at, (0, more))
        self._sites = np.pad(self._sites, (0, more))
        self._site_free_at = np.pad(self._site_free_at, (0, more))


def why_unreachable(outcome: Outcome) -> tuple[str, str]:
    """The reason and the detail for a host whose robots.txt could not be read."""
    if isinstance(outcome, Skipped) or (isinstance(outcome, Failed) and outcome.status is None):
        return outcome.reason, outcome.detail
    answer = outcome.reason if isinstance(outcome, Failed) else "something unreadable"
    return "robots.txt unreachable", f"it answers {answer}, and nothing may be fetched until it can be read"
