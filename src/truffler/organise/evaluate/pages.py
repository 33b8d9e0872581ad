"""A collection's pages in the order of their coming, and the harvest among the first of them."""

import numpy as np

from truffler.model.evaluation import Curve
from truffler.store.database import Database

_STEPS = 5
_POINTS = 100


class Pages:
    """Requests that gave no document count too. Added documents come after the last request."""

    def __init__(self, database: Database) -> None:
        self.requests: int = database.value("select coalesce(max(request), 0) from addresses")
        rows = database.execute(
            "select d.id, a.request, kept, kept and exists (select 1 from assignments where document = d.id) "
            "from documents d left join addresses a on a.id = d.address order by d.id"
        ).fetchall()
        added = [id for id, request, *_ in rows if request is None]
        self.total = self.requests + len(added)
        self.places: dict[int, int] = {id: request for id, request, *_ in rows}
        self.places |= {id: self.requests + n for n, id in enumerate(added, 1)}
        self._kept = np.sort([request for _, request, kept, _ in rows if kept and request is not None])
        self._filed = np.sort([self.places[id] for id, *_, filed in rows if filed])

    def harvest(self, pages: int) -> float | None:
        requests = min(pages, self.requests)
        return int(np.searchsorted(self._kept, requests, "right")) / requests if requests else None

    def filed(self, pages: int) -> float | None:
        return int(np.searchsorted(self._filed, pages, "right")) / pages if len(self._filed) else None

    def curve(self) -> Curve:
        """The harvest; where nothing was crawled, the share that is filed."""
        measure, last = (self.harvest, self.requests) if self.requests else (self.filed, self.total)
        counts = np.unique(np.ceil(np.linspace(0, last, _POINTS + 1)[1:])).astype(int).tolist()
        return tuple((count, round(share, 4)) for count in counts if count and (share := measure(count)) is not None)


def round_counts(total: int) -> list[int]:
    """A few round page counts below `total`."""
    steps = (size * 10**power for power in range(1, 12) for size in (1, 2, 5))
    step = next(step for step in steps if step * (_STEPS + 1) >= total)
    return list(range(step, total, step))
