"""Every address seen, and which of them wait to be requested. SQLite holds them; arrays by id mirror what is hot."""

import heapq
import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.crawl.hosts import Hosts
from truffler.crawl.keys import KeyTable
from truffler.crawl.rules import DEAD_END, POLICY_REASONS, SEED, TOO_DEEP, Look, Rules
from truffler.crawl.sessions import Sessions
from truffler.store.addresses import Address, Addresses
from truffler.store.database import AMONG, NULL, Database
from truffler.web import traps, urls

Ids = NDArray[np.int64]

NOFOLLOW = "nofollow"
MAX_BARREN = 3

URGENT = 2.0
"""The pinned priority of seeds and of redirects' targets. Learned priorities end at 1."""

_QUEUED, _REVIVABLE, _OTHER = 1, 2, 0
_REVIVABLE_REASONS = (NOFOLLOW, DEAD_END, TOO_DEEP)
# An address refused for the way in which it was reached counts as this deep, so that any other way is better.
_UNREACHED = 2**30
_ROW = np.dtype([("state", "i1"), ("host", "i4"), ("depth", "i4"), ("pinned", "f4")])


class Lead(NamedTuple):
    key: int
    url: str
    anchor: str
    via: str
    """How it was found, or "nofollow"."""
    body: str | None = None
    pinned: float | None = None


class _Way(NamedTuple):
    parent: int | None
    depth: int
    barren: int
    hops: int


class Frontier:
    def __init__(self, database: Database, rules: Rules, hosts: Hosts) -> None:
        self._database = database
        self._rules = rules
        self._hosts = hosts
        self.addresses = Addresses(database)
        self.sessions = Sessions()
        self._keys = KeyTable.of(database)
        self._rows = np.zeros(len(self._keys) + 1024, _ROW)
        self._retries: list[tuple[float, int]] = []
        self._touched: list[Ids] = []
        self.reload()

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Sequence[int]) -> Ids:
        return self._keys.find(keys)

    def hosts_of(self, ids: Ids) -> NDArray[np.int64]:
        return self._rows["host"][ids].astype(np.int64)

    def depths_of(self, ids: Ids) -> NDArray[np.int32]:
        return self._rows["depth"][ids]

    def pins_of(self, ids: Ids) -> NDArray[np.float32]:
        """NaN where the priority is to be learned."""
        return self._rows["pinned"][ids]

    def queued(self, among: Ids | None = None) -> Ids:
        if among is None:
            return np.flatnonzero(self._rows["state"] == _QUEUED)
        return np.asarray(among[self._rows["state"][among] == _QUEUED])

    def take_touched(self) -> Ids:
        """The addresses that were queued, or linked to again, since the last call."""
        now = time.monotonic()
        while self._retries and self._retries[0][0] <= now:
            self.release(np.array([heapq.heappop(self._retries)[1]]))
        touched, self._touched = self._touched, []
        return np.concatenate(touched) if touched else np.empty(0, np.int64)

    @property
    def next_retry(self) -> float | None:
        return self._retries[0][0] if self._retries else None

    def add(
        self,
        leads: Sequence[Lead],
        parent: Address | None,
        depth: int,
        *,
        barren: int = 0,
        hops: int = 0,
        look: Look = traps.look_of,
    ) -> Ids:
        """Enters those that are new, takes note of a better way to the others, and returns the ids of all."""
        ids = self._keys.find([lead.key for lead in leads])
        barren *= self._rules.skips_traps
        if urls.may_hold_session(" ".join([lead.url for lead in leads])):
            leads = [lead._replace(url=self.sessions.hide(lead.key, lead.url, lead.body)) for lead in leads]
            look = traps.look_of  # A worker has looked at them only as they were.
        way = _Way(parent.id if parent else None, depth, barren, hops)
        known = np.flatnonzero(ids >= 0)
        if barren < MAX_BARREN:
            rows = self._rows[ids[known]]
            is_better = rows["depth"] > depth
            if parent and not hops and not self._rules.minds_depth:
                # Rewriting rows all over the table is the dearest part of a large crawl, so it must have a use.
                is_better &= rows["state"] == _REVIVABLE
            for at in known[is_better].tolist():
                if leads[at].via != NOFOLLOW:
                    self._improve(int(ids[at]), leads[at], way)
        if len(known) < len(ids):
            unknown = [leads[at] for at in np.flatnonzero(ids < 0).tolist()]
            fresh: dict[int, Lead] = {}
            for lead in unknown:
                fresh.setdefault(lead.key, lead)
            self._enter(list(fresh.values()), way, look)
            ids[ids < 0] = self._keys.add([lead.key for lead in unknown])
        self._touched.append(ids)
        return ids

    def pin(self, id: int, priority: float | None) -> None:
        self._database.update("addresses", id, pinned=priority)
        self._rows["pinned"][id] = np.nan if priority is None else priority
        self._touched.append(np.array([id]))

    def hold(self, ids: Ids | int) -> None:
        """Takes addresses out of the queue for as long as this process runs."""
        self._rows["state"][ids] = _OTHER

    def release(self, ids: Ids, pins: NDArray[Any] | None = None) -> None:
        """Queues addresses for as long as this process runs, whatever their stored state."""
        self._rows["state"][ids] = _QUEUED
        if pins is not None:
            self._rows["pinned"][ids] = pins
        self._touched.append(ids)

    def ask_again(self, id: int) -> None:
        """Queues an address ahead of all others, whatever became of it before."""
        self.release(np.array([id]), np.array([URGENT]))

    def retry(self, id: int, seconds: float = 0, **columns: Any) -> None:
        self._database.update("addresses", id, **columns)
        self.hold(id)
        heapq.heappush(self._retries, (time.monotonic() + seconds, id))

    def close(self, id: int, state: str, reason: str | None = None, detail: str | None = None, **columns: Any) -> None:
        self._database.update("addresses", id, state=state, reason=reason, detail=detail, **columns)
        self._rows["state"][id] = _OTHER

    def revive(self, reason: str, detail: str) -> None:
        """Queues again what was skipped for a reason that has turned out wrong."""
        ids = self._database.column(
            "update addresses set state = 'queued', reason = null, detail = null where reason = ? and detail = ? "
            "returning id",
            *(reason, detail),
        )
        self.release(np.array(ids, np.int64))

    def reconsider(self, reasons: Sequence[str]) -> None:
        """Puts to the rules again whatever is queued, or was skipped for the policy or for one of `reasons`."""
        rows = self._database.execute(
            "select id, url, via, depth, reason from addresses where state = 'queued' "
            f"or (state = 'skipped' and reason {AMONG}) "
            "or (state = 'skipped' and ? and visited_at is null and reason not in ('nofollow', 'removed'))",
            json.dumps([*POLICY_REASONS, *reasons]),
            not self._rules.skips_traps,
        )
        verdicts = ((self._rules.refusal(url, via, depth), id, old) for id, url, via, depth, old in rows)
        self._database.connection.executemany(
            "update addresses set reason = ?1, detail = null, state = iif(?1 is null, 'queued', 'skipped') "
            "where id = ?2",
            [(reason, id) for reason, id, old in verdicts if reason != old],
        )
        self.reload()

    def reload(self) -> None:
        """Takes in changes that were made straight to the table."""
        for url in self._database.column("select url from addresses where via = ?", SEED):
            self._rules.add_root(url)
        rows = self._database.execute("select state, reason, host, depth, pinned from addresses order by id")
        self._rows[: len(self._keys)] = np.fromiter((_row(*row) for row in rows), _ROW)

    def _enter(self, leads: Sequence[Lead], way: _Way, look: Look) -> None:
        """Stores new addresses under the next ids."""
        first, rows, mirrored = len(self._keys), [], []
        _, depth, barren, _ = way
        for id, (key, url, anchor, via, body, pinned) in enumerate(leads, first):
            reason: str | None
            if via == SEED:
                self._rules.add_root(url)
            if via == NOFOLLOW:
                reason, via = NOFOLLOW, "link"
            else:
                reason = DEAD_END if barren >= MAX_BARREN else self._rules.refusal(url, via, depth, look)
            host, state = self._hosts.id_of(url), "skipped" if reason else "queued"
            mirrored.append(_row(state, reason, host, depth, pinned))
            given = (NULL if body is None else body, NULL if pinned is None else pinned)
            rows.append((id, key, url, anchor, via, *given, *way, host, state, reason or NULL))
        if (end := first + len(rows)) > len(self._rows):
            self._rows = np.concatenate([self._rows, np.zeros(end + end // 2 - len(self._rows), _ROW)])
        self._rows[first:end] = mirrored
        self._database.connection.executemany(
            "insert into addresses (id, key, url, anchor, via, body, pinned, parent, depth, barren, hops, host, state, "
            "reason) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )

    def _improve(self, id: int, lead: Lead, way: _Way) -> None:
        """A shorter way, or a first allowed one, has been found to an address."""
        self._rows["depth"][id] = depth = way.depth
        if self._rows["state"][id] == _OTHER:
            self._database.update("addresses", id, depth=depth)
            self._bring_links_closer(id, depth)
            return
        reason = self._rules.refusal(lead.url, lead.via, depth)
        state = "skipped" if reason else "queued"
        found = {"anchor": lead.anchor, "via": lead.via, **way._asdict()}
        self._database.update("addresses", id, state=state, reason=reason, **found)
        self._rows["state"][id] = _row(state, reason, 0, depth, None)[0]
        self._touched.append(np.array([id]))

    def _bring_links_closer(self, page: int, depth: int) -> None:
        """Without this, what lies within a depth limit would depend on the order of the crawl."""
        if not self._rules.limits_depth:
            return
        for packed in self._database.column("select links from journal where address = ? and links not null", page):
            for id in np.frombuffer(packed, np.int32).tolist():
                if depth + 1 < self._rows["depth"][id] < _UNREACHED:
                    link = self.addresses.get(id)
                    self._improve(id, Lead(link.key, link.url, link.anchor, link.via), _Way(page, depth + 1, 0, 0))


def _row(state: str, reason: str | None, host: int, depth: int, pinned: float | None) -> tuple[int, int, int, float]:
    code = _QUEUED if state == "queued" else _REVIVABLE if reason in _REVIVABLE_REASONS else _OTHER
    return code, host, _UNREACHED if reason in (NOFOLLOW, DEAD_END) else depth, np.nan if pinned is None else pinned
