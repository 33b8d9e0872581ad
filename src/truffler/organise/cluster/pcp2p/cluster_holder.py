"""A peer's clusters: their centroids, their summaries, and full comparisons with them."""

import numpy as np
from numpy.typing import NDArray

from truffler.organise.cluster.pcp2p import vectors
from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.term_budget import LADDER
from truffler.organise.cluster.pcp2p.vectors import Rows, Scores

_PAIRS_AT_ONCE = 10_000


class ClusterHolder:
    def __init__(self, clusters: Numbers, sums: Rows) -> None:
        """`clusters` ascend, and `sums` has the sum of each one's documents."""
        self.clusters = clusters
        self.centroids = vectors.scaled(sums)
        self._sums = sums.toarray()
        self._squares = (self._sums**2).sum(axis=1)
        self._leading = vectors.top(self.centroids, LADDER[-1].cluster_terms)

    def summaries(self, terms: int) -> Rows:
        return vectors.top(self._leading, terms)

    def compare(self, documents: Rows, rows: Numbers, clusters: Numbers, is_member: NDArray[np.bool]) -> Scores:
        """The cosine of each of these rows of `documents` with a cluster.

        A member is compared with the other members. Counting its own terms would hold it wherever it first fell.
        """
        held, products = np.searchsorted(self.clusters, clusters), np.zeros(len(rows))
        for start in range(0, len(rows), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            paired = documents[rows[part]]
            pair = vectors.row_of(paired)
            weights = paired.data * self._sums[held[part][pair], paired.indices]
            products[part] = np.bincount(pair, weights, paired.shape[0])
        own = np.rint(vectors.lengths(documents)[rows] ** 2)
        squares = self._squares[held] - is_member * (2 * products - own)
        cosines = (products - is_member * own) / np.sqrt(np.maximum(squares * own, 1))
        # The only member of a cluster stays in it.
        return np.where(is_member & (squares < 1), 1.0, cosines)
