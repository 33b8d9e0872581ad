"""The shared state of a crawl."""

from dataclasses import dataclass

from truffler.crawl.budget import Budget
from truffler.frontier.frontier import Frontier
from truffler.frontier.hosts import Hosts
from truffler.steering.journal import FocusJournal
from truffler.store.store import Store
from truffler.types.policy import Policy
from truffler.web.fetcher import Fetcher


@dataclass(frozen=True, slots=True)
class Ground:
    """The state of a crawl, which the loop's parts and the scouts share."""

    store: Store
    policy: Policy
    budget: Budget
    hosts: Hosts
    frontier: Frontier
    journal: FocusJournal
    fetcher: Fetcher
    """For requests that are no part of the crawl proper, as to a search engine. It knows nothing of politeness."""

    @property
    def is_refresh(self) -> bool:
        return self.budget.kind == "refresh"
