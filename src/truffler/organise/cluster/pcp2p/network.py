"""The transport between peers, as a protocol and in one process. `workers/dask/peer_network.py` has the other."""

from collections.abc import Mapping
from typing import Protocol

from truffler.organise.cluster.pcp2p.features import Features
from truffler.organise.cluster.pcp2p.messages import answer
from truffler.organise.cluster.pcp2p.peer import Peer


class Network(Protocol):
    def connect_peers(self, features: Features) -> list[str]:
        """The peers that can be had now. Those from an earlier call still have their documents."""

    def send(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        """Delivers each peer its message, and returns the replies of those that are not lost."""


class LocalNetwork:
    """Peers in this process. They exchange the same messages as on Dask workers, so the counts mean the same."""

    def __init__(self, size: int = 4) -> None:
        self._size = size
        self.peers: dict[str, Peer] = {}

    def connect_peers(self, features: Features) -> list[str]:
        names = [f"peer {number}" for number in range(self._size)]
        self.peers = self.peers or {name: Peer(name, features, self.send) for name in names}
        return list(self.peers)

    def send(self, requests: Mapping[str, bytes]) -> dict[str, bytes]:
        return {name: answer(self.peers[name], request) for name, request in requests.items() if name in self.peers}
