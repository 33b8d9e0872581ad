"""The centroids that PCP2P finds. They are stored, and assign later documents to clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from truffler.language.encoder import Vectors, unit
from truffler.organise.cluster.pcp2p import vectors
from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.peer_group import PeerGroup
from truffler.organise.cluster.pcp2p.rounds import rounds
from truffler.organise.cluster.pcp2p.vectors import Rows
from truffler.organise.samples import Arrays, Sample
from truffler.types.classification import PeerReport
from truffler.types.progress import Progress


@dataclass(frozen=True, eq=False)
class Centroids:
    features: Features
    rows: Rows
    """The largest cluster first."""

    @classmethod
    def fit(
        cls, peer_group: PeerGroup, start: Numbers, probability: float, progress: Progress
    ) -> tuple[Self, Numbers, PeerReport]:
        """The centroids, the cluster of each of the peers' documents, and what that cost."""
        full = 0
        for number, last in enumerate(rounds(peer_group, start, probability), 1):
            full += len(last.before) * (int(last.before.max()) + 1)
            progress("Clustering, round", number, None)
        groups = np.argsort(np.argsort(-np.bincount(last.after), kind="stable"))[last.after]
        rows = peer_group.with_failover(lambda: peer_group.centroids(groups))
        report = PeerReport(
            probability=probability,
            peers=len(peer_group.peers) + len(peer_group.lost),
            peers_lost=len(peer_group.lost),
            rounds=number,
            document_terms=last.budget and last.budget.document_terms,
            cluster_terms=last.budget and last.budget.cluster_terms,
            comparisons_with_all=full,
            **{name: peer_group.costs[name] for name in ("comparisons", "look_ups", "summaries", "messages", "bytes")},
        )
        return cls(peer_group.features, rows), groups, report

    def nearest(self, samples: Sequence[Sample]) -> Numbers:
        return np.asarray(self.points(samples).argmax(axis=1))

    def points(self, samples: Sequence[Sample]) -> Vectors:
        return unit(vectors.products(self.features.weigh(samples), self.rows))

    def arrays(self) -> Arrays:
        rows = self.rows
        return self.features.arrays() | {"weights": rows.data, "columns": rows.indices, "starts": rows.indptr}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        features = Features.from_arrays(arrays)
        shape = len(arrays["starts"]) - 1, features.width
        return cls(features, csr_array((arrays["weights"], arrays["columns"], arrays["starts"]), shape))
