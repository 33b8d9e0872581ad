"""Adds times to the change log. All of it counts as new, so that no `export --sync` misses an entry."""

import sqlite3
import time


def upgrade(connection: sqlite3.Connection) -> None:
    connection.execute("alter table changes add column at integer not null default 0")
    connection.execute("update changes set at = ?", (time.time_ns() // 1_000_000,))
