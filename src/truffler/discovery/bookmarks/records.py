"""Bookmarks in tables and JSON: Pinboard, Pocket, Instapaper, Raindrop, linkding, Chrome, Firefox and the like."""

from collections.abc import Iterator
from typing import Any

from truffler.discovery.api_client import objects, text
from truffler.discovery.bookmarks.entry import BookmarkEntry, moment, tags_of
from truffler.reading.columns import Columns, Row, as_text, column_key

COLUMNS = {
    "url": ("href", "uri", "link", "address", "web address", "given url", "website"),
    "title": ("name",),
    "description": (),
    "note": ("extended", "notes", "excerpt", "selection", "summary", "comment"),
    "tags": ("tag names", "tag", "labels", "keywords"),
    "folder": ("collection", "category", "folders"),
    "date": ("time added", "date added", "created", "created at", "time", "timestamp", "added"),
}

# Instapaper's states stand where folders do.
_NO_FOLDERS = ("unread", "archive", "starred", "unsorted")
_DEEPEST = 20


def from_row(row: Row) -> BookmarkEntry:
    # Pinboard, after Delicious, calls the title "description" and separates tags by spaces.
    is_pinboard = "href" in map(column_key, row.source) and "title" not in map(column_key, row.source)
    title, note = row.text("title"), f"{row.text('description')} {row.text('note')}"
    if is_pinboard:
        title, note = row.text("description"), row.text("note")
    folders = (text(name, 200) for name in row.text("folder").split("/"))
    return BookmarkEntry(
        row.text("url"),
        text(title),
        text(note),
        tags_of(row.values.get("tags"), spaced=is_pinboard),
        tuple(name for name in folders if name and name.lower() not in _NO_FOLDERS),
        moment(row.text("date")),
    )


def from_objects(items: Any) -> list[BookmarkEntry]:
    columns = Columns(COLUMNS)
    return [from_row(row) for item in objects(items) if isinstance(row := columns.row(0, item), Row)]


def is_tree(value: Any) -> bool:
    return isinstance(value, dict) and (isinstance(value.get("roots"), dict) or "children" in value)


def from_tree(tree: dict[str, Any]) -> Iterator[BookmarkEntry]:
    """Chrome's Bookmarks file, or Firefox's backup. The names of the browser's own folders are left out."""
    roots = objects(list(tree["roots"].values())) if isinstance(tree.get("roots"), dict) else [tree]
    waiting: list[tuple[dict[str, Any], tuple[str, ...], bool]] = [(root, (), True) for root in reversed(roots)]
    while waiting:
        node, folders, is_root = waiting.pop()
        title = text(node.get("name") or node.get("title"))
        if url := as_text(node.get("url") or node.get("uri")):
            saved_at = moment(as_text(node.get("date_added") or node.get("dateAdded")))
            yield BookmarkEntry(url, title, "", tags_of(node.get("tags")), folders, saved_at)
        elif title and not is_root and "root" not in node and len(folders) < _DEEPEST:
            folders = (*folders, title)
        waiting += [(child, folders, False) for child in reversed(objects(node.get("children")))]
