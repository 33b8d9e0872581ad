"""Fetches each origin's robots.txt before its first page, and stores it for revalidation in later runs."""

import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from truffler.frontier.hosts import Hosts, is_permanent
from truffler.store.database import Database
from truffler.store.urls import SETTLED
from truffler.types.errors import UnreadableError
from truffler.types.job import Commit, Job
from truffler.types.outcome import Failed, Fetched, Outcome, Skipped, Unchanged
from truffler.types.task import Task
from truffler.web import content_encoding
from truffler.web.politeness import Host, why_unreachable
from truffler.web.robots import Robots

NOT_SERVED = "scheme not served"

_STORED_BYTES = 500_000
_TRIES = 3


class RobotsCache:
    """The requests run as jobs of the crawl loop, and the rules that they bring go to `Hosts`."""

    def __init__(self, database: Database, hosts: Hosts, fetch: Callable[[Task], Awaitable[Outcome]]) -> None:
        self._database = database
        self._hosts = hosts
        self._fetch = fetch
        self._refused: dict[str, tuple[str, str]] = {}
        self.asked_at: dict[int, float] = {}
        """By host id, when each request that is under way began."""

    def refusal(self, origin: str) -> tuple[str, str] | None:
        """Why nothing at all can be requested from `origin`, as when the address guard bars it."""
        return self._refused.get(origin)

    def ask(self, host: Host, origin: str) -> Job:
        self._hosts.start_robots_request(host)
        self.asked_at[host.id] = time.monotonic()
        return self._ask(
            host, origin, self._database.execute("select * from robots where origin = ?", origin).fetchone()
        )

    async def _ask(self, host: Host, origin: str, stored: sqlite3.Row | None) -> Commit:
        etag, last_modified = (stored["etag"], stored["last_modified"]) if stored else (None, None)
        outcome = await self._fetch(Task(f"{origin}/robots.txt", etag=etag, last_modified=last_modified))
        if isinstance(outcome, Unchanged) and stored:
            outcome = Fetched(f"{origin}/robots.txt", 200, (), stored["body"])
        return partial(self._record, host, origin, outcome)

    def _record(self, host: Host, origin: str, outcome: Outcome) -> None:
        del self.asked_at[host.id]
        outcome = self._hosts.reclassify_unknown_host(host, outcome)
        if isinstance(outcome, Skipped) and not outcome.requested:
            self._refuse(host, origin, outcome.reason, outcome.detail)
        elif robots := Robots.from_outcome(outcome):
            self._hosts.reached(host, origin, robots)
            self._store(origin, outcome)
        else:
            reason, detail = why_unreachable(outcome)
            problem = f"{reason} ({detail})" if detail else reason
            if self._is_scheme_unserved(host, origin, outcome):
                self._refuse(host, origin, NOT_SERVED, problem)
            else:
                self._hosts.not_reached(host, outcome, problem)

    def _refuse(self, host: Host, origin: str, reason: str, detail: str) -> None:
        self._refused[origin] = reason, detail
        self._hosts.reached(host, origin, Robots.allow_all())

    def _is_scheme_unserved(self, host: Host, origin: str, outcome: Outcome) -> bool:
        """Whether all of the host's pages have come by its other scheme, which a back-off here would hold up."""
        asks_for_rest = isinstance(outcome, Failed) and (outcome.retry_after or outcome.status == 429)
        if asks_for_rest or not host.requests or not (is_permanent(outcome) or host.outages + 1 == _TRIES):
            return False
        query = f"select distinct url like 'https:%' from addresses where {SETTLED} and state = 'read' and host = ?"
        return self._database.column(query, host.id) == [not origin.startswith("https:")]

    def _store(self, origin: str, outcome: Outcome) -> None:
        """Keeps a file that has validators, so that next time it need not be sent again."""
        if not isinstance(outcome, Fetched):
            return
        etag, last_modified = outcome.header("ETag"), outcome.header("Last-Modified")
        if (etag or last_modified) and f"{etag}{last_modified}".isascii():
            with suppress(UnreadableError):
                body = content_encoding.decode(outcome, _STORED_BYTES)
                if body.lstrip().startswith(b"<"):
                    return  # A block page, whose date would make the real file seem unchanged.
                self._database.execute(
                    "insert or replace into robots values (?, ?, ?, ?)", origin, body, etag, last_modified
                )
