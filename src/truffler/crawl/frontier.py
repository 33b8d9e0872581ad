"""Every address seen, and which of them wait to be requested."""

import heapq
import json
import time
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.crawl.hosts import Hosts
from truffler.crawl.intake import Intake
from truffler.crawl.leads import Lead, Leads, Way
from truffler.crawl.mirror import ASIDE, OTHER, QUEUED, REVIVABLE, UNREACHED, Ids, Mirror, code_of
from truffler.crawl.rules import NO_SITEMAP, OUT_OF_SCOPE, POLICY_REASONS, SEED, Rules
from truffler.crawl.sessions import Sessions
from truffler.store.addresses import SETTLED, Address, Addresses
from truffler.store.database import AMONG, Database

URGENT = 2.0
"""The pinned priority of seeds and of redirects' targets. Learned priorities end at 1."""


class Frontier:
    def __init__(self, database: Database, rules: Rules, hosts: Hosts) -> None:
        self._database = database
        self._rules = rules
        self.addresses = Addresses(database)
        self.sessions = Sessions()
        self._mirror = Mirror()
        self.intake = Intake(database, rules, hosts, self._mirror, self.sessions)
        self._retries: list[tuple[float, int]] = []
        rules.load_roots(database)
        self._mirror.load(database)

    def __len__(self) -> int:
        return len(self.intake.keys)

    def find(self, keys: Sequence[int]) -> Ids:
        return self.intake.keys.find(keys)

    def host_of(self, id: int) -> int:
        return int(self._mirror.hosts.item(id))

    def hosts_of(self, ids: Ids) -> NDArray[np.int64]:
        return self._mirror.hosts.take(ids).astype(np.int64)

    def depths_of(self, ids: Ids) -> NDArray[np.int32]:
        return self._mirror.depths[ids]

    def pins_of(self, ids: Ids) -> NDArray[np.float32]:
        """NaN where the priority is to be learned."""
        return self._mirror.pins[ids]

    def queued(self, among: Ids | None = None) -> Ids:
        if among is None:
            return np.flatnonzero(self._mirror.states == QUEUED)
        return np.asarray(among[self._mirror.states[among] == QUEUED])

    def take_touched(self) -> Ids:
        """The addresses that were queued, or linked to again, since the last call."""
        now = time.monotonic()
        while self._retries and self._retries[0][0] <= now:
            self.release(np.array([heapq.heappop(self._retries)[1]]))
        touched, self._mirror.touched = self._mirror.touched, []
        return np.concatenate(touched) if touched else np.empty(0, np.int64)

    @property
    def next_retry(self) -> float | None:
        return self._retries[0][0] if self._retries else None

    def add(self, leads: Sequence[Lead], parent: Address | None, depth: int, *, barren: int = 0, hops: int = 0) -> Ids:
        """Enters those that are new, takes note of a better way to the others, and returns the ids of all."""
        way, groups = Way(parent.id if parent else None, depth, barren, hops), []
        for common, group in groupby(leads, attrgetter("via", "body", "pinned")):
            keys, addresses, anchors, *_ = zip(*group, strict=True)
            groups.append(Leads(np.array(keys, np.int64), addresses, anchors, way, *common))
        return self.intake.add_all(groups)[0] if groups else np.empty(0, np.int64)

    def pin(self, id: int, priority: float | None) -> None:
        self._database.update("addresses", id, pinned=priority)
        self._mirror.pins[id] = np.nan if priority is None else priority
        self._mirror.touched.append(np.array([id]))

    def hold(self, ids: Ids | int) -> None:
        """Takes addresses out of the queue for as long as this process runs."""
        self._mirror.states[ids] = OTHER

    def set_aside(self, ids: Ids) -> None:
        """Leaves queued addresses to a later run, unless they are recalled."""
        self._mirror.states[self.queued(ids)] = ASIDE

    def recall(self, key: int) -> None:
        ids = self.find([key])
        if ids[0] >= 0 and self._mirror.states[ids[0]] == ASIDE and not self._is_barred(int(ids[0])):
            self.release(ids)

    def release(self, ids: Ids, pins: NDArray[Any] | None = None) -> None:
        """Queues addresses for as long as this process runs, whatever their stored state."""
        self._mirror.states[ids] = QUEUED
        if pins is not None:
            self._mirror.pins[ids] = pins
        self._mirror.touched.append(ids)

    def ask_again(self, id: int) -> None:
        """Queues an address ahead of all others, whatever became of it before, unless the policy now bars it."""
        if not self._is_barred(id):
            self.release(np.array([id]), np.array([URGENT]))

    def retry(self, id: int, seconds: float = 0, **columns: Any) -> None:
        self._database.update("addresses", id, **columns)
        self.hold(id)
        heapq.heappush(self._retries, (time.monotonic() + seconds, id))

    def close(self, id: int, state: str, reason: str | None = None, detail: str | None = None, **columns: Any) -> None:
        self._database.update("addresses", id, state=state, reason=reason, detail=detail, **columns)
        self._mirror.states[id] = OTHER

    def close_as_no_sitemap(self, id: int, detail: str) -> None:
        """A missing sitemap often redirects to a real page, so a link may still queue the address."""
        self.close(id, "skipped", NO_SITEMAP, detail, pinned=None)
        self._mirror.states[id], self._mirror.depths[id], self._mirror.pins[id] = REVIVABLE, UNREACHED, np.nan

    def revive(self, reason: str, detail: str) -> None:
        """Queues again what was skipped for a reason that has turned out wrong, if the policy still allows it."""
        self._admit(f"{SETTLED} and state = 'skipped' and reason = ? and detail = ?", reason, detail)

    def retry_failed(self, condition: str) -> None:
        """Queues the failed addresses that meet an SQL condition, if the policy still allows them."""
        self._database.execute(f"update addresses set attempts = 0, state = 'queued' where {condition}")
        self._admit("state = 'queued' and reason not null")

    def reconsider(self, reasons: Sequence[str]) -> None:
        """Puts to the rules again whatever is queued, or was skipped for the policy or for one of `reasons`.

        It takes in changes that were made straight to the table, and ends every hold, so it is for before a run.
        """
        self._rules.load_roots(self._database)
        self._judge_again(
            f"state = 'queued' or (state = 'skipped' and reason {AMONG}) "
            "or (state = 'skipped' and ? and visited_at is null and reason not in ('nofollow', 'removed'))",
            json.dumps([*POLICY_REASONS, *reasons]),
            not self._rules.skips_traps,
        )
        self._mirror.load(self._database)

    def make_seed(self, address: Address) -> None:
        """Lets a known address set the scope, and frees it from the policy."""
        if address.via != SEED:
            self._database.update("addresses", address.id, via=SEED)
            self._rules.add_root(address.url)
            if address.state == "skipped" and address.reason in POLICY_REASONS:
                self._admit("id = ?", address.id)

    def follow_scope(self) -> None:
        """Queues what has come into scope with the seeds that were found since the last call."""
        for site in self._rules.take_widened():
            self._admit(f"{SETTLED} and state = 'skipped' and reason = ? and instr(url, ?)", OUT_OF_SCOPE, site)

    def _is_barred(self, id: int) -> bool:
        address = self.addresses.get(id)
        return self._rules.bars_revisit(address.url, address.via)

    def _admit(self, condition: str, *values: Any) -> None:
        for reason, id in self._judge_again(condition, *values):
            self._mirror.states[id] = code_of("skipped" if reason else "queued", reason)
            self._mirror.touched.append(np.array([id]))

    def _judge_again(self, condition: str, *values: Any) -> list[tuple[str | None, int]]:
        """Stores the verdicts that differ now, and returns them with their addresses' ids."""
        rows = self._database.execute(f"select id, url, via, depth, reason from addresses where {condition}", *values)
        verdicts = ((self._rules.refusal(url, via, depth), id, old) for id, url, via, depth, old in rows)
        changed = [(reason, id) for reason, id, old in verdicts if reason != old]
        self._database.connection.executemany(
            "update addresses set reason = ?1, detail = null, state = iif(?1 is null, 'queued', 'skipped') "
            "where id = ?2",
            changed,
        )
        return changed
