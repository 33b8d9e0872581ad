"""Gives each added file its path within what was added, from the folders that format 1 noted as `added_roots`."""

import json
import sqlite3
from pathlib import PurePosixPath, PureWindowsPath

from truffler.store.local_paths import relative_path


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("alter table documents add column relative_path text")
    connection.execute(
        "create index documents_by_relative_path on documents (relative_path) where relative_path is not null"
    )
    stored = connection.execute("select value from settings where name = 'added_roots'").fetchone()
    roots = {
        (PurePosixPath if root.startswith("/") else PureWindowsPath)(root).as_uri().rstrip("/")  # type: ignore[deprecated]
        for root in json.loads(stored[0] if stored else "[]")
    }
    for id, identity in connection.execute(
        "select id, identity from documents where identity like 'file:%'"
    ).fetchall():
        # Format 1 does not say which folder brought a file. The innermost one discloses the least.
        root = identity
        while root and root not in roots:
            root = root.rpartition("/")[0]
        connection.execute("update documents set relative_path = ? where id = ?", (relative_path(identity, root), id))
