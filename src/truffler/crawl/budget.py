"""One run's allowance of requests, time, storage and judge calls. An interrupted run gets what is left of it."""

import math
import time
from collections.abc import Sequence

from truffler.ingest.parse import ParsedPage
from truffler.store.runs import RunKind, Runs
from truffler.store.store import Store
from truffler.types.crawl import Stop
from truffler.types.policy import Policy


class Budget:
    def __init__(self, store: Store, kind: RunKind, topic: str, policy: Policy, seeds: Sequence[str]) -> None:
        self._store = store
        self._database = database = store.database
        self._policy = policy
        self.is_refresh = kind == "refresh"
        self._runs = Runs(database)
        run, self.is_resumed = self._runs.begin(kind, topic, policy, seeds)
        self._kind = kind
        if not self.is_resumed:
            del database.settings.judge_calls[kind]
        self._id = run.id
        self.started_at = run.started_at
        self.first_address = run.first_address
        self.requests = run.requests
        self._earlier_requests = self._runs.requests() - run.requests
        self._began = time.monotonic() - run.seconds
        self._is_full = False
        self._unstored = 0  # by the pages of this turn
        if policy.max_storage is not None:
            self._others = sum(path.stat().st_size for path in store.folder.glob("index/**/*") if path.is_file())
            self._others += _FINISHING_BYTES * database.value(
                "select count(*) from documents where kept and not finished"
            )

    @property
    def limit(self) -> int | None:
        return self._policy.max_pages

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def request_number(self) -> int:
        """The place of the latest request among all those of the collection."""
        return self._earlier_requests + self.requests

    @property
    def judge_calls(self) -> int:
        return self._database.settings.judge_calls[self._kind]

    def charge_judge_call(self) -> None:
        self._database.settings.judge_calls[self._kind] += 1

    def share_spent(self) -> float:
        """From 0 to 1. A run with no limit on its requests is taken to be half done after a few hundred."""
        by_requests = self.requests / (self.limit or self.requests + 300)
        return min(max(by_requests, self.seconds / (self._policy.max_time or math.inf)), 1.0)

    def finds(self) -> int:
        """The kept documents that this run has brought."""
        return self._store.documents.finds_since(self.started_at)

    def exhausted(self) -> Stop | None:
        if self._is_full:
            return "max storage"
        if self._policy.max_time is not None and self.seconds >= self._policy.max_time:
            return "max time"
        return "max pages" if self.limit is not None and self.requests >= self.limit else None

    def has_room_for(self, parsed: ParsedPage) -> bool:
        """Whether the folder will be within its limit once this page is stored, finished and indexed."""
        if self._policy.max_storage is None:
            return True
        text = len(parsed.reading.text.encode(errors="replace"))
        stored = self._store.archive.size() + self._database.value(
            "select page_count * page_size from pragma_page_count, pragma_page_size"
        )
        now = (
            len(parsed.record) + 2 * text + sum(2 * len(url) + len(anchor) + 100 for _, url, anchor, _ in parsed.links)
        )
        later = 3 * text + _FINISHING_BYTES
        self._others += later
        self._unstored += now
        self._is_full |= stored + self._others + self._unstored + _SLACK_BYTES > self._policy.max_storage
        return not self._is_full

    def save(self, stopped: Stop | None = None) -> None:
        self._unstored = 0
        self._runs.save(self._id, self.requests, self.seconds, stopped)


_FINISHING_BYTES = 3000  # a vector, keyphrases and index entries
_SLACK_BYTES = 100_000  # SQLite grows by whole pages, and an index starts with a few files
