"""The rounds of a clustering. The result depends on the documents and the seed alone, not on the peers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from truffler.organise.cluster.kmeans import MAX_CHOSEN_K
from truffler.organise.cluster.pcp2p import term_budget, vectors
from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.peer_group import PeerGroup
from truffler.organise.cluster.pcp2p.vectors import ONE, Scores

MAX_ROUNDS = 20
SETTLED = 0.02
"""The share of documents that may still move in the last round."""

# The cosine below which a cluster is not near enough. Documents on one subject mostly reach 0.15 to 0.4.
_NEAR = 0.1
_SAME = 0.999
# In so many rounds, a cluster that has drawn next to nobody makes room for a new one.
_TRIAL_ROUNDS = 4
_TOO_SMALL = 0.1


class Round(NamedTuple):
    before: Numbers
    """Each document's cluster, or -1, once new clusters have started."""
    after: Numbers
    budget: term_budget.TermBudget | None
    """None if every cluster was compared."""


class Rounds:
    def __init__(self, peer_group: PeerGroup, k: int | None, probability: float, seed: int = 0) -> None:
        self._peer_group = peer_group
        self._k = k
        self._probability = probability
        self._random = np.random.default_rng(seed)
        self._size = len(peer_group.ids)
        self._most = k or min(MAX_CHOSEN_K, max(2, round(self._size**0.5)))
        self._least_step = 0

    def __iter__(self) -> Iterator[Round]:
        """After the last, each document has a cluster and no cluster is empty."""
        groups, scores = np.full(self._size, -1), np.full(self._size, -np.inf)
        moved = self._size + 1
        for number in range(1, MAX_ROUNDS + 1):
            before = self._with_new_clusters(groups, scores)
            size = term_budget.sample_size(self._probability, self._size)
            sample = self._random.choice(self._size, size, replace=False)
            step, groups, scores = self._peer_group.with_failover(
                partial(self._run, before, sample, is_first=number == 1)
            )
            # Late in a run, staying put would pass the test, and the few who should move would never look. So the
            # second round, the first with real centroids, sets a floor.
            self._least_step = step if number == 2 and step < term_budget.FULL else self._least_step
            yield Round(before, groups, term_budget.LADDER[step] if step < term_budget.FULL else None)
            moved_before, moved = moved, int(np.count_nonzero(groups != before))
            kept = self._without_tiny_clusters(groups) if number <= _TRIAL_ROUNDS else groups
            is_settled = moved <= SETTLED * self._size or (number > _TRIAL_ROUNDS + 2 and moved >= moved_before)
            if is_settled and kept.min() >= 0 and len(np.unique(kept)) > before.max():
                return
            groups, scores = kept, np.where(kept < 0, _NEAR, scores)

    def _run(self, groups: Numbers, sample: Numbers, *, is_first: bool) -> tuple[int, Numbers, Scores]:
        self._peer_group.begin(groups)
        step = term_budget.FULL
        if len(sample):
            step = max(
                self._least_step, term_budget.least_step(self._peer_group.audit(sample), len(sample), self._probability)
            )
        return step, *self._peer_group.assign(
            term_budget.LADDER[step] if step < term_budget.FULL else None, leave_unassigned=is_first
        )

    def _without_tiny_clusters(self, groups: Numbers) -> Numbers:
        sizes = np.bincount(groups + 1)
        return np.where(sizes[groups + 1] < _TOO_SMALL * self._size / self._most, -1, groups)

    def _with_new_clusters(self, groups: Numbers, scores: Scores) -> Numbers:
        """While there is room, documents to which no cluster is near enough start their own.

        When a number of clusters was asked for, the least near will do, unless it is a copy.
        """
        groups = np.where(groups < 0, -1, np.searchsorted(np.unique(groups[groups >= 0]), groups))
        count = int(groups.max()) + 1
        room, enough = self._most - count, _SAME if self._k else _NEAR
        far = self._random.permutation(np.flatnonzero(scores < enough))
        # One member stays in each cluster.
        far = far[(groups[far] < 0) | ~np.isin(far, np.unique(groups, return_index=True)[1])]
        far = far[np.argsort(np.maximum(scores[far], np.median(scores)), kind="stable")]
        if room and len(far):
            seeds = self._far_apart(far, room, enough)
            groups[seeds] = count + np.arange(len(seeds))
        if groups.max() < 0:
            groups[0] = 0
        return groups

    def _far_apart(self, far: Numbers, wanted: int, enough: float) -> list[int]:
        """Farthest-first traversal of the first of these documents: each seed is the least like those before it."""
        rows = far[: wanted + wanted // 4 + 30]
        documents = self._peer_group.with_failover(partial(self._peer_group.documents, rows)).astype(float)
        # A document with no terms would be the farthest from all, and draw nobody.
        nearest = np.where(vectors.lengths(documents) > 0, 0.0, 1.0)
        seeds: list[int] = []
        while len(seeds) < wanted and len(left := np.flatnonzero(nearest < enough)):
            seed = left[nearest[left].argmin()]
            seeds.append(int(rows[seed]))
            cosines = documents[left] @ documents[[seed]].toarray()[0] / ONE**2
            nearest[left], nearest[seed] = np.maximum(nearest[left], cosines), 1
            self._peer_group.costs["comparisons"] += len(left)
        return seeds
