"""Gives documents the tags of their bookmarks, whichever of the two came first."""

from truffler.store.annotations import AnnotationWriter
from truffler.store.bookmarks import BookmarkTable
from truffler.store.store import Store
from truffler.store.urls import UrlTable
from truffler.web import urls


def apply_bookmark_tags(store: Store) -> None:
    """A `Stage`. A bookmark's tags are given once, so a tag that the user takes off stays off."""
    database = store.database
    if not database.value("select 1 from bookmarks limit 1"):
        return
    with database.transaction():
        addresses, documents = database.settings.bookmarks_matched_up_to
        BookmarkTable(database).match_urls(after=addresses)
        for id, url in database.execute("select id, url from documents where id > ?", documents).fetchall():
            if url := urls.resolve(url):
                _apply(store, urls.key(url), id)
        # A bookmark may also lead to its document by a redirect, or name a copy of it.
        known = UrlTable(database)
        for id in database.column(
            "select a.id from bookmarks b join addresses a on a.id = b.address where b.address not null "
            "and not is_applied and (document not null or target not null)"
        ):
            address = known.get(id)
            if (document := known.destination(address).document) is not None:
                _apply(store, address.key, document)
        ends = [database.value(f"select coalesce(max(id), -1) from {table}") for table in ("addresses", "documents")]
        database.settings.bookmarks_matched_up_to = ends


def _apply(store: Store, key: int, document: int) -> None:
    if tags := BookmarkTable(store.database).take_tags(key):
        annotations = AnnotationWriter(store.database, document)
        for tag in tags:
            annotations.tag(tag)
