"""A collection's pages in the order in which they were fetched or added, and the harvest rate among the first n."""

from collections.abc import Container

import numpy as np

from truffler.steering.unmarked import harvested
from truffler.store.store import Store
from truffler.types.evaluation import Curve

_STEPS = 5
_POINTS = 100


class PageOrder:
    """Requests that gave no document count too. Added documents come after the last request."""

    def __init__(self, store: Store, corrected: Container[int] = ()) -> None:
        """The `corrected` documents were filed by users, so they count neither as filed nor as unfiled."""
        database = store.database
        self.requests: int = database.value("select coalesce(max(request), 0) from addresses")
        rows = database.execute(
            f"select id, (select request from addresses a where a.id = address), {harvested(store)}, "
            "kept and exists (select 1 from assignments where document = id) from documents order by id"
        ).fetchall()
        added = [id for id, request, *_ in rows if request is None]
        self.total = self.requests + len(added)
        self.places: dict[int, int] = {id: request for id, request, *_ in rows}
        self.places |= {id: self.requests + n for n, id in enumerate(added, 1)}
        self._kept = np.sort([request for _, request, kept, _ in rows if kept and request is not None])
        self._filed = np.sort([self.places[id] for id, *_, filed in rows if filed and id not in corrected])
        self._corrected = np.sort([place for id, place in self.places.items() if id in corrected])

    def harvest(self, pages: int) -> float | None:
        requests = min(pages, self.requests)
        return int(np.searchsorted(self._kept, requests, "right")) / requests if requests else None

    def filed(self, pages: int) -> float | None:
        others = pages - int(np.searchsorted(self._corrected, pages, "right"))
        return int(np.searchsorted(self._filed, pages, "right")) / others if len(self._filed) and others else None

    def curve(self) -> Curve:
        """The harvest after each number of requests. It is empty where nothing was crawled."""
        counts = np.unique(np.ceil(np.linspace(0, self.requests, _POINTS + 1)[1:])).astype(int).tolist()
        return tuple((count, round(share, 4)) for count in counts if (share := self.harvest(count)) is not None)


def round_counts(total: int) -> list[int]:
    """A few round page counts below `total`."""
    steps = (size * 10**power for power in range(1, 12) for size in (1, 2, 5))
    step = next(step for step in steps if step * (_STEPS + 1) >= total)
    return list(range(step, total, step))
