"""The page classifier: two stacked logistic regressions, and a correction from the user's marks.

The first scores a page by its own text. The second is collective classification: it adds the first scores of the
page's section, of pages with the same links and of its nearest neighbours, and the standard of the whole crawl.
"""

import weakref
from functools import partial

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PAGE_SCALARS
from truffler.focus.feedback import FeedbackModel
from truffler.focus.graph import CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.link_evidence import LinkEvidence
from truffler.focus.page_similarity import PageSimilarity
from truffler.focus.weights import UNLIKELY, Features, Floats, Ids, chance, log_odds
from truffler.focus.word_rarity import WordRarity

_PAGES_AT_ONCE = 4096
_USUAL_MARGIN = 3.5
_BROADER = PAGE_SCALARS.index("broader")


class RelevanceClassifier:
    """Scores all pages read so far. Later pages can be added, but they change no earlier score."""

    def __init__(self, graph: CrawlGraph, extractor: FeatureExtractor, marks: dict[int, float]) -> None:
        """`marks` are users' and judges' scores, by row."""
        self._graph, self._weights = graph, extractor.weights
        self._breadth = extractor.breadth
        self.judged = 0
        self._odds = GrowingArray(np.float32)
        self._link_evidence = LinkEvidence(graph)
        self._own = GrowingArray(np.float32)

        rows = np.arange(graph.pages)
        self.rarity = WordRarity(graph, extractor.word_vectors, chance(self._odds_of(self._scalars(rows))))
        own = self.by_text(rows)
        self._marked, self._verdicts = np.array(list(marks), np.intp), np.array(list(marks.values()), np.float32)
        own[self._marked] = self._verdicts
        self.similarity = PageSimilarity(graph, own)
        self._levels = _levels(own, self._scalars(rows)["margin"])
        self._count(own)
        unmarked = self._weights.page.odds(self.features(self._marked))
        # A reference cycle would keep each replaced classifier and its arrays until the garbage collector's next pass.
        by_text = partial(RelevanceClassifier.by_text, weakref.proxy(self))
        self.feedback = FeedbackModel(graph, self.similarity, self._marked, self._verdicts, unmarked, by_text)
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

    def scores_as_referrers(self, first: int = 0) -> Floats:
        """`scores`, but a page loses nothing for being broader than the topic, since it may well link to finds."""
        broader = self._graph.scalars.data[first : self.judged, _BROADER]
        scores = chance(self.odds()[first:] - self._weights.page.weights.get("broader", 0.0) * broader)
        if not first:
            scores[self._marked] = self._verdicts
        return scores

    def features(self, rows: Ids) -> Features:
        return {
            "text": self._odds_of(self.text_features(rows)),
            "broader": self._graph.scalars.data[rows, _BROADER],
            "alike": self.similarity.surplus(rows),
            **self._link_evidence.features(rows, self._own.data[rows]),
            **{name: np.full(len(rows), value, np.float32) for name, value in self._levels.items()},
        }

    def text_features(self, rows: Ids) -> Features:
        """Those of the first regression: the pages' scalars, with the topic's words weighed by their rarity."""
        scalars, at_start = self._scalars(rows), self._graph.masks.data[rows, 1]
        return scalars | {
            "lead words": scalars["lead words"] + self.rarity.excess(at_start),
            "common words": self.rarity.common(at_start),
            "telling meaning": self._graph.vectors(rows) @ self.rarity.direction,
        }

    def corrections(self, rows: Ids) -> Floats:
        return self.feedback.of(rows)

    def by_text(self, rows: Ids) -> Floats:
        return chance(self._odds_of(self.text_features(rows)))

    def _scalars(self, rows: Ids) -> Features:
        scalars = dict(zip(PAGE_SCALARS, self._graph.scalars.data[rows].T, strict=True))
        return scalars | {"breadth": np.full(len(rows), self._breadth, np.float32)}

    def _odds_of(self, text: Features) -> Floats:
        careful, quick = self._weights.careful.odds(text), self._weights.text.odds(text)
        return np.asarray(np.where(text["careful"], careful, quick))

    def _count(self, own: Floats) -> None:
        first, end = self.judged, self._graph.pages
        self._own.reserve(end)[first:end] = own
        scalars, weights = self._scalars(np.arange(first, end)), self._weights
        penalty = np.where(scalars["careful"], weights.careful.weights["listing"], weights.text.weights["listing"])
        subjects = chance(log_odds(own) - penalty * scalars["listing"])
        self._link_evidence.add(first, own, subjects, scalars["listing"])

    def _classify_new_pages(self) -> None:
        end = self._graph.pages
        for start in range(self.judged, end, _PAGES_AT_ONCE):
            rows = np.arange(start, min(start + _PAGES_AT_ONCE, end))
            self._odds.reserve(end)[rows] = self._weights.page.odds(self.features(rows)) + self.corrections(rows)
        self.judged = end


def _levels(own: Floats, margins: Floats) -> dict[str, float]:
    """The features that all pages of a crawl share, which in effect set its threshold.

    A narrow topic's best pages stand far out from the general fields, and so do its neighbours, so it must ask for
    more. Where many pages have been read and none is a sure find, the best of them is likely to be a near miss.
    """
    finds = own**2 * (own > UNLIKELY)
    return {
        "mean": float(own.sum() + 0.3) / (len(own) + 1),
        "few": len(own) / (len(own) + 30) / (1 + float(finds.sum())),
        "standard": max(float(finds @ (margins - _USUAL_MARGIN) / (finds.sum() + 4)), -1.0) * bool(margins.any()),
    }
