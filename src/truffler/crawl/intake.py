"""Enters leads into the frontier: new addresses are judged and stored, and known ones may get a better way."""

from collections.abc import Sequence
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.crawl.hosts import Hosts
from truffler.crawl.keys import KeyTable
from truffler.crawl.leads import Leads, Way
from truffler.crawl.mirror import ASIDE, OTHER, QUEUED, REVIVABLE, UNREACHED, Ids, Mirror, code_of, reach_of
from truffler.crawl.rules import DEAD_END, SEED, Rules
from truffler.crawl.sessions import Sessions
from truffler.ingest.outlinks import NOFOLLOW
from truffler.store.addresses import Addresses
from truffler.store.database import NULL, Database
from truffler.web import traps

MAX_BARREN = 3

_FOUND = ("via", "body", "pinned", *Way._fields)


class Intake:
    def __init__(self, database: Database, rules: Rules, hosts: Hosts, mirror: Mirror, sessions: Sessions) -> None:
        self._database = database
        self._rules = rules
        self._hosts = hosts
        self._mirror = mirror
        self._sessions = sessions
        self.keys = KeyTable.of(database)
        self._closer: list[int] = []

    def add_all(self, groups: Sequence[Leads]) -> tuple[Ids, NDArray[np.bool_]]:
        """The id of each lead in turn, and whether it is new."""
        groups = list(map(self._tidied, groups))
        ids, fresh = self.keys.enter(np.concatenate([leads.keys for leads in groups]))
        owners = np.repeat(np.arange(len(groups)), [len(leads.keys) for leads in groups])
        is_new = np.zeros(len(ids), bool)
        is_new[fresh] = True
        if len(fresh):
            self._enter(groups, is_new.tolist(), np.bincount(owners[fresh], minlength=len(groups)).tolist())
        self._take_better_ways(groups, ids, owners)
        self._mirror.touched.append(ids)
        return ids, is_new

    def bring_links_closer(self) -> None:
        """Passes each shorter way to a page on to its links, once those are in the journal.

        Without this, what lies within a depth limit would depend on the order of the crawl.
        """
        while self._closer:
            page = self._closer.pop()
            way = Way(page, self._mirror.depths.item(page) + 1)
            for packed in self._database.column("select links from journal where address = ? and links not null", page):
                for id in np.frombuffer(packed, np.int32).tolist():
                    if way.depth < self._mirror.depths[id] < UNREACHED:
                        link = Addresses(self._database).get(id)
                        self._improve(id, link.url, link.anchor, link.via, way)

    def _tidied(self, leads: Leads) -> Leads:
        if leads.way.barren and not self._rules.skips_traps:
            leads = leads._replace(way=leads.way._replace(barren=0))
        return self._sessions.hide_all(leads)

    def _enter(self, groups: list[Leads], is_new: list[bool], counts: list[int]) -> None:
        """Stores the leads that have just been given the latest ids. `counts` says how many each group has."""
        addresses = list(compress(chain.from_iterable(leads.urls for leads in groups), is_new))
        anchors = list(compress(chain.from_iterable(leads.anchors for leads in groups), is_new))
        hosts, reasons = self._hosts.ids_of(addresses), list[str | None]()
        for leads, count in zip(groups, counts, strict=True):
            reasons += self._refusals(leads, addresses[len(reasons) : len(reasons) + count])
        ids = range(len(self.keys) - len(addresses), len(self.keys))
        keys, rows = self.keys.keys_of(ids), slice(ids.start, ids.stop)
        columns: dict[str, Sequence[Any]] = {"id": ids, "key": keys, "url": addresses, "anchor": anchors, "host": hosts}
        shared = {}
        for name, values in zip(_FOUND, zip(*map(_how_found, groups), strict=True), strict=True):
            if len(set(values)) == 1:
                shared[name] = values[0]
            else:
                columns[name] = list(chain.from_iterable(map(repeat, values, counts)))
        self._mirror.reserve(ids.stop)
        self._mirror.hosts[rows], self._mirror.states[rows] = hosts, QUEUED
        self._mirror.pins[rows] = np.repeat(np.array([leads.pinned for leads in groups], np.float32), counts)
        self._mirror.depths[rows] = np.repeat([reach_of(_bar(leads), leads.way.depth) for leads in groups], counts)
        if any(reasons):
            columns["state"] = ["skipped" if reason else "queued" for reason in reasons]
            columns["reason"] = [reason or NULL for reason in reasons]
            self._mirror.states[rows] = list(map(code_of, columns["state"], reasons))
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
        depths = np.array([reach_of(_bar(leads), leads.way.depth) for leads in groups], np.int32)
        # Rewriting rows all over the table is the dearest part of a large crawl, so depth alone must have a use.
        matters = [self._rules.minds_depth or leads.way.parent is None or leads.way.hops > 0 for leads in groups]
        is_open = (self._mirror.states.take(ids) == REVIVABLE) | np.array(matters, bool)[owners]
        places = np.flatnonzero(is_open & (self._mirror.depths.take(ids) > depths[owners]))
        for place, at in zip(places.tolist(), (places - owners.searchsorted(owners[places])).tolist(), strict=True):
            id, leads = ids.item(place), groups[owners[place]]
            if self._mirror.depths[id] > leads.way.depth:
                self._improve(id, leads.urls[at], leads.anchors[at], leads.via, leads.way)

    def _improve(self, id: int, url: str, anchor: str, via: str, way: Way) -> None:
        """A shorter way, or a first allowed one, has been found to an address."""
        self._mirror.depths[id] = depth = way.depth
        if self._mirror.states[id] in (OTHER, ASIDE):
            self._database.update("addresses", id, depth=depth)
            self._closer += [id] if self._rules.limits_depth else []
            return
        reason = self._rules.refusal(url, via, depth)
        state = "skipped" if reason else "queued"
        columns = {"state": state, "reason": reason, "detail": None, "anchor": anchor, "via": via}
        self._database.update("addresses", id, **columns, **way._asdict())
        self._mirror.states[id] = code_of(state, reason)
        self._mirror.touched.append(np.array([id]))


def _how_found(leads: Leads) -> tuple[Any, ...]:
    """The values of the columns `_FOUND`."""
    given = (NULL if value is None else value for value in (leads.body, leads.pinned))
    return "link" if leads.via == NOFOLLOW else leads.via, *given, *leads.way


def _bar(leads: Leads) -> str | None:
    """Why none of them may be requested, whatever the rules say."""
    return NOFOLLOW if leads.via == NOFOLLOW else DEAD_END if leads.way.barren >= MAX_BARREN else None
