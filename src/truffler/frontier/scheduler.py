"""The scheduler: chooses the next URLs, best first.

Priorities move as the focus learns, so there is no heap to keep in order. Instead a shortlist, of the best overall
and the best of each host, is scored at every turn. It takes in whatever was just linked to, and is rebuilt from the
whole queue now and then.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.focus.sorting import falling, rising
from truffler.frontier.arrays import Ids
from truffler.frontier.frontier import URGENT, Frontier
from truffler.frontier.hosts import Hosts
from truffler.types.policy import Policy

_SIZE = 256
# Scoring the whole queue then costs each request as much as scoring this many URLs.
_REBUILD_SHARE = 200
_PART, _MOST_PARTS = 100_000, 12


class Scheduler:
    """`learned` gives the link scorer's priorities, from 0 to 1, for URLs that have no pinned one."""

    def __init__(
        self, frontier: Frontier, hosts: Hosts, policy: Policy, learned: Callable[[Ids], NDArray[Any]]
    ) -> None:
        self._frontier = frontier
        self._hosts = hosts
        self._policy = policy
        self._learned = learned
        self._ids = np.empty(0, np.int64)
        self._limit = 0
        self._left_out = 0
        self._until_rebuild = 0
        self._may_rebuild_at = 0.0
        self._rebuilds = 0

    def invalidate(self) -> None:
        """Has the next ranking rebuild the shortlist."""
        self._until_rebuild = 0

    def best(self) -> Iterator[int]:
        """Queued URLs whose hosts are ready, best first. The caller takes each out of the queue, or its host."""
        ids, priorities = self.rank()
        hosts = self._frontier.hosts_of(ids)
        eligible = priorities >= self._least_priority(priorities[self._hosts.are_ready_soon(hosts)])
        if self._policy.concurrency == 1:
            # Passing over a resting host would make the order depend on the clock.
            eligible &= np.arange(len(ids)) <= np.argmax(self._hosts.are_ready_soon(hosts)) if len(ids) else True
        ids, hosts = ids[eligible], hosts[eligible]
        while len(ready := np.flatnonzero(self._hosts.are_ready(hosts))):
            for at in ready.tolist():
                if not self._hosts.is_ready(hosts.item(at)):
                    break
                self._until_rebuild -= 1
                yield ids.item(at)
            else:
                break
            ids, hosts = ids[at:], hosts[at:]
        # There was room for more. A ready host may have URLs that missed the list.
        if self._left_out and self._policy.concurrency > 1 and time.monotonic() > self._may_rebuild_at:
            self.invalidate()

    def rank(self) -> tuple[Ids, NDArray[np.float64]]:
        """Brings the list up to date, and gives it with its priorities. A second call has little left to do."""
        began = time.monotonic()
        changed = self._frontier.take_changed()
        ids = _union(self._frontier.queued(self._ids), self._frontier.queued(changed))
        is_rebuild = self._until_rebuild <= 0 or (self._left_out and not len(ids))
        if is_rebuild:
            ids = self._candidates(ids)
        priorities = self._priorities(ids)
        order = falling(priorities)
        if is_rebuild or len(order) > self._limit:
            order = order[self._shortlisted(ids[order])]
            self._left_out += len(ids) - len(order)
            self._limit = len(order) + _SIZE
        if is_rebuild:
            self._may_rebuild_at = time.monotonic() + max(1.0, 30 * (time.monotonic() - began))
        self._ids = ids[order]
        return self._ids, priorities[order]

    def _candidates(self, listed: Ids) -> Ids:
        """The URLs to rebuild from: the whole queue, or of a long one the shortlist and a part that rotates."""
        queued = self._frontier.queued()
        parts = min(1 + len(queued) // _PART, _MOST_PARTS) if len(listed) else 1
        self._rebuilds += 1
        ids = _union(listed, queued[queued % parts == self._rebuilds % parts]) if parts > 1 else queued
        self._until_rebuild, self._left_out = (
            max(8, len(queued) // (_REBUILD_SHARE * min(parts, 2))),
            len(queued) - len(ids),
        )
        return ids

    def _shortlisted(self, ranked: Ids) -> NDArray[np.bool_]:
        """The best few hundred, and the best few of each of the best hosts that can be asked."""
        hosts = self._frontier.hosts_of(ranked)
        by_host = rising(hosts)
        starts = np.flatnonzero(np.diff(hosts[by_host], prepend=-1))
        place = np.empty(len(ranked), np.int64)
        place[by_host] = np.arange(len(ranked)) - np.repeat(starts, np.diff(starts, append=len(ranked)))
        chosen = (place < max(3, _SIZE // max(1, len(starts)))) & self._hosts.are_ready_soon(hosts)
        chosen &= np.cumsum(chosen) <= 8 * _SIZE
        chosen[:_SIZE] = True
        return np.asarray(chosen)

    def _priorities(self, ids: Ids) -> NDArray[np.float64]:
        pins = self._frontier.pins_of(ids).astype(np.float64)
        if self._policy.strategy == "focused":
            return np.where(np.isnan(pins), self._learned(ids), pins) if len(ids) else pins
        depths = self._frontier.depths_of(ids).astype(np.float64)
        return np.where(
            pins >= URGENT, pins, 1 / (1 + depths) if self._policy.strategy == "breadth" else 1 - 1 / (1 + depths)
        )

    def _least_priority(self, near: NDArray[np.float64]) -> float:
        """While good links wait for their host's delay, the budget must not go to poor ones on idle hosts."""
        if self._policy.strategy != "focused":
            return -np.inf
        return min(0.25, float(near[near < URGENT].max(initial=0)) / 2 - 0.1)


def _union(some: Ids, others: Ids) -> Ids:
    """`np.union1d`, which hashes and takes several times as long."""
    ids = np.sort(np.concatenate([some, others]))
    return np.asarray(ids[np.diff(ids, prepend=-1) != 0])
