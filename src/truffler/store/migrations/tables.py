"""Adds the new tables and columns that need no filling, and renames a column."""

import sqlite3

_STATEMENTS = (
    "create table block_pages (key integer primary key, first_seen text not null, last_seen text not null)",
    """create table refresh_pages (
        document integer primary key references documents on delete cascade,
        was_kept integer not null,
        is_due integer not null default 0,
        failure text
    )""",
    # The next refresh fills it in.
    "alter table service_files add column location text",
    "alter table journal rename column sight to features",
)


def upgrade(connection: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        connection.execute(statement)
