"""One peer. It has a share of the documents, holds some of the clusters, and owns some of the terms.

Only its documents outlast a round. All else is rebuilt from them and their assignments, so any round can be run again.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.organise.cluster.pcp2p import assignment, messages, vectors
from truffler.organise.cluster.pcp2p.cluster_holder import ClusterHolder
from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.hash_ring import HashRing, Kind, Numbers
from truffler.organise.cluster.pcp2p.term_budget import FULL, LADDER, TermBudget
from truffler.organise.cluster.pcp2p.vectors import Rows, Scores
from truffler.organise.samples import Sample

_BATCH = 4000

Summaries = tuple[Numbers, Rows]
"""Clusters, and the top terms of each one's centroid."""


class Peer:
    def __init__(self, name: str, features: Features, send: messages.Transport) -> None:
        self._name = name
        self._features = features
        self._send = send
        self._ids = np.zeros(0, np.int64)
        self._documents = features.weigh([])
        self._arrivals: list[tuple[list[int], Rows]] = []
        self._costs: Counter[str] = Counter()

    # What the coordinator asks, in the order of a round.

    def add_documents(self, samples: Sequence[Sample]) -> None:
        self._arrivals.append(([sample.id for sample in samples], self._features.weigh(samples)))

    def keep(self, ids: Numbers) -> None:
        """Makes these its documents, in this order."""
        parts = [(self._ids.tolist(), self._documents), *self._arrivals]
        row = {id: n for n, id in enumerate(id for known, _ in parts for id in known)}
        documents = vectors.stacked([rows for _, rows in parts])
        self._ids, self._documents, self._arrivals = ids, documents[[row[id] for id in ids.tolist()]], []

    def begin(self, peers: list[str], groups: Numbers, count: int) -> None:
        """`groups` has the cluster of each of its documents, below `count`, or -1."""
        self._ring, self._groups, self._count = HashRing(peers), groups, count
        self._sums = vectors.sums(self._documents, groups, count)
        self._postings = [np.zeros((2, 0), np.int32)]

    def gather(self) -> None:
        """Builds the centroids of its clusters from all peers' sums."""
        clusters = self._ring.own(self._name, Kind.CLUSTER, np.arange(self._count))
        parts = self._ask("sums", dict.fromkeys(self._ring.peers if len(clusters) else [], (clusters,)))
        self._holder = ClusterHolder(clusters, sum(parts.values(), 0.0 * self._sums[clusters]))

    def audit(self, ids: Numbers) -> Numbers:
        """For each budget, how many of these documents it would not give the cluster that a full comparison does."""
        rows = np.searchsorted(self._ids, ids)
        documents, current = self._documents[rows], self._groups[rows]
        scores, limits = np.zeros((len(ids), self._count)), np.zeros((FULL, len(ids), self._count))
        held = self._ring.split(Kind.CLUSTER, np.arange(self._count))
        for holder, part in self._ask("score_sample", dict.fromkeys(held, (documents, current))).items():
            scores[:, held[holder]], limits[:, :, held[holder]] = part
        self._costs.update(comparisons=scores.size, summaries=int(np.isfinite(limits).sum()))
        found = (assignment.choose(tried, current, lambda *pairs: scores[pairs])[1] for tried in limits)
        return np.array([np.count_nonzero(best.clip(0) < scores.max(axis=1)) for best in found])

    def publish(self, budget: TermBudget) -> None:
        """Tells the owner of each term which of its clusters have that term in their summaries."""
        summaries = self._summaries = self._holder.summaries(budget.cluster_terms)
        postings = np.array([summaries.indices, self._holder.clusters[vectors.row_of(summaries)]], np.int32)
        owners = self._ring.split(Kind.TERM, summaries.indices)
        self._ask("add_postings", {owner: (postings[:, n],) for owner, n in owners.items()})

    def assign(self, budget: TermBudget | None) -> tuple[Numbers, Counter[str]]:
        """The cluster of each of its documents, and its costs since it last told them.

        With no budget given, every cluster is a candidate. So it is for a document that has no cluster and finds no
        candidate.
        """
        groups = self._groups.copy()
        if budget:
            leading = vectors.top(self._documents, budget.document_terms)
            clusters, summaries = self._look_up(np.unique(leading.indices))
        for start in range(0, len(groups), _BATCH):
            batch = slice(start, start + _BATCH)
            documents, current = self._documents[batch], self._groups[batch]
            limits = np.full((len(current), self._count), assignment.RULED_OUT if budget else np.inf)
            if budget:
                limits[:, clusters] = assignment.bounds(documents, leading[batch], summaries, budget.reach)
                self._costs["summaries"] += int(np.isfinite(limits).sum())
                limits[(current < 0) & ~np.isfinite(limits).any(axis=1)] = np.inf
            groups[batch] = assignment.choose(limits, current, partial(self._compare, documents, current))[0]
        costs, self._costs = self._costs, Counter()
        return groups, costs

    def centroids(self) -> Summaries:
        return self._holder.clusters, self._holder.centroids

    # What other peers ask.

    def sums(self, clusters: Numbers) -> Rows:
        return self._sums[clusters]

    def add_postings(self, postings: NDArray[np.int32]) -> None:
        """`postings` has a row of terms and a row of clusters."""
        self._postings.append(postings)

    def clusters_with(self, terms: Numbers) -> NDArray[np.int32]:
        published, clusters = np.hstack(self._postings)
        return np.unique(clusters[np.isin(published, terms)])

    def summaries(self, clusters: Numbers) -> Rows:
        return self._summaries[np.searchsorted(self._holder.clusters, clusters)]

    def compare(self, documents: Rows, current: Numbers, rows: Numbers, clusters: Numbers) -> Scores:
        return self._holder.compare(documents, rows, clusters, current[rows] == clusters)

    def score_sample(self, documents: Rows, current: Numbers) -> tuple[Scores, Scores]:
        """The documents' similarities to each of its clusters, and their bounds at each budget."""
        held = self._holder.clusters
        rows, columns = np.divmod(np.arange(len(current) * len(held)), len(held))
        limits = [
            assignment.bounds(documents, vectors.top(documents, looked_up), self._holder.summaries(terms), reach)
            for looked_up, terms, reach in LADDER
        ]
        return self.compare(documents, current, rows, held[columns]).reshape(-1, len(held)), np.array(limits)

    def _look_up(self, terms: Numbers) -> Summaries:
        """The terms' owners name the clusters, and their holders send the summaries."""
        self._costs["look_ups"] += len(terms)
        owners = self._ring.split(Kind.TERM, terms)
        named = self._ask("clusters_with", {owner: (terms[n],) for owner, n in owners.items()})
        clusters = np.unique(np.concatenate([self._ids[:0], *named.values()]))
        held = {holder: clusters[n] for holder, n in self._ring.split(Kind.CLUSTER, clusters).items()}
        sent = self._ask("summaries", {holder: (wanted,) for holder, wanted in held.items()})
        in_order = np.concatenate([self._ids[:0], *(held[holder] for holder in sent)])
        return in_order, vectors.stacked([self._documents[:0], *sent.values()])

    def _compare(self, documents: Rows, current: Numbers, rows: Numbers, clusters: Numbers) -> Scores:
        """A document goes once to each holder, however many of its clusters are candidates."""
        self._costs["comparisons"] += len(rows)
        pairs, requests, scores = self._ring.split(Kind.CLUSTER, clusters), {}, np.zeros(len(rows))
        for holder, n in pairs.items():
            sent, places = np.unique(rows[n], return_inverse=True)
            requests[holder] = documents[sent], current[sent], places, clusters[n]
        for holder, reply in self._ask("compare", requests).items():
            scores[pairs[holder]] = reply
        return scores

    def _ask(self, method: str, arguments: messages.Arguments) -> dict[str, Any]:
        others = {peer: given for peer, given in arguments.items() if peer != self._name}
        results, sizes = messages.ask(self._send, method, others)
        self._costs.update(messages=2 * len(sizes), bytes=sizes.total())
        if self._name in arguments:
            results[self._name] = getattr(self, method)(*arguments[self._name])
        return results
