"""The coordinator's side of the focus: gathers evidence, judges pages and ranks addresses."""

import numpy as np
from numpy.typing import NDArray

from truffler.focus.lens import Lens
from truffler.focus.lessons import Lessons, Understanding
from truffler.focus.sight import Sight
from truffler.model.signal import Signal

Ids = NDArray[np.integer]


class Focus:
    def __init__(self, lens: Lens, threshold: float | None = None, lessons: Lessons | None = None) -> None:
        self.threshold = 0.5 if threshold is None else threshold
        self._lens = lens
        self._pages: dict[int, float] = {}
        self._marks: dict[int, float] = {}
        self._links: dict[int, float] = {}

    def observe(self, page: int, site: int, sight: Sight, links: Ids, link_sites: Ids) -> None:
        self._pages[page] = sight.page
        self.suggest(sight, links, link_sites)

    def suggest(self, sight: Sight, links: Ids, link_sites: Ids) -> None:
        for link, fit in zip(links.tolist(), sight.links.tolist(), strict=True):
            self._links[link] = max(self._links.get(link, 0.0), 0.7 * fit + 0.3 * sight.page)

    def redirect(self, source: int, target: int, site: int) -> None:
        self._links[target] = max(self._links.get(target, 0.0), self._links.get(source, 0.0))

    def miss(self, address: int) -> None:
        self._links[address] = 0.0

    def mark(self, page: int, keep: bool | None) -> None:
        if keep is None:
            self._marks.pop(page, None)
        else:
            self._marks[page] = float(keep)

    def priorities(self, ids: Ids) -> NDArray[np.float32]:
        return np.array([self._links.get(n, 0.0) for n in ids.tolist()], np.float32)

    def scores(self, pages: Ids) -> NDArray[np.float32]:
        return np.array([self._marks.get(n, self._pages.get(n, 0.0)) for n in pages.tolist()], np.float32)

    def explain_link(self, address: int) -> list[Signal]:
        return [Signal("the best link to it", self._links.get(address, 0.0))]

    def explain_page(self, page: int) -> list[Signal]:
        return [Signal("its text", float(self.scores(np.array([page]))[0]))]

    def doubtful(self, n: int) -> list[int]:
        return sorted(self._pages.keys() - self._marks, key=lambda page: abs(self._pages[page] - self.threshold))[:n]

    def remaining(self, queued: Ids) -> float:
        return float((self.priorities(queued) >= self.threshold).sum())

    def dried_up(self, queued: Ids) -> bool:
        recent = list(self._pages.values())[-300:]
        return len(recent) == 300 and max(recent) < self.threshold and not self.remaining(queued)

    def understanding(self) -> Understanding:
        return Understanding(self._lens.words)

    def lessons(self) -> Lessons:
        return Lessons()
