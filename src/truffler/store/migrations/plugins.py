"""Adds the tables for named fields, for judges' verdicts and for a plug-in's vectors."""

import sqlite3

_STATEMENTS = (
    """create table fields (
        document integer not null references documents on delete cascade,
        name text not null,
        rule text not null,
        found text not null,
        quotation text not null,
        model text not null,
        primary key (document, name)
    ) without rowid""",
    """create table verdicts (
        document integer not null references documents on delete cascade,
        judge text not null,
        wanted text not null,
        score real,
        reason text not null,
        given_at text not null,
        unique (document, judge, wanted)
    )""",
    "create table plugin_vectors (document integer primary key references documents on delete cascade, "
    "vector blob not null)",
)


def upgrade(connection: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        connection.execute(statement)
