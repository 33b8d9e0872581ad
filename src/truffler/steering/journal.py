"""Writes a crawl's events to the journal, and tells them to the focus, which replaying the journal restores."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.focus.coverage import CoverageEstimate
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import THRESHOLD
from truffler.frontier.arrays import Ids
from truffler.frontier.frontier import Frontier
from truffler.ingest.scoring import new_focus
from truffler.store.database import AMONG
from truffler.store.store import Store
from truffler.store.urls import UrlRecord
from truffler.types.progress import Progress, silent
from truffler.types.reading import Link

_RULED_OUT = "select address from documents where ruling = 0 and not kept and address not null"


class ObservedPage(NamedTuple):
    page: int
    host: int
    features: PageFeatures
    links: Ids
    hosts: Ids
    """The id of each link's host."""


class CrawlJournal:
    """The journal of a crawl without a topic, in which only the verdicts of a plug-in judge give scores.

    Its entries have no features, so they are stale, and a later topic computes them from the archive.
    """

    threshold = THRESHOLD

    def __init__(self, store: Store) -> None:
        self._table = store.journal

    def observe_all(self, pages: Sequence[ObservedPage]) -> Sequence[float | None]:
        """Records fetched pages, and returns their first relevance scores."""
        self._table.add_pages([page.page for page in pages], [None] * len(pages), [page.links for page in pages])
        return [None] * len(pages)

    def suggest(self, source: int | None, features: PageFeatures, links: Ids, hosts: Ids) -> None:
        """Records links without scoring the page that they are on, if there is one."""
        if len(links):
            self._table.add_links(source, None, links)

    def suggest_links(self, source: int | None, links: list[Link], ids: Ids, frontier: Frontier) -> None:
        if links:
            self._table.add_links(source, None, ids)

    def redirect(self, source: int, target: int, host: int) -> None:
        self._table.add_redirect(source, target)

    def miss(self, address: int) -> None:
        self._table.add_miss(address)

    def note_move(self, old: int, new: UrlRecord, mark: int | None) -> None:
        """Takes note of a document whose entries `JournalTable.move_page` has just moved."""

    def follow_rulings(self, documents: Sequence[int]) -> None:
        """Takes note of which of these new documents the keep rules leave out."""

    def follow_marks(self) -> bool:
        """Whether users' marks have changed the scores since the last call."""
        return False

    def update_scores(self, queued: Ids, tolerance: float = 0.0) -> CoverageEstimate | None:
        return None

    def priorities(self, ids: Ids) -> NDArray[np.float32]:
        """Of URLs, from 0 to 1."""
        return np.full(len(ids), 0.5, np.float32)

    def packed_signals(self, ids: Ids) -> Sequence[bytes | None]:
        """The reasons for each URL's priority, in the form that is stored."""
        return [None] * len(ids)


class FocusJournal(CrawlJournal):
    """A `Focus` that is restored from the journal when this is made, and whose every new event is journalled."""

    def __init__(self, store: Store, extractor: FeatureExtractor, progress: Progress = silent) -> None:
        super().__init__(store)
        self._store = store
        self._database = store.database
        self.extractor = extractor
        self.focus = new_focus(store, extractor)
        self.threshold = self.focus.threshold
        self._position = 0
        self._has_new_verdicts = False
        self.focus.rule_out(self._database.column(_RULED_OUT))
        self._replay(progress)
        self.follow_verdicts()

    def observe_all(self, pages: Sequence[ObservedPage]) -> list[float]:
        ids, _, features, links, _ = zip(*pages, strict=True)
        self._table.add_pages(ids, [page.to_bytes() for page in features], links)
        scores = []
        for observed in pages:
            self.focus.observe(*observed)
            scores.append(self.focus.first_score(observed.page, observed.features))
        return scores

    def suggest(self, source: int | None, features: PageFeatures, links: Ids, hosts: Ids) -> None:
        if len(links):
            self._table.add_links(source, features.to_bytes(), links)
            self.focus.suggest(features, links, hosts)

    def suggest_links(self, source: int | None, links: list[Link], ids: Ids, frontier: Frontier) -> None:
        if links:
            self.suggest(source, self.extractor.extract_links(links), ids, frontier.hosts_of(ids))

    def redirect(self, source: int, target: int, host: int) -> None:
        super().redirect(source, target, host)
        self.focus.redirect(source, target, host)

    def note_move(self, old: int, new: UrlRecord, mark: int | None) -> None:
        self.focus.redirect(old, new.id, new.host)
        if mark is not None:
            self._mark(old, None)
            self._mark(new.id, mark)

    def miss(self, address: int) -> None:
        super().miss(address)
        self.focus.miss(address)

    def priorities(self, ids: Ids) -> NDArray[np.float32]:
        return self.focus.priorities(ids)

    def packed_signals(self, ids: Ids) -> list[bytes]:
        return self.focus.packed_signals(ids)

    def follow_rulings(self, documents: Sequence[int]) -> None:
        self.focus.rule_out(self._database.column(f"{_RULED_OUT} and id {AMONG}", json.dumps(documents)))

    def follow_marks(self) -> bool:
        """Applies the marks that users have given since the last call, from any process.

        True if there were some, or if `follow_verdicts` has brought new verdicts since.
        """
        start, self._position = self._position, self._table.end()
        rows = self._table.marks(start, self._position)
        for address, value in rows:
            self._mark(address, value)
        has_news, self._has_new_verdicts = bool(rows) or self._has_new_verdicts, False
        return has_news

    def follow_verdicts(self) -> None:
        """Gives the focus the stored verdicts that count. They have a table of their own, and are not journalled."""
        verdicts = self._store.documents.verdicts()
        query = f"select id, address from documents where address not null and id {AMONG}"
        pages = dict(map(tuple, self._database.execute(query, json.dumps([*verdicts]))))
        self._has_new_verdicts |= self.focus.set_verdicts({pages[id]: verdicts[id] for id in verdicts if id in pages})

    def update_scores(self, queued: Ids, tolerance: float = 0.0) -> CoverageEstimate:
        """Gives every crawled document its score in the light of all that has been learned.

        A stored score that is within `tolerance` of the new one, and on its side of the threshold, is left.
        """
        rows = self._database.execute("select id, address, score, passes from documents where address not null")
        ids, pages, old, passed = np.array(list(map(tuple, rows)), float).reshape(-1, 4).T
        if len(ids):
            scores, threshold = self.focus.scores(pages.astype(np.int64)), self.focus.threshold
            stands = (np.abs(scores.astype(float).round(4) - old) <= tolerance) & (passed == (scores >= threshold))
            self._store.documents.set_scores(zip(ids[~stands].astype(int), scores[~stands], strict=True), threshold)
            self._record_turned(ids.astype(np.int64), pages.astype(np.int64))
        coverage = self.focus.coverage(queued)
        self._database.settings.left_to_find = round(coverage.remaining)
        return coverage

    def record_turned_by_marks(self) -> None:
        """Stores which documents cross the threshold only through marks, for counting harvest without them."""
        rows = self._database.execute("select id, address from documents where address not null")
        self._record_turned(*np.array(list(map(tuple, rows)), np.int64).reshape(-1, 2).T)

    def _record_turned(self, ids: Ids, pages: Ids) -> None:
        focus = self.focus
        marked, unmarked = (scores(pages) >= focus.threshold for scores in (focus.scores, focus.scores_without_marks))
        turned = {"kept": ids[marked & ~unmarked].tolist(), "dropped": ids[unmarked & ~marked].tolist()}
        with self._database.transaction():
            self._database.settings.turned_by_marks = turned
            self._database.settings.scored_up_to = self._position

    def _mark(self, address: int, value: int | None) -> None:
        self.focus.mark(address, None if value is None else bool(value))

    def _replay(self, progress: Progress) -> None:
        # A crawl may be running, so read no further than the hosts that are read next will cover.
        self._position = end = self._table.end()
        hosts = np.fromiter(
            (host for (host,) in self._database.execute("select host from addresses order by id")), np.int64
        )
        for position, kind, address, value, features, links in self._table.entries(end):
            if kind == "page" and features:
                self.focus.observe(address, int(hosts[address]), PageFeatures.from_bytes(features), links, hosts[links])
            elif kind == "links" and features:
                self.focus.suggest(PageFeatures.from_bytes(features), links, hosts[links])
            elif kind == "redirect":
                self.focus.redirect(address, value, int(hosts[value]))
            elif kind == "miss":
                self.focus.miss(address)
            elif kind == "mark":
                self._mark(address, value)
            if position % 1000 == 0:
                progress("Recalling what was learned", position, end)
