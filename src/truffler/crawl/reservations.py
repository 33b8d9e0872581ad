"""Decides which sites a run asks for their tdmrep.json, without passing its budget.

Few sites have the file, and it matters only for kept pages. So it is asked for as the run ends, with the requests
that are left. One request is set aside beforehand for a site that reserves uses in robots.txt, or gives many finds.
"""

from collections import Counter

from truffler.crawl.budget import Budget
from truffler.frontier.hosts import Hosts
from truffler.ingest.reservations import SiteReservations
from truffler.store.store import Store
from truffler.web import urls
from truffler.web.fetcher import Fetcher

_MANY_FINDS = 50


class ReservationChecks:
    def __init__(self, store: Store, hosts: Hosts, budget: Budget, *, may_ask: bool) -> None:
        self._may_ask = may_ask
        self._database = store.database
        self._sites = SiteReservations(store, hosts)
        self._budget = budget
        self._finds_wanted: dict[str, int] = {}
        """By each origin that has given a page: the finds after which a request is set aside for it."""
        self._finds: Counter[str] = Counter()
        self._charged: list[str] = []

    def note_page(self, url: str, is_kept: bool) -> None:
        if (origin := urls.origin(url)) not in self._finds_wanted:
            self._finds_wanted[origin] = 1 if self._sites.read_robots(origin) else _MANY_FINDS
        self._finds[origin] += is_kept
        is_worth_it = is_kept and self._finds[origin] == self._finds_wanted[origin] and self._budget.limit
        if is_worth_it and not self._budget.exhausted() and self._is_due(origin):
            self._budget.requests += 1
            self._charged.append(origin)

    async def finish(self, fetcher: Fetcher) -> None:
        """Those that were not set aside are, like robots.txt, in no count, but they too stay within the budget."""
        query = "select url from documents where kept and address not null and checked_at >= ?"
        kept = Counter(map(urls.origin, self._database.column(query, self._budget.started_at)))
        for origin in kept.keys() - self._finds_wanted.keys():  # All of its pages were unchanged.
            self._sites.read_robots(origin)
        due = [origin for origin, _ in kept.most_common() if self._is_due(origin)]
        room = max(0, self._budget.limit - self._budget.requests) if self._budget.limit else None
        await self._sites.read_tdmrep([*self._charged, *due[:room]], fetcher)

    def _is_due(self, origin: str) -> bool:
        return self._may_ask and origin not in self._charged and self._sites.is_due(origin)
