"""Pages that a device judged off the topic, and of which home has only the opening and some links."""

from collections.abc import Iterable

import numpy as np

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.discovery.views import BudgetView, FocusView
from truffler.ingest.visit import Visit
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types.job import Job
from truffler.types.outcome import Fetched
from truffler.types.remote import PREFILTERED_REASON


class RejectedPages(UrlSource):
    """Feeds such pages to the focus and stores none. One that later scores as on the topic is queued again."""

    def __init__(self, queue: UrlQueue, database: Database, focus: FocusView, budget: BudgetView) -> None:
        self._queue = queue
        self._focus = focus
        self._budget = budget
        self._ids = set(database.column("select id from addresses where reason = ?", PREFILTERED_REASON))
        self._review_at = 0
        self._has_new_evidence = bool(self._ids)

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        conversion = visit.outcome.conversion if isinstance(visit.outcome, Fetched) else None
        if not (conversion and conversion.is_partial and visit.parsed):
            return False
        self._queue.enqueue_outlinks(address, visit.parsed, is_evidence=True)
        detail = f'{conversion.converter} sent only the opening of "{visit.parsed.reading.title[:200]}"'
        self._queue.close(address.id, "skipped", PREFILTERED_REASON, detail, document=None)
        self._ids.add(address.id)
        return True

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        self._has_new_evidence = True

    def plan(self, is_idle: bool) -> Iterable[Job]:
        number = self._budget.request_number
        if self._ids and self._has_new_evidence and (is_idle or number >= self._review_at):
            self._review_at, self._has_new_evidence = number + max(32, number // 8), False
            ids, focus = np.array(sorted(self._ids)), self._focus
            scores = focus.scores(ids)
            for id, score in zip(ids.tolist(), scores.tolist(), strict=True):
                if (
                    score >= focus.threshold
                    and (address := self._queue.view.addresses.get(id)).reason == PREFILTERED_REASON
                ):
                    self._ids.remove(id)
                    self._queue.reopen(id, address.via)
                    self._queue.pin(id, score)
        return ()
