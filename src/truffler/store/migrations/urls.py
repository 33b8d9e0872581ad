"""Corrects what format 1 stored of URLs."""

import sqlite3

from truffler.web import urls

_AFTER_BLOCK_PAGES = (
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
    recompute_keys(connection)
    undo_block_pages(connection)


def undo_block_pages(connection: sqlite3.Connection) -> None:
    """Lets the next refresh undo what block pages did.

    Format 1 took a block page for the page. It stored the block page's validators, after which a server answers "not
    modified" for ever, and it failed for good the URLs that met a bot check or a site-wide 404.
    """
    for statement in _AFTER_BLOCK_PAGES:
        connection.execute(statement)


def recompute_keys(connection: sqlite3.Connection) -> None:
    """Gives URLs the keys, and pages the identities, that `urls.canonical` now gives them.

    Format 1 left parameters such as `session_id=UUID` out of both, so one row stood for many pages. With its own key it
    stands for the page that was fetched, and the others are new when a link next names them.
    """
    # The requests of search engines and forms have keys that are not those of their URLs.
    rows = connection.execute(
        "select id, key, url from addresses where instr(url, '=') and body is null "
        "and via not like '%query%' and via not like '%description%' and via not in ('search', 'form page again')"
    )
    changes = {new: id for id, old, url in rows if (new := urls.key(url)) != old}
    if changes:
        for (key,) in connection.execute("select key from addresses"):
            changes.pop(key, None)
        connection.executemany("update addresses set key = ? where id = ?", changes.items())
    pages = connection.execute(
        "select id, identity, url from documents where instr(url, '=') and identity like 'http%' "
        "and not instr(identity, ' ') and not instr(identity, '#') and via != 'record'"
    ).fetchall()
    connection.executemany(
        "update or ignore documents set identity = ? where id = ?",
        ((identity, id) for id, old, url in pages if (identity := urls.canonical(url)) != old),
    )
