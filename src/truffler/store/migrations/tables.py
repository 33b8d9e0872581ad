"""Adds the new tables and the columns that need no reading, and renames a column."""

import sqlite3
import time
from importlib import resources

_NEW_SCHEMAS = ("plugins", "refresh", "watching")
_STATEMENTS = (
    # The next refresh fills it in.
    "alter table service_files add column location text",
    "alter table journal rename column sight to features",
    "alter table changes add column at integer not null default 0",
)


def upgrade(connection: sqlite3.Connection) -> None:
    files = (resources.files("truffler.store").joinpath(f"schema/{name}.sql") for name in _NEW_SCHEMAS)
    for statement in (*"".join(file.read_text(encoding="utf-8") for file in files).split(";\n"), *_STATEMENTS):
        connection.execute(statement)
    # All of the change log counts as new, so that no `export --sync` misses an entry.
    connection.execute("update changes set at = ?", (time.time_ns() // 1_000_000,))
