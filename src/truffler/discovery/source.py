"""Scouts find addresses in other ways than by following links."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from truffler.crawl.budget import Budget
from truffler.frontier.frontier import Frontier
from truffler.frontier.politeness import Hosts
from truffler.ingest.visit import Visit
from truffler.steering.journal import FocusJournal
from truffler.store.store import Store
from truffler.store.urls import UrlRecord
from truffler.types.errors import TrufflerError
from truffler.types.policy import Policy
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
    journal: FocusJournal
    fetcher: Fetcher
    """For requests that are no part of the crawl proper, as to a search engine. It knows nothing of politeness."""

    @property
    def is_refresh(self) -> bool:
        return self.budget.kind == "refresh"


class UrlSource(Protocol):
    """Each method is called inside a transaction. A scout queues addresses with `Frontier.add`."""

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        """Sees each fetched page first. True takes it: the scout then closes its address, and it is not stored."""

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        """Sees each visit once it is recorded, failures too. Other pages may have been claimed since its own."""

    def plan(self, is_idle: bool) -> Iterable[Job]:
        """Called at every turn while the budget lasts. If the crawl `is_idle` and no scout acts, it ends."""
