"""The coordinator's side of the focus: gathers evidence, judges pages and ranks addresses.

Telling it something only stores evidence. The work is done when it is asked something: it takes in the pages read
since, and learns afresh from all of them each time the crawl has grown by a fixed share. What it learns depends on
the evidence alone, so playing back a crawl's sights restores it.
"""

from dataclasses import replace

import numpy as np

from truffler.focus import hindsight, outlook, reasons
from truffler.focus.graph import Graph
from truffler.focus.judge import Judge
from truffler.focus.lens import Lens
from truffler.focus.lessons import Lessons, Understanding
from truffler.focus.marks import most_telling
from truffler.focus.ranker import LinkRanker
from truffler.focus.sight import Sight
from truffler.focus.weights import Features, Floats, Ids, chance, log_odds
from truffler.model.signal import Signal

THRESHOLD = 0.5

_ADDRESSES_AT_ONCE = 16_384
_SAMPLED = 50_000
_SURE = 30.0


class Focus:
    def __init__(self, lens: Lens, threshold: float | None = None, lessons: Lessons | None = None) -> None:
        self.threshold = THRESHOLD if threshold is None else threshold
        self._lens = lens
        lessons = lessons or Lessons()
        self._lessons = lessons if lessons.model == lens.model else replace(lessons, direction=())
        self._graph = Graph(lens.space.width)
        self._marks: dict[int, bool] = {}
        self._misses: list[int] = []
        self._misses_counted = 0
        # Pages that were read again since the last learning, and the features behind the latest priorities.
        self._unjudged: set[int] = set()
        self._ranked: tuple[Ids, Features]
        self._packed: Floats | None = None
        self._learn()

    def observe(self, page: int, site: int, sight: Sight, links: Ids, link_sites: Ids) -> None:
        """Takes in a page that was read. `links` are the ids of the sight's links."""
        before = self._graph.pages
        self._graph.add_page(page, site, sight, links, link_sites)
        self._is_current = False
        if page in self._marks:
            self._due = 0
        elif self._graph.pages == before:
            self._due -= 1
            self._unjudged.add(page)

    def suggest(self, sight: Sight, links: Ids, link_sites: Ids) -> None:
        """Takes in links that come from no judged page."""
        self._graph.add_links(sight, links, link_sites)

    def redirect(self, source: int, target: int, site: int) -> None:
        """`target` inherits the evidence about `source`."""
        self._graph.redirect(source, target, site)
        self._ranker.inherit(source, int(self._graph.resolve(np.array([target]))[0]))
        self._is_current = False

    def miss(self, address: int) -> None:
        """The address was fetched in vain, which counts against its site and its patterns."""
        self._graph.reserve(address + 1)
        self._misses.append(address)

    def mark(self, page: int, keep: bool | None) -> None:
        """Takes the user's verdict on a page, or with None withdraws it."""
        self._graph.reserve(page + 1)
        self._marks.pop(page, None)
        if keep is not None:
            self._marks[page] = keep
        self._due, self._is_current = 0, False

    def priorities(self, ids: Ids) -> Floats:
        """About the chance that each address is on the topic or leads there."""
        self._graph.reserve(int(ids.max(initial=0)) + 1)
        self._catch_up()
        odds = np.zeros(len(ids), np.float32)
        for start in range(0, len(ids), _ADDRESSES_AT_ONCE):
            some = ids[start : start + _ADDRESSES_AT_ONCE]
            self._ranked, self._packed = (some.copy(), self._ranker.features(self._graph.resolve(some))), None
            odds[start : start + len(some)] = self._lens.weights.link.odds(self._ranked[1])
        return chance(odds)

    def scores(self, pages: Ids) -> Floats:
        """The judgement of pages, from 0 to 1. An address that was not observed gets 0.

        A page that is asked about alone, straight after its reading, is judged by its text. Any other request is
        answered in the light of the whole crawl.
        """
        graph = self._graph
        graph.reserve(int(pages.max(initial=0)) + 1)
        rows = graph.rows(pages)
        if len(pages) == 1 < graph.pages and self._is_new(int(pages[0]), int(rows[0])):
            return self._judge.by_text(rows)
        return np.append(self._all_scores(), np.float32(0))[rows]

    def scores_of_sifted(self, pages: Ids) -> Floats:
        """For observed pages that were chosen for being near the topic. Their company can only speak for them."""
        self._graph.settle()
        judge = Judge(self._graph, self._lens.weights, self._marked_rows(), is_sifted=True)
        rows = self._graph.rows(pages)
        scores, alone = judge.scores()[rows], chance(log_odds(judge.by_text(rows)) + judge.corrections(rows))
        return np.where(np.isin(pages, list(self._marks)), scores, np.maximum(scores, alone))

    def first_score(self, page: int, sight: Sight) -> float:
        """What `scores` gives for a page that has just been observed, at a fraction of the cost."""
        if self._graph.pages > 1 and self._is_new(page, self._graph.row(page)):
            return self._lens.chance_of(sight)
        return float(self.scores(np.array([page]))[0])

    def explain_link(self, address: int) -> list[Signal]:
        """The parts of the log odds behind the address's latest priority."""
        at = self._place(address)
        return reasons.signals(self._lens.weights.link, self._ranked[1], at, reasons.LINK)

    def packed_signals(self, address: int) -> bytes:
        """`explain_link` in the form that is stored. `reasons.unpack_link` reads it."""
        at = self._place(address)
        if self._packed is None:
            self._packed = reasons.pack_links(self._lens.weights.link, self._ranked[1])
        return bytes(self._packed[at].tobytes())

    def explain_page(self, page: int) -> list[Signal]:
        """The parts of the log odds behind the page's score. Empty if it was not observed."""
        self._graph.reserve(page + 1)
        rows = self._graph.rows(np.array([page]))
        if rows[0] < 0:
            return []
        if page in self._marks:
            return [Signal("your mark", _SURE if self._marks[page] else -_SURE)]
        self._all_scores()
        parts = reasons.signals(self._lens.weights.page, self._judge.features(rows), 0, reasons.PAGE)
        correction = float(self._judge.corrections(rows)[0])
        return [Signal("your marks on other pages", correction), *parts] if correction else parts

    def doubtful(self, n: int) -> list[int]:
        """The unmarked pages whose marks would teach most, best first."""
        self._all_scores()
        distances = self._judge.odds() - log_odds(np.array(self.threshold))
        marked = np.array(list(self._marked_rows()), np.intp)
        rows = most_telling(self._graph, self._judge.likeness, distances, marked, n)
        return [int(self._graph.address.data[row]) for row in rows]

    def remaining(self, queued: Ids) -> float:
        """An estimate of how many pages on the topic are still to be found."""
        priorities = self._sampled_priorities(queued)
        return outlook.remaining(self._judge.scores() >= self.threshold, priorities)

    def dried_up(self, queued: Ids) -> bool:
        """Whether a crawl with no limit should end."""
        priorities = self._sampled_priorities(queued)
        return outlook.dried_up(self._judge.scores() >= self.threshold, priorities)

    def understanding(self) -> Understanding:
        return hindsight.understand(self._lens, self._graph, self._all_scores())

    def lessons(self) -> Lessons:
        return hindsight.draw_lessons(self._lens, self._graph, self._all_scores())

    def _place(self, address: int) -> int:
        """That of the address among the latest priorities."""
        matches = self._ranked[0] == address
        if len(matches) and matches[at := int(matches.argmax())]:
            return at
        self.priorities(np.array([address]))
        return 0

    def _is_new(self, page: int, row: int) -> bool:
        is_latest = row == self._graph.pages - 1 >= self._judge.judged
        return (is_latest or page in self._unjudged) and page not in self._marks

    def _sampled_priorities(self, queued: Ids) -> Floats:
        """As many priorities as there are addresses. In a long queue, each that is worked out stands for several."""
        step = 1 + len(queued) // _SAMPLED
        return np.repeat(self.priorities(queued[::step]), step)[: len(queued)]

    def _all_scores(self) -> Floats:
        if not self._is_current:
            self._learn()
        return self._judge.scores()

    def _catch_up(self) -> None:
        graph = self._graph
        graph.settle()
        if graph.pages >= self._due:
            self._learn()
        elif graph.pages > (first := self._judge.judged):
            self._judge.extend()
            self._ranker.extend(self._judge.scores(first))
        if len(self._misses) > self._misses_counted:
            misses, self._misses_counted = np.array(self._misses[self._misses_counted :]), len(self._misses)
            self._ranker.miss(misses[(graph.rows(misses) < 0) & (graph.mentions.data[misses] > 0)])

    def _learn(self) -> None:
        graph = self._graph
        graph.settle()
        self._judge = Judge(graph, self._lens.weights, self._marked_rows())
        self._ranker = LinkRanker(graph, self._lens.space, self._judge, self._lessons)
        # The cost of learning grows with the crawl, so growing steps keep its share of each page flat.
        self._due = graph.pages + 1 + graph.pages // (12 if graph.pages < 500 else 5 if graph.pages < 5000 else 3)
        self._is_current, self._misses_counted = True, 0
        self._unjudged.clear()
        self._ranked = np.zeros(0, np.intp), {}

    def _marked_rows(self) -> dict[int, bool]:
        rows = self._graph.rows(np.array(list(self._marks), np.intp)).tolist()
        return {row: keep for row, keep in zip(rows, self._marks.values(), strict=True) if row >= 0}
