"""Adds the tables for block pages and refresh reports, and lets the next refresh undo what block pages did.

Format 1 took a block page for the page. It stored the block page's validators, after which a server answers "not
modified" for ever, and it failed for good the addresses that met a bot check or a site-wide 404.
"""

import sqlite3

_STATEMENTS = (
    "create table block_pages (key integer primary key, first_seen text not null, last_seen text not null)",
    """create table refresh_pages (
        document integer primary key references documents on delete cascade,
        was_kept integer not null,
        is_due integer not null default 0,
        failure text
    )""",
    # An ETag matches only the reply that it came with, but a date also vouches for every older page.
    "update addresses set last_modified = null where last_modified not null",
    # A page that was judged more often than it has versions may have the score of a noindex block page.
    """update addresses set etag = null where etag not null and state = 'read'
        and (select count(*) from journal where address = addresses.id and kind = 'page')
            > (select count(*) from versions where document = addresses.document)""",
    """update addresses set attempts = 1 where state = 'failed' and not attempts
        and reason in ('HTTP 401', 'HTTP 403', 'HTTP 404', 'HTTP 405', 'HTTP 410', 'unknown host')""",
    "update addresses set state = 'failed', attempts = 1 where state = 'skipped' and reason = 'empty'",
)


def upgrade(connection: sqlite3.Connection) -> None:
    for statement in _STATEMENTS:
        connection.execute(statement)
