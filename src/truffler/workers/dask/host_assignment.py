"""Which worker each host sticks to."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

W = TypeVar("W", bound=Hashable)


class HostAssignment(Generic[W]):
    """Workers get hosts in proportion to their sizes. A host moves only if its worker goes, or to one that comes."""

    def __init__(self) -> None:
        self._sizes: dict[W, int] = {}
        self._owners: dict[str, W] = {}
        self._counts: Counter[W] = Counter()

    def of(self, host: str) -> W | None:
        """None while there is no worker."""
        if host not in self._owners and self._sizes:
            owner = self._owners[host] = min(self._sizes, key=lambda w: (self._counts[w] + 1) / self._sizes[w])
            self._counts[owner] += 1
        return self._owners.get(host)

    def share_among(self, sizes: Mapping[W, int]) -> None:
        newcomers = [worker for worker in sizes if worker not in self._sizes]
        self._sizes = {worker: size for worker, size in sizes.items() if worker in self._sizes}
        self._owners = {host: owner for host, owner in self._owners.items() if owner in sizes}
        for newcomer in newcomers:
            self._sizes[newcomer] = sizes[newcomer]
            self._hand_over(newcomer, sizes[newcomer] / sum(self._sizes.values()))
        self._counts = Counter(self._owners.values())

    def _hand_over(self, newcomer: W, share: float) -> None:
        """Moves `share` of the hosts, evenly from each worker and from old and new, since old hosts are mostly done."""
        places = {worker: place for place, worker in enumerate(self._sizes)}
        for number, host in enumerate(sorted(self._owners, key=lambda host: places[self._owners[host]])):
            if int((number + 1) * share) > int(number * share):
                self._owners[host] = newcomer
