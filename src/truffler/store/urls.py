"""Looking up the addresses that crawls have seen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from truffler.store.database import AMONG, Database
from truffler.types.errors import UsageError
from truffler.web import urls

SETTLED = "state != 'queued'"
"""SQL that lets a query of `addresses` use the index of those that have had their turn."""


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
    barren: int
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


class UrlTable:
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
        """The address that a user typed, in any of its spellings."""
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
        """Where the redirects from `address` end. In a loop, that is the last address before it closes."""
        seen = {address.id}
        while address.state == "redirected" and address.target is not None and address.target not in seen:
            seen.add(address.target)
            address = self.get(address.target)
        return address

    def path(self, address: UrlRecord) -> list[UrlRecord]:
        """The addresses from a starting point to `address`."""
        path = {address.id: address}
        while address.parent is not None and address.parent not in path:
            address = self.get(address.parent)
            path[address.id] = address
        return list(reversed(path.values()))


class BulkUrlLookup(UrlTable):
    """For a batch of names. Keys have no index in the table, so it reads them once, and knows no later address."""

    def _id_of(self, key: int) -> int | None:
        return self._ids.get(key)

    @cached_property
    def _ids(self) -> dict[int, int]:
        return dict(map(tuple, self._database.execute("select key, id from addresses")))
