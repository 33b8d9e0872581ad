"""The link scorer for best-first crawling: features of unfetched URLs, for a logistic regression.

They come from a URL's anchors and their context, the scores of its referrers, the harvest rates of its site and URL
patterns, and ridge regressions to the scores of fetched pages, from the anchors that led to them and from their texts.
"""

from typing import cast

import numpy as np

from truffler.focus.features.page import CLOSENESS, CONTEXT, FOLDER, KIN, MARGIN, TYPE, WORDS
from truffler.focus.features.urls import slot
from truffler.focus.graph import CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.page_similarity import sample
from truffler.focus.relevance_classifier import RelevanceClassifier
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.transfer.priors import TransferPriors
from truffler.focus.url_groups import GroupSums
from truffler.focus.url_pattern_stats import UrlPatternStats
from truffler.focus.weights import UNLIKELY, Features, Floats, Ids, log_odds
from truffler.language.vector_types import TableVectors

# With this many surely relevant pages, the crawl is halfway from exploration to exploitation.
_FINDS = 0.7
# The regression on texts against that on anchors. Its vectors are longer, and its predictions for anchors smaller.
_TEXTS = 3.3


class LinkScorer:
    """Is fitted to the pages scored so far. Later pages update its counts, but not its regression on anchors."""

    def __init__(
        self, graph: CrawlGraph, space: TokenSpace, classifier: RelevanceClassifier, priors: TransferPriors
    ) -> None:
        self._graph, self._space, self._classifier = graph, space, classifier
        scores = classifier.scores_as_referrers()
        self._counted = 0
        self._pattern_stats = UrlPatternStats(graph)
        self._pattern_stats.start_from({slot(name): tally for name, tally in priors.patterns.items()})
        self._page_scores = GrowingArray(np.float32)
        """By row, from 1. A URL that was not read has 0."""
        self._parents = GroupSums(graph.groups, 4)
        self._harvest_rate = (float(scores.sum()) + 0.2) / (len(scores) + 2)
        # Near 1 until the first finds, when the way to the topic matters more than the topic itself.
        self._exploration = 1 / (1 + float(scores**2 @ (scores > UNLIKELY)) / _FINDS)
        self._trust = 1.0 if priors.patterns else 1 - self._exploration
        finds, rows = graph.as_finds(scores), sample(scores)
        learned = (1 - self._exploration) * anchor_direction(graph, space, finds)
        learned += _TEXTS * _ridge(classifier.similarity.vectors(rows), finds[rows], 2)
        if len(priors.direction) == space.width:
            learned += np.array(priors.direction, np.float32)
        self._directions = np.stack([learned, classifier.rarity.direction], axis=1)
        self._token_scores = np.full((len(space.weights), 2), np.nan, np.float32)
        self.extend(scores)

    def extend(self, scores: Floats) -> None:
        """Takes in the scores of the pages that were read since."""
        graph, first = self._graph, self._counted
        ids = graph.url_id.data[first : graph.pages]
        self._pattern_stats.add(ids, graph.as_finds(scores, first))
        self._page_scores.reserve(graph.pages + 1)[first + 1 : graph.pages + 1] = scores
        share = 1 / (graph.degree.data[first : graph.pages] + 3)
        votes = np.ones_like(scores), scores, share, np.log(scores + 1e-3)
        graph.scatter(first, np.stack(votes, axis=1), self._parents)
        self._counted = graph.pages

    def miss(self, ids: Ids) -> None:
        self._pattern_stats.add(ids, np.zeros(len(ids)))

    def inherit(self, source: int, target: int) -> None:
        """Follows a redirect in the graph, which has given both URLs groups of their own."""
        if source != target:
            parents, (old, new) = self._parents.by_group(), self._graph.groups.of(np.array([source, target]))
            parents[new] += parents[old]
            parents[old] = 0

    def features(self, ids: Ids) -> Features:
        graph, searching = self._graph, self._exploration
        scalars = graph.best.data.take(ids, axis=0).astype(np.float32).T
        parents, support, attention, fit = self._parents.of(ids).T
        before, after = (self._page_scores.reserve(graph.pages + 1).take(rows + 1) for rows in graph.rows_beside(ids))
        depth = np.maximum(graph.depth.data[ids], 1).astype(np.float32)
        return {
            "margin": scalars[MARGIN],
            "words": scalars[WORDS],
            # Near a site's start, anchors name its branches. Further in, they name whatever a page mentions.
            "telling": self._classifier.rarity.telling(graph.anchor_mask.data[ids]) / (1 + depth),
            "type": scalars[TYPE],
            "folder": scalars[FOLDER],
            "kin": scalars[KIN],
            "context": graph.contexts(ids, scalars[CONTEXT]),
            "support": np.log1p(support),
            "against": np.log1p(np.maximum(parents - support, 0)),
            "parents": (1 - searching) * fit / (parents + 0.3),
            "beside": before + after,
            "depth": np.log(depth),
            "way in": searching * scalars[CLOSENESS],
            "crossroads": searching * np.log1p(attention * 500),
            "searching": np.full(len(ids), searching, np.float32),
            **self._by_anchor(ids),
            **self._by_harvest_rate(ids),
        }

    def _by_anchor(self, ids: Ids) -> Features:
        labels = np.ascontiguousarray(self._graph.label.data.take(ids, axis=0).T)
        if len(unknown := np.unique(labels[np.isnan(self._token_scores[labels, 0])])):
            self._token_scores[unknown] = self._space.rows(unknown) @ self._directions
        weights = self._space.weights.take(labels)
        learned, telling = self._token_scores.take(labels, axis=0).sum(axis=0).T / np.sqrt(
            (weights**2).sum(axis=0) + 0.1
        )
        return {
            "learned": learned,
            "telling meaning": telling,
            # A general name is the better way in, and a specific one the likelier find.
            "specific": (1 - 2 * self._exploration) * np.log1p(weights.sum(axis=0)),
        }

    def _by_harvest_rate(self, ids: Ids) -> Features:
        """Hierarchical shrinkage: a name's harvest rate is smoothed toward its folder's, and that toward its site's."""
        features: Features = {}
        wider: Floats = np.full(len(ids), self._harvest_rate, np.float32)
        for group, (total, count) in zip(("site", "folder", "name"), self._pattern_stats.of(ids), strict=True):
            rate = (total + 2 * wider) / (count + 2)
            features[f"{group} record"] = log_odds(rate) - log_odds(wider)
            wider = rate
        # Among pages that are all off the topic, the least bad site or folder is no lead.
        for name in ("site record", "folder record"):
            features[name] *= self._trust
        return features


def anchor_direction(graph: CrawlGraph, space: TokenSpace, values: Floats) -> TableVectors:
    """A ridge regression from the links by which pages were reached to those pages' values."""
    rows = sample(values)
    return _ridge(space.vectors(graph.label.data[graph.url_id.data[rows]]), values[rows], 1)


def _ridge(vectors: TableVectors, values: Floats, penalty: float) -> TableVectors:
    centred = values - values.sum() / max(len(values), 1)
    duals = np.linalg.solve(vectors @ vectors.T + penalty * np.eye(len(values), dtype=np.float32), centred)
    return cast(TableVectors, np.asarray(duals @ vectors, np.float32))
