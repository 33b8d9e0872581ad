"""A nearest-neighbour feature: the cosine of a link's anchor to the nearest anchor that led to a relevant page."""

import numpy as np

from truffler.focus.features.page import MARGIN
from truffler.focus.graph import CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.token_vectors import TokenSpace
from truffler.focus.weights import Floats, Ids

_FINDS = 64
_UNRELATED = 0.3  # a cosine
# It costs several times as much as all other signals together, and helps while the anchors' regression knows little.
_MOST_PAGES = 800


class AnchorSimilarity:
    """A topic has many kinds of instance. One direction learned from all of them misses the rare kinds."""

    def __init__(self, graph: CrawlGraph, space: TokenSpace, scores: Floats) -> None:
        self._graph, self._space = graph, space
        rows = np.flatnonzero(scores > 0.5)[-_FINDS:] if len(scores) < _MOST_PAGES else np.zeros(0, np.intp)
        self._finds = space.vectors(graph.label.data[graph.url_id.data[rows]]) * scores[rows, None]
        self._known = GrowingArray(np.float32)  # by URL, one more than its nearness; 0 until that is worked out

    def nearness(self, ids: Ids) -> Floats:
        if not len(self._finds):
            return np.zeros(len(ids), np.float32)
        graph, known = self._graph, self._known.reserve(self._graph.size)
        new = ids[(known[ids] == 0) & (graph.best.data[ids, MARGIN] > 0)]
        cosines = self._space.vectors(graph.label.data[new]) @ self._finds.T
        known[new] = 1 + np.maximum(cosines.max(axis=1) - _UNRELATED, 0)
        return np.asarray(np.maximum(known[ids] - 1, 0))
