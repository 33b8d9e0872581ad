"""Compresses the documents' texts and the journal's features, and stores vectors, hashes and dates in less room.

It runs last, so that the other steps find the plain columns of format 1. Tables are changed in place, because salvage
finds them by the pages on which they began.
"""

import sqlite3
from collections.abc import Callable
from typing import Any

from truffler.store import packing

_BEFORE = (
    "alter table bodies rename to packed_bodies",
    "alter table packed_bodies add column packed blob not null default x''",
    "alter table versions add column part integer",
    "alter table documents add column sha256 blob not null default x''",
    "alter table documents add column other_url text",
    "alter table documents add column changed_later_at text",
    "alter table documents add column checked_later_at text",
    "update documents set other_url = nullif(url, identity), changed_later_at = nullif(changed_at, found_at), "
    "checked_later_at = nullif(checked_at, found_at)",
    "drop index documents_by_hash",
    "drop index documents_by_url",
)
_GENERATED = {
    "url": "coalesce(other_url, identity)",
    "hash": "lower(hex(sha256))",
    "changed_at": "coalesce(changed_later_at, found_at)",
    "checked_at": "coalesce(checked_later_at, found_at)",
}
_AFTER = (
    *(f"alter table packed_bodies drop column {name}" for name in ("text", "markdown", "metadata", "keywords")),
    *(f"alter table documents drop column {name}" for name in ("description", *_GENERATED)),
    *(f"alter table documents add column {name} text generated always as ({sql})" for name, sql in _GENERATED.items()),
    "create index documents_by_url on documents (url)",
    "create index documents_by_hash on documents (substr(sha256, 1, 4)) where source_id is not null",
    "create view bodies as select document, {} from packed_bodies".format(
        ", ".join(f"cast(body_part(packed, {n}) as text) as {name}" for n, name in enumerate(packing.BODY_PARTS))
    ),
)
_PARTS = "coalesce((select description from documents where id = document), ''), keywords, metadata, text, markdown"


def upgrade(connection: sqlite3.Connection) -> None:
    for statement in _BEFORE:
        connection.execute(statement)
    _convert(connection, "packed_bodies", _PARTS, "text = '', markdown = '', metadata = '', packed = ?", _body)
    _convert(connection, "documents", "hash", "sha256 = ?", _hash)
    _convert(connection, "vectors", "cast(vector as blob)", "vector = ?", packing.pack_vector)
    _convert(connection, "journal", "cast(features as blob)", "features = ?", lambda old: old and packing.compress(old))
    for statement in _AFTER:
        connection.execute(statement)


def _convert(connection: sqlite3.Connection, table: str, old: str, new: str, convert: Callable[..., Any]) -> None:
    """A row at a time, since a table may be larger than memory."""
    for (row,) in connection.execute(f"select rowid from {table} order by 1").fetchall():
        values = connection.execute(f"select {old} from {table} where rowid = ?", (row,)).fetchone()
        connection.execute(f"update {table} set {new} where rowid = ?", (convert(*values), row))


def _body(*parts: str) -> bytes:
    return packing.pack_body(dict(zip(packing.BODY_PARTS, map(str, parts), strict=True)))


def _hash(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except (ValueError, TypeError):  # A garbled hash only has the file read again when it is next added.
        return b""
