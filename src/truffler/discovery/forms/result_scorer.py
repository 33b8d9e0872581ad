"""Scores a form's results before they are fetched, by two stacked logistic regressions.

The first reads a result's title. The second adds the scores of the results that were listed with it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from truffler.discovery.forms.found_pages import FoundPages
from truffler.discovery.forms.linear_models import Features, chance, log_odds, weigh
from truffler.discovery.forms.term_stats import Floats, Slots, TermStats
from truffler.language.vector_types import TransformerVectors
from truffler.types.reading import Link

Ids = NDArray[np.int64]
Priorities = Callable[[Ids], NDArray[Any]]

MAX_RESULTS = 20_000
"""How many results are weighed again and again. The poorest of any more keep the chance that they last had."""

_TERMS = 4
_SAMPLE = 400
# Fifty results with a chance of one in fifty are no find, since they will never be worth fetching.
_FAINT = 0.1
_CO_LISTING_ALONE = 0.15
# The log odds of a poor result at most. In an archive that is all on the topic, even the last quarter is good.
_POOR = -5.0


class ResultScorer:
    """Results are known by the ids of their URLs, and pages of results by any number."""

    def __init__(self, term_stats: TermStats, found_pages: FoundPages) -> None:
        self._term_stats = term_stats
        self._found_pages = found_pages
        self.model = "" if found_pages.width > 1 else ", by words"
        self._rows: dict[int, int] = {}
        self._pages: dict[int, int] = {}
        self._scores: dict[int, float] = {}
        self.ids: Ids = np.empty(0, np.int64)
        self.chances: Floats = np.empty(0, np.float32)
        """For each of `ids`: its score if it has been read, or else the chance that it is on the topic."""
        self._vectors = found_pages.embed([])
        self._slots = np.empty((0, 2, _TERMS), np.int32)
        # A row for each time that a result was listed: its row, its page, its place, whether it was new, and whether
        # the list answered words.
        self._listings = np.empty((0, 5), np.int32)
        self._values = self.chances
        self._totals = np.zeros((2, 0))
        self._settled = np.zeros((2, 0))
        self._known: set[int] = set()

    def __contains__(self, id: int) -> bool:
        return id in self._known

    def add(self, page: int, ids: Sequence[int], links: Sequence[Link], new: Sequence[bool], first: int | None) -> None:
        """`first` is the place of the page's first result, or None if the list is in no order of relevance."""
        fresh = {id: link for id, link in zip(ids, links, strict=True) if id not in self._rows}
        self._rows.update({id: row for row, id in enumerate(fresh, len(self._rows))})
        self._known.update(fresh)
        self.ids = np.append(self.ids, np.array(list(fresh), np.int64))
        texts = [f"{link.anchor}. {link.context}" if link.context else link.anchor for link in fresh.values()]
        self._vectors = cast(TransformerVectors, np.concatenate([self._vectors, self._found_pages.embed(texts)]))
        slots = [[_padded(part) for part in self._term_stats.slots_of(link.anchor)] for link in fresh.values()]
        self._slots = np.concatenate([self._slots, np.array(slots, np.int32).reshape(-1, 2, _TERMS)])
        number = self._pages.setdefault(page, len(self._pages))
        rows = [(self._rows[id], number, (first or 0) + n, new[n], first is not None) for n, id in enumerate(ids)]
        self._listings = np.concatenate([self._listings, np.array(rows, np.int32).reshape(-1, 5)])

    def rescore(self, scores: Mapping[int, float]) -> None:
        self._scores.update(scores)

    def review(self, priorities: Priorities) -> tuple[Features, Features]:
        """Brings `chances` up to date, and returns the features of its two steps. `priorities` are the focus's."""
        scores = np.array([self._scores.get(id, np.nan) for id in self._rows], np.float32)
        is_read = ~np.isnan(scores)
        alone = {
            "standing": _relative_odds(priorities(self.ids), np.inf if self.model else _POOR),
            **self._by_words(),
            **self._by_meaning(scores, is_read),
        }
        first = np.where(is_read, scores, chance(weigh("title" + self.model, alone)))
        listed = alone | self._by_co_listing(first, is_read)
        # Some catalogues' titles say nothing, so being listed with good results must earn a result its turn.
        least = _CO_LISTING_ALONE * chance(listed["best company"])
        self.chances = np.where(is_read, scores, np.maximum(chance(weigh("result" + self.model, listed)), least))
        self._values = np.where(is_read, scores, self.chances**2 / (self.chances + _FAINT))
        self._totals = self._summed(self._listings)
        return alone, listed

    def prune(self) -> dict[int, float]:
        """After a review, lets go of the poorer half if there are too many. Returns them with their chances."""
        if len(self.ids) <= MAX_RESULTS:
            return {}
        is_read = np.array([id in self._scores for id in self._rows])
        merit = np.where(is_read, -1, self.chances)
        merit[np.flatnonzero(is_read)[-_SAMPLE:]] = 2
        stays = np.zeros(len(merit), bool)
        stays[np.argsort(-merit)[: MAX_RESULTS // 2]] = True
        dropped = dict(zip(self.ids[~stays].tolist(), self.chances[~stays].tolist(), strict=True))
        self._settled = self._summed(self._listings[~stays[self._listings[:, 0]]])
        self._listings = self._listings[stays[self._listings[:, 0]]]
        self._listings[:, 0] = (np.cumsum(stays) - 1)[self._listings[:, 0]]
        self.ids, self.chances = self.ids[stays], self.chances[stays]
        self._vectors, self._slots = self._vectors[stays], self._slots[stays]
        self._rows = {id: row for row, id in enumerate(self.ids.tolist())}
        return dropped

    def finds(self, page: int) -> tuple[float, float]:
        """How many results on the topic a page seems to have listed: new ones, and all."""
        new, every = self._totals[:, self._pages[page]] if page in self._pages else (0, 0)
        return float(new), float(every)

    def _summed(self, listings: NDArray[np.int32]) -> NDArray[np.float64]:
        row, page, _, is_new, _ = listings.T
        pages = len(self._pages)
        sums = np.array([np.bincount(page, self._values[row] * weights, pages) for weights in (is_new, 1)])
        return np.asarray(sums + np.pad(self._settled, ((0, 0), (0, pages - self._settled.shape[1]))))

    def _by_words(self) -> Features:
        """Records name each other, so a title that pages on the topic mention is likely on the topic too."""
        term_stats, terms, whole = self._term_stats, self._slots[:, 0], self._slots[:, 1]
        found = term_stats.found()
        usual = (found + 0.5) / (len(term_stats) + 2)
        on, every = (
            np.maximum(counts[whole].min(axis=1), 0) for counts in (term_stats.on_topic, term_stats.pages_with)
        )
        lift = log_odds((term_stats.on_topic[terms] + 2 * usual) / (term_stats.pages_with[terms] + 2))
        lift -= log_odds(np.array(usual))
        return {
            "mentioned": np.minimum(on, 1),
            "mentioned often": np.log(on + 0.1),
            "mentioned on topic only": on / (every + 0.5),
            "mentioned everywhere": np.sqrt(every / (len(term_stats) + 5)),
            "words": lift.mean(axis=1),
            "last word": lift[:, -1],
            "found": np.full(len(terms), np.log1p(found)),
        }

    def _by_meaning(self, scores: Floats, is_read: NDArray[np.bool_]) -> Features:
        vectors, found_pages = self._vectors, self._found_pages
        sample = np.flatnonzero(is_read)[-_SAMPLE:]
        finds = vectors @ found_pages.centroid()
        good = scores[sample] ** 2
        return {
            "finds' own": np.full(len(vectors), (good @ finds[sample] + 0.4) / (good.sum() + 1)),
            "nearest finds": found_pages.nearest(vectors),
            "titles read": _regressed(vectors, vectors[sample], scores[sample]),
        }

    def _by_co_listing(self, first: Floats, is_read: NDArray[np.bool_]) -> Features:
        row, page, place, _, is_ranked = self._listings.T
        trust = np.where(is_read, 1, 0.5)[row]
        own = trust * first[row]
        others = (np.bincount(page, own)[page] - own + 0.05) / (np.bincount(page, trust)[page] - trust + 0.5)
        best = np.zeros(len(first))
        np.maximum.at(best, row, others)
        times = np.bincount(row, is_ranked)
        return {
            "best company": log_odds(best),
            "high places": np.log1p(np.bincount(row, is_ranked * others * 3 / (3 + place))),
            "answers": np.log1p(times),
        }


def _relative_odds(priorities: NDArray[Any], poor: float) -> Floats:
    """Log odds above those of a poor result. The focus's level suits links between pages, so only its order is used."""
    chances = np.clip(priorities.astype(np.float64), 1e-7, 1 - 1e-7)
    odds = np.log(chances / (1 - chances))
    return np.asarray(odds - min(np.quantile(odds, 0.25), poor), np.float32)


def _padded(slots: Slots) -> Slots:
    return np.resize(slots, _TERMS) if len(slots) else np.zeros(_TERMS, np.int32)


def _regressed(vectors: TransformerVectors, known: TransformerVectors, scores: Floats) -> Floats:
    """Ridge regression from the titles that were read to their scores, as a difference from the mean."""
    if len(known) < 2:
        return np.zeros(len(vectors), np.float32)
    centre = known.mean(axis=0)
    known = known - centre
    slope = np.linalg.solve(known @ known.T + np.eye(len(known), dtype=np.float32), scores - scores.mean()) @ known
    return np.asarray(vectors @ slope - centre @ slope, np.float32)
