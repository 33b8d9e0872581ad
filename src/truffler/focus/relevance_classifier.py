"""The page classifier: two stacked logistic regressions, and a correction from the user's marks.

The first scores a page by its own text. The second is collective classification: it adds the first scores of the
page's referrers, of its nearest neighbours and of the pages with its URL pattern.
"""

import numpy as np

from truffler.focus.features.page import PAGE_SCALARS
from truffler.focus.feedback import FeedbackModel
from truffler.focus.graph import CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.page_similarity import PageSimilarity
from truffler.focus.url_pattern_stats import UrlPatternStats
from truffler.focus.weights import UNLIKELY, Features, Floats, Ids, Weights, chance, log_odds

_PAGES_AT_ONCE = 4096
_USUAL_MARGIN = 3.5
_LISTING = PAGE_SCALARS.index("listing")
# A page with this share of its text in links is a table of contents. One with half as much is an article.
_CONTENTS = 0.2


class RelevanceClassifier:
    """Scores all pages read so far. Later pages can be added, but they change no earlier score."""

    def __init__(
        self, graph: CrawlGraph, weights: Weights, marks: dict[int, float], *, is_preselected: bool = False
    ) -> None:
        """`marks` are users' and judges' scores, by row. Preselected pages were chosen for being near the topic."""
        self._graph, self._weights = graph, weights
        self.judged = 0
        self._odds = GrowingArray(np.float32)
        # By URL: a page's chance by its own text, and sums over the pages that link to it.
        self._own, self._inward = GrowingArray(np.float32), GrowingArray(np.float32, 3)
        self._pattern_stats = UrlPatternStats(graph)

        own = self.by_text(np.arange(graph.pages))
        self._marked, self._verdicts = np.array(list(marks), np.intp), np.array(list(marks.values()), np.float32)
        own[self._marked] = self._verdicts
        self.similarity = PageSimilarity(graph, own, is_preselected=is_preselected)
        self._margin_level = _margin_level(own, self.scalars(np.arange(graph.pages))["margin"])
        self._count(own)
        unmarked = self._weights.page.odds(self.features(self._marked))
        self._feedback = FeedbackModel(graph, self.similarity, self._marked, self._verdicts, unmarked)
        self._classify_new_pages()

    def extend(self) -> None:
        """Scores the pages that were read since."""
        self._count(self.by_text(np.arange(self.judged, self._graph.pages)))
        self._classify_new_pages()

    def odds(self) -> Floats:
        """The log odds of each judged page, by row, but for its own mark."""
        return self._odds.data[: self.judged]

    def scores(self, first: int = 0) -> Floats:
        scores = chance(self.odds()[first:])
        if not first:
            scores[self._marked] = self._verdicts
        return scores

    def features(self, rows: Ids) -> Features:
        ids = self._graph.url_id.data[rows]
        own, features = self._own.data[ids], self.scalars(rows)
        own_odds = log_odds(own)

        def shift(total: Floats, count: Floats, prior: float) -> Floats:
            """How far the mean of others' scores moves the page's log odds. Its own counts as `prior` of them."""
            return log_odds(np.clip((total + prior * own) / (count + prior), 0, 1)) - own_odds

        inward, (near, all_near) = self._inward.data[ids].T, self.similarity.votes(rows)
        name, of_name = self._pattern_stats.of(ids)[-1]
        return features | {
            "linked from": shift(inward[0], inward[1], 1),
            "support": _surplus(inward[0], inward[1]),
            "listed": self.listed(ids),
            "cited": np.log1p(inward[1]),
            "same name": shift(name - own, of_name - 1, 2),
            "alike": shift(near, all_near, 0.05),
            "alike on topic": _surplus(near, all_near),
            "alike in all": np.log1p(all_near),
            "standard": np.full(len(rows), self._margin_level, np.float32),
        }

    def listed(self, ids: Ids) -> Floats:
        """How much short tables of contents on the topic say for each URL, read or not."""
        return np.asarray(np.sqrt(self._inward.reserve(self._graph.size)[ids, 2]))

    def scalars(self, rows: Ids) -> Features:
        return dict(zip(PAGE_SCALARS, self._graph.scalars.data[rows].T, strict=True))

    def corrections(self, rows: Ids) -> Floats:
        return self._feedback.of(rows)

    def by_text(self, rows: Ids) -> Floats:
        return chance(self._weights.text.odds(self.scalars(rows)))

    def _count(self, own: Floats) -> None:
        graph, first = self._graph, self.judged
        ids = graph.url_id.data[first : graph.pages]
        self._own.reserve(graph.size)[ids] = own
        votes = np.stack([own, np.ones_like(own), self._contents_votes(own, first)], axis=1)
        self._pattern_stats.add(ids, own)
        graph.scatter(first, votes, self._inward.reserve(graph.size))

    def _contents_votes(self, own: Floats, first: int) -> Floats:
        """What each page says for each of its links as a short table of contents on the topic, like a chapter's."""
        rows = slice(first, self._graph.pages)
        listing = self._graph.scalars.data[rows, _LISTING]
        but_for_links = chance(log_odds(own) - self._weights.text.weights["listing"] * listing)
        sure = np.maximum(2 * but_for_links - 1, 0) * np.clip(2 * listing / _CONTENTS - 1, 0, 1)
        return np.asarray(sure / (self._graph.degree.data[rows] + 3), np.float32)

    def _classify_new_pages(self) -> None:
        end = self._graph.pages
        for start in range(self.judged, end, _PAGES_AT_ONCE):
            rows = np.arange(start, min(start + _PAGES_AT_ONCE, end))
            self._odds.reserve(end)[rows] = self._weights.page.odds(self.features(rows)) + self.corrections(rows)
        self.judged = end


def _margin_level(own: Floats, margins: Floats) -> float:
    """How unusual the best pages' margins are. A narrow topic stands far out from the general fields, and so do its
    neighbours, so it must ask for more."""
    weights = own**2 * (own > UNLIKELY) * margins.any()
    return max(float(weights @ (margins - _USUAL_MARGIN) / (weights.sum() + 4)), -1.0)


def _surplus(total: Floats, count: Floats) -> Floats:
    """Grows with the number of pages on the topic. No number of unlikely pages adds up to one."""
    return np.log1p(np.maximum(total - UNLIKELY * count, 0))
