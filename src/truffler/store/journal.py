"""The table `journal`: every page, link, redirect, miss and mark that the focus was told of, in order.

Replaying it rebuilds the focus. Page features are stored as the bytes that the focus gives, compressed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.store import packing
from truffler.store.database import Database
from truffler.store.urls import REMOVED_IDS
from truffler.types.errors import DamageError

Ids = NDArray[np.int64]
Kind = Literal["page", "links", "redirect", "miss", "mark"]

_STALE = """
    select position, links, (select id from documents d where d.address = j.address and j.kind = 'page')
    from journal j where features is null and kind in ('page', 'links')
"""


class JournalEntry(NamedTuple):
    position: int
    kind: Kind
    url_id: int
    value: int
    """A redirect's target, or a mark."""
    features: bytes | None
    links: Ids


class StaleEntry(NamedTuple):
    """A page or a list of links whose features must be made again."""

    position: int
    links: Ids
    document: int | None


class JournalTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def end(self) -> int:
        return int(self._database.value("select coalesce(max(position), 0) from journal"))

    def entries(self, end: int) -> Iterator[JournalEntry]:
        rows = self._database.execute("select * from journal where position <= ? order by position", end)
        for position, kind, url_id, value, features, links in rows:
            yield JournalEntry(position, kind, url_id, value, _decompressed(features), unpack(links or b""))

    def marks(self, start: int, end: int) -> list[tuple[int, int | None]]:
        """The URL id and the value of each mark after position `start`, up to `end`."""
        query = "select address, value from journal where position > ? and position <= ? and kind = 'mark'"
        return list(map(tuple, self._database.execute(f"{query} order by position", start, end)))

    def features_of(self, url_id: int) -> list[bytes | None]:
        """The features with which a page was entered each time, the latest last."""
        query = "select features from journal where address = ? and kind = 'page' order by position"
        return list(map(_decompressed, self._database.column(query, url_id)))

    def garbled(self) -> list[int]:
        """The positions of the entries whose features fail their checksum."""
        found = []
        for position, features in self._database.execute("select position, features from journal"):
            try:
                _decompressed(features)
            except DamageError:
                found.append(position)
        return found

    def has_stale(self) -> bool:
        return self._database.value(_STALE) is not None

    def stale(self) -> list[StaleEntry]:
        return [StaleEntry(position, unpack(links), id) for position, links, id in self._database.execute(_STALE)]

    def add_pages(self, url_ids: Sequence[int], features: Sequence[bytes | None], links: Sequence[Ids]) -> None:
        compressed, packed = [*map(_compressed, features)], [*map(pack, links)]
        self._database.insert_many("journal", {"kind": "page"}, address=url_ids, features=compressed, links=packed)

    def add_links(self, source: int | None, features: bytes | None, links: Ids) -> None:
        packed = _compressed(features)
        self._database.insert("journal", kind="links", address=source, features=packed, links=pack(links))

    def add_redirect(self, source: int, target: int) -> None:
        self._database.insert("journal", kind="redirect", address=source, value=target)

    def add_miss(self, url_id: int) -> None:
        self._database.insert("journal", kind="miss", address=url_id)

    def add_mark(self, url_id: int, keep: bool | None) -> None:
        self._database.insert("journal", kind="mark", address=url_id, value=keep)

    def move_page(self, old: int, new: int) -> None:
        """A document has moved. Its entries pass to the new URL, which also inherits the links to the old one."""
        query = "update journal set address = ? where address = ? and kind in ('page', 'mark')"
        self._database.execute(query, new, old)
        self.add_redirect(old, new)

    def forget_features(self) -> None:
        """The topic or the model has changed, so every entry with features becomes stale."""
        self._database.execute("update journal set features = null")

    def forget_page_features(self, url_id: int | None) -> None:
        """One page has a new reading."""
        self._database.execute("update journal set features = null where address = ? and kind = 'page'", url_id)

    def set_features(self, entries: Iterable[tuple[int, bytes, Ids, Kind]]) -> None:
        """Takes the position of each stale entry, with its new features, links and kind."""
        self._database.connection.executemany(
            "update journal set features = ?, links = ?, kind = ? where position = ?",
            ((_compressed(features), pack(links), kind, position) for position, features, links, kind in entries),
        )

    def erase_removed(self, links_only: Callable[[bytes], bytes]) -> None:
        """Drops the marks of removed URLs, and reduces their pages' features with `links_only`."""
        database = self._database
        for position in database.column(
            f"select position from journal where kind = 'page' and address in {REMOVED_IDS}"
        ):
            features = _decompressed(database.value("select features from journal where position = ?", position))
            database.update("journal", position, kind="links", features=_compressed(features and links_only(features)))
        database.execute(f"delete from journal where kind = 'mark' and address in {REMOVED_IDS}")


def _compressed(features: bytes | None) -> bytes | None:
    return features and packing.compress(features)


def _decompressed(packed: bytes | None) -> bytes | None:
    try:
        return packed and packing.decompress(packed)
    except ValueError as error:
        raise DamageError("The crawl's journal is garbled") from error


def pack(ids: Ids) -> bytes:
    return ids.astype(np.int32).tobytes()


def unpack(packed: bytes) -> Ids:
    return np.frombuffer(packed, np.int32).astype(np.int64)
