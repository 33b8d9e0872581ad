"""The priorities of a search engine's results: their cosine to the topic, joined with what the crawl learns."""

import numpy as np
from numpy.typing import NDArray

from truffler.discovery.queue import UrlQueue
from truffler.discovery.views import BudgetView, FocusView
from truffler.frontier.arrays import Ids
from truffler.frontier.frontier import URGENT
from truffler.store.database import Database
from truffler.store.journal import unpack

# A logistic fit to which results were on the topic, over crawls of encyclopedia topics other than the benchmark's.
_LEARNED, _COSINE, _BASE = 0.55, 4.3, -0.7
_WORTH_STORING = 0.01


class ResultPriorities:
    def __init__(self, queue: UrlQueue, database: Database, topic: str, focus: FocusView, budget: BudgetView) -> None:
        self._queue = queue
        self._focus = focus
        self._budget = budget
        self._cosines: dict[int, float] = {}
        self._due = 0
        query = "select results, cosines from engine_searches where topic = ? order by id"
        for ids, cosines in database.execute(query, topic):
            self.add(unpack(ids), np.frombuffer(cosines, "<f4"))

    def add(self, ids: Ids, cosines: NDArray[np.float32]) -> None:
        self._cosines.update(zip(ids.tolist(), cosines.tolist(), strict=True))
        self._due = 0

    def update(self) -> None:
        """Near free unless there are new results or the crawl has moved on."""
        frontier, done = self._queue.view, self._budget.request_number
        if done < self._due:
            return
        self._due = done + 1 + done // 50
        ids = frontier.queued(np.fromiter(self._cosines, np.int64))
        ids = ids[~(frontier.pins_of(ids) >= URGENT)]
        if not len(ids):
            return
        learned = self._focus.priorities(ids).clip(1e-4, 1 - 1e-4)
        cosines = np.array([self._cosines[id] for id in ids.tolist()])
        chances = 1 / (1 + np.exp(-(_LEARNED * np.log(learned / (1 - learned)) + _COSINE * cosines + _BASE)))
        for at in np.flatnonzero(~(np.abs(chances - frontier.pins_of(ids)) < _WORTH_STORING)):
            self._queue.pin(int(ids[at]), float(chances[at]))
