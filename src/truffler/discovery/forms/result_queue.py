"""Lets the best results into the queue, and keeps the others back while a query promises more.

Their chances move with every page read. Holding them in memory spares rewriting thousands of priorities each time.
"""

import numpy as np

from truffler.discovery.forms.result_scorer import ResultScorer
from truffler.discovery.queue import UrlQueue
from truffler.frontier.arrays import Ids
from truffler.frontier.frontier import URGENT

_MAX_PER_HOST, _MAX_RELEASED = 16, 512
_NONE = np.empty(0, np.int64)


class ResultQueue:
    """Holds the results that were listed and are not yet requested."""

    def __init__(self, queue: UrlQueue, titles: ResultScorer) -> None:
        self._queue, self._frontier = queue, queue.view
        self._hosts = queue.view.hosts
        self._titles = titles
        self._held: Ids = _NONE
        self._released: Ids = _NONE

    @property
    def has_run_out(self) -> bool:
        return len(self._held) > 0 and len(self._frontier.queued(self._released)) == 0

    def gather(self) -> float:
        """Takes back all results that have not been requested. Returns the best chance among those within reach."""
        frontier = self._frontier
        self._held = np.union1d(self._held, frontier.queued(self._titles.ids))
        self._queue.hold(self._held)
        # Seeds and the targets of redirects wait for nothing.
        self._release(self._held[frontier.pins_of(self._held) >= URGENT])
        dropped = self._titles.prune()
        for id in (unwanted := np.intersect1d(self._held, np.array(list(dropped), np.int64))).tolist():
            self._queue.pin(id, dropped[id])
        self._release(unwanted)
        ids, chances = self._waiting()
        return float(chances[self._hosts.are_ready_soon(frontier.hosts_of(ids))].max(initial=0))

    def release(self, least: float) -> None:
        ids, chances = self._waiting()
        order = np.argsort(-chances, kind="stable")[: int((chances >= least).sum())]
        hosts = self._frontier.hosts_of(ids[order])
        firsts = [np.flatnonzero(hosts == host)[:_MAX_PER_HOST] for host in np.unique(hosts)]
        chosen = order[np.sort(np.concatenate([_NONE, *firsts]))[:_MAX_RELEASED]]
        for id, chance in zip(ids[chosen].tolist(), chances[chosen].tolist(), strict=True):
            self._queue.pin(id, round(chance, 4))
        self._released = ids[chosen]
        self._release(self._released)

    def _waiting(self) -> tuple[Ids, np.ndarray]:
        is_held = np.isin(self._titles.ids, self._held)
        return self._titles.ids[is_held], self._titles.chances[is_held]

    def _release(self, ids: Ids) -> None:
        self._queue.release(ids)
        self._held = np.setdiff1d(self._held, ids)
