"""The columns of the table `addresses` that the scheduler reads at every turn, as arrays by URL id."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.frontier.url_filter import DEAD_END, FORMER_SEED, NO_SITEMAP, TOO_DEEP
from truffler.store.database import Database
from truffler.types.reading import NOFOLLOW

Ids = NDArray[np.int64]

CLOSED, QUEUED, REVIVABLE, DEFERRED = range(4)
UNREACHED = 2**15 - 1
"""A URL refused for the path by which it was found counts as this deep, so that any other path is better."""

_BAD_PATHS = (NOFOLLOW, DEAD_END, NO_SITEMAP, FORMER_SEED)
_ROW = [("states", "i1"), ("hosts", "u2"), ("depths", "i2"), ("pins", "f4")]


class FrontierArrays:
    """A URL's state here is one of four.

    QUEUED: the scheduler may choose it. CLOSED: it has had its turn, or is leased or held. REVIVABLE: it was refused
    for the path by which it was found, and a better path queues it. DEFERRED: it is left to a later run.
    """

    def __init__(self) -> None:
        self.states, self.hosts, self.depths, self.pins = (np.zeros(0, kind) for _, kind in _ROW)
        self.changed: list[Ids] = []
        """URLs that were queued, or linked to again, since the scheduler last looked."""

    def load(self, database: Database) -> None:
        rows = database.execute("select state, reason, host, depth, pinned from addresses order by id")
        stored = np.fromiter((_row(*row) for row in rows), [*(dict(_ROW) | {"hosts": "i4"}).items()])
        self.reserve(len(stored), int(stored["hosts"].max(initial=0)))
        for (name, _), column in zip(_ROW, self._columns(), strict=True):
            column[: len(stored)] = stored[name]

    def reserve(self, size: int, highest_host: int) -> None:
        if highest_host > np.iinfo(self.hosts.dtype).max:
            self.hosts = self.hosts.astype(np.int32)
        if size > len(self.states):
            room = (0, size + size // 32 + 64 - len(self.states))
            self.states, self.hosts, self.depths, self.pins = (np.pad(column, room) for column in self._columns())

    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self.states, self.hosts, self.depths, self.pins


def state_code(state: str, reason: str | None) -> int:
    return QUEUED if state == "queued" else REVIVABLE if reason in _BAD_PATHS or reason == TOO_DEEP else CLOSED


def effective_depth(reason: str | None, depth: int) -> int:
    """The depth in the arrays, where all beyond 32,766 are alike."""
    return UNREACHED if reason in _BAD_PATHS else min(depth, UNREACHED - 1)


def _row(state: str, reason: str | None, host: int, depth: int, pinned: float | None) -> tuple[int, int, int, float]:
    return state_code(state, reason), host, effective_depth(reason, depth), np.nan if pinned is None else pinned
