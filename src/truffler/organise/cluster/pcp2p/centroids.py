"""What a clustering among peers leaves behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from truffler.language.encoder import Vectors, unit
from truffler.language.lsa import TfIdf
from truffler.model.filing import PeerReport
from truffler.model.progress import Progress
from truffler.organise.cluster.pcp2p import vectors
from truffler.organise.cluster.pcp2p.ring import Numbers
from truffler.organise.cluster.pcp2p.rounds import Rounds
from truffler.organise.cluster.pcp2p.swarm import Swarm
from truffler.organise.cluster.pcp2p.vectors import Rows
from truffler.organise.samples import Arrays, Sample


@dataclass(frozen=True, eq=False)
class Centroids:
    tfidf: TfIdf
    rows: Rows
    """The largest cluster first."""

    @classmethod
    def fit(
        cls, swarm: Swarm, k: int | None, probability: float, progress: Progress
    ) -> tuple[Self, Numbers, PeerReport]:
        """The centroids, the cluster of each of the swarm's documents, and what that cost."""
        full = 0
        for number, last in enumerate(Rounds(swarm, k, probability), 1):
            full += len(last.before) * (int(last.before.max()) + 1)
            progress("Clustering, round", number, None)
        groups = np.argsort(np.argsort(-np.bincount(last.after), kind="stable"))[last.after]
        rows = swarm.surviving(lambda: swarm.centroids(groups))
        report = PeerReport(
            probability=probability,
            peers=len(swarm.peers) + len(swarm.lost),
            peers_lost=len(swarm.lost),
            rounds=number,
            document_terms=last.effort and last.effort.document_terms,
            cluster_terms=last.effort and last.effort.cluster_terms,
            comparisons_with_all=full,
            **{name: swarm.costs[name] for name in ("comparisons", "look_ups", "summaries", "messages", "bytes")},
        )
        return cls(swarm.tfidf, rows), groups, report

    def nearest(self, samples: Sequence[Sample]) -> Numbers:
        return np.asarray(self.points(samples).argmax(axis=1))

    def points(self, samples: Sequence[Sample]) -> Vectors:
        return unit(vectors.products(vectors.weigh(self.tfidf, samples), self.rows))

    def arrays(self) -> Arrays:
        rows = self.rows
        return self.tfidf.arrays() | {"weights": rows.data, "columns": rows.indices, "starts": rows.indptr}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        shape = len(arrays["starts"]) - 1, len(arrays["idf"])
        return cls(
            TfIdf.from_arrays(arrays), csr_array((arrays["weights"], arrays["columns"], arrays["starts"]), shape)
        )
