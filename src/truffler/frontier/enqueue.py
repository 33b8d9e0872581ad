"""Enters URLs into the frontier in batches: new ones are filtered and stored, and known ones may get a better path."""

from collections.abc import Sequence
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.frontier.arrays import (
    CLOSED,
    DEFERRED,
    QUEUED,
    REVIVABLE,
    UNREACHED,
    FrontierArrays,
    Ids,
    effective_depth,
    state_code,
)
from truffler.frontier.candidates import CandidateBatch, DiscoveryPath
from truffler.frontier.hosts import Hosts
from truffler.frontier.seen_urls import SeenUrls
from truffler.frontier.session_ids import SessionIds
from truffler.frontier.url_filter import DEAD_END, SEED, UrlFilter
from truffler.store.database import NULL, Database
from truffler.store.urls import UrlTable
from truffler.types.reading import NOFOLLOW
from truffler.web import url_patterns

MAX_USELESS_IN_A_ROW = 3

_DISCOVERY_COLUMNS = ("via", "body", "pinned", "parent", "depth", "barren", "hops")


class Enqueuer:
    """Keeps the seen set, the frontier's arrays and the table `addresses` in step."""

    def __init__(
        self, database: Database, url_filter: UrlFilter, hosts: Hosts, arrays: FrontierArrays, sessions: SessionIds
    ) -> None:
        self._database = database
        self._table = UrlTable(database)
        self._url_filter = url_filter
        self._hosts = hosts
        self._arrays = arrays
        self._sessions = sessions
        self.keys = SeenUrls.of(database)
        self._closer: list[int] = []

    def add_all(self, batches: Sequence[CandidateBatch]) -> tuple[Ids, NDArray[np.bool_]]:
        """The id of each candidate in turn, and whether it is new."""
        batches = list(map(self._normalised, batches))
        keys = np.concatenate([candidates.keys for candidates in batches])
        ids, fresh = self.keys.enter(keys)
        owners = np.repeat(np.arange(len(batches)), [len(candidates.keys) for candidates in batches])
        is_new = np.zeros(len(ids), bool)
        is_new[fresh] = True
        if len(fresh):
            counts = np.bincount(owners[fresh], minlength=len(batches))
            self._insert(batches, is_new.tolist(), counts.tolist(), keys[fresh].tolist())
        self._take_better_paths(batches, ids, owners)
        self._arrays.changed.append(ids)
        return ids, is_new

    def propagate_depths(self) -> None:
        """Passes each shorter path to a page on to its links, once those are in the journal.

        Without this, what lies within a depth limit would depend on the order of the crawl.
        """
        while self._closer:
            page = self._closer.pop()
            path = DiscoveryPath(page, self._arrays.depths.item(page) + 1)
            for packed in self._database.column("select links from journal where address = ? and links not null", page):
                for id in np.frombuffer(packed, np.int32).tolist():
                    if path.depth < self._arrays.depths.item(id) < UNREACHED:
                        link = self._table.get(id)
                        self._take_path(id, link.url, link.anchor, link.via, path)

    def _normalised(self, candidates: CandidateBatch) -> CandidateBatch:
        if candidates.path.useless_ancestors and not self._url_filter.skips_traps:
            candidates = candidates._replace(path=candidates.path._replace(useless_ancestors=0))
        return self._sessions.hide_all(candidates)

    def _insert(self, batches: list[CandidateBatch], is_new: list[bool], counts: list[int], keys: list[int]) -> None:
        """Stores the candidates that have just been given the latest ids. `counts` says how many each batch has."""
        addresses = list(compress(chain.from_iterable(candidates.urls for candidates in batches), is_new))
        anchors = list(compress(chain.from_iterable(candidates.anchors for candidates in batches), is_new))
        hosts, reasons = self._hosts.ids_of(addresses), list[str | None]()
        for candidates, count in zip(batches, counts, strict=True):
            reasons += self._refusals(candidates, addresses[len(reasons) : len(reasons) + count])
        ids = range(len(self.keys) - len(addresses), len(self.keys))
        rows = slice(ids.start, ids.stop)
        columns: dict[str, Sequence[Any]] = {"id": ids, "key": keys, "url": addresses, "anchor": anchors, "host": hosts}
        shared = {}
        for name, values in zip(_DISCOVERY_COLUMNS, zip(*map(_discovery_columns, batches), strict=True), strict=True):
            if len(set(values)) == 1:
                shared[name] = values[0]
            else:
                columns[name] = list(chain.from_iterable(map(repeat, values, counts)))
        self._arrays.reserve(ids.stop, max(hosts))
        self._arrays.hosts[rows], self._arrays.states[rows] = hosts, QUEUED
        self._arrays.pins[rows] = np.repeat(np.array([candidates.pinned for candidates in batches], np.float32), counts)
        self._arrays.depths[rows] = np.repeat(
            [effective_depth(_path_refusal(candidates), candidates.path.depth) for candidates in batches], counts
        )
        if any(reasons):
            columns["state"] = ["skipped" if reason else "queued" for reason in reasons]
            columns["reason"] = [reason or NULL for reason in reasons]
            self._arrays.states[rows] = list(map(state_code, columns["state"], reasons))
        else:
            shared["state"] = "queued"
        self._table.insert_all(shared, columns)

    def _refusals(self, candidates: CandidateBatch, addresses: list[str]) -> Sequence[str | None]:
        if candidates.via == SEED:
            for url in addresses:
                self._url_filter.add_root(url)
        if reason := _path_refusal(candidates):
            return [reason] * len(addresses)
        pattern_refusals = (
            url_patterns.refusals_of(addresses) if candidates.pattern_refusals is None else candidates.pattern_refusals
        )
        return self._url_filter.refusals(addresses, candidates.via, candidates.path.depth, pattern_refusals)

    def _take_better_paths(self, batches: list[CandidateBatch], ids: Ids, owners: Ids) -> None:
        depths = np.array(
            [effective_depth(_path_refusal(candidates), candidates.path.depth) for candidates in batches], np.int32
        )
        # Rewriting rows all over the table is the dearest part of a large crawl, so depth alone must have a use.
        matters = [
            self._url_filter.uses_depth or candidates.path.parent is None or candidates.path.hops > 0
            for candidates in batches
        ]
        is_open = (self._arrays.states.take(ids) == REVIVABLE) | np.array(matters, bool)[owners]
        places = np.flatnonzero(is_open & (self._arrays.depths.take(ids) > depths[owners]))
        for place, at in zip(places.tolist(), (places - owners.searchsorted(owners[places])).tolist(), strict=True):
            id, candidates = ids.item(place), batches[owners[place]]
            if self._arrays.depths[id] > effective_depth(None, candidates.path.depth):
                self._take_path(id, candidates.urls[at], candidates.anchors[at], candidates.via, candidates.path)

    def _take_path(self, id: int, url: str, anchor: str, via: str, path: DiscoveryPath) -> None:
        """A shorter path, or a first allowed one, has been found to a URL."""
        depth, self._arrays.depths[id] = path.depth, effective_depth(None, path.depth)
        if self._arrays.states[id] in (CLOSED, DEFERRED):
            self._table.set_depth(id, depth)
            self._closer += [id] if self._url_filter.limits_depth else []
            return
        reason = self._url_filter.refusal(url, via, depth)
        state = "skipped" if reason else "queued"
        self._table.set_state(id, state, reason)
        self._table.set_path(id, via, anchor, *path)
        self._arrays.states[id] = state_code(state, reason)
        self._arrays.changed.append(np.array([id]))


def _discovery_columns(candidates: CandidateBatch) -> tuple[Any, ...]:
    """The values of the columns `_DISCOVERY_COLUMNS`."""
    given = (NULL if value is None else value for value in (candidates.body, candidates.pinned))
    return "link" if candidates.via == NOFOLLOW else candidates.via, *given, *candidates.path


def _path_refusal(candidates: CandidateBatch) -> str | None:
    """Why the path to these candidates bars them all, whatever the URL filter says."""
    return (
        NOFOLLOW
        if candidates.via == NOFOLLOW
        else DEAD_END
        if candidates.path.useless_ancestors >= MAX_USELESS_IN_A_ROW
        else None
    )
