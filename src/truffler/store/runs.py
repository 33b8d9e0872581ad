"""The table `runs`, with a row for each crawl and refresh, and the lock that lets one run at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from filelock import Timeout

from truffler.store.database import Database
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.crawl import Stop
from truffler.types.errors import TrufflerError
from truffler.types.policy import Policy

RunKind = Literal["crawl", "refresh"]
CURRENT = "from runs order by stopped is null desc, coalesce(ended_at, started_at) desc, id desc"
"""The end of a query whose first row is the run that is open, or else the one that ended last."""


class Run(NamedTuple):
    id: int
    kind: RunKind
    started_at: str
    first_address: int
    """The id that the first URL found by this run gets."""
    requests: int
    seconds: float
    stopped: Stop | None
    """None while the run goes on, and after it was interrupted."""


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self, kind: RunKind | None = None) -> Run | None:
        query = f"select {', '.join(Run._fields)} from runs where kind = coalesce(?, kind) order by id desc"
        row = self._database.execute(query, kind).fetchone()
        return row and Run(*row)

    def requests(self) -> int:
        """The requests of all runs together."""
        return int(self._database.value("select total(requests) from runs"))

    def begin(self, kind: RunKind, topic: str, policy: Policy, seeds: Sequence[str]) -> tuple[Run, bool]:
        """Starts a run, or resumes the interrupted one of this kind. Also returns whether it was resumed."""
        database, last = self._database, self.latest(kind)
        if kind == "crawl":  # Resumed afterwards, a refresh would pass over all that it or the crawl had fetched.
            self.stop_interrupted("refresh")
        terms = {"topic": topic, "policy": json.dumps(policy.to_dict()), "seeds": json.dumps(list(seeds))}
        if last and last.stopped is None:
            database.update("runs", last.id, **terms)
            return last, True
        first, now = database.value("select coalesce(max(id) + 1, 0) from addresses"), clock.now()
        id = database.insert("runs", kind=kind, first_address=first, started_at=now, **terms)
        return Run(id, kind, now, first, 0, 0.0, None), False

    def save(self, id: int, requests: int, seconds: float, stopped: Stop | None) -> None:
        self._database.update("runs", id, requests=requests, seconds=seconds, stopped=stopped, ended_at=clock.now())

    def stop_interrupted(self, kind: RunKind | None = None) -> bool:
        """Ends the interrupted runs, so that the next one gets a new budget. False if there is none."""
        query = "update runs set stopped = 'stopped' where stopped is null and kind = coalesce(?, kind) returning id"
        return bool(self._database.column(query, kind))


@contextmanager
def crawl_lock(store: Store) -> Iterator[None]:
    lock = store.database.lock("crawl")
    try:
        # `status` holds the lock for an instant, to see whether it is free.
        lock.acquire(timeout=0.3)
    except Timeout:
        raise CrawlRunningError(
            f"Another crawl is running in {store.folder}. Wait for it or stop it, or give another folder with -c."
        ) from None
    try:
        yield
    finally:
        lock.release()


class CrawlRunningError(TrufflerError):
    """The job needs the frontier to itself."""
