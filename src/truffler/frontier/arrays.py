"""What a crawl asks of every address at every turn, as arrays by id that mirror the table `addresses`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.frontier.url_filter import DEAD_END, NO_SITEMAP, TOO_DEEP
from truffler.store.database import Database
from truffler.types.reading import NOFOLLOW

Ids = NDArray[np.int64]

OTHER, QUEUED, REVIVABLE, ASIDE = range(4)
UNREACHED = 2**30
"""An address refused for the way in which it was reached counts as this deep, so that any other way is better."""

_BAD_WAYS = (NOFOLLOW, DEAD_END, NO_SITEMAP)
_ROW = [("states", "i1"), ("hosts", "i4"), ("depths", "i4"), ("pins", "f4")]


class FrontierArrays:
    def __init__(self) -> None:
        self.states, self.hosts, self.depths, self.pins = (np.zeros(0, kind) for _, kind in _ROW)
        self.touched: list[Ids] = []
        """Addresses that were queued, or linked to again, since the shortlist last looked."""

    def load(self, database: Database) -> None:
        rows = database.execute("select state, reason, host, depth, pinned from addresses order by id")
        stored = np.fromiter((_row(*row) for row in rows), _ROW)
        self.reserve(len(stored))
        for (name, _), column in zip(_ROW, self._columns(), strict=True):
            column[: len(stored)] = stored[name]

    def reserve(self, size: int) -> None:
        if size > len(self.states):
            room = (0, size + size // 2 - len(self.states))
            self.states, self.hosts, self.depths, self.pins = (np.pad(column, room) for column in self._columns())

    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.states, self.hosts, self.depths, self.pins


def code_of(state: str, reason: str | None) -> int:
    return QUEUED if state == "queued" else REVIVABLE if reason in _BAD_WAYS or reason == TOO_DEEP else OTHER


def reach_of(reason: str | None, depth: int) -> int:
    return UNREACHED if reason in _BAD_WAYS else depth


def _row(state: str, reason: str | None, host: int, depth: int, pinned: float | None) -> tuple[int, int, int, float]:
    return code_of(state, reason), host, reach_of(reason, depth), np.nan if pinned is None else pinned
