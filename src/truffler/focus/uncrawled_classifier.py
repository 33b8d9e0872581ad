"""The classifier for documents that no crawl fetched: added files and records, and the files that devices send.

A crawl reads mostly pages that are near the topic, and has their links. A folder may hold anything, in any proportion.
So the two stacked logistic regressions here have weights of their own, and the second looks only at the *candidates*:
the documents whose own text gives them some chance. A device sends nearly all of these, so its files get about the
scores that they would get if its whole folder were added.
"""

import numpy as np

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PAGE_SCALARS, PageFeatures
from truffler.focus.feedback import FeedbackModel
from truffler.focus.graph import CrawlGraph
from truffler.focus.page_similarity import PageSimilarity, spread
from truffler.focus.weights import UNLIKELY, Features, Floats, Ids, chance, log_odds, uncrawled_weights_for
from truffler.focus.word_rarity import WordRarity

_CANDIDATE = 0.05
# Words' rarity is counted in documents below this chance. Those just above it are sent by devices for using the words.
_HOPELESS = 0.01
_NEIGHBOURS, _MOST_COMPARED, _AT_ONCE = 5, 1024, 1024
# Documents with a lower cosine are no neighbours, however few the others are.
_UNRELATED = 0.2
_NO_LINKS = np.empty(0, np.int64)


class UncrawledClassifier:
    """Documents are known by their rows, which count from 0 in the order of their first observation."""

    def __init__(self, extractor: FeatureExtractor) -> None:
        self.weights = uncrawled_weights_for(extractor.mode)
        self._extractor = extractor
        self._graph = CrawlGraph(extractor.space.width)
        self._marks: dict[int, float] = {}
        self._verdicts: dict[int, float] = {}

    def observe(self, row: int, features: PageFeatures, mark: bool | None = None, verdict: float | None = None) -> None:
        """Takes in a document or its new version, with the user's mark and a judge's score. A mark outranks that."""
        self._graph.add_page(row, 0, features, _NO_LINKS, _NO_LINKS)
        self._marks.pop(row, None)
        self._verdicts.pop(row, None)
        if mark is not None:
            self._marks[row] = float(mark)
        elif verdict is not None:
            self._verdicts[row] = verdict

    def scores(self) -> Floats:
        """The relevance of each document, from 0 to 1."""
        features = self.features()
        odds, own = self.weights.document.odds(features), chance(features["text"])
        # Marks come last, since only the latest teach.
        if not (given := self._verdicts | self._marks):
            return chance(odds)
        rows, values = np.array(list(given), np.intp), np.array(list(given.values()), np.float32)
        similarity = PageSimilarity(self._graph, own)
        feedback = FeedbackModel(self._graph, similarity, rows, values, odds[rows], own.__getitem__)
        for start in range(0, len(odds), _AT_ONCE):
            some = np.arange(start, min(start + _AT_ONCE, len(odds)))
            odds[some] += feedback.of(some)
        scores = chance(odds)
        scores[rows] = values
        return scores

    def text_features(self) -> Features:
        """Those of the first regression, which depend on each document alone."""
        graph = self._graph
        graph.flush()
        scalars = dict(zip(PAGE_SCALARS, graph.scalars.data[: graph.pages].T, strict=True))
        return scalars | {"breadth": np.full(graph.pages, self._extractor.breadth, np.float32)}

    def features(self) -> Features:
        """Those of the second regression."""
        text = self.text_features()
        odds = np.where(text["careful"], self.weights.careful.odds(text), self.weights.text.odds(text))
        own = chance(odds)
        candidates, finds = np.flatnonzero(own > _CANDIDATE), own**2 * (own > UNLIKELY)
        levels = {
            # A narrow topic's best documents stand far out, and so do its near misses, so it must ask for more.
            "standard": finds @ log_odds(own) / (finds.sum() + 2),
            # Where nearly all candidates are on the topic, a doubtful one is likely to be so too.
            "purity": np.log((own[candidates].sum() + 0.6) / (len(candidates) + 2)),
        }
        return {
            "text": odds,
            **self._of_candidates(own, candidates),
            **{name: np.full(len(own), value, np.float32) for name, value in levels.items()},
        }

    def _of_candidates(self, own: Floats, candidates: Ids) -> Features:
        """What the other documents say of each candidate. The rest get zero."""
        graph, odds = self._graph, log_odds(own)
        # In a folder of Python's manual, "Python" says less of a page than the topic's other words do.
        rarity = WordRarity(graph, self._extractor.word_vectors, (own > _HOPELESS).astype(np.float32))
        others = spread(candidates, _MOST_COMPARED)
        theirs, count = graph.vectors(others), min(_NEIGHBOURS, len(others))
        words, meaning, neighbours = np.zeros((3, len(own)), np.float32)
        for start in range(0, len(candidates), _AT_ONCE):
            some = candidates[start : start + _AT_ONCE]
            vectors = graph.vectors(some)
            words[some], meaning[some] = rarity.excess(graph.masks.data[some, 1]), vectors @ rarity.direction
            # How far the log odds of its nearest neighbours lie above its own, with more weight for the nearer.
            cosines = (vectors @ theirs.T) * (some[:, None] != others)
            nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
            votes = np.maximum(np.take_along_axis(cosines, nearest, axis=1) - _UNRELATED, 0) ** 2
            above = odds[others[nearest]] - odds[some, None]
            neighbours[some] = (votes * above).sum(axis=1) / (votes.sum(axis=1) + 0.3)
        return {"telling words": words, "telling meaning": meaning, "neighbours": neighbours}
