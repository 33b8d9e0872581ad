"""The backend that `--cluster` chooses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from truffler.crawl.backend import RunnerInputs
from truffler.crawl.runner import Runner
from truffler.ingest.parse import PageParser
from truffler.types.policy import Policy
from truffler.web.settings import FetchSettings
from truffler.workers.dask.pool import DaskPool, ParsingService
from truffler.workers.dask.runner import DaskRunner, FetchingService
from truffler.workers.pool import WorkerPool


@dataclass(frozen=True, slots=True)
class DaskBackend:
    """Fetches and parses on the workers of the scheduler at `address`, with `workers` processes on each."""

    address: str
    workers: int | None = None
    listens = False

    def missing_browser(self) -> None:
        """Each worker looks for its own browser."""

    def parsing_pool(self, parser: PageParser) -> WorkerPool:
        return DaskPool[ParsingService](self.address, ParsingService(parser, self.workers))

    def crawl_pool(self, parser: PageParser, policy: Policy, settings: FetchSettings) -> WorkerPool:
        return DaskPool[FetchingService](self.address, FetchingService(parser, self.workers, settings, policy))

    @asynccontextmanager
    async def runner(self, inputs: RunnerInputs) -> AsyncIterator[Runner]:
        assert isinstance(inputs.pool, DaskPool)
        yield DaskRunner(inputs.pool, inputs.policy, inputs.prefetched)
