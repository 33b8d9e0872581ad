"""The peers as the coordinator sees them: it shards the documents, calls the steps of a round, and survives losses."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from truffler.organise.cluster.pcp2p import messages, vectors
from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.hash_ring import HashRing, Kind, Numbers
from truffler.organise.cluster.pcp2p.network import Network
from truffler.organise.cluster.pcp2p.term_budget import TermBudget
from truffler.organise.cluster.pcp2p.vectors import Rows
from truffler.organise.samples import Sample
from truffler.types.errors import TrufflerError
from truffler.types.progress import Progress

log = logging.getLogger(__name__)

T = TypeVar("T")

Load = Callable[[list[int]], list[Sample]]
"""A sample for each id, in the same order."""

_BATCH = 250


class PeerGroup:
    """Here a document goes by its position in `ids`, which ascend."""

    def __init__(
        self, network: Network, features: Features, ids: Sequence[int], load: Load, progress: Progress
    ) -> None:
        self._network = network
        self.features = features
        self._load = load
        self._progress = progress
        self.ids = np.array(ids, np.int64)
        self.peers: list[str] = []
        self.lost: set[str] = set()
        self.costs: Counter[str] = Counter()
        self._shares: dict[str, Numbers] = {}
        self._is_distributed = False

    def with_failover(self, work: Callable[[], T]) -> T:
        """What `work` gives. When a peer is lost, others take over its documents and `work` starts again."""
        while True:
            try:
                if not self._is_distributed:
                    self._distribute()
                return work()
            except messages.PeersLostError as error:
                log.warning("Lost the peer %s. The others take over its share.", " and ".join(error.args))
                self.lost.update(error.args)
                self._is_distributed = False

    def begin(self, groups: Numbers) -> None:
        count = int(groups.max()) + 1
        self._ask("begin", {peer: (self.peers, groups[rows], count) for peer, rows in self._shares.items()})
        self._tell("gather")

    def audit(self, sample: Numbers) -> Numbers:
        shares = self._ring.split(Kind.DOCUMENT, self.ids[sample])
        misses = self._ask("audit", {peer: (self.ids[sample[n]],) for peer, n in shares.items()})
        return np.asarray(sum(misses.values()))

    def assign(self, budget: TermBudget | None) -> Numbers:
        if budget:
            self._tell("publish", budget)
        groups = np.zeros(len(self.ids), np.int64)
        for peer, (assigned, costs) in self._tell("assign", budget).items():
            groups[self._shares[peer]] = assigned
            self.costs.update(costs)
        return groups

    def centroids(self, groups: Numbers) -> Rows:
        self.begin(groups)
        clusters, rows = zip(*self._tell("centroids").values(), strict=True)
        return vectors.stacked(rows)[np.argsort(np.concatenate(clusters))]

    def _distribute(self) -> None:
        self.peers = [peer for peer in self._network.connect_peers(self.features) if peer not in self.lost]
        if not self.peers:
            raise TrufflerError(
                "No peer is left, and the collection is as it was. See that the Dask workers run and can reach each "
                "other, or leave out --cluster."
            )
        self._ring, none = HashRing(self.peers), self.ids[:0]
        shares = dict.fromkeys(self.peers, none) | self._ring.split(Kind.DOCUMENT, self.ids)
        due = {peer: self.ids[np.setdiff1d(rows, self._shares.get(peer, none))] for peer, rows in shares.items()}
        for start in range(0, max(map(len, due.values())), _BATCH):
            end = start + _BATCH
            self._ask("add_documents", {peer: (self._load(ids[start:end].tolist()),) for peer, ids in due.items()})
            dealt = sum(min(end, len(ids)) for ids in due.values())
            self._progress("Dealing the documents", dealt, sum(map(len, due.values())))
        # Those who remain carry this out even if another is lost meanwhile.
        self._shares = shares
        self._ask("keep", {peer: (self.ids[rows],) for peer, rows in shares.items()})
        self._is_distributed = True

    def _tell(self, method: str, *arguments: Any) -> dict[str, Any]:
        return self._ask(method, dict.fromkeys(self.peers, arguments))

    def _ask(self, method: str, arguments: messages.Arguments) -> dict[str, Any]:
        return messages.ask(self._network.send, method, arguments)[0]
