"""Which worker each host sticks to."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

W = TypeVar("W", bound=Hashable)


class HostAssignment(Generic[W]):
    """Workers get hosts in proportion to their sizes. A host moves only if its worker goes, or to one that comes."""

    def __init__(self) -> None:
        self._sizes: dict[W, int] = {}
        self._homes: dict[str, W] = {}
        self._counts: Counter[W] = Counter()

    def of(self, host: str) -> W | None:
        """None while there is no worker."""
        if host not in self._homes and self._sizes:
            home = self._homes[host] = min(self._sizes, key=lambda w: (self._counts[w] + 1) / self._sizes[w])
            self._counts[home] += 1
        return self._homes.get(host)

    def share_among(self, sizes: Mapping[W, int]) -> None:
        newcomers = [worker for worker in sizes if worker not in self._sizes]
        self._sizes = {worker: size for worker, size in sizes.items() if worker in self._sizes}
        self._homes = {host: home for host, home in self._homes.items() if home in sizes}
        for newcomer in newcomers:
            self._sizes[newcomer] = sizes[newcomer]
            self._hand_over(newcomer, sizes[newcomer] / sum(self._sizes.values()))
        self._counts = Counter(self._homes.values())

    def _hand_over(self, newcomer: W, share: float) -> None:
        """Evenly from each worker and from all ages, since the old hosts are mostly done with."""
        places = {worker: place for place, worker in enumerate(self._sizes)}
        for number, host in enumerate(sorted(self._homes, key=lambda host: places[self._homes[host]])):
            if int((number + 1) * share) > int(number * share):
                self._homes[host] = newcomer
