"""Adds the kind of a page, and the keep rules' part in whether it is kept.

Format 1 knew no kinds. Its pages count as content until they are read again, so that none changes its verdict.
"""

import sqlite3

_STATEMENTS = (
    "drop index documents_unfinished",
    "alter table documents drop column kept",
    "alter table documents add column kind text not null default 'content'",
    "alter table documents add column ruling integer",
    "alter table documents add column kept integer "
    "generated always as (coalesce(mark, added or coalesce(ruling, passes or vouched)))",
    "create index documents_unfinished on documents (id) where kept and not finished",
)


def upgrade(connection: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        connection.execute(statement)
