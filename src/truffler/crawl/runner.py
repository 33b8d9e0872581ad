"""Who does the fetching and reading. The coordinator knows runners only by this protocol."""

import time
from dataclasses import dataclass
from typing import Protocol

from truffler.ingest.examiner import Examined, Examiner
from truffler.ingest.pool import Pool
from truffler.model.errors import UnreadableError
from truffler.model.outcome import Fetched, Outcome, Skipped
from truffler.model.task import Task
from truffler.web.fetcher import Fetcher
from truffler.web.polite import fetch_robots


@dataclass(frozen=True, slots=True)
class Visit:
    outcome: Outcome
    seconds: float
    """How long the host took."""
    examined: Examined | None = None
    """Present exactly when the outcome is `Fetched`."""


class Runner(Protocol):
    async def visit(self, task: Task) -> Visit:
        """Makes one request, and reads the reply."""

    async def robots(self, task: Task) -> Outcome:
        """Asks for a robots.txt, through its redirects."""


class LocalRunner:
    """Fetches in the coordinator's process, where it costs little and timing is exact, and reads in the pool."""

    def __init__(self, fetcher: Fetcher, examiner: Examiner, pool: Pool, at_hand: dict[str, Fetched]) -> None:
        """`at_hand` holds pages that were fetched before the crawl began, such as the user's examples."""
        self._fetcher = fetcher
        self._examiner = examiner
        self._pool = pool
        self._at_hand = at_hand

    async def visit(self, task: Task) -> Visit:
        began = time.monotonic()
        outcome = self._at_hand.pop(task.url, None) or await self._fetcher.fetch(task)
        seconds = time.monotonic() - began
        if not isinstance(outcome, Fetched):
            return Visit(outcome, seconds)
        try:
            return Visit(outcome, seconds, await self._pool.run(self._examiner.examine, outcome))
        except UnreadableError as error:
            return Visit(Skipped(error.reason, error.detail), seconds)

    async def robots(self, task: Task) -> Outcome:
        return await fetch_robots(self._fetcher, task)
