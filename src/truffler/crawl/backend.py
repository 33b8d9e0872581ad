"""Where a run fetches and parses. `wiring.py` chooses the backend, and the crawl knows it only by this protocol."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from truffler.crawl.budget import Budget
from truffler.crawl.runner import LocalRunner, Runner
from truffler.discovery.views import FrontierView
from truffler.ingest.parse import PageParser
from truffler.store.store import Store
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.web import browser
from truffler.web.fetcher import Fetcher
from truffler.web.settings import FetchSettings
from truffler.workers.pool import ProcessPool, WorkerPool


@dataclass(frozen=True, slots=True)
class RunnerInputs:
    """What a backend builds its runner from."""

    policy: Policy
    fetcher: Fetcher
    parser: PageParser
    pool: WorkerPool
    """The backend's own `crawl_pool`."""
    prefetched: dict[str, Fetched]
    """Pages that were fetched before the crawl began, such as the user's examples."""
    store: Store
    frontier: FrontierView
    budget: Budget


class Backend(Protocol):
    """The factory of a run's worker pool and runner."""

    @property
    def listens(self) -> bool:
        """Whether work also comes from outside, so that the run needs no seed and only a limit ends it."""

    def missing_browser(self) -> str | None:
        """Why pages cannot be rendered, if they cannot."""

    def parsing_pool(self, parser: PageParser) -> WorkerPool:
        """A pool for a job that needs no runner, such as `add`."""

    def crawl_pool(self, parser: PageParser, policy: Policy, settings: FetchSettings) -> WorkerPool: ...

    def runner(self, inputs: RunnerInputs) -> AbstractAsyncContextManager[Runner]:
        """The runner, which stays open while the crawl's loop runs."""


@dataclass(frozen=True, slots=True)
class LocalBackend:
    """Fetches in this process, and parses in a pool of `workers` processes."""

    workers: int | None = None
    listens = False

    def missing_browser(self) -> str | None:
        return browser.unavailable()

    def parsing_pool(self, parser: PageParser) -> WorkerPool:
        return ProcessPool.of(parser, self.workers)

    def crawl_pool(self, parser: PageParser, policy: Policy, settings: FetchSettings) -> WorkerPool:
        return self.parsing_pool(parser)

    @asynccontextmanager
    async def runner(self, inputs: RunnerInputs) -> AsyncIterator[Runner]:
        yield LocalRunner(inputs.fetcher, inputs.parser, inputs.pool, inputs.prefetched, inputs.policy.concurrency)
