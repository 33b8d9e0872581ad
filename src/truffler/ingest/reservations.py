"""What a site reserves for many pages at once, in robots.txt and tdmrep.json.

No page's archived reply shows these rules, so they are stored by origin. They are applied to a document whenever it
is written, and to those stored before whenever they change.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from truffler.store.store import Store
from truffler.types import clock
from truffler.types.outcome import Failed, Fetched
from truffler.types.reading import Reading
from truffler.types.task import Task
from truffler.web import reservations, urls
from truffler.web.fetcher import Fetcher
from truffler.web.politeness import Politeness

_FRESH_SECONDS = 86400
_LONGEST_WAIT, _LONGEST_REQUEST = 15.0, 10.0
_AT_ONCE = 64
_DIRECTIVES = frozenset({"noarchive", "nosnippet", "noai", "noimageai", reservations.TDM})
_KINDS = ("usage", "signal", "tdmrep")


def reservations_of(store: Store, reading: Reading, url: str) -> list[str]:
    """What a page reserves, and what its site reserves for it."""
    own = {name for name in reading.robots if name in _DIRECTIVES or "=" in name}
    return sorted(own | _reserved_by_site(store, url))


def _reserved_by_site(store: Store, url: str) -> set[str]:
    known = store.database.settings.site_reservations[urls.origin(url)] if url.startswith("http") else {}
    return {use for kind in _KINDS if kind in known for use in reservations.reserved_by(known[kind], url)}


class SiteReservations:
    """Learns the rules of the origins whose robots.txt `politeness` has read."""

    def __init__(self, store: Store, politeness: Politeness) -> None:
        self._store = store
        self._stored = store.database.settings.site_reservations
        self._politeness = politeness

    def read_robots(self, origin: str) -> bool:
        """Takes the rules in the origin's robots.txt. True if it has any."""
        robots = self._politeness.robots_of(self._politeness.host_of(f"{origin}/"), origin)
        if robots and (robots.usage or self._stored[origin]):
            lines = {kind: [value for name, value in robots.usage if name == kind] for kind in ("usage", "signal")}
            self._update(origin, {kind: reservations.robots_rules(values) for kind, values in lines.items()})
        return bool(robots and robots.usage)

    def is_due(self, origin: str) -> bool:
        """Whether tdmrep.json may be asked for, and has not been within a day."""
        robots = self._politeness.robots_of(self._politeness.host_of(f"{origin}/"), origin)
        asked_at = self._stored[origin].get("asked_at")
        is_fresh = asked_at and clock.seconds_between(asked_at, clock.now()) < _FRESH_SECONDS
        return bool(robots and not is_fresh and robots.allows(origin + reservations.TDMREP_PATH))

    async def read_tdmrep(self, origins: Iterable[str], fetcher: Fetcher) -> None:
        """Makes at most one request to each origin, at its turn. A host that is resting is left for another run."""
        places = asyncio.Semaphore(_AT_ONCE)

        async def read(origin: str) -> None:
            async with places:
                with suppress(TimeoutError):
                    await self._read_tdmrep(origin, fetcher)

        await asyncio.gather(*map(read, origins))

    async def _read_tdmrep(self, origin: str, fetcher: Fetcher) -> None:
        url, deadline = origin + reservations.TDMREP_PATH, time.monotonic() + _LONGEST_WAIT
        host = self._politeness.host_of(url)
        while (wait := self._politeness.seconds_until_free(host)) > 0:
            if time.monotonic() + wait > deadline:
                return
            await asyncio.sleep(wait)
        self._politeness.sending(host)
        outcome = await asyncio.wait_for(fetcher.fetch(Task(url)), _LONGEST_REQUEST)
        self._politeness.answered(host, outcome)
        if not (isinstance(outcome, Failed) and outcome.transient):
            rules = reservations.tdmrep_rules(outcome) if isinstance(outcome, Fetched) else []
            self._update(origin, {"tdmrep": rules, "asked_at": clock.now()})

    def _update(self, origin: str, changes: dict[str, Any]) -> None:
        store = self._store
        with store.database.transaction():
            before = self._stored[origin]
            self._stored[origin] = before | changes
            if any(self._stored[origin].get(kind, []) != before.get(kind, []) for kind in _KINDS):
                query = "select id, url from documents where url >= ?1 || '/' and url < ?1 || '0'"
                for id, url in store.database.execute(query, origin).fetchall():
                    store.documents.add_reservations(id, _reserved_by_site(store, url))
