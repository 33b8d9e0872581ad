"""The URL frontier: every URL seen, and which of them wait to be requested."""

import heapq
import json
import time
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from truffler.frontier.arrays import CLOSED, DEFERRED, QUEUED, REVIVABLE, UNREACHED, FrontierArrays, Ids, state_code
from truffler.frontier.candidates import Candidate, CandidateBatch, DiscoveryPath
from truffler.frontier.enqueue import Enqueuer
from truffler.frontier.hosts import Hosts
from truffler.frontier.session_ids import SessionIds
from truffler.frontier.url_filter import ATTACHMENT, NO_SITEMAP, OUT_OF_SCOPE, POLICY_REASONS, SEED, UrlFilter
from truffler.store.database import AMONG, Database
from truffler.store.urls import SETTLED, Closing, UrlRecord, UrlTable

URGENT = 2.0
"""The pinned priority of seeds and of redirects' targets. Learned priorities end at 1."""


class Frontier:
    """The stored queue, with its mirror in memory. The `Scheduler` chooses from it.

    `close`, `pin` and `reopen` are stored. `hold`, `defer`, `release` and `retry` last only for the run, so a
    killed crawl finds every URL that had no outcome still queued.
    """

    def __init__(self, database: Database, url_filter: UrlFilter, hosts: Hosts) -> None:
        self._database = database
        self._url_filter = url_filter
        self.hosts = hosts
        self.addresses = UrlTable(database)
        self.sessions = SessionIds()
        self._arrays = FrontierArrays()
        self.enqueuer = Enqueuer(database, url_filter, hosts, self._arrays, self.sessions)
        self._retries: list[tuple[float, int]] = []
        url_filter.load_roots(database)
        self._arrays.load(database)

    def __len__(self) -> int:
        return len(self.enqueuer.keys)

    def find(self, keys: Sequence[int]) -> Ids:
        """The id of each key, or -1 if it has not been seen."""
        return self.enqueuer.keys.find(keys)

    def host_of(self, id: int) -> int:
        return int(self._arrays.hosts.item(id))

    def hosts_of(self, ids: Ids) -> NDArray[np.int64]:
        return self._arrays.hosts.take(ids).astype(np.int64)

    def depths_of(self, ids: Ids) -> NDArray[np.int16]:
        return self._arrays.depths[ids]

    def pins_of(self, ids: Ids) -> NDArray[np.float32]:
        """NaN where the priority is to be learned."""
        return self._arrays.pins[ids]

    def is_queued(self, id: int) -> bool:
        return bool(self._arrays.states.item(id) == QUEUED)

    def queued(self, among: Ids | None = None) -> Ids:
        if among is None:
            return np.flatnonzero(self._arrays.states == QUEUED)
        return np.asarray(among[self._arrays.states[among] == QUEUED])

    def take_changed(self) -> Ids:
        """The URLs that were queued, or linked to again, since the last call."""
        now = time.monotonic()
        while self._retries and self._retries[0][0] <= now:
            self.release(np.array([heapq.heappop(self._retries)[1]]))
        changed, self._arrays.changed = self._arrays.changed, []
        return np.concatenate(changed) if changed else np.empty(0, np.int64)

    @property
    def next_retry(self) -> float | None:
        return self._retries[0][0] if self._retries else None

    def add(
        self,
        candidates: Sequence[Candidate],
        parent: UrlRecord | None,
        depth: int,
        *,
        useless_ancestors: int = 0,
        hops: int = 0,
    ) -> Ids:
        """Enters those that are new, takes note of a better path to the others, and returns the ids of all."""
        path, batches = DiscoveryPath(parent.id if parent else None, depth, useless_ancestors, hops), []
        for common, group in groupby(candidates, attrgetter("via", "body", "pinned")):
            keys, addresses, anchors, *_ = zip(*group, strict=True)
            batches.append(CandidateBatch(np.array(keys, np.int64), addresses, anchors, path, *common))
        return self.enqueuer.add_all(batches)[0] if batches else np.empty(0, np.int64)

    def pin(self, id: int, priority: float | None) -> None:
        """Gives a URL a priority in place of the learned one."""
        self.addresses.set_priority(id, priority)
        self._arrays.pins[id] = np.nan if priority is None else priority
        self._arrays.changed.append(np.array([id]))

    def hold(self, ids: Ids | int) -> None:
        """Takes URLs out of the queue for as long as this process runs."""
        self._arrays.states[ids] = CLOSED

    def defer(self, ids: Ids) -> None:
        """Leaves queued URLs to a later run, unless `undefer` is called."""
        self._arrays.states[self.queued(ids)] = DEFERRED

    def undefer(self, key: int) -> None:
        """Queues a URL that was deferred, unless the policy now bars it."""
        ids = self.find([key])
        if ids[0] >= 0 and self._arrays.states[ids[0]] == DEFERRED and not self._is_barred(int(ids[0])):
            self.release(ids)

    def release(self, ids: Ids, pins: NDArray[Any] | None = None) -> None:
        """Queues URLs for as long as this process runs, whatever their stored state."""
        self._arrays.states[ids] = QUEUED
        if pins is not None:
            self._arrays.pins[ids] = pins
        self._arrays.changed.append(ids)

    def revisit(self, id: int) -> None:
        """Queues a URL ahead of all others, whatever became of it before, unless the policy now bars it."""
        if not self._is_barred(id):
            self.release(np.array([id]), np.array([URGENT]))

    def retry(self, id: int, seconds: float = 0) -> None:
        """Returns a URL to the queue after a wait, whatever its stored state."""
        self.hold(id)
        heapq.heappush(self._retries, (time.monotonic() + seconds, id))

    def reopen(self, id: int) -> None:
        """Queues a URL that was skipped or has failed, as if it were new."""
        self.addresses.set_state(id, "queued", attempts=0)
        self.retry(id)

    def close(
        self, id: int, state: str, reason: str | None = None, detail: str | None = None, **closing: Unpack[Closing]
    ) -> None:
        """Takes a URL out of the queue, and stores what became of it."""
        self.addresses.set_state(id, state, reason, detail, **closing)
        self._arrays.states[id] = CLOSED

    def close_as_no_sitemap(self, id: int, detail: str) -> None:
        """A missing sitemap often redirects to a real page, so a link may still queue the URL."""
        self.close(id, "skipped", NO_SITEMAP, detail)
        self.addresses.set_priority(id, None)
        self._arrays.states[id], self._arrays.depths[id], self._arrays.pins[id] = REVIVABLE, UNREACHED, np.nan

    def revive(self, reason: str, detail: str) -> None:
        """Queues again what was skipped for a reason that has turned out wrong, if the policy still allows it."""
        self._refilter(f"{SETTLED} and state = 'skipped' and reason = ? and detail = ?", reason, detail)

    def retry_failed(self) -> None:
        """Queues the URLs whose failure may have passed, if the policy still allows them."""
        ids = self.addresses.requeue_failed()
        self.release(np.array(ids, np.int64))
        self._refilter(f"id {AMONG}", json.dumps(ids))

    def reconsider(self, reasons: Sequence[str]) -> None:
        """Filters again whatever is queued, or was skipped for the policy or for one of `reasons`.

        It reloads the arrays from the table, which ends every hold, so call it only before a run.
        """
        self._url_filter.load_roots(self._database)
        self._filter_again(
            f"state = 'queued' or (state = 'skipped' and reason {AMONG}) "
            "or (state = 'skipped' and ? and visited_at is null and reason not in ('nofollow', 'removed'))",
            json.dumps([*POLICY_REASONS, *reasons]),
            not self._url_filter.skips_traps,
        )
        self._arrays.load(self._database)

    def make_seed(self, address: UrlRecord) -> None:
        """Lets a known URL set the scope, and frees it from the policy."""
        if address.via != SEED:
            self.addresses.set_via(address.id, SEED)
            self._url_filter.add_root(address.url)
            if address.state == "skipped" and address.reason in POLICY_REASONS:
                self._refilter("id = ?", address.id)

    def admit_attachment(self, id: int) -> None:
        """Frees a linked document from the scope, and from no other rule."""
        if self.addresses.get(id).reason == OUT_OF_SCOPE:
            self.addresses.set_via(id, ATTACHMENT)
            self._refilter("id = ?", id)

    def reseed(self, id: int) -> None:
        """Makes a known URL a seed, and gives it another try if it gave nothing. It takes effect in `reconsider`."""
        seed = self.addresses.get(id)
        self.addresses.set_path(id, SEED, "", None, 0, seed.useless_ancestors, seed.hops)
        self.addresses.set_priority(id, URGENT)
        end = self.addresses.destination(seed)
        if end.document is None and (end.state == "failed" or (end.state == "skipped" and not end.visited_at)):
            self.addresses.set_state(end.id, "queued", attempts=0)
            self.addresses.set_priority(end.id, URGENT)

    def respell(self, changes: Sequence[tuple[UrlRecord, UrlRecord]]) -> None:
        """Takes URLs before and after they lost a session id, and stores their new `url`, `key` and `detail`."""
        for _, new in changes:
            self.addresses.respell(new.id, new.url, new.key, new.detail)
        if keys := {new.id: new.key for old, new in changes if new.key != old.key}:
            self.enqueuer.keys.replace(keys)

    def follow_scope(self) -> None:
        """Queues what has come into scope with the seeds that were found since the last call."""
        for site in self._url_filter.take_widened():
            self._refilter(f"{SETTLED} and state = 'skipped' and reason = ? and instr(url, ?)", OUT_OF_SCOPE, site)

    def _is_barred(self, id: int) -> bool:
        address = self.addresses.get(id)
        return self._url_filter.bars_revisit(address.url, address.via)

    def _refilter(self, condition: str, *values: Any) -> None:
        for reason, id in self._filter_again(condition, *values):
            self._arrays.states[id] = state_code("skipped" if reason else "queued", reason)
            self._arrays.changed.append(np.array([id]))

    def _filter_again(self, condition: str, *values: Any) -> list[tuple[str | None, int]]:
        """Stores the URL filter's refusals where they have changed, and returns those with their URLs' ids."""
        rows = self._database.execute(f"select id, url, via, depth, reason from addresses where {condition}", *values)
        verdicts = ((self._url_filter.refusal(url, via, depth), id, old) for id, url, via, depth, old in rows)
        changed = [(reason, id) for reason, id, old in verdicts if reason != old]
        self.addresses.set_refusals(changed)
        return changed
