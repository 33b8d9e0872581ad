"""The two clustering methods, k-means and PCP2P, behind one result type."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from truffler.language.encoder import Vectors, unit
from truffler.language.tfidf import TfIdf
from truffler.organise import samples
from truffler.organise.cluster.kmeans import Centres, Groups
from truffler.organise.joint_space import JointSpace
from truffler.organise.samples import Arrays, Sample
from truffler.store.store import Store
from truffler.types.classification import PeerReport
from truffler.types.progress import Progress

if TYPE_CHECKING:
    from truffler.organise.cluster.pcp2p.features import Features
    from truffler.organise.cluster.pcp2p.network import Network

_EMBEDDING_WEIGHT = 0.7
_MOST_TERMS = 30_000
# A term in one document links nothing, but among so few documents it may be all that tells one from another.
_FEW = 1000
# PCP2P starts from so many documents, or so many for each cluster if that is more.
_STARTERS, _STARTERS_A_CLUSTER = 1000, 10


class Grouping(NamedTuple):
    clusters: int
    groups: dict[int, int]
    """The cluster, from 0, of the fitted documents at least."""
    arrays: Arrays
    """What `assigner` needs for the others."""
    report: PeerReport | None = None


class ClusterAssigner(Protocol):
    """Assigns documents to the clusters that were stored."""

    def nearest(self, samples: Sequence[Sample]) -> Groups: ...

    def points(self, samples: Sequence[Sample]) -> Vectors:
        """Unit vectors, near each other for samples that are alike."""


def by_kmeans(fitted: Sequence[Sample], k: int | None, progress: Progress) -> Grouping:
    space = JointSpace.fit(fitted, 200)
    places = space.place(fitted, _EMBEDDING_WEIGHT)
    centres = Centres.fit(places, k, progress)
    groups = dict(zip((sample.id for sample in fitted), centres.nearest(places).tolist(), strict=True))
    return Grouping(len(centres.centres), groups, space.arrays() | vars(centres))


def by_pcp2p(
    store: Store, network: "Network", fitted: Sequence[Sample], k: int | None, probability: float, progress: Progress
) -> Grouping:
    from truffler.organise.cluster.pcp2p.centroids import Centroids
    from truffler.organise.cluster.pcp2p.peer_group import PeerGroup

    at_hand = {sample.id: sample for sample in fitted}

    def load(ids: list[int]) -> list[Sample]:
        read = {sample.id: sample for sample in samples.load(store, [id for id in ids if id not in at_hand])}
        # Another process may have removed one meanwhile.
        return [at_hand.get(id) or read.get(id) or Sample(id, "", "", "", None) for id in ids]

    ids = sorted({*samples.ready_ids(store), *at_hand})
    features, start = pcp2p_start(fitted, ids, k, progress)
    peer_group = PeerGroup(network, features, ids, load, progress)
    centroids, groups, report = Centroids.fit(peer_group, start, probability, progress)
    return Grouping(int(groups.max()) + 1, dict(zip(ids, groups.tolist(), strict=True)), centroids.arrays(), report)


def pcp2p_start(
    fitted: Sequence[Sample], ids: Sequence[int], k: int | None, progress: Progress
) -> tuple["Features", Groups]:
    """The features, and for each of `ids` its cluster by k-means of a small sample, or -1 outside the sample.

    Single documents make poor seeds: two on one subject share few terms, and the rounds never undo a wrong split.
    """
    from truffler.organise.cluster.pcp2p.features import Features

    rows = samples.subsample(range(len(fitted)), max(_STARTERS, _STARTERS_A_CLUSTER * (k or 0)))
    starters = [fitted[row] for row in rows]
    groups = by_kmeans(starters, k, progress).groups
    features = Features.fit(term_weights(fitted), starters, np.array([groups[sample.id] for sample in starters]))
    return features, np.array([groups.get(id, -1) for id in ids])


def term_weights(fitted: Sequence[Sample]) -> TfIdf:
    return TfIdf.fit((sample.terms for sample in fitted), 2 if len(fitted) > _FEW else 1, _MOST_TERMS)


def assigner(arrays: Arrays) -> ClusterAssigner:
    if "centres" in arrays:
        return _KMeansAssigner(
            JointSpace.from_arrays(arrays), Centres(arrays["middle"], arrays["axes"], arrays["centres"])
        )
    from truffler.organise.cluster.pcp2p.centroids import Centroids

    return Centroids.from_arrays(arrays)


class _KMeansAssigner(NamedTuple):
    space: JointSpace
    centres: Centres

    def nearest(self, samples: Sequence[Sample]) -> Groups:
        return self.centres.nearest(self.space.place(samples, _EMBEDDING_WEIGHT))

    def points(self, samples: Sequence[Sample]) -> Vectors:
        return unit((self.space.place(samples, _EMBEDDING_WEIGHT) - self.centres.middle) @ self.centres.axes)
