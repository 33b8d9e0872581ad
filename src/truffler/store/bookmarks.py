"""The table `bookmarks`: the imported bookmarks, one row for each person's saving of a URL."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from xxhash import xxh3_64_hexdigest

from truffler.store.database import AMONG, Database
from truffler.store.urls import REMOVED_IDS
from truffler.types.starts import Bookmark, SavedLink
from truffler.web import urls


def digest(name: str) -> str:
    return xxh3_64_hexdigest(name.encode(errors="replace"))


class BookmarkTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, saver: str, bookmark: SavedLink) -> bool:
        """True if this saver had not saved it. Tags and folders add up, as a URL can stand in several places."""
        names = urls.key(bookmark.url), digest(saver)
        old = self._database.execute("select * from bookmarks where key = ? and saver = ?", *names).fetchone()
        both = _joined([bookmark, _bookmark(old)] if old else [bookmark], people=1)
        is_applied = not both.tags or (old and old["is_applied"] and len(both.tags) == len(json.loads(old["tags"])))
        self._database.execute(
            "insert or replace into bookmarks values (?, ?, ?, ?, ?, ?, ?, ?, null, ?)",
            *(*names, both.url, both.title, both.note, json.dumps(both.tags), json.dumps(both.folders), both.saved_at),
            bool(is_applied),
        )
        return old is None

    def match_urls(self, after: int) -> None:
        """Notes which bookmarks are of URLs that a crawl has seen, among those with an id above `after`."""
        query = "update bookmarks set address = a.id from addresses a where a.id > ? and a.key = bookmarks.key"
        self._database.execute(query, after)

    def take_tags(self, key: int) -> list[str]:
        """The tags of a URL's bookmarks that have not gone to its document yet. They now count as given."""
        query = "update bookmarks set is_applied = 1 where key = ? and not is_applied returning tags"
        return [tag for listed in self._database.column(query, key) for tag in json.loads(listed)]

    def delete_of_hosts(self, is_chosen: Callable[[str], bool]) -> None:
        saved = self._database.execute("select rowid, url from bookmarks")
        rows = [row for row, url in saved if is_chosen(url.split("/")[2])]
        self._database.execute(f"delete from bookmarks where rowid {AMONG}", json.dumps(rows))

    def delete_of_removed_urls(self) -> None:
        keys = f"select key from addresses where id in {REMOVED_IDS}"
        self._database.execute(f"delete from bookmarks where address in {REMOVED_IDS} or key in ({keys})")

    def all(self) -> list[Bookmark]:
        rows = self._database.execute("select * from bookmarks order by key, saver")
        savings = ([_bookmark(row) for row in group] for _, group in groupby(rows, lambda row: row["key"]))
        return sorted((_joined(several, len(several)) for several in savings), key=lambda bookmark: bookmark.url)


def _bookmark(row: sqlite3.Row) -> Bookmark:
    tags, folders = tuple(json.loads(row["tags"])), tuple(json.loads(row["folders"]))
    return Bookmark(row["url"], row["title"], row["note"], tags, folders, row["saved_at"])


def _joined(several: Sequence[SavedLink], people: int) -> Bookmark:
    return Bookmark(
        several[0].url,
        next((one.title for one in several if one.title), ""),
        next((one.note for one in several if one.note), ""),
        _union(one.tags for one in several),
        _union(one.folders for one in several),
        min((one.saved_at for one in several if one.saved_at), default=None),
        people,
    )


def _union(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple({name.casefold(): name for names in lists for name in names}.values())
