"""Every address seen, and which of them wait to be requested. SQLite holds them; arrays by id mirror what is hot."""

import heapq
import json
import time
from collections.abc import Sequence
from itertools import chain, compress, groupby, repeat
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.crawl.hosts import Hosts
from truffler.crawl.keys import KeyTable
from truffler.crawl.leads import Lead, Leads, Way
from truffler.crawl.rules import DEAD_END, POLICY_REASONS, SEED, TOO_DEEP, Rules
from truffler.crawl.sessions import Sessions
from truffler.ingest.outlinks import NOFOLLOW
from truffler.store.addresses import Address, Addresses
from truffler.store.database import AMONG, NULL, Database
from truffler.web import traps, urls

Ids = NDArray[np.int64]

MAX_BARREN = 3

URGENT = 2.0
"""The pinned priority of seeds and of redirects' targets. Learned priorities end at 1."""

_QUEUED, _REVIVABLE, _OTHER = 1, 2, 0
_REVIVABLE_REASONS = (NOFOLLOW, DEAD_END, TOO_DEEP)
# An address refused for the way in which it was reached counts as this deep, so that any other way is better.
_UNREACHED = 2**30
_FOUND = ("via", "body", "pinned", *Way._fields)
_ROW = [("state", "i1"), ("host", "i4"), ("depth", "i4"), ("pinned", "f4")]


class Frontier:
    def __init__(self, database: Database, rules: Rules, hosts: Hosts) -> None:
        self._database = database
        self._rules = rules
        self._hosts = hosts
        self.addresses = Addresses(database)
        self.sessions = Sessions()
        self._keys = KeyTable.of(database)
        self._states, self._host_ids, self._depths, self._pins = (np.zeros(0, kind) for _, kind in _ROW)
        self._retries: list[tuple[float, int]] = []
        self._touched: list[Ids] = []
        self._closer: list[int] = []
        self.reload()

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Sequence[int]) -> Ids:
        return self._keys.find(keys)

    def host_of(self, id: int) -> int:
        return int(self._host_ids.item(id))

    def hosts_of(self, ids: Ids) -> NDArray[np.int64]:
        return self._host_ids.take(ids).astype(np.int64)

    def depths_of(self, ids: Ids) -> NDArray[np.int32]:
        return self._depths[ids]

    def pins_of(self, ids: Ids) -> NDArray[np.float32]:
        """NaN where the priority is to be learned."""
        return self._pins[ids]

    def queued(self, among: Ids | None = None) -> Ids:
        if among is None:
            return np.flatnonzero(self._states == _QUEUED)
        return np.asarray(among[self._states[among] == _QUEUED])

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

    def add(self, leads: Sequence[Lead], parent: Address | None, depth: int, *, barren: int = 0, hops: int = 0) -> Ids:
        """Enters those that are new, takes note of a better way to the others, and returns the ids of all."""
        way, groups = Way(parent.id if parent else None, depth, barren, hops), []
        for common, group in groupby(leads, attrgetter("via", "body", "pinned")):
            keys, addresses, anchors, *_ = zip(*group, strict=True)
            groups.append(Leads(np.array(keys, np.int64), addresses, anchors, way, *common))
        return self.add_all(groups)[0] if groups else np.empty(0, np.int64)

    def add_all(self, groups: Sequence[Leads]) -> tuple[Ids, NDArray[np.bool_]]:
        """`add` for the links of many pages at once. Gives the id of each lead in turn, and whether it is new."""
        groups = list(map(self._tidied, groups))
        ids, fresh = self._keys.enter(np.concatenate([leads.keys for leads in groups]))
        owners = np.repeat(np.arange(len(groups)), [len(leads.keys) for leads in groups])
        is_new = np.zeros(len(ids), bool)
        is_new[fresh] = True
        if len(fresh):
            self._enter(groups, is_new.tolist(), np.bincount(owners[fresh], minlength=len(groups)).tolist())
        self._take_better_ways(groups, ids, owners)
        self._touched.append(ids)
        return ids, is_new

    def bring_links_closer(self) -> None:
        """Passes each shorter way to a page on to its links, once those are in the journal.

        Without this, what lies within a depth limit would depend on the order of the crawl.
        """
        while self._closer:
            page = self._closer.pop()
            way = Way(page, self._depths.item(page) + 1)
            for packed in self._database.column("select links from journal where address = ? and links not null", page):
                for id in np.frombuffer(packed, np.int32).tolist():
                    if way.depth < self._depths[id] < _UNREACHED:
                        link = self.addresses.get(id)
                        self._improve(id, link.url, link.anchor, link.via, way)

    def pin(self, id: int, priority: float | None) -> None:
        self._database.update("addresses", id, pinned=priority)
        self._pins[id] = np.nan if priority is None else priority
        self._touched.append(np.array([id]))

    def hold(self, ids: Ids | int) -> None:
        """Takes addresses out of the queue for as long as this process runs."""
        self._states[ids] = _OTHER

    def release(self, ids: Ids, pins: NDArray[Any] | None = None) -> None:
        """Queues addresses for as long as this process runs, whatever their stored state."""
        self._states[ids] = _QUEUED
        if pins is not None:
            self._pins[ids] = pins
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
        self._states[id] = _OTHER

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
        stored, end = np.fromiter((_row(*row) for row in rows), _ROW), len(self._keys)
        self._reserve(end)
        for (name, _), column in zip(_ROW, self._columns(), strict=True):
            column[:end] = stored[name]

    def _columns(self) -> tuple[NDArray[Any], ...]:
        return self._states, self._host_ids, self._depths, self._pins

    def _reserve(self, size: int) -> None:
        if size > len(self._states):
            room = (0, size + size // 2 - len(self._states))
            self._states, self._host_ids, self._depths, self._pins = (np.pad(one, room) for one in self._columns())

    def _tidied(self, leads: Leads) -> Leads:
        if leads.way.barren and not self._rules.skips_traps:
            leads = leads._replace(way=leads.way._replace(barren=0))
        if leads.looks is None and urls.may_hold_session(" ".join(leads.urls)):
            pairs = zip(leads.keys.tolist(), leads.urls, strict=True)
            leads = leads._replace(urls=[self.sessions.hide(key, url, leads.body) for key, url in pairs])
        return leads

    def _enter(self, groups: list[Leads], is_new: list[bool], counts: list[int]) -> None:
        """Stores the leads that have just been given the latest ids. `counts` says how many each group has."""
        addresses = list(compress(chain.from_iterable(leads.urls for leads in groups), is_new))
        anchors = list(compress(chain.from_iterable(leads.anchors for leads in groups), is_new))
        hosts, reasons = self._hosts.ids_of(addresses), list[str | None]()
        for leads, count in zip(groups, counts, strict=True):
            reasons += self._refusals(leads, addresses[len(reasons) : len(reasons) + count])
        ids = range(len(self._keys) - len(addresses), len(self._keys))
        keys, rows = self._keys.keys_of(ids), slice(ids.start, ids.stop)
        columns: dict[str, Sequence[Any]] = {"id": ids, "key": keys, "url": addresses, "anchor": anchors, "host": hosts}
        shared = {}
        for name, values in zip(_FOUND, zip(*map(_how_found, groups), strict=True), strict=True):
            if len(set(values)) == 1:
                shared[name] = values[0]
            else:
                columns[name] = list(chain.from_iterable(map(repeat, values, counts)))
        self._reserve(ids.stop)
        self._host_ids[rows], self._states[rows] = hosts, _QUEUED
        self._pins[rows] = np.repeat(np.array([leads.pinned for leads in groups], np.float32), counts)
        self._depths[rows] = np.repeat([_reach(_bar(leads), leads.way.depth) for leads in groups], counts)
        if any(reasons):
            columns["state"] = ["skipped" if reason else "queued" for reason in reasons]
            columns["reason"] = [reason or NULL for reason in reasons]
            self._states[rows] = list(map(_code, columns["state"], reasons))
        else:
            shared["state"] = "queued"
        self._database.insert_many("addresses", shared, **columns)

    def _refusals(self, leads: Leads, addresses: list[str]) -> Sequence[str | None]:
        if leads.via == SEED:
            for url in addresses:
                self._rules.add_root(url)
        if reason := _bar(leads):
            return [reason] * len(addresses)
        looks = traps.looks_of(addresses) if leads.looks is None else leads.looks
        return self._rules.refusals(addresses, leads.via, leads.way.depth, looks)

    def _take_better_ways(self, groups: list[Leads], ids: Ids, owners: Ids) -> None:
        depths = np.array([_reach(_bar(leads), leads.way.depth) for leads in groups], np.int32)
        # Rewriting rows all over the table is the dearest part of a large crawl, so depth alone must have a use.
        matters = [self._rules.minds_depth or leads.way.parent is None or leads.way.hops > 0 for leads in groups]
        is_open = (self._states.take(ids) == _REVIVABLE) | np.array(matters, bool)[owners]
        places = np.flatnonzero(is_open & (self._depths.take(ids) > depths[owners]))
        for place, at in zip(places.tolist(), (places - owners.searchsorted(owners[places])).tolist(), strict=True):
            id, leads = ids.item(place), groups[owners[place]]
            if self._depths[id] > leads.way.depth:
                self._improve(id, leads.urls[at], leads.anchors[at], leads.via, leads.way)

    def _improve(self, id: int, url: str, anchor: str, via: str, way: Way) -> None:
        """A shorter way, or a first allowed one, has been found to an address."""
        self._depths[id] = depth = way.depth
        if self._states[id] == _OTHER:
            self._database.update("addresses", id, depth=depth)
            self._closer += [id] if self._rules.limits_depth else []
            return
        reason = self._rules.refusal(url, via, depth)
        state = "skipped" if reason else "queued"
        self._database.update("addresses", id, state=state, reason=reason, anchor=anchor, via=via, **way._asdict())
        self._states[id] = _code(state, reason)
        self._touched.append(np.array([id]))


def _how_found(leads: Leads) -> tuple[Any, ...]:
    """The values of the columns `_FOUND`."""
    given = (NULL if value is None else value for value in (leads.body, leads.pinned))
    return "link" if leads.via == NOFOLLOW else leads.via, *given, *leads.way


def _bar(leads: Leads) -> str | None:
    """Why none of them may be requested, whatever the rules say."""
    return NOFOLLOW if leads.via == NOFOLLOW else DEAD_END if leads.way.barren >= MAX_BARREN else None


def _row(state: str, reason: str | None, host: int, depth: int, pinned: float | None) -> tuple[int, int, int, float]:
    return _code(state, reason), host, _reach(reason, depth), np.nan if pinned is None else pinned


def _code(state: str, reason: str | None) -> int:
    return _QUEUED if state == "queued" else _REVIVABLE if reason in _REVIVABLE_REASONS else _OTHER


def _reach(reason: str | None, depth: int) -> int:
    return _UNREACHED if reason in (NOFOLLOW, DEAD_END) else depth
