"""The tables `addresses` and `hosts`: every URL that a crawl has seen, and what became of it.

Only this module writes them. A running crawl mirrors the queue in memory, so it changes a URL's state through
`Frontier`, which calls the methods here.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack

from truffler.store.database import AMONG, Database
from truffler.types.errors import UsageError
from truffler.web import urls

SETTLED = "state != 'queued'"
"""SQL that lets a query of `addresses` use the index of those that have had their turn."""
REMOVED = "removed"
"""The reason of a URL that a user has removed, and that is never requested again."""
ALIAS = "alias"
"""The reason of a URL that only stands for another, though it does not redirect there by HTTP."""
REMOVED_IDS = f"(select id from addresses where {SETTLED} and state = 'skipped' and reason = '{REMOVED}')"
FAILED_FOR_NOW = f"{SETTLED} and state = 'failed' and attempts"
"""SQL for the URLs that the next run asks for again."""

_REMOVE = f"update addresses set state = 'skipped', reason = '{REMOVED}', detail = null, document = null"
_QUEUE = "update addresses set state = 'queued', reason = null, detail = null"


class Closing(TypedDict, total=False):
    """What may change along with a URL's state. A column that is left out keeps its value."""

    document: int | None
    target: int | None
    attempts: int


class Choice(TypedDict, total=False):
    """When and why the scheduler chose a URL."""

    request: int
    signals: bytes | None


@dataclass(slots=True)
class UrlRecord:
    """A row of the table `addresses`, whose definition explains the fields."""

    id: int
    key: int
    url: str
    body: str | None
    host: int
    via: str
    parent: int | None
    anchor: str
    depth: int
    state: str
    reason: str | None
    detail: str | None
    target: int | None
    document: int | None
    hops: int
    useless_ancestors: int
    """The column `barren`: how many useless pages in a row led here."""
    pinned: float | None
    attempts: int
    render: bool
    request: int | None
    signals: bytes | None
    visited_at: str | None
    etag: str | None
    last_modified: str | None

    @property
    def is_settled(self) -> bool:
        """It has had its turn, so another request for it is a revisit."""
        return self.state != "queued"


class UrlReader:
    """Reads rows of `addresses`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: int) -> UrlRecord:
        return UrlRecord(*self._database.execute("select * from addresses where id = ?", id).fetchone())

    def get_all(self, ids: Sequence[int]) -> list[UrlRecord]:
        rows = self._database.execute(f"select * from addresses where id {AMONG}", json.dumps(ids))
        found = {row[0]: UrlRecord(*row) for row in rows}
        return [found[id] for id in ids]

    def count_queued(self) -> int:
        every = "select coalesce(max(id) + 1, 0) from addresses"
        return int(self._database.value(f"select ({every}) - count(*) from addresses where {SETTLED}"))

    def url_of(self, id: int) -> str:
        return str(self._database.value("select url from addresses where id = ?", id))

    def find(self, text: str) -> UrlRecord | None:
        """The URL that a user typed, in any of its spellings."""
        try:
            url = urls.parse_user_url(text)
        except UsageError:
            return None
        spellings = [url] if "://" in text else [url, "http://" + url.partition("://")[2]]
        for spelling in spellings:
            id = self._id_of(urls.key(spelling))
            if id is not None:
                return self.get(id)
        return None

    def _id_of(self, key: int) -> int | None:
        id: int | None = self._database.value("select id from addresses where key = ?", key)
        return id

    def destination(self, address: UrlRecord) -> UrlRecord:
        """Where the redirects from `address` end. In a loop, that is the last URL before it closes."""
        seen = {address.id}
        while address.state == "redirected" and address.target is not None and address.target not in seen:
            seen.add(address.target)
            address = self.get(address.target)
        return address

    def path(self, address: UrlRecord) -> list[UrlRecord]:
        """The URLs from a starting point to `address`."""
        path = {address.id: address}
        while address.parent is not None and address.parent not in path:
            address = self.get(address.parent)
            path[address.id] = address
        return list(reversed(path.values()))


class UrlTable(UrlReader):
    """Also writes them."""

    def insert_all(self, shared: Mapping[str, Any], columns: Mapping[str, Sequence[Any]]) -> None:
        """Adds new URLs in one batch. They have the same `shared` values, and one each of `columns`."""
        self._database.insert_many("addresses", shared, **columns)

    def set_state(
        self, id: int, state: str, reason: str | None = None, detail: str | None = None, **closing: Unpack[Closing]
    ) -> None:
        self._update(id, state=state, reason=reason, detail=detail, **closing)

    def set_refusals(self, refusals: Iterable[tuple[str | None, int]]) -> None:
        """Takes pairs of a reason and an id. Skips each URL for its reason, or queues it if that is None."""
        self._database.connection.executemany(
            "update addresses set reason = ?1, detail = null, state = iif(?1 is null, 'queued', 'skipped') "
            "where id = ?2",
            refusals,
        )

    def set_visited(self, id: int, at: str | None, **choice: Unpack[Choice]) -> None:
        self._update(id, visited_at=at, **choice)

    def take_visit(self, id: int, alias: int) -> None:
        """The request for `alias` counts as the one for the URL `id`, whose page it brought."""
        visit = self.get(alias)
        self._update(id, visited_at=visit.visited_at, request=visit.request, signals=visit.signals)
        self._update(alias, request=None)

    def add_canonical(self, url: str, alias: UrlRecord) -> UrlRecord:
        """Enters the new URL on the same host that `alias` stands for. No crawl may be running."""
        id = self._database.value("select max(id) + 1 from addresses")
        path = {"via": alias.via, "anchor": alias.anchor, "parent": alias.id, "depth": alias.depth, "hops": 1}
        self._database.insert("addresses", id=id, key=urls.key(url), url=url, host=alias.host, state="queued", **path)
        return self.get(id)

    def set_validators(self, id: int, etag: str | None, last_modified: str | None) -> None:
        self._update(id, etag=etag, last_modified=last_modified)

    def set_attempts(self, id: int, attempts: int) -> None:
        self._update(id, attempts=attempts)

    def set_render(self, id: int, render: bool) -> None:
        self._update(id, render=render)

    def set_priority(self, id: int, priority: float | None) -> None:
        self._update(id, pinned=priority)

    def set_via(self, id: int, via: str) -> None:
        self._update(id, via=via)

    def set_depth(self, id: int, depth: int) -> None:
        self._update(id, depth=depth)

    def set_path(
        self, id: int, via: str, anchor: str, parent: int | None, depth: int, useless_ancestors: int, hops: int
    ) -> None:
        """Records a better path to a URL than the one by which it was first found."""
        self._update(id, via=via, anchor=anchor, parent=parent, depth=depth, barren=useless_ancestors, hops=hops)

    def respell(self, id: int, url: str, key: int, detail: str | None) -> None:
        """Stores a URL, and the detail that may quote one, without a session id."""
        self._update(id, url=url, key=key, detail=detail)

    def restart_redirects(self, id: int, state: str, url: str, hops: int) -> None:
        """A chain of redirects has come back to this URL, which is to be requested again as `url`."""
        self._update(id, state=state, target=None, url=url, hops=hops)

    def detach_document(self, id: int | None) -> None:
        """The document that lived at this URL has moved to another."""
        self._database.execute(
            "update addresses set document = null, state = iif(target is null, 'failed', 'redirected') where id = ?", id
        )

    def retry_in_next_run(self, ids: Sequence[int]) -> None:
        """Marks failures as passing ones, which `requeue_failed` queues again."""
        query = f"update addresses set attempts = 1 where state = 'failed' and id {AMONG}"
        self._database.execute(query, json.dumps(ids))

    def requeue_failed(self) -> list[int]:
        """Queues the URLs whose failure may have passed, and returns their ids."""
        return self._database.column(f"{_QUEUE}, attempts = 0 where {FAILED_FOR_NOW} returning id")

    def requeue_skipped(self, reason: str) -> None:
        """Queues the URLs that were skipped for `reason`, as if they had never been visited."""
        self._database.execute(f"{_QUEUE}, visited_at = null where reason = ?", reason)

    def forget_past_failures(self) -> None:
        """Clears the failed attempts of the URLs that came in the end."""
        self._database.execute(f"update addresses set attempts = 0 where state != 'failed' and {SETTLED} and attempts")

    def skip_unvisited(self, ids: Sequence[int], via: str, reason: str) -> None:
        """Skips those of `ids` that were found by `via` and have not been requested."""
        self._database.execute(
            f"update addresses set state = 'skipped', reason = ? where id {AMONG} and via = ? and visited_at is null "
            "and reason is not ?",
            *(reason, json.dumps(ids), via, REMOVED),
        )

    def remove(self, by_key: Mapping[int, str]) -> None:
        """Marks URLs as removed, and enters those that no crawl has seen."""
        known = {key: id for id, key in self._database.execute("select id, key from addresses") if key in by_key}
        self._database.execute(f"{_REMOVE} where id {AMONG}", json.dumps(list(known.values())))
        columns = {"via": "removal", "anchor": "", "depth": 0, "state": "skipped", "reason": REMOVED}
        for key, url in by_key.items():
            if key not in known:
                id = self._database.value("select coalesce(max(id) + 1, 0) from addresses")
                host = HostTable(self._database).enter(url.split("/")[2])
                self._database.insert("addresses", id=id, key=key, url=url, host=host, **columns)

    def remove_of_documents(self, documents: Sequence[int]) -> None:
        """Marks the URLs of these documents as removed, and those that redirect to them."""
        self._database.execute(
            f"""with recursive leading_there(id) as (
                select id from addresses where document {AMONG}
                union select a.id from addresses a join leading_there t on a.target = t.id and a.state = 'redirected'
            )
            {_REMOVE} where id in leading_there""",
            json.dumps(documents),
        )

    def remove_of_hosts(self, hosts: Sequence[int]) -> None:
        """Marks the URLs of these hosts as removed, but for those that hold a document."""
        self._database.execute(f"{_REMOVE} where document is null and host {AMONG}", json.dumps(hosts))

    def erase_traces_of_removed(self) -> list[int]:
        """Erases the anchors to and from removed URLs. Returns the documents that lost theirs, for the change log."""
        is_linked = f"parent in {REMOVED_IDS} and anchor != ''"
        documents = self._database.column(f"update addresses set anchor = '' where {is_linked} returning document")
        self._database.execute(
            "update addresses set anchor = '', etag = null, last_modified = null, signals = null "
            f"where id in {REMOVED_IDS}"
        )
        return list(filter(None, documents))

    def _update(self, id: int, **columns: Any) -> None:
        self._database.update("addresses", id, **columns)


class HostTable:
    """Writes rows of `hosts`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def enter(self, name: str) -> int:
        """The id of a host, which is added if it is new."""
        query = "insert or ignore into hosts (id, name) select coalesce(max(id) + 1, 0), ? from hosts"
        self._database.execute(query, name)
        return int(self._database.value("select id from hosts where name = ?", name))

    def add(self, id: int, name: str) -> None:
        self._database.insert("hosts", id=id, name=name)

    def set_requests(self, by_id: Mapping[int, int]) -> None:
        query = "update hosts set requests = ? where id = ?"
        self._database.connection.executemany(query, zip(by_id.values(), by_id, strict=True))

    def set_problem(self, id: int, problem: str | None) -> None:
        self._database.update("hosts", id, problem=problem)

    def set_resting_until(self, id: int, unix_time: float) -> None:
        self._database.update("hosts", id, resting_until=unix_time)


class BulkUrlLookup(UrlTable):
    """For a batch of names. Keys have no index in the table, so it reads them once, and knows no URL from others."""

    def add_canonical(self, url: str, alias: UrlRecord) -> UrlRecord:
        added = super().add_canonical(url, alias)
        self._ids[added.key] = added.id
        return added

    def _id_of(self, key: int) -> int | None:
        return self._ids.get(key)

    @cached_property
    def _ids(self) -> dict[int, int]:
        return dict(map(tuple, self._database.execute("select key, id from addresses")))
