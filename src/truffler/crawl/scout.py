"""Scouts find addresses in other ways than by following links."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from truffler.crawl.budget import Budget
from truffler.crawl.frontier import Frontier
from truffler.crawl.hosts import Hosts
from truffler.crawl.learner import Learner
from truffler.crawl.runner import Visit
from truffler.model.errors import TrufflerError
from truffler.model.policy import Policy
from truffler.store.addresses import Address
from truffler.store.store import Store
from truffler.web.fetcher import Fetcher

Commit = Callable[[], None]
Job = Awaitable[Commit]
"""Work that runs beside the crawl. It writes nothing itself: it returns what to call in the next transaction."""


class NoStartError(TrufflerError):
    """A scout that was to give the crawl its first addresses has none. That ends the run for good."""


@dataclass(frozen=True, slots=True)
class Ground:
    """The state of a crawl, which the loop's parts and the scouts share."""

    store: Store
    policy: Policy
    budget: Budget
    hosts: Hosts
    frontier: Frontier
    learner: Learner
    fetcher: Fetcher
    """For requests that are no part of the crawl proper, as to a search engine. It knows nothing of politeness."""

    @property
    def is_refresh(self) -> bool:
        return self.budget.kind == "refresh"


class Scout(Protocol):
    """Each method is called inside a transaction. A scout queues addresses with `Frontier.add`."""

    def claim(self, address: Address, visit: Visit) -> bool:
        """Sees each fetched page first. True takes it: the scout then closes its address, and it is not stored."""

    def visited(self, address: Address, visit: Visit, is_kept: bool) -> None:
        """Sees each visit once it is recorded, failures too. Other pages may have been claimed since its own."""

    def plan(self, is_idle: bool) -> Iterable[Job]:
        """Called at every turn while the budget lasts. If the crawl `is_idle` and no scout acts, it ends."""
