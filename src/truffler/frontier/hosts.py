"""A crawl's hosts: politeness, with how many requests each may have at once, and backing off when it fails."""

import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.store.database import Database
from truffler.store.urls import SETTLED, HostTable
from truffler.types.outcome import Failed, Outcome
from truffler.web.politeness import Host, Politeness
from truffler.web.robots import Robots

log = logging.getLogger(__name__)

SLOW_SECONDS = 2.0
"""A request that takes longer than this is no longer waited for before others are made."""

_WITHOUT_DELAY = 16  # requests at a time to one host; with a delay it is one
# A host that answers this quickly is idle while its pages wait to be read, and may have twice as many leased. That
# waits until it is well known, since each lease may be one more request into a trap that is not yet recognised.
_QUICK_SECONDS, _WELL_KNOWN = 0.05, 400
_FAILURES_IN_A_ROW = 3
_MAX_PAUSE = 3600.0
_LONG_PAUSE = 45.0


def is_permanent(outcome: Outcome) -> bool:
    """Whether a robots.txt that could not be read will be no better soon."""
    return not isinstance(outcome, Failed) or not (outcome.transient or outcome.status)


class Hosts(Politeness):
    """Stores each host's requests, pauses and problems, so that they hold in the next run."""

    def __init__(self, database: Database, delay: float) -> None:
        super().__init__(delay)
        self._database = database
        self._table = HostTable(database)
        self._charged: dict[int, int] = {}
        self._is_full = np.zeros(len(self.free_at), bool)
        for _, name, requests, resting_until, problem in database.execute("select * from hosts order by id"):
            host = self._register(name)
            host.requests, host.problem = requests, problem
            self.pause(host, resting_until - time.time())
        query = "select host, count(*) from addresses where attempts and state = 'read' group by host"
        for id, recoveries in database.execute(query):
            self._all[id].recoveries = recoveries

    def ids_of(self, urls: Iterable[str]) -> list[int]:
        """The id of each URL's host. New hosts are added."""
        names, ids = [url.split("/", 3)[2] for url in urls], self._ids
        return [ids[name] if name in ids else self._insert(name) for name in names]

    def are_ready(self, ids: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(self.are_free(ids) & ~self._is_full[ids])

    def is_ready(self, id: int) -> bool:
        return not self._is_full.item(id) and self.seconds_until_free(self._all[id]) <= 0

    def are_ready_soon(self, ids: NDArray[Any]) -> NDArray[np.bool_]:
        """Which hosts are ready, or will be within the delay and `SLOW_SECONDS`, and so are worth waiting for."""
        wait = self.free_at[ids] - time.monotonic()
        return np.asarray((wait < SLOW_SECONDS + self.delay) & ~(self._is_full[ids] & (wait < -SLOW_SECONDS)))

    def is_given_up(self, host: Host, running_for: float) -> bool:
        """Whether a crawl that has nothing else to do should end rather than wait. A long crawl waits longer."""
        patience = max(10.0 if host.has_answered else 3.0, running_for / 10) if host.outages else _MAX_PAUSE
        return bool(self.free_at[host.id] - time.monotonic() > patience)

    def has_given_pages(self, host: Host) -> bool:
        """Whether a page or a redirect had come from it when this was first asked in the run."""
        return host.id in self._with_pages

    def reclassify_unknown_host(self, host: Host, outcome: Outcome) -> Outcome:
        """Makes "unknown host" transient for a name that was found before: macOS and Windows say it when offline."""
        is_unknown = isinstance(outcome, Failed) and outcome.reason == "unknown host"
        if isinstance(outcome, Failed) and is_unknown and (host.has_answered or self.has_given_pages(host)):
            detail = f"The name of {host.name} was found before, and is not now. Check your connection."
            return replace(outcome, detail=detail, transient=True)
        return outcome

    @cached_property
    def _with_pages(self) -> set[int]:
        query = f"select distinct host from addresses where {SETTLED} and state in ('read', 'redirected')"
        return set(self._database.column(query))

    def start(self, host: Host) -> None:
        """A request to the host has been leased."""
        host.active += 1
        self.sending(host)
        self._update_slots(host)

    def abandon(self, host: Host) -> None:
        """Ends a request whose fate is unknown."""
        host.active -= 1
        self._update_slots(host)

    def charge(self, host: Host) -> None:
        """Counts a request toward the host's limit. `save_charges` stores the counts."""
        host.requests += 1
        self._charged[host.id] = host.requests

    def save_charges(self) -> None:
        charged, self._charged = self._charged, {}
        self._table.set_requests(charged)

    def finish(self, host: Host, outcome: Outcome, seconds: float, *, is_retry: bool) -> None:
        """A request has ended. A host that keeps failing is paused, for longer each time."""
        host.active -= 1
        host.latency += (seconds - host.latency) / 4
        if isinstance(outcome, Failed) and outcome.transient:
            self._store_retry_after(host, outcome)
            host.failures += not is_retry
            if not is_retry and host.failures % _FAILURES_IN_A_ROW == 0:
                # Its robots.txt tells, at no cost to the budget, whether the host is down or only some pages are.
                host.robots.clear()
                self.pause(host, min(0.25 * 2 ** (host.failures // _FAILURES_IN_A_ROW), 8))
        else:
            host.failures = 0
            host.recoveries += is_retry and not isinstance(outcome, Failed)
        self._update_slots(host)

    def start_robots_request(self, host: Host) -> None:
        host.is_asked_for_robots = True
        self.sending(host)
        self._update_slots(host)

    def reached(self, host: Host, origin: str, robots: Robots) -> None:
        """The host's robots.txt has been read."""
        self.set_robots(host, origin, robots)
        self._end_robots_request(host, None)

    def not_reached(self, host: Host, outcome: Outcome, problem: str) -> None:
        """The host's robots.txt could not be read: backs off exponentially."""
        self.note_outage(host, outcome)
        self.pause(host, _MAX_PAUSE if is_permanent(outcome) else min(0.25 * 2 ** min(host.outages, 20), _MAX_PAUSE))
        self._store_retry_after(host, outcome)
        self._end_robots_request(host, problem)

    def _end_robots_request(self, host: Host, problem: str | None) -> None:
        host.is_asked_for_robots = False
        if problem != host.problem:
            host.problem = problem
            self._table.set_problem(host.id, problem)
        # The first request also had to connect, so only its end tells when it had surely arrived.
        self.sending(host)
        self._update_slots(host)

    def _store_retry_after(self, host: Host, outcome: Outcome) -> None:
        if isinstance(outcome, Failed) and outcome.retry_after:
            self._table.set_resting_until(host.id, time.time() + outcome.retry_after)
            if outcome.retry_after >= _LONG_PAUSE:
                log.warning(
                    "%s asks to be left alone for %.0f minutes, and will be.", host.name, outcome.retry_after / 60
                )

    def _update_slots(self, host: Host) -> None:
        is_struggling = host.penalty or host.failures >= _FAILURES_IN_A_ROW or host.latency > SLOW_SECONDS
        most = _WITHOUT_DELAY * (2 if host.latency < _QUICK_SECONDS and host.requests > _WELL_KNOWN else 1)
        slots = 1 if self.delay or host.crawl_delay or is_struggling else most
        self._is_full[host.id] = host.is_asked_for_robots or host.active >= slots

    def _insert(self, name: str) -> int:
        self._table.add(len(self), name)
        return self._register(name).id

    def _grow(self, more: int) -> None:
        super()._grow(more)
        self._is_full = np.pad(self._is_full, (0, more))
