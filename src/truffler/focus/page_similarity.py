"""Kernel-weighted nearest neighbours: a sample of the crawl votes on each page, by centred cosines."""

import numpy as np

from truffler.focus.graph import CrawlGraph
from truffler.focus.weights import Floats, Ids
from truffler.language.encoder import unit
from truffler.language.vector_types import TableVectors

_SAMPLE = 256
_IN_CACHE = 256  # pages at once


def sample(chances: Floats) -> Ids:
    """Rows spread evenly over the crawl, with up to half of the places saved for pages on the topic."""
    if len(chances) <= _SAMPLE:
        return np.arange(len(chances))
    good = spread(np.flatnonzero(chances >= 0.4), _SAMPLE // 2)
    return np.union1d(good, spread(np.flatnonzero(chances < 0.4), _SAMPLE - len(good)))


def spread(rows: Ids, most: int) -> Ids:
    """At most so many of `rows`, at even steps."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


class PageSimilarity:
    def __init__(self, graph: CrawlGraph, chances: Floats) -> None:
        self._graph = graph
        self._rows = sample(chances)
        sampled = chances[self._rows]
        above = sampled - sampled.sum() / max(len(sampled), 1)
        self._sample_scores = np.stack([above, np.ones(len(self._rows))], axis=1).astype(np.float32)
        vectors = graph.vectors(self._rows)
        # What all of a crawl's pages share tells nothing. Of a few pages, too little is known to say what that is.
        self._centre = vectors.sum(axis=0) / (len(vectors) + 5)
        self._vectors = unit(vectors - self._centre)

    def vectors(self, rows: Ids) -> TableVectors:
        return unit(self._graph.vectors(rows) - self._centre)

    def surplus(self, rows: Ids) -> Floats:
        """For each page, how far the mean score of the pages like it is above that of all."""
        sums, is_sampled = np.zeros((len(rows), 2), np.float32), np.isin(rows, self._rows)
        for start in range(0, len(rows), _IN_CACHE):
            some = rows[start : start + _IN_CACHE]
            cosines = np.maximum(self.vectors(some) @ self._vectors.T, 0)
            sampled = np.flatnonzero(is_sampled[start : start + _IN_CACHE])
            cosines[sampled, self._rows.searchsorted(some[sampled])] = 0
            sums[start : start + _IN_CACHE] = cosines @ self._sample_scores
        return np.asarray(sums[:, 0] / (sums[:, 1] + 0.5))
